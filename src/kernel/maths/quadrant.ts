// Takes whole quarter turns off an angle of any size, without losing the digits of what is left.
import { rarelyAll, repeat } from '../control.js';
import type { Num } from '../num.js';
import { FRACTION_BITS, HALF_PI, piecesOf, TURNS_PER_RADIAN } from './constants.js';
import { formatOf, pick, timesSignOf } from './format.js';
import { exactProduct } from './pair.js';

/** The angle is `quadrant` * pi / 2 + `rest`. Only the integer's two lowest bits count, and `rest` is within about pi / 4. */
export type Reduced = Readonly<Record<'quadrant' | 'rest', Num>>;

/** Up to the limit, subtracting multiples of the pieces of pi / 2 is exact wherever digits cancel. */
const FUSED = {
  f32: { limit: 2 ** 16, pieces: piecesOf(HALF_PI, [24, 24, 24]) },
  f64: { limit: 2 ** 44, pieces: piecesOf(HALF_PI, [53, 53, 53]) },
};
const UNFUSED = {
  f32: { limit: 1.5 * 2 ** 12, pieces: piecesOf(HALF_PI, [12, 12, 12, 24]) },
  f64: { limit: 1.5 * 2 ** 24, pieces: piecesOf(HALF_PI, [29, 29, 29, 53]) },
};

/** The product needs this many words of 1 / (2 pi): the digits before them make whole turns, and those after too little. */
const WINDOW_WORDS = 4;

/** The word at `index` of the binary fraction 1 / (2 pi), which is 0 at a negative one. Kernels have no tables. */
function wordOfTurns(index: Num): Num {
  const { precision, bias } = formatOf(index);
  const count = Math.floor((bias + 1 - precision) / index.width) + WINDOW_WORDS;
  let word = index.like(0);
  for (let k = 0; k < count; k++)
    word = word.unless(index.equal(k), TURNS_PER_RADIAN >> (FRACTION_BITS - BigInt((k + 1) * index.width)));
  return word.asUnsigned();
}

/** The two leading words of the fraction of |x| / (2 pi), by Payne and Hanek's method. */
function fractionOfTurn(x: Num): Readonly<Record<'high' | 'low', Num>> {
  const { precision, bias } = formatOf(x);
  const leadingBit = 1n << BigInt(precision - 1);
  const bits = x.abs().reinterpret();
  // |x| is digits * 2 ** exponent.
  const digits = bits.and(leadingBit - 1n).or(leadingBit);
  const exponent = bits.shiftRight(precision - 1).sub(bias + precision - 1);
  const first = exponent.shiftRight(Math.log2(x.width));
  const shift = exponent.and(x.width - 1);
  const zero = bits.like(0).asUnsigned();
  return repeat(
    { index: first.add(WINDOW_WORDS - 1), previous: zero, carry: zero, high: zero, low: zero },
    ({ index }) => index.greaterEqual(first),
    ({ index, previous, carry, high }) => {
      const word = wordOfTurns(index);
      const aligned = word.shiftLeft(shift).or(previous.shiftRight(1).shiftRight(shift.xor(x.width - 1)));
      const sum = aligned.mul(digits).add(carry);
      const upper = aligned.binary('mulHighUnsigned', digits);
      const carried = upper.unless(sum.less(carry), upper.add(1));
      return { index: index.sub(1), previous: word, carry: carried, high: sum, low: high };
    },
  );
}

function reduceLarge(x: Num): Reduced {
  const { width, type } = x;
  const { high, low } = fractionOfTurn(x);
  // Both words are read with a sign, so that a small negative rest does not come from a cancellation.
  const rounded = high.add(low.shiftRight(width - 1));
  const quadrant = rounded.add(1n << BigInt(width - 3)).shiftRight(width - 2);
  const whole = rounded.sub(quadrant.shiftLeft(width - 2)).asUnsigned(false);
  const leading = whole.convert(type);
  const dropped = whole.sub(leading.convert(whole.type)).convert(type);
  const trailing = low
    .asUnsigned(false)
    .convert(type)
    .mulAdd(2 ** -width, dropped);
  const [first, second] = pick(x, FUSED).pieces.map((piece) => piece * 2 ** (2 - width));
  const product = exactProduct(leading, x.like(first!));
  const rest = product.high.add(trailing.mulAdd(first!, leading.mulAdd(second!, product.low)));
  // An infinity times 0 makes its rest a NaN.
  return { quadrant: quadrant.unless(x.less(0), quadrant.neg()), rest: x.mulAdd(0, timesSignOf(rest, x)) };
}

function subtractQuarterTurns(x: Num): { readonly reduced: Reduced; readonly tooLarge: Num } {
  const { limit, pieces } = pick(x, x.arithmetic.fuses ? FUSED : UNFUSED);
  const { rounder } = formatOf(x);
  const rounded = x.mulAdd(2 / Math.PI, rounder);
  const count = rounded.sub(rounder);
  const rest = pieces.reduce((left, piece) => count.mulAdd(-piece, left), x);
  return { reduced: { quadrant: rounded.reinterpret(), rest }, tooLarge: x.abs().greater(limit) };
}

/** Without fused steps, the limit of float32 is passed by a few seconds of an audible tone. That of float64 is not. */
function reduceWidened(x: Num): Reduced {
  const { reduced, tooLarge } = subtractQuarterTurns(x.convert('f64'));
  const narrowed = { quadrant: reduced.quadrant.convert('i32'), rest: reduced.rest.convert('f32') };
  return rarelyAll(tooLarge, () => reduceLarge(x), narrowed);
}

export function reduceAngle(x: Num): Reduced {
  const { reduced, tooLarge } = subtractQuarterTurns(x);
  const widens = x.type === 'f32' && !x.arithmetic.fuses;
  return rarelyAll(tooLarge, () => (widens ? reduceWidened(x) : reduceLarge(x)), reduced);
}
