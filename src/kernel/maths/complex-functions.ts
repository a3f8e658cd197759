// Exponentials, logarithms and powers of complex values.
import { rarelyAll, repeat } from '../control.js';
import type { Num } from '../num.js';
import { choose, type Complex } from '../quantity.js';
import { atan2 } from './arcs.js';
import { div, eachPart, isZero, mul } from './complex.js';
import * as real from './exponential.js';
import { timesSignOf } from './format.js';
import { hasInfinity, rescale } from './hypot.js';
import { logOfPair } from './logarithm.js';
import { exactProduct, pairSum } from './pair.js';
import { isWhole } from './power.js';
import { sinAndCos } from './trigonometry.js';

/** A factor of 0 prevails over an infinity or a NaN, so that a value on an axis stays there. */
function times(a: Num, b: Num): Num {
  return a.mul(b).unless(a.equal(0).or(b.equal(0)), timesSignOf(timesSignOf(a.like(0), a), b));
}

export function exp({ re, im }: Complex): Complex {
  const [sine, cosine] = sinAndCos(im);
  // A part can be finite though the length is not, so a large length is applied as two roots.
  const extreme = real.isExtreme(re);
  const first = real.exp(re.unless(extreme, re.mul(0.5)));
  const second = extreme.select(first, 1);
  const result = eachPart({ re: cosine, im: sine }, (part) => times(times(part, first), second));
  // An infinite length stays one where the angle is unknown.
  return { re: result.re.unless(re.equal(Infinity).and(cosine.isNaN()), Infinity), im: result.im };
}

export function log(z: Complex): Complex {
  const { re, im, byFactor } = rescale(z);
  // Near the unit circle, the digits that count are those beyond a float's.
  const square = pairSum(exactProduct(re, re), exactProduct(im, im));
  const logOfLength = logOfPair(square).mul(0.5).sub(byFactor(Math.log));
  return { re: logOfLength.unless(hasInfinity(z), Infinity), im: atan2(z.im, z.re) };
}

export function sinh({ re, im }: Complex): Complex {
  const [sine, cosine] = sinAndCos(im);
  return { re: times(real.sinh(re), cosine), im: times(real.cosh(re), sine) };
}

export function cosh({ re, im }: Complex): Complex {
  const [sine, cosine] = sinAndCos(im);
  return { re: times(real.cosh(re), cosine), im: times(real.sinh(re), sine) };
}

function timesI({ re, im }: Complex): Complex {
  return { re: im.neg(), im: re };
}

export function sin(z: Complex): Complex {
  const { re, im } = sinh(timesI(z));
  return { re: im, im: re.neg() };
}

export function cos(z: Complex): Complex {
  return cosh(timesI(z));
}

/** As in NumPy, whole exponents below this are done by multiplying, which is exact for small whole parts. */
const MULTIPLIES_BELOW = 100;

function wholePower(base: Complex, exponent: Num): Complex {
  const one = { re: exponent.like(1), im: exponent.like(0) };
  const { re, im } = repeat(
    { ...one, factorRe: base.re, factorIm: base.im, bits: exponent.abs().convert('i32') },
    ({ bits }) => bits.notEqual(0),
    ({ factorRe, factorIm, bits, ...product }) => {
      const factor = { re: factorRe, im: factorIm };
      const square = mul(factor, factor);
      const next = choose(bits.and(1).notEqual(0), mul(product, factor), product);
      return { ...next, factorRe: square.re, factorIm: square.im, bits: bits.shiftRight(1) };
    },
  );
  return rarelyAll<keyof Complex>(exponent.less(0), () => div(one, { re, im }), { re, im });
}

export function pow(base: Complex, exponent: Complex): Complex {
  const multiplies = exponent.im.equal(0).and(isWhole(exponent.re)).and(exponent.re.abs().less(MULTIPLIES_BELOW));
  const whole = wholePower(base, multiplies.select(exponent.re, 0));
  const power = rarelyAll<keyof Complex>(multiplies.not(), () => exp(mul(exponent, log(base))), whole);
  const ofZero = exponent.re.greater(0).select(base.re.like(0), NaN);
  return choose(isZero(base).and(isZero(exponent).not()), { re: ofZero, im: ofZero }, power);
}
