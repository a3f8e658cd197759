// Random numbers as a function of a seed and an index, so that no element depends on another.
import type { Machine } from '../arithmetic.js';
import type { Num } from '../num.js';
import { log } from './logarithm.js';
import { sinesOf } from './trigonometry.js';

type Words = readonly [Num, Num, Num, Num];

const ROUNDS = 10;
const MULTIPLIERS = [0xd2511f53, 0xcd9e8d57] as const;
const KEY_STEPS = [0x9e3779b9, 0xbb67ae85] as const;

function wordsOf(integer: Num): [Num, Num] {
  const bits = integer.asUnsigned();
  return [bits.convert('i32'), bits.shiftRight(32).convert('i32')];
}

/** Philox 4x32-10, of Salmon, Moraes, Dror and Shaw. The seed is its key, and the index the low half of its counter. */
function philox(seed: Num, index: Num): Words {
  const key = wordsOf(seed);
  let words: Words = [...wordsOf(index), key[0].like(0), key[0].like(0)];
  for (let round = 0; round < ROUNDS; round++) {
    const [a, b, c, d]: Words = words;
    const keyOf = (half: 0 | 1): Num => key[half].add(round * KEY_STEPS[half]);
    words = [
      c.binary('mulHighUnsigned', MULTIPLIERS[1]).xor(b).xor(keyOf(0)),
      c.mul(MULTIPLIERS[1]),
      a.binary('mulHighUnsigned', MULTIPLIERS[0]).xor(d).xor(keyOf(1)),
      a.mul(MULTIPLIERS[0]),
    ];
  }
  return words;
}

/** A word's leading bits, fewer than 32, as a fraction of 1. */
function fractionOf(word: Num, bits: number, type: Machine): Num {
  const leading = word.shiftRight(32 - bits).asUnsigned(false);
  return leading.convert(type).mul(2 ** -bits);
}

/** In [0, 1), with every step exact. */
function uniformOf(first: Num, second: Num, type: Machine): Num {
  if (type === 'f32') return fractionOf(first, 24, type);
  return fractionOf(second, 26, type).mulAdd(2 ** -27, fractionOf(first, 27, type));
}

export function uniform(seed: Num, index: Num, type: Machine): Num {
  const [a, b] = philox(seed, index);
  return uniformOf(a, b, type);
}

/** By Box and Muller's method. */
export function normal(seed: Num, index: Num, type: Machine): Num {
  const [a, b, c, d] = philox(seed, index);
  // In (0, 1], with finer steps near 0 than a uniform float32 has, since those make the tails.
  const chance = fractionOf(b, 31, type).mulAdd(2 ** -31, fractionOf(a, 31, type).add(2 ** -63));
  const centred = uniformOf(c, d, type).sub(0.5);
  // The angle's fraction leaves these lowest bits unused.
  const quadrant = d.convert(type === 'f32' ? 'i32' : 'i64');
  const sine = sinesOf({ quadrant, rest: centred.mul(Math.PI / 2) })(0);
  return log(chance).mul(-2).sqrt().mul(sine);
}
