// Constants to more digits than a float holds, as integers in units of 2 ** -FRACTION_BITS.

/** Enough to reduce the largest float64 by multiples of pi. */
export const FRACTION_BITS = 1344n;

const ONE = 1n << FRACTION_BITS;

/** atan(1 / n) for a `sign` of -1, and atanh(1 / n) for 1. */
function inverseTangent(n: bigint, sign: bigint): bigint {
  let sum = 0n;
  for (let power = ONE / n, odd = 1n; power !== 0n; power /= sign * n * n, odd += 2n) sum += power / odd;
  return sum;
}

export function quotient(a: bigint, b: bigint): bigint {
  return (a << FRACTION_BITS) / b;
}

/** By Machin's formula. */
export const HALF_PI = 8n * inverseTangent(5n, -1n) - 2n * inverseTangent(239n, -1n);
export const LN_2 = 2n * inverseTangent(3n, 1n);
export const LN_10 = 3n * LN_2 + 2n * inverseTangent(9n, 1n);
export const TURNS_PER_RADIAN = quotient(ONE, 4n * HALF_PI);

/** Positive numbers with these counts of significant bits, whose sum is the constant to as many bits in all. */
export function piecesOf(constant: bigint, widths: readonly number[]): number[] {
  let rest = constant;
  return widths.map((width) => {
    const dropped = BigInt(rest.toString(2).length - width);
    const digits = rest >> dropped;
    rest -= digits << dropped;
    return Number(digits) * 2 ** Number(dropped - FRACTION_BITS);
  });
}
