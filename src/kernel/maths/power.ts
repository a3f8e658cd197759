// Powers of integers and of real numbers.
import { rarely, repeat } from '../control.js';
import type { Num } from '../num.js';
import { expOfPair } from './exponential.js';
import { hasSignBit, isFinite } from './format.js';
import { preciseLog } from './logarithm.js';
import { exactProduct } from './pair.js';

/** It wraps around. A negative exponent gives the true value cut towards zero, and 0 for a base of 0. */
export function integerPower(base: Num, exponent: Num): Num {
  const negative = exponent.less(0);
  const { product } = repeat(
    { product: base.like(1), factor: base, bits: exponent.unless(negative, exponent.and(1)).asUnsigned() },
    ({ bits }) => bits.notEqual(0),
    ({ product, factor, bits }) => ({
      product: product.unless(bits.and(1).notEqual(0), product.mul(factor)),
      factor: factor.mul(factor),
      bits: bits.shiftRight(1),
    }),
  );
  return product.unless(negative.and(base.abs().notEqual(1)), 0);
}

export function isWhole(x: Num): Num {
  return x.unary('trunc').equal(x);
}

function anyPower(x: Num, y: Num): Num {
  const { precise, estimate } = preciseLog(x.abs());
  const { high, low } = exactProduct(precise.high, y);
  const general = expOfPair({ high, low: precise.low.mulAdd(y, low) }, estimate.mul(y));
  const size = general.unless(x.abs().equal(1).or(y.equal(0)), 1);
  const whole = isWhole(y);
  const odd = whole.and(isWhole(y.mul(0.5)).not());
  const notReal = x.less(0).and(isFinite(x)).and(whole.not());
  return size.unless(odd.and(hasSignBit(x)), size.neg()).unless(notReal, NaN);
}

/** Squares are by far the most common powers, and cost one step. */
export function realPower(x: Num, y: Num): Num {
  return rarely(y.notEqual(2), () => anyPower(x, y), x.mul(x));
}
