// exp, and the functions that are made of it. Each writes x as n * ln 2 + r, with a whole n and a small r.
import { rarely } from '../control.js';
import type { Num } from '../num.js';
import { LN_2, piecesOf } from './constants.js';
import { formatOf, pick, timesSignOf } from './format.js';
import { exactSum, orderedSum, type Pair } from './pair.js';
import { factorial, fitEach, polynomialAt } from './polynomial.js';

/** The first piece times any exponent is exact. */
export const LN_2_PIECES = { f32: piecesOf(LN_2, [16, 24]), f64: piecesOf(LN_2, [42, 53]) };

/** (exp(r) - 1 - r) / r ** 2 */
const TAIL = fitEach((k) => 1 / factorial(k + 2), [-0.347, 0.347], { f32: 5, f64: 11 });

interface Steps {
  readonly n: Num;
  /** 2 ** n, unless x `isExtreme`. */
  readonly power: Num;
}

/** Whether exp(x) may be outside the normal numbers. */
export function isExtreme(x: Num): Num {
  return x.abs().greater((formatOf(x).bias - 1) * Math.LN2);
}

function biasedRounder(x: Num): number {
  const { rounder, bias } = formatOf(x);
  return rounder + bias;
}

/** 2 ** n, from n plus `biasedRounder`. */
function powerFrom(rounded: Num): Num {
  const fractionBits = formatOf(rounded).precision - 1;
  return rounded.reinterpret().shiftLeft(fractionBits).reinterpret();
}

function stepsIn(x: Num): Steps {
  const rounded = x.mulAdd(Math.LOG2E, biasedRounder(x));
  return { n: rounded.sub(biasedRounder(x)), power: powerFrom(rounded) };
}

/** exp(x) is (1 + excess) * 2 ** n. */
function reduce(x: Num): Steps & { readonly excess: Num } {
  const steps = stepsIn(x);
  const r = pick(x, LN_2_PIECES).reduce((rest, piece) => steps.n.mulAdd(-piece, rest), x);
  return { ...steps, excess: polynomialAt(r, TAIL).mulAdd(r.mul(r), r) };
}

/** value * 2 ** n, by two factors that are both normal. Far out, where neither means anything, x alone decides. */
function scaleExtreme(value: Num, n: Num, x: Num): Num {
  const { bias } = formatOf(x);
  const half = n.mulAdd(0.5, biasedRounder(x));
  const otherHalf = n.sub(half.sub(biasedRounder(x))).add(biasedRounder(x));
  const scaled = value.mul(powerFrom(half)).mul(powerFrom(otherHalf));
  return scaled.unless(x.greater(bias), Infinity).unless(x.less(-bias), 0);
}

export function exp(x: Num): Num {
  const { n, power, excess } = reduce(x);
  const value = excess.add(1);
  return rarely(isExtreme(x), () => scaleExtreme(value, n, x), value.mul(power));
}

/** Exact where the result is a float. `estimate` is near x, and is right also where x is not finite. */
export function expOfPair(x: Pair, estimate: Num): Num {
  const { n, power } = stepsIn(x.high);
  const [first, second] = pick(n, LN_2_PIECES);
  const r = exactSum(n.mulAdd(-first!, x.high), n.mulAdd(-second!, x.low));
  const linear = orderedSum(n.like(1), r.high);
  const small = polynomialAt(r.high, TAIL).mulAdd(r.high.mul(r.high), r.low.mulAdd(linear.high, linear.low));
  const value = linear.high.add(small);
  return rarely(isExtreme(estimate), () => scaleExtreme(value, n, estimate), value.mul(power));
}

function minusOne({ power, excess }: ReturnType<typeof reduce>): Num {
  return excess.mulAdd(power, power.sub(1));
}

export function expm1(x: Num): Num {
  const reduced = reduce(x);
  const extreme = (): Num => scaleExtreme(reduced.excess.add(1), reduced.n, x).sub(1);
  return rarely(isExtreme(x), extreme, minusOne(reduced).unless(x.equal(0), x));
}

/** `usual` gets exp(|x|) - 1. Far out, sinh and cosh are both half of exp(|x|), which overflows later than the whole. */
function hyperbolic(x: Num, usual: (grown: Num) => Num): Num {
  const size = x.abs();
  const reduced = reduce(size);
  const extreme = (): Num => scaleExtreme(reduced.excess.add(1), reduced.n.sub(1), size);
  return rarely(isExtreme(size), extreme, usual(minusOne(reduced)));
}

export function sinh(x: Num): Num {
  const size = hyperbolic(x, (grown) => grown.add(grown.div(grown.add(1))).mul(0.5));
  return timesSignOf(size, x);
}

export function cosh(x: Num): Num {
  return hyperbolic(x, (grown) => grown.mul(0.5).mulAdd(grown.div(grown.add(1)), 1));
}

/** From here on, tanh rounds to 1 in either format. */
const TANH_IS_FLAT = 20;

export function tanh(x: Num): Num {
  const size = x.abs();
  const shrunk = minusOne(reduce(size.mul(-2))).abs();
  return timesSignOf(shrunk.div(x.like(2).sub(shrunk)).unless(size.greater(TANH_IS_FLAT), 1), x);
}
