// The sides of the grid that a line is taken as.
import { elementCount } from '../../../core/shape.js';
import { clamp } from '../../../core/size.js';
import { factorings, primeFactors } from '../../../kernel/gpu/fft/factors.js';
import { costOf, paddedLengths } from '../../../kernel/gpu/fft/padding.js';
import type { FftProblem } from '../../fft.js';
import { countsOf, type Grid } from './grid-passes.js';
import { valueBytes } from './plan.js';

/** Columns up to the first length are the fastest, and every card holds enough of the second side by side. */
const FAST_COLUMN = 256;
const LONGEST_COLUMN = 1024;
/** Rows of the first size are the fastest, and every card holds one of the second. */
const LEAST_ROW_BYTES = 16384;
const MOST_ROW_BYTES = 32768;

/** As few sides as may be, of like lengths that keep runs in memory aligned. Undefined for a large prime factor. */
export function plainGrid(problem: FftProblem): Grid | undefined {
  const { n } = problem;
  if ((primeFactors(n)?.length ?? 0) < 2) return undefined;
  const cost = (sides: readonly number[]): number =>
    Math.log2(sides[0]! / sides.at(-1)!) + sides.filter((side) => side % 4 !== 0).length;
  for (let count = 2; ; count++) {
    const [best] = factorings(n, count, Math.min(n - 1, LONGEST_COLUMN)).sort((a, b) => cost(a) - cost(b));
    if (best) return { sides: best.toReversed(), chirped: false };
  }
}

/** The differences k - j must not meet round the circle, but for the two farthest, where the chirp is the same. */
function leastPadded(problem: FftProblem): number {
  const { reads, writes } = countsOf(problem);
  return Math.max(2, reads + writes - (reads === writes ? 2 : 1));
}

/** The lengths that Bluestein's method may pad a line to on the chip, the cheapest first. */
export function chirpedLengths(problem: FftProblem): number[] {
  const cost = (length: number): number => costOf(length, valueBytes(problem));
  return paddedLengths(leastPadded(problem)).sort((a, b) => cost(a) - cost(b));
}

/** Passes over grids are bound by memory, so the shortest padded line is the fastest. */
export function chirpedGrid(problem: FftProblem): Grid {
  const least = leastPadded(problem);
  const wanted = 2 ** Math.ceil(Math.log2(least / FAST_COLUMN));
  const [narrowest, widest] = [LEAST_ROW_BYTES / valueBytes(problem), MOST_ROW_BYTES / valueBytes(problem)];
  const sides = [problem.inner > 1 ? FAST_COLUMN : clamp(wanted, narrowest, widest)];
  while (least / elementCount(sides) > LONGEST_COLUMN) sides.unshift(FAST_COLUMN);
  return { sides: [paddedLengths(Math.max(2, Math.ceil(least / elementCount(sides))))[0]!, ...sides], chirped: true };
}
