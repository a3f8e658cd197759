// Values as WebAssembly's vectors of 128 bits, and the ways to rearrange their lanes.
import type { Machine, Value } from '../arithmetic.js';
import type { Offset } from './arena.js';
import { unsigned, type Bytes } from './binary.js';
import type { Code, Term } from './code.js';
import { LANES, V128, type Numeric } from './opcodes.js';

/**
 * A value for each of several elements, in their order: four in a vector, or two of 64 bits. A `bool` is a mask, as
 * wide as what was compared.
 */
export interface Vectors extends Value {
  readonly vectors: readonly Term[];
  /** An integer that is known to be in every lane, as far as its low bits go. */
  readonly known?: number;
  /** The two sides of the `less` that gave it. */
  readonly less?: readonly [Vectors, Vectors];
}

export function isWide(type: Machine): boolean {
  return type === 'i64' || type === 'f64';
}

const ANY_ALIGNMENT = 0;

/** A load or a store, `offset` bytes past the address on the stack. */
export function access(opcode: Bytes, offset: Offset): Term {
  return [opcode, ANY_ALIGNMENT, unsigned(offset)];
}

export function anywhere([first, ...others]: readonly Term[]): Term {
  return [first!, others.map((mask) => [mask, V128.or]), V128.anyTrue];
}

/** Orders of the 32-bit words of two vectors, each of which is a single instruction on x86-64 and on ARM. */
const ORDERS = {
  evenWords: [0, 2, 4, 6],
  oddWords: [1, 3, 5, 7],
  lowWords: [0, 4, 1, 5],
  highWords: [2, 6, 3, 7],
  lowHalves: [0, 1, 4, 5],
  highHalves: [2, 3, 6, 7],
};

export function shuffle(order: keyof typeof ORDERS, a: Term, b: Term): Term {
  return [a, b, V128.shuffle, ORDERS[order].map((word) => [0, 1, 2, 3].map((byte) => 4 * word + byte))];
}

export function inPairs<Item, Result>(items: readonly Item[], join: (first: Item, second: Item) => Result): Result[] {
  return Array.from({ length: items.length / 2 }, (_, pair) => join(items[2 * pair]!, items[2 * pair + 1]!));
}

/** Computes each term once, so that it can be used any number of times. */
export function hold(code: Code, type: Machine, terms: readonly Term[]): Vectors {
  return { type, vectors: terms.map((term) => code.vector(term)) };
}

/** The masks of a `bool` as `count` vectors: as they are, or of the other width. */
export function masksOf(code: Code, { vectors }: Vectors, count: number): readonly Term[] {
  if (vectors.length === count) return vectors;
  const resized =
    vectors.length > count
      ? inPairs(vectors, (first, second) => shuffle('evenWords', first, second))
      : vectors.flatMap((mask) => [shuffle('lowWords', mask, mask), shuffle('highWords', mask, mask)]);
  return hold(code, 'bool', resized).vectors;
}

/** Takes `step` on one lane of the operands at a time, which is slow. */
export function laneByLane(code: Code, step: Term, operands: readonly Vectors[], to: Numeric): Vectors {
  const from = operands[0]!.type as Numeric;
  const [fromLanes, toLanes] = [isWide(from) ? 2 : 4, isWide(to) ? 2 : 4];
  const terms: Term[] = [];
  for (let element = 0; element < operands[0]!.vectors.length * fromLanes; element++) {
    const sources = operands.map(({ vectors }) => vectors[Math.floor(element / fromLanes)]!);
    const value = [sources.map((source) => [source, LANES[from].extract!, element % fromLanes]), step];
    const lane = element % toLanes;
    terms.push(lane === 0 ? [value, LANES[to].splat!] : [terms.pop()!, value, LANES[to].replace!, lane]);
  }
  return hold(code, to, terms);
}
