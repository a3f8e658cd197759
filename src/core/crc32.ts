// Joins the CRC-32s of pieces without their bytes. A CRC is a polynomial over GF(2), with x^0 in its top bit.

const POLYNOMIAL = 0xedb88320;

function multiply(a: number, b: number): number {
  let product = 0;
  for (let rest = a | 0, term = b | 0; rest !== 0; rest <<= 1) {
    product ^= term & (rest >> 31);
    term = (term >>> 1) ^ (POLYNOMIAL & -(term & 1));
  }
  return product >>> 0;
}

/** Entry k is x^(8 * 2^k), which moves a CRC past 2^k bytes. */
const POWERS = [2 ** 23];
while (POWERS.length < 53) POWERS.push(multiply(POWERS.at(-1)!, POWERS.at(-1)!));

/** What a piece with this CRC adds to that of a whole in which `following` bytes come after it. Shares add by XOR. */
export function crcShare(crc: number, following: number): number {
  let share = crc;
  for (let rest = following, power = 0; rest > 0; rest = Math.floor(rest / 2), power++) {
    if (rest % 2 === 1) share = multiply(share, POWERS[power]!);
  }
  return share;
}

/** Bytes that are known by their count and their CRC-32 alone. */
export interface Summed {
  readonly bytes: number;
  readonly crc: number;
}

/** The CRC of what `crc` covers and then `next`. */
export function joinCrc(crc: number, next: Summed): number {
  return (crcShare(crc, next.bytes) ^ next.crc) >>> 0;
}
