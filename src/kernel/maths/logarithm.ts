// Logarithms. Each writes x as (1 + f) * 2 ** exponent, with 1 + f between the roots of 1/2 and of 2.
import { rarelyAll } from '../control.js';
import type { Num } from '../num.js';
import { LN_10, LN_2, piecesOf, quotient } from './constants.js';
import { LN_2_PIECES } from './exponential.js';
import { formatOf, pick } from './format.js';
import { exactProduct, orderedSum, pairProduct, pairSum, type Pair } from './pair.js';
import { fit, fitEach, polynomialAt } from './polynomial.js';

/** The bits of 1, and those of about the root of 1/2. */
const ONE_BITS = { f32: 0x3f800000n, f64: 0x3ff00000n << 32n };
const ROOT_HALF_BITS = { f32: 0x3f3504f3n, f64: 0x3fe6a09en << 32n };

const LOG10_2 = quotient(LN_2, LN_10);
const LOG10_2_PIECES = { f32: piecesOf(LOG10_2, [16, 24]), f64: piecesOf(LOG10_2, [42, 53]) };

/** (log(1 + f) - f) / f ** 2. It needs no division, but float64 would need too many terms. */
const DIRECT_TAIL = fit((k) => (-1) ** (k + 1) / (k + 2), [Math.SQRT1_2 - 1, Math.SQRT2 - 1], 9);

/** With s = f / (2 + f), log(1 + f) is 2 * (s + s ** 3 / 3 + s ** 5 / 5 + ...). These are its terms from s ** 3 and s ** 5. */
const SQUARES_OF_S = [0, 0.02944] as const;
const FROM_CUBE = fit((k) => 2 / (2 * k + 3), SQUARES_OF_S, 7);
const FROM_FIFTH = fitEach((k) => 2 / (2 * k + 5), SQUARES_OF_S, { f32: 3, f64: 8 });

type Decomposed = Readonly<Record<'exponent' | 'f', Num>>;

function decomposeNormal(x: Num): Decomposed {
  const { precision, bias, rounder } = formatOf(x);
  const fractionBits = BigInt(precision - 1);
  const least = pick(x, ROOT_HALF_BITS);
  // This carries into the exponent from the root of 2 on.
  const shifted = x.reinterpret().add(pick(x, ONE_BITS) - least);
  const field = shifted.asUnsigned().shiftRight(fractionBits);
  const rounded = field.or(x.like(rounder).reinterpret()).reinterpret();
  const fraction = shifted.and((1n << fractionBits) - 1n);
  return { exponent: rounded.sub(rounder + bias), f: fraction.add(least).reinterpret().sub(1) };
}

/** Where the logarithm is not finite, the exponent is that logarithm. */
function decompose(x: Num): Decomposed {
  const { precision, bias } = formatOf(x);
  function unusual(): Decomposed {
    const { exponent, f } = decomposeNormal(x.mul(2 ** precision));
    const ofPositive = exponent.sub(precision).unless(x.equal(Infinity), Infinity);
    return { exponent: x.greater(0).select(ofPositive, NaN).unless(x.equal(0), -Infinity), f };
  }
  const isNormal = x.greaterEqual(2 ** (1 - bias)).and(x.less(Infinity));
  return rarelyAll(isNormal.not(), unusual, decomposeNormal(x));
}

function logNearOne(f: Num): Num {
  if (f.type === 'f32') return polynomialAt(f, DIRECT_TAIL).mulAdd(f.mul(f), f);
  const s = f.div(f.add(2));
  const square = s.mul(s);
  // 2 * s is f - s * f, which keeps the rounding of s out of the leading term.
  return polynomialAt(square, FROM_CUBE).mulAdd(square, f.neg()).mulAdd(s, f);
}

export function log(x: Num): Num {
  const { exponent, f } = decompose(x);
  return exponent.mulAdd(Math.LN2, logNearOne(f));
}

export function log2(x: Num): Num {
  const { exponent, f } = decompose(x);
  return logNearOne(f).mulAdd(Math.LOG2E, exponent);
}

/** The exponent's share is exact, so that powers of ten give whole numbers. */
export function log10(x: Num): Num {
  const { exponent, f } = decompose(x);
  const fractionShare = logNearOne(f).mul(Math.LOG10E);
  return pick(x, LOG10_2_PIECES).reduceRight((sum, piece) => exponent.mulAdd(piece, sum), fractionShare);
}

export function logOfPair({ high, low }: Pair): Num {
  const correction = low.div(high);
  return log(high).add(correction.unless(correction.isNaN(), 0));
}

/** Above 2 the sum's low part may be wrong, but is then too small to matter. */
export function log1p(x: Num): Num {
  return logOfPair(orderedSum(x.like(1), x)).unless(x.equal(0), x);
}

/** log(x) to a dozen bits more than a float holds, and an estimate that is right also where it is not finite. */
export function preciseLog(x: Num): { readonly precise: Pair; readonly estimate: Num } {
  const { exponent, f } = decompose(x);
  const divisor = orderedSum(f.like(2), f);
  const high = f.div(divisor.high);
  const back = exactProduct(high, divisor.high);
  const missing = f.sub(back.high).sub(high.mulAdd(divisor.low, back.low));
  const s = { high, low: missing.div(divisor.high) };

  const square = pairProduct(s, s);
  const twoThirds = pick(x, { f32: Math.fround(2 / 3), f64: 2 / 3 });
  const twoThirdsError = pick(x, { f32: 2 / 3 - twoThirds, f64: 2 ** -53 / 3 });
  const fromFifth = polynomialAt(square.high, FROM_FIFTH).mulAdd(square.high, twoThirdsError);
  const fromCube = pairProduct(pairProduct(square, s), orderedSum(x.like(twoThirds), fromFifth));
  const nearOne = pairSum({ high: s.high.mul(2), low: s.low.mul(2) }, fromCube);

  const [first, second] = pick(x, LN_2_PIECES);
  const precise = pairSum({ high: exponent.mul(first!), low: exponent.mul(second!) }, nearOne);
  return { precise, estimate: exponent.mulAdd(Math.LN2, nearOne.high) };
}
