// The two formats of floats, and steps on their bits.
import type { Num } from '../num.js';

export interface PerFormat<T> {
  readonly f32: T;
  readonly f64: T;
}

export interface Format {
  /** Significant bits, with the one that is not stored. */
  readonly precision: number;
  readonly bias: number;
  /** Adding this rounds a value to a whole number, which the sum's lowest bits then hold. */
  readonly rounder: number;
}

const FORMATS: PerFormat<Format> = {
  f32: { precision: 24, bias: 127, rounder: 1.5 * 2 ** 23 },
  f64: { precision: 53, bias: 1023, rounder: 1.5 * 2 ** 52 },
};

export function pick<T>(x: Num, choices: PerFormat<T>): T {
  return x.width === 32 ? choices.f32 : choices.f64;
}

export function formatOf(x: Num): Format {
  return pick(x, FORMATS);
}

export function isFinite(x: Num): Num {
  return x.abs().less(Infinity);
}

export function isInfinite(x: Num): Num {
  return x.abs().equal(Infinity);
}

/** It holds for -0 too. */
export function hasSignBit(x: Num): Num {
  return x.reinterpret().less(0);
}

/** `x`, negated where the highest of `bits` is set. */
export function flipSign(x: Num, bits: Num): Num {
  const sign = bits.and(1n << BigInt(x.width - 1));
  return x.reinterpret().xor(sign).reinterpret();
}

/** `x`, negated where `other` has its sign bit set. */
export function timesSignOf(x: Num, other: Num): Num {
  return flipSign(x, other.reinterpret());
}

/** The leading half of the digits, and the others. Their products with numbers of half the precision are exact. */
export function halves(x: Num): [Num, Num] {
  const mask = -1n << BigInt(Math.ceil(formatOf(x).precision / 2));
  const leading = x.reinterpret().and(mask).reinterpret();
  return [leading, x.sub(leading)];
}
