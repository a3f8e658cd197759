// Draws a spectrum as SVG.
import { basename } from 'node:path';
import { escapeMarkup } from '../core/markup.js';
import { clamp, roundDown, roundUp } from '../core/size.js';
import type { Spectrum } from './spectrum.js';

export interface Plot {
  readonly spectrum: Spectrum;
  /** Samples a second, where known. */
  readonly rate: number | undefined;
  readonly name: string;
  readonly axis: number;
}

const [WIDTH, HEIGHT] = [960, 480];
const AREA = { left: 72, right: 932, top: 68, bottom: 420 };
/** Bins that are exactly or nearly zero would otherwise flatten the rest. */
const MOST_DECIBELS = 160;

export function escapeText(text: string): string {
  return escapeMarkup(text.replace(/\p{Cc}/gu, '\ufffd'));
}

export function titleOf({ name }: Plot): string {
  return `Mean spectrum of ${basename(name)}`;
}

/** 1, 2 or 5 times a power of ten, for about `count` ticks. */
function tickStep(span: number, count: number): number {
  const power = 10 ** Math.floor(Math.log10(span / count));
  return [1, 2, 5, 10].find((factor) => factor * power >= span / count)! * power;
}

function ticks(low: number, high: number, step: number): number[] {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}

function figure(value: number): string {
  return String(Number(value.toPrecision(5))).replace('-', '\u2212');
}

function frequencyUnit(rate: number | undefined): { name: string; perCycle: number } {
  if (rate === undefined) return { name: 'cycles per sample', perCycle: 1 };
  const power = clamp(Math.floor(Math.log10(rate / 4) / 3), 0, 3);
  return { name: ['Hz', 'kHz', 'MHz', 'GHz'][power]!, perCycle: rate / 1000 ** power };
}

/** For each column of pixels, its highest point, so that no peak is lost, and the mean of its points. */
function columnsOf(power: Float64Array): { point: number; highest: number; mean: number }[] {
  const count = Math.min(power.length, AREA.right - AREA.left);
  return Array.from({ length: count }, (_, column) => {
    const first = Math.floor((column * power.length) / count);
    const values = power.subarray(first, Math.floor(((column + 1) * power.length) / count));
    const highest = values.reduce((a, b) => Math.max(a, b));
    const mean = values.reduce((a, b) => a + b) / values.length;
    return { point: first + values.indexOf(highest), highest: 10 * Math.log10(highest), mean: 10 * Math.log10(mean) };
  }).filter(({ highest }) => highest < Infinity);
}

function text(x: number, y: number, anchor: string, content: string, attributes = ''): string {
  return `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" text-anchor="${anchor}"${attributes}>${escapeText(content)}</text>`;
}

export function drawPlot(plot: Plot): string {
  const { power, start, step, lines } = plot.spectrum;
  const { left, right, top, bottom } = AREA;
  const unit = frequencyUnit(plot.rate);
  const frequency = (point: number): number => (start + point * step) * unit.perCycle;
  const [lowest, highest] = [start < 0 ? -unit.perCycle / 2 : 0, unit.perCycle / 2];
  const columns = columnsOf(power);
  const levels = columns.flatMap(({ highest, mean }) => [highest, mean]).filter(Number.isFinite);
  const loudest = levels.length > 0 ? Math.max(...levels) : 0;
  const quietest = clamp(Math.min(...levels), loudest - MOST_DECIBELS, loudest - 10);
  const levelStep = tickStep(loudest - quietest, 8);
  const [floor, ceiling] = [roundDown(quietest, levelStep), roundUp(loudest + 0.5, levelStep)];
  const x = (value: number): number => left + ((value - lowest) / (highest - lowest)) * (right - left);
  const y = (level: number): number => bottom - clamp((level - floor) / (ceiling - floor), 0, 1) * (bottom - top);
  const curve = (level: 'highest' | 'mean', colour: string): string => {
    const points = columns.map((column) => `${x(frequency(column.point)).toFixed(1)},${y(column[level]).toFixed(1)}`);
    return `<polyline fill="none" stroke="${colour}" stroke-width="1.2" stroke-linejoin="round" points="${points.join(' ')}"/>`;
  };

  const peak = columns.findLast((column) => column.highest === loudest);
  const isCrowded = power.length > right - left;
  const notes = [
    `Along axis ${plot.axis}, ${lines === 1 ? 'one line' : `over ${lines} lines`}.`,
    peak ? `Highest at ${figure(frequency(peak.point))} ${unit.name}.` : 'No bin has a finite level.',
    isCrowded ? 'Light: the highest bin in each column of pixels. Dark: their mean.' : '',
  ];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" height="${HEIGHT}" ` +
      'role="img" font-family="system-ui, sans-serif" font-size="13" fill="#333">',
    `<title>${escapeText(titleOf(plot))}</title>`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    text(left, 30, 'start', titleOf(plot), ' font-size="17" font-weight="600"'),
    text(left, 52, 'start', notes.join(' ').trim(), ' fill="#666" font-size="12"'),
    ...ticks(lowest, highest, tickStep(highest - lowest, 12)).flatMap((value) => [
      `<path d="M${x(value).toFixed(1)} ${top}V${bottom}" stroke="#e6e6e6"/>`,
      text(x(value), bottom + 20, 'middle', figure(value)),
    ]),
    ...ticks(floor, ceiling, levelStep).flatMap((level) => [
      `<path d="M${left} ${y(level).toFixed(1)}H${right}" stroke="#e6e6e6"/>`,
      text(left - 8, y(level) + 4, 'end', figure(level)),
    ]),
    `<rect x="${left}" y="${top}" width="${right - left}" height="${bottom - top}" fill="none" stroke="#999"/>`,
    isCrowded ? curve('highest', '#7fb0de') : '',
    curve('mean', '#14508c'),
    text((left + right) / 2, HEIGHT - 14, 'middle', `Frequency (${unit.name})`),
    text(-(top + bottom) / 2, 22, 'middle', 'Mean squared magnitude (dB)', ' transform="rotate(-90)"'),
    '</svg>\n',
  ].join('\n');
}
