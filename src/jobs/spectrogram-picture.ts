// Draws levels over time and frequency, with axes and a colour scale.
import { Canvas } from '../formats/image/canvas.js';
import { levelOf, paletteOf } from '../formats/image/colormaps.js';
import type { ImageOptions } from '../formats/index.js';
import { figure, frequencyUnit, ticks, tickStep, timeUnit } from './ticks.js';

/** Cells along one axis of a picture. Each is the mean of `group` things, but the last may have fewer. */
export interface CellAxis {
  readonly things: number;
  readonly group: number;
  /** The middle of the first thing, and the distance between two: in samples, or in cycles a sample. */
  readonly start: number;
  readonly step: number;
}

export interface Picture extends ImageOptions {
  /** Column by column, each by rising frequency. */
  readonly decibels: Float64Array;
  readonly time: CellAxis;
  readonly frequency: CellAxis;
  readonly rate: number | undefined;
  readonly title: string;
  readonly note: string;
  /** What the levels are, with their unit. */
  readonly quantity: string;
}

/** The pixels that show levels. There is at least one for each cell. */
export const FIELD = { left: 80, top: 70, width: 1100, height: 540 };
const BAR = { ...FIELD, left: FIELD.left + FIELD.width + 20, width: 20 };
const [WIDTH, HEIGHT] = [1310, 670];
const TICK = 5;
/** Levels that are exactly or nearly zero would otherwise flatten the rest. */
const [LEAST_DECIBELS, MOST_DECIBELS] = [10, 120];
/** The share of the cells that may lie below the scale, since noise always has a few deep gaps. */
const QUIET_SHARE = 0.02;
/** That share is estimated from one cell in so many. Being prime, it seldom meets only some of the rows. */
const SAMPLE_STEP = 13;

type Area = typeof FIELD;
type Span = readonly [low: number, high: number];

export function cellCount({ things, group }: CellAxis): number {
  return Math.ceil(things / group);
}

function spanOf({ things, start, step }: CellAxis, unit: number): Span {
  return [(start - step / 2) * unit, (start + (things - 1 / 2) * step) * unit];
}

/** The cell under the middle of each pixel. */
function cellsUnder({ things, group }: CellAxis, pixels: number): Int32Array {
  return new Int32Array(pixels).map((_, pixel) => (((pixel + 1 / 2) / pixels) * things) / group);
}

function automaticRange(decibels: Float64Array): Span {
  const sample = [];
  let loudest = -Infinity;
  for (let cell = 0; cell < decibels.length; cell++) {
    const level = decibels[cell]!;
    if (!Number.isFinite(level)) continue;
    loudest = Math.max(loudest, level);
    if (cell % SAMPLE_STEP === 0) sample.push(level);
  }
  const high = Number.isFinite(loudest) ? Math.ceil(loudest) : 0;
  const quiet = Math.floor(Float64Array.from(sample).sort()[Math.floor(QUIET_SHARE * sample.length)] ?? -Infinity);
  return [Math.max(high - MOST_DECIBELS, Math.min(quiet, high - LEAST_DECIBELS)), high];
}

function drawFrame(canvas: Canvas, { left, top, width, height }: Area): void {
  for (const x of [left - 1, left + width]) canvas.line([x, top - 1], [x, top + height]);
  for (const y of [top - 1, top + height]) canvas.line([left - 1, y], [left + width, y]);
}

function drawTimeAxis(canvas: Canvas, [low, high]: Span, label: string): void {
  const { left, top, width, height } = FIELD;
  const y = top + height;
  for (const value of ticks(low, high, tickStep(high - low, 14))) {
    const x = Math.round(left - 1 / 2 + ((value - low) / (high - low)) * width);
    canvas.line([x, y], [x, y + TICK]);
    canvas.text(figure(value), [x, y + TICK + 16], { anchor: 1 / 2 });
  }
  canvas.text(label, [left + width / 2, HEIGHT - 14], { anchor: 1 / 2 });
}

/** `side` is -1 on the left of the area, and 1 on its right. */
function drawUprightAxis(canvas: Canvas, area: Area, side: -1 | 1, [low, high]: Span, label: string): void {
  const { left, top, width, height } = area;
  const x = side < 0 ? left - 1 : left + width;
  for (const value of ticks(low, high, tickStep(high - low, 12))) {
    const y = Math.round(top + height - 1 / 2 - ((value - low) / (high - low)) * height);
    canvas.line([x, y], [x + side * TICK, y]);
    canvas.text(figure(value), [x + side * 2 * TICK, y + 5], { anchor: side < 0 ? 1 : 0 });
  }
  canvas.text(label, [side < 0 ? 24 : WIDTH - 20, top + height / 2], { anchor: 1 / 2, upward: true });
}

/** A cell that is NaN stays white. */
function drawCells(
  canvas: Canvas,
  { decibels, time, frequency }: Picture,
  palette: Uint8Array,
  [low, high]: Span,
): void {
  const { left, top, width, height } = FIELD;
  const rowCount = cellCount(frequency);
  const columns = cellsUnder(time, width);
  const rows = cellsUnder(frequency, height).reverse();
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const value = decibels[columns[x]! * rowCount + rows[y]!]!;
      if (!Number.isNaN(value)) canvas.paint(left + x, top + y, palette, levelOf(value, low, high));
    }
  }
}

function drawBar(canvas: Canvas, palette: Uint8Array): void {
  const { left, top, width, height } = BAR;
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) canvas.paint(left + x, top + y, palette, levelOf(height - y - 1 / 2, 0, height));
  }
}

export function drawPicture(picture: Picture): Canvas {
  const { decibels, time, frequency, rate, colormap = 'viridis', range = automaticRange(decibels) } = picture;
  const canvas = new Canvas(WIDTH, HEIGHT);
  const palette = paletteOf(colormap);
  drawCells(canvas, picture, palette, range);
  drawBar(canvas, palette);
  const ofTime = timeUnit(spanOf(time, 1)[1], rate);
  const ofFrequency = frequencyUnit(rate);
  drawFrame(canvas, FIELD);
  drawFrame(canvas, BAR);
  drawTimeAxis(canvas, spanOf(time, ofTime.perSample), `Time (${ofTime.name})`);
  drawUprightAxis(canvas, FIELD, -1, spanOf(frequency, ofFrequency.perCycle), `Frequency (${ofFrequency.name})`);
  drawUprightAxis(canvas, BAR, 1, range, picture.quantity);
  canvas.text(picture.title, [FIELD.left, 32], { scale: 1.4 });
  canvas.text(picture.note, [FIELD.left, 56]);
  return canvas;
}
