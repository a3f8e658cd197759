// An array as text, as NumPy's `str` gives it with the default print options.
import { DTYPE_INFO, partDType, type DType } from './dtype.js';
import { floatColumn, floatText, widest, type FloatStyle } from './float-text.js';
import type { HostArray } from './host-array.js';
import { elementCount, type Shape } from './shape.js';

const MOST_SHOWN_WHOLE = 1000;
const EDGE_ITEMS = 3;
const LINE_WIDTH = 75;

/** For each axis, the indices that are printed. */
export function shownIndices(shape: Shape): number[][] {
  const size = elementCount(shape);
  const run = (first: number, length: number): number[] => Array.from({ length }, (_, i) => first + i);
  return shape.map((length) => {
    if (size === 0) return [];
    if (size <= MOST_SHOWN_WHOLE || length <= 2 * EDGE_ITEMS) return run(0, length);
    return [...run(0, EDGE_ITEMS), ...run(length - EDGE_ITEMS, EDGE_ITEMS)];
  });
}

function styleOf(dtype: DType, doubleScientificFrom: number): FloatStyle {
  if (partDType(dtype) === 'float32') return { narrow: Math.fround, scientificFrom: 1e6, plus: '' };
  return { narrow: Number, scientificFrom: doubleScientificFrom, plus: '' };
}

function scalarText({ data, dtype }: HostArray): string {
  const { kind } = DTYPE_INFO[dtype];
  if (kind === 'bool') return data[0] ? 'True' : 'False';
  if (kind === 'int' || kind === 'uint') return String(data[0]);
  const style = styleOf(dtype, 1e16);
  const [re = 0, im = 0] = data as Float64Array;
  if (kind === 'float') return floatText(re, style).replace(/^-?\d+$/, '$&.0');
  if (Object.is(re, 0)) return `${floatText(im, style)}j`;
  return `(${floatText(re, style)}${floatText(im, { ...style, plus: '+' })}j)`;
}

/** The text of each element, all of one width. */
function elementTexts({ data, dtype }: HostArray): string[] {
  const { kind } = DTYPE_INFO[dtype];
  if (kind === 'bool') return Array.from(data as Uint8Array, (flag) => (flag ? ' True' : 'False'));
  if (kind === 'int' || kind === 'uint') {
    const texts = Array.from<number | bigint, string>(data, String);
    const width = widest(texts);
    return texts.map((text) => text.padStart(width));
  }
  const style = styleOf(dtype, 1e8);
  const values = Array.from(data as Float64Array);
  if (kind === 'float') return floatColumn(values, style);
  const part = (which: number): number[] => values.filter((_, i) => i % 2 === which);
  const imaginary = floatColumn(part(1), { ...style, plus: '+' });
  return floatColumn(part(0), style).map((re, i) => re + imaginary[i]!.replace(/ *$/, 'j$&'));
}

/** Words in lines that leave room for `depth` brackets on either side. */
function wrap(words: readonly string[], depth: number): string {
  const lines = words.slice(0, 1);
  for (const word of words.slice(1)) {
    const last = lines.pop()!;
    if (last.length + 1 + word.length <= LINE_WIDTH - 2 * depth) lines.push(`${last} ${word}`);
    else lines.push(last.trimEnd(), word);
  }
  return lines.join(`\n${' '.repeat(depth)}`);
}

/** `shown` holds the elements at `shownIndices(shape)`, in C order. */
export function formatPreview(shape: Shape, shown: HostArray): string {
  if (shape.length === 0) return scalarText(shown);
  if (elementCount(shape) === 0) return '[]';
  const indices = shownIndices(shape);
  const texts = elementTexts(shown);
  let next = 0;
  const bracket = (axis: number): string => {
    const depth = axis + 1;
    const axesInside = shape.length - depth;
    const items = indices[axis]!.map(() => (axesInside === 0 ? texts[next++]! : bracket(depth)));
    if (items.length < shape[axis]!) items.splice(EDGE_ITEMS, 0, '...');
    return `[${axesInside === 0 ? wrap(items, depth) : items.join('\n'.repeat(axesInside) + ' '.repeat(depth))}]`;
  };
  return bracket(0);
}
