// Complex arithmetic.
import type { Num } from '../num.js';
import { choose, type Complex } from '../quantity.js';
import { isInfinite, timesSignOf } from './format.js';
import { hasInfinity, rescale, squaredLength } from './hypot.js';

export function eachPart({ re, im }: Complex, apply: (part: Num) => Num): Complex {
  return { re: apply(re), im: apply(im) };
}

export function isZero({ re, im }: Complex): Num {
  return re.equal(0).and(im.equal(0));
}

/** Without fused steps it commutes, has the same bits on every back end, and is real for a value and its conjugate. */
export function mul(a: Complex, b: Complex): Complex {
  return { re: a.re.mul(b.re).sub(a.im.mul(b.im)), im: a.re.mul(b.im).add(a.im.mul(b.re)) };
}

/** Sums of two parts stay finite, and products that matter stay normal. */
const SAFE_TO_DIVIDE = { f32: { bound: 100, shift: 48 }, f64: { bound: 960, shift: 106 } };

/** By Smith's method, which gives NumPy's results for zeros and infinities. */
export function div(dividend: Complex, divisor: Complex): Complex {
  const [a, b] = [rescale(dividend, SAFE_TO_DIVIDE), rescale(divisor, SAFE_TO_DIVIDE)];
  const flat = b.re.abs().greaterEqual(b.im.abs());
  const [large, small] = [flat.select(b.re, b.im), flat.select(b.im, b.re)];
  const byZero = isZero(b);
  const ratio = small.div(large);
  const denominator = small.mulAdd(ratio, large).unless(byZero, 0);
  const turned = mul(a, { re: ratio.unless(flat, 1), im: flat.select(ratio, 1).neg() });
  const factor = b.byFactor((itself) => itself).mul(a.byFactor((itself) => 1 / itself));
  return eachPart(choose<Complex>(byZero, a, turned), (part) => part.div(denominator).mul(factor));
}

/** The root with no negative real part. On the cut, the sign of the imaginary zero chooses the side. */
export function sqrt(z: Complex): Complex {
  const scaled = rescale(z);
  const mean = squaredLength(scaled).sqrt().add(scaled.re.abs()).mul(0.5);
  const root = mean.sqrt().mul(scaled.byFactor((factor) => 1 / Math.sqrt(factor)));
  const large = root.unless(hasInfinity(z), Infinity);
  const small = z.im.abs().div(large.add(large)).unless(isZero(z), 0).unless(isInfinite(z.im), Infinity);
  const left = z.re.less(0);
  return { re: left.select(small, large), im: timesSignOf(left.select(large, small), z.im) };
}

/** z / |z|, and 0 for 0. One infinite part gives its own direction. */
export function sign(z: Complex): Complex {
  const scaled = rescale(z);
  const length = squaredLength(scaled).sqrt();
  const unit = eachPart(scaled, (part) => part.div(length).unless(isZero(z), 0));
  const axis = eachPart(z, (part) => isInfinite(part).select(timesSignOf(part.like(1), part), 0));
  return choose(isInfinite(z.re).xor(isInfinite(z.im)), axis, unit);
}
