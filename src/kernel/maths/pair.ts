// Twice the precision, from two floats of one format.
import type { Num } from '../num.js';
import { halves } from './format.js';

/** The sum of a value and a far smaller one. */
export interface Pair {
  readonly high: Num;
  readonly low: Num;
}

/** `larger` is 0, or has an exponent no less than the other's. */
export function orderedSum(larger: Num, smaller: Num): Pair {
  const high = larger.add(smaller);
  return { high, low: larger.sub(high).add(smaller) };
}

export function exactSum(a: Num, b: Num): Pair {
  const high = a.add(b);
  const fromB = high.sub(a);
  return { high, low: a.sub(high.sub(fromB)).add(b.sub(fromB)) };
}

export function exactProduct(a: Num, b: Num): Pair {
  const high = a.mul(b);
  if (a.arithmetic.fuses) return { high, low: a.mulAdd(b, high.neg()) };
  const [[a1, a2], [b1, b2]] = [halves(a), halves(b)];
  return { high, low: a2.mulAdd(b2, a2.mulAdd(b1, a1.mulAdd(b2, a1.mul(b1).sub(high)))) };
}

export function pairProduct(a: Pair, b: Pair): Pair {
  const { high, low } = exactProduct(a.high, b.high);
  return { high, low: a.high.mulAdd(b.low, a.low.mulAdd(b.high, low)) };
}

export function pairSum(a: Pair, b: Pair): Pair {
  const { high, low } = exactSum(a.high, b.high);
  return orderedSum(high, low.add(a.low.add(b.low)));
}
