/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkBoolean, checkInteger, checkOptions } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';

export interface FastLenOptions {
  /** For `rfft`: no factor is above 5. Otherwise none is above 11. */
  real?: boolean;
}

/** So that the power of two above it is still an exact number. */
const LONGEST = 2 ** 52;

/** The least multiple of `product` by these primes that reaches `target`. */
function leastMultiple(product: number, target: number, primes: readonly number[]): number {
  if (product >= target) return product;
  const [prime, ...others] = primes;
  if (prime === undefined) return Infinity;
  return Math.min(leastMultiple(product * prime, target, primes), leastMultiple(product, target, others));
}

/** The least length from `target` on that has only small prime factors, as SciPy chooses it. */
export function nextFastLen(target: number, options: FastLenOptions = {}): number {
  checkArgumentCount('nextFastLen', arguments, 2);
  checkOptions('nextFastLen', options, ['real']);
  if (checkInteger('The target of nextFastLen', target, 0) > LONGEST) {
    throw invalidArgument(`nextFastLen takes a length of 2^52 at most, not ${target}.`);
  }
  const primes = checkBoolean('real', options.real ?? false) ? [5, 3, 2] : [11, 7, 5, 3, 2];
  return target === 0 ? 0 : leastMultiple(1, target, primes);
}
