// Draws a spectrum as SVG.
import { escapeMarkup } from '../core/markup.js';
import { clamp, roundDown, roundUp } from '../core/size.js';
import type { Spectrum } from './spectrum.js';
import { figure, frequencyUnit, ticks, tickStep } from './ticks.js';

export interface Plot {
  readonly spectrum: Spectrum;
  /** Samples a second, where known. */
  readonly rate: number | undefined;
  readonly title: string;
  /** A sentence on how it was computed. */
  readonly note: string;
  /** What the levels are, with their unit. */
  readonly quantity: string;
}

const [WIDTH, HEIGHT] = [960, 480];
const AREA = { left: 72, right: 932, top: 68, bottom: 420 };
/** Bins that are exactly or nearly zero would otherwise flatten the rest. */
const MOST_DECIBELS = 160;
/** One for each curve. */
export const COLOURS = ['#14508c', '#d9730d', '#22854a', '#b8336a', '#7a55b3', '#5c5c5c'];

export function escapeText(text: string): string {
  return escapeMarkup(text.replace(/\p{Cc}/gu, '\ufffd'));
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
  const { curves, start, step } = plot.spectrum;
  const { left, right, top, bottom } = AREA;
  const unit = frequencyUnit(plot.rate);
  const frequency = (point: number): number => (start + point * step) * unit.perCycle;
  const [lowest, highest] = [start < 0 ? -unit.perCycle / 2 : 0, unit.perCycle / 2];
  const traces = curves.map(columnsOf);
  const columns = traces.flat();
  const levels = columns.flatMap(({ highest, mean }) => [highest, mean]).filter(Number.isFinite);
  const loudest = levels.length > 0 ? Math.max(...levels) : 0;
  const quietest = clamp(Math.min(...levels), loudest - MOST_DECIBELS, loudest - 10);
  const levelStep = tickStep(loudest - quietest, 8);
  const [floor, ceiling] = [roundDown(quietest, levelStep), roundUp(loudest + 0.5, levelStep)];
  const x = (value: number): number => left + ((value - lowest) / (highest - lowest)) * (right - left);
  const y = (level: number): number => bottom - clamp((level - floor) / (ceiling - floor), 0, 1) * (bottom - top);
  const curve = (level: 'highest' | 'mean', index: number): string => {
    const points = traces[index]!.map(
      (column) => `${x(frequency(column.point)).toFixed(1)},${y(column[level]).toFixed(1)}`,
    );
    return `<polyline fill="none" stroke="${COLOURS[index]!}" opacity="${level === 'mean' ? 1 : 0.4}" stroke-width="1.2" stroke-linejoin="round" points="${points.join(' ')}"/>`;
  };

  const peak = columns.findLast((column) => column.highest === loudest);
  const isCrowded = curves[0]!.length > right - left;
  const notes = [
    plot.note,
    peak ? `Highest at ${figure(frequency(peak.point))} ${unit.name}.` : 'No bin has a finite level.',
    isCrowded ? 'Light: the highest bin in each column of pixels. Dark: their mean.' : '',
  ];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" height="${HEIGHT}" ` +
      'role="img" font-family="system-ui, sans-serif" font-size="13" fill="#333">',
    `<title>${escapeText(plot.title)}</title>`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    text(left, 30, 'start', plot.title, ' font-size="17" font-weight="600"'),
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
    ...(isCrowded ? curves.map((_, index) => curve('highest', index)) : []),
    ...curves.map((_, index) => curve('mean', index)),
    ...(curves.length > 1 ? COLOURS.slice(0, curves.length) : []).map((colour, index) =>
      text(right - 8, top + 18 * (index + 1), 'end', `\u2014 channel ${index + 1}`, ` fill="${colour}"`),
    ),
    text((left + right) / 2, HEIGHT - 14, 'middle', `Frequency (${unit.name})`),
    text(-(top + bottom) / 2, 22, 'middle', plot.quantity, ' transform="rotate(-90)"'),
    '</svg>\n',
  ].join('\n');
}
