// The lengths that a convolution may be padded to, and a guess at what each costs.
import { range } from '../lists.js';
import { factorings } from './factors.js';

/** With a power of two, these leave gaps of an eighth at most. */
const ODD_PARTS = [1, 3, 5, 7, 9, 15, 25, 27];
const MOST_STAGES = 8;
/** Instructions for each value: of a stage's twiddles and exchange, and of butterflies for each doubling of the length. */
const STAGE_COST = 12;
const DOUBLING_COST = 2.3;
const ODD_FACTOR_COST = 1.15;

/** Of one transform, in instructions. Odd factors have dearer butterflies, and leave some threads idle. */
export function costOf(length: number, valueBytes: number): number {
  const stages = range(MOST_STAGES).find((count) => factorings(length, count, 256 / valueBytes).length > 0);
  const each = STAGE_COST * (stages ?? MOST_STAGES) + DOUBLING_COST * Math.log2(length);
  return length * each * (Number.isInteger(Math.log2(length)) ? 1 : ODD_FACTOR_COST);
}

/** Lengths from `least` on, the shortest first. */
export function paddedLengths(least: number): number[] {
  const lengths = ODD_PARTS.map((odd) => odd * 2 ** Math.max(0, Math.ceil(Math.log2(least / odd))));
  return lengths.filter((length) => length < 2 * least).sort((a, b) => a - b);
}
