// The mean power of a stored spectrum along one axis, in bounded memory.
import { DTYPE_INFO, isComplex } from '../core/dtype.js';
import { bytesOf, createHostArray } from '../core/host-array.js';
import { elementCount } from '../core/shape.js';
import { binCount } from '../fft/steps.js';
import type { ArrayReader } from '../formats/index.js';

/** Beyond this many bins, neighbours are averaged. */
const MOST_POINTS = 2 ** 21;
const BLOCK_ELEMENTS = 2 ** 18;

export interface Spectrum {
  /** The mean squared magnitude, by rising frequency. */
  readonly power: Float64Array;
  /** The frequencies of the first point and between points, in cycles a sample. */
  readonly start: number;
  readonly step: number;
  /** How many lines the mean is over. */
  readonly lines: number;
}

export interface SpectrumAxis {
  readonly axis: number;
  readonly n: number;
  /** It has no negative frequencies. */
  readonly oneSided: boolean;
}

export async function meanSpectrum(reader: ArrayReader, { axis, n, oneSided }: SpectrumAxis): Promise<Spectrum> {
  const { shape, dtype, order } = reader;
  const length = shape[axis]!;
  const inner = elementCount(order === 'C' ? shape.slice(axis + 1) : shape.slice(0, axis));
  const bins = oneSided ? binCount(n) : n;
  const negative = oneSided ? 0 : Math.floor(n / 2);
  const perPoint = Math.ceil(bins / MOST_POINTS);
  const power = new Float64Array(Math.ceil(bins / perPoint));
  const total = elementCount(shape);
  const parts = isComplex(dtype) ? 2 : 1;
  const { data } = createHostArray([Math.min(total, BLOCK_ELEMENTS)], dtype);
  for (let first = 0; first < total; first += BLOCK_ELEMENTS) {
    const count = Math.min(BLOCK_ELEMENTS, total - first);
    await reader.read(first, bytesOf(data).subarray(0, count * DTYPE_INFO[dtype].bytes));
    let bin = Math.floor(first / inner) % length;
    for (let at = 0, left = inner - (first % inner); at < count; at += left, left = inner) {
      let sum = 0;
      for (let i = at * parts, end = Math.min(count, at + left) * parts; i < end; i++) sum += Number(data[i]) ** 2;
      const place = bin + negative - (bin + negative < bins ? 0 : bins);
      if (bin < bins) power[Math.floor(place / perPoint)]! += sum;
      if (++bin === length) bin = 0;
    }
  }
  const lines = total === 0 ? 0 : total / length;
  for (let point = 0; point < power.length; point++)
    power[point]! /= lines * Math.min(perPoint, bins - point * perPoint);
  return { power, start: ((perPoint - 1) / 2 - negative) / n, step: perPoint / n, lines };
}
