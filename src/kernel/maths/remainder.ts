// Remainders that have the sign of the divisor, as NumPy's mod gives.
import { repeat } from '../control.js';
import type { Num } from '../num.js';
import { formatOf, halves, isFinite, timesSignOf } from './format.js';

function towardsDivisor(rest: Num, divisor: Num): Num {
  const opposed = rest.notEqual(0).and(rest.less(0).xor(divisor.less(0)));
  return rest.unless(opposed, rest.add(divisor));
}

/** 0 for a divisor of 0. */
export function integerRemainder(a: Num, b: Num): Num {
  const mayTrap = a.unsigned ? b.equal(0) : b.equal(0).or(b.equal(-1));
  const divisor = b.unless(mayTrap, 1);
  const rest = a.sub(a.div(divisor).mul(divisor));
  return a.unsigned ? rest : towardsDivisor(rest, divisor);
}

/** Long division of positive numbers, in digits of half the precision, so that every step is exact. */
function exactRemainder(dividend: Num, divisor: Num): Num {
  const radix = 2 ** Math.floor(formatOf(divisor).precision / 2);
  const highest = repeat(
    { unit: divisor },
    ({ unit }) => unit.mul(radix).lessEqual(dividend),
    ({ unit }) => ({ unit: unit.mul(radix) }),
  );
  return repeat(
    { rest: dividend, unit: highest.unit },
    ({ rest }) => rest.greaterEqual(divisor),
    ({ rest, unit }) => {
      const minusDigit = rest.div(unit).unary('trunc').neg();
      const left = halves(unit).reduce((sum, half) => minusDigit.mulAdd(half, sum), rest);
      // The quotient may have been rounded up to a whole number.
      return { rest: left.unless(left.less(0), left.add(unit)), unit: unit.mul(1 / radix) };
    },
  ).rest;
}

export function realRemainder(a: Num, b: Num): Num {
  const defined = isFinite(a).and(b.abs().greater(0));
  const size = exactRemainder(defined.select(a.abs(), NaN), b.abs());
  return timesSignOf(towardsDivisor(timesSignOf(size, a), b).abs(), b);
}
