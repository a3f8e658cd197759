// The tables of Bluestein's method, as interleaved complex values. The host works them out in double precision, which
// takes less time than compiling kernels for it would, and adds no error to a transform in single.
import { elementCount } from '../../../core/shape.js';
import { primeFactors } from '../../../kernel/gpu/fft/factors.js';
import type { Address } from '../../address.js';
import { storeRoot, storeRoots } from '../../cpu/fft/roots.js';
import type { FftProblem } from '../../fft.js';
import { countsOf, type Counts, type Grid } from './grid-passes.js';
import type { Holdings } from './plan.js';

/** Its first `count` values. Squares would outgrow a double, so they are kept modulo a whole turn. */
function chirpOf(n: number, count: number): Float64Array {
  const values = new Float64Array(2 * count);
  for (let j = 0, square = 0; j < count; square = (square + 2 * j + 1) % (2 * n), j++) {
    storeRoot(values, 2 * j, square, 2 * n);
  }
  return values;
}

/** One of Stockham's stages, on `count` interleaved transforms. Sizes and places are in parts of values. */
function halve(from: Float64Array, to: Float64Array, roots: Float64Array, count: number): void {
  const [half, run] = [from.length / 2, 2 * count];
  for (let start = 0; start < half; start += run) {
    const cos = roots[start]!;
    const sin = roots[start + 1]!;
    for (let at = start; at < start + run; at += 2) {
      const re = from[at]! - from[at + half]!;
      const im = from[at + 1]! - from[at + half + 1]!;
      to[start + at] = from[at]! + from[at + half]!;
      to[start + at + 1] = from[at + 1]! + from[at + half + 1]!;
      to[start + at + run] = re * cos - im * sin;
      to[start + at + run + 1] = re * sin + im * cos;
    }
  }
}

/** The same for any radix, and slower. */
function divide(from: Float64Array, to: Float64Array, roots: Float64Array, count: number, radix: number): void {
  const [part, run] = [from.length / radix, 2 * count];
  to.fill(0);
  for (let start = 0; start < from.length; start += run) {
    for (let bin = 0; bin < radix; bin++) {
      const root = (bin * start) % from.length;
      const cos = roots[root]!;
      const sin = roots[root + 1]!;
      const shift = (start % part) * radix + bin * run - start;
      for (let at = start; at < start + run; at += 2) {
        to[at + shift]! += from[at]! * cos - from[at + 1]! * sin;
        to[at + shift + 1]! += from[at]! * sin + from[at + 1]! * cos;
      }
    }
  }
}

/** It overwrites `values`. */
function spectrumOf(values: Float64Array): Float64Array {
  const roots = new Float64Array(values.length);
  storeRoots(roots, values.length / 2);
  let [from, to, count]: [Float64Array, Float64Array, number] = [values, new Float64Array(values.length), 1];
  for (const radix of primeFactors(values.length / 2)!) {
    if (radix === 2) halve(from, to, roots, count);
    else divide(from, to, roots, count, radix);
    [from, to, count] = [to, from, count * radix];
  }
  return from;
}

/** The spectrum of the chirp's reciprocal at each difference k - j, with the scale, in the order of the grids' bins. */
function gainsOf(chirp: Float64Array, { reads, writes }: Counts, sides: Grid['sides']): Float64Array {
  const padded = elementCount(sides);
  const wrapped = new Float64Array(2 * padded);
  for (let difference = 1 - reads; difference < writes; difference++) {
    const at = 2 * ((difference + padded) % padded);
    wrapped[at] = chirp[2 * Math.abs(difference)]!;
    wrapped[at + 1] = -chirp[2 * Math.abs(difference) + 1]!;
  }
  const [spectrum, gains] = [spectrumOf(wrapped), new Float64Array(2 * padded)];
  const width = sides.at(-1)!;
  const rows = padded / width;
  // A row's number counts the outermost grid slowest, and its first bin counts that grid fastest.
  const firstBins = sides
    .slice(0, -1)
    .reduce(
      (bins, height) => bins.flatMap((bin) => Array.from({ length: height }, (_, k) => bin + k * bins.length)),
      [0],
    );
  firstBins.forEach((first, row) => {
    for (let k = 0; k < width; k++) {
      gains[2 * (row * width + k)] = spectrum[2 * (first + k * rows)]! / padded;
      gains[2 * (row * width + k) + 1] = spectrum[2 * (first + k * rows) + 1]! / padded;
    }
  });
  return gains;
}

/** How many complex values the tables have. */
export function chirpValues(problem: FftProblem, sides: Grid['sides']): number {
  const { reads, writes } = countsOf(problem);
  return elementCount(sides) + Math.max(reads, writes);
}

/** The chirp and the gains. */
export function chirpTables(holdings: Holdings, problem: FftProblem, sides: Grid['sides']): Address[] {
  const counts = countsOf(problem);
  const chirp = chirpOf(problem.n, Math.max(counts.reads, counts.writes));
  return [chirp, gainsOf(chirp, counts, sides)].map((table) => holdings.upload(table));
}
