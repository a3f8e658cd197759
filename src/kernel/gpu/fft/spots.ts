// Which values a thread holds. Threads that have none repeat another's reads, so only writes need a condition.
import { range } from '../lists.js';
import type { Operand } from '../operand.js';
import type { TransformBuilder } from './builder.js';
import { goesAcross, spanBefore, threadsOf, type BlockForm, type Direction } from './form.js';
import { roundsOf } from './schedule.js';

/** What differs from thread to thread. Spots that share one share the work of finding its addresses. */
export interface Anchor {
  /** Among the block's lines. */
  readonly line: Operand;
  readonly position: Operand;
  /** The position is below it. */
  readonly bound: number;
}

/** The position that lies `offset` past an anchor's. */
export interface Spot {
  readonly anchor: Anchor;
  readonly offset: number;
  /** False where the thread only repeats another. */
  readonly owned: Operand;
}

export interface Butterfly {
  readonly inputs: readonly Spot[];
  readonly outputs: readonly Spot[];
  /** Which bin of the shorter transforms it joins. */
  readonly bin: Operand;
}

/** Remembers what `find` gives for each key. */
export function remembering<Key, Value>(find: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, find(key));
    return known.get(key)!;
  };
}

export class Spots {
  /** This thread's line, and its number among that line's threads. */
  private readonly seat: (across: boolean) => Anchor;

  constructor(
    private readonly builder: TransformBuilder,
    private readonly form: BlockForm,
  ) {
    const { lines, lineThreads } = form;
    this.seat = remembering((across) => {
      if (lines === 1) return { line: builder.constant('i32', 0), position: builder.thread(), bound: lineThreads };
      const [high, low] = builder.divide(builder.thread(), across ? lines : lineThreads);
      return { line: across ? low : high, position: across ? high : low, bound: lineThreads };
    });
  }

  /** `first` past the seat, or else the last of `count`. */
  private within(seat: Anchor, first: number, count: number): Spot {
    const { builder } = this;
    if (first + seat.bound <= count) return { anchor: seat, offset: first, owned: builder.constant('bool', true) };
    const owned = builder.less(seat.position, count - first);
    const position = builder.select(owned, builder.add(seat.position, first), builder.constant('i32', count - 1));
    return { anchor: { line: seat.line, position, bound: count }, offset: 0, owned };
  }

  /** Stockham's order: a butterfly reads values that lie far apart, and writes them a span apart. */
  butterflies(stage: number): Butterfly[] {
    const { builder, form } = this;
    const { length, radices, lineThreads } = form;
    const [radix, span] = [radices[stage]!, spanBefore(radices, stage)];
    const count = length / radix;
    const seat = this.seat(goesAcross(form, stage));
    return range(roundsOf(length, radix, lineThreads)).map((round) => {
      const first = this.within(seat, round * lineThreads, count);
      const number = builder.add(first.anchor.position, first.offset);
      const legs = ({ anchor, offset }: Omit<Spot, 'owned'>, step: number): Spot[] =>
        range(radix).map((leg) => ({ anchor, offset: offset + leg * step, owned: first.owned }));
      const at = (position: Operand): Omit<Spot, 'owned'> => {
        return { anchor: { line: seat.line, position, bound: length }, offset: 0 };
      };
      // An offset must not carry a position over a gap in shared memory.
      const inputs = legs(first.offset % span === 0 ? first : at(number), count);
      if (span === count) return { inputs, outputs: legs(first, span), bin: number };
      const [group, bin] = builder.divide(number, span);
      return { inputs, outputs: legs(at(builder.multiplyAdd(group, span * radix, bin)), span), bin };
    });
  }

  /** The first `count` positions of every line, in the order that suits memory. */
  inOrder(count: number, direction: Direction): Spot[] {
    const { builder } = this;
    const { lines, lineThreads } = this.form;
    const rounds = range(Math.ceil(count / lineThreads));
    if (direction !== 'flat') {
      return rounds.map((round) => this.within(this.seat(direction === 'across'), round * lineThreads, count));
    }
    const block = { line: builder.constant('i32', 0), position: builder.thread(), bound: threadsOf(this.form) };
    return rounds.map((round) => {
      const { anchor, offset, owned } = this.within(block, round * threadsOf(this.form), lines * count);
      const [line, position] = builder.divide(builder.add(anchor.position, offset), count);
      return { anchor: { line, position, bound: count }, offset: 0, owned };
    });
  }

  isAt({ anchor, offset }: Spot, position: number): Operand {
    const wanted = position - offset;
    if (!Number.isInteger(wanted) || wanted < 0 || wanted >= anchor.bound) return this.builder.constant('bool', false);
    return this.builder.compare('equal', anchor.position, wanted);
  }

  /** Position `length - p` for each position p. One that is its own mirror is not owned again. */
  mirrors(spots: readonly Spot[]): Spot[] {
    const { builder } = this;
    const { length } = this.form;
    const mirrored = remembering(({ line, position }: Anchor): Anchor => {
      return { line, position: builder.binary('sub', builder.constant('i32', length), position), bound: length + 1 };
    });
    return spots.map((spot) => ({
      anchor: mirrored(spot.anchor),
      offset: -spot.offset,
      owned: builder.and(spot.owned, builder.unary('not', this.isAt(spot, length / 2))),
    }));
  }

  /** The same, where position `length` stands for position 0. */
  cyclicMirrors(spots: readonly Spot[]): Spot[] {
    const { builder } = this;
    return this.mirrors(spots).map((mirror, index) => {
      const isFirst = this.isAt(spots[index]!, 0);
      if (isFirst.known === 0n) return mirror;
      const position = builder.select(isFirst, builder.constant('i32', 0), mirror.anchor.position);
      const owned = builder.and(mirror.owned, builder.unary('not', isFirst));
      return { anchor: { ...mirror.anchor, position }, offset: 0, owned };
    });
  }
}
