// What happens to a batch around its transform. Each step goes by positions along the lines, so threads can share it.
import { roundUp } from '../../../core/size.js';
import { foldRootCount, type Blueprint } from './design.js';
import type { Engine, Slots } from './engine.js';
import { PIECE_VALUES } from './stages.js';
import { Window, type Portion } from './tile.js';

export interface Steps {
  /** Reads the first `length` positions of each line. A `sign` of -1 conjugates. */
  read(portion: Portion, slots: Slots, length: number, sign: number): void;
  /** Writes whole lines. The slots hold their first `held` values, and any others are those mirrored and conjugated. */
  write(portion: Portion, slots: Slots, held: number, scale: number, sign: number): void;
  /** Zeroes the values from `first` up to `end`, in `count` slots. */
  clear(slots: Slots, count: number, first: number, end: number): void;
  /** As `fold` in `kernels/wasm/fft/pointwise.h`. */
  fold(slots: Slots, count: number, toReal: boolean): void;
}

/** Even, which keeps pairs together. */
function pieceLength({ batch }: Portion): number {
  return roundUp(PIECE_VALUES / (batch.slabs * batch.columns), 2);
}

export function layOutSteps(engine: Engine, { n, lanes, layout, stages, tile, foldRoots }: Blueprint): Steps {
  const { kernels } = engine;
  const valueBytes = layout.valueBytes(lanes);
  const read = stages.add<{ portion: Portion; slots: Slots; sign: number }>((_, { portion, slots, sign }, first, end) =>
    new Window(engine, tile, portion).read(slots, first, end, sign),
  );
  const write = stages.add<{ portion: Portion; slots: Slots; held: number; scale: number; sign: number }>(
    (_, { portion, slots, held, scale, sign }, first, end) =>
      new Window(engine, tile, portion).write(slots, first, end, held, scale, sign),
  );
  const clear = stages.add<Slots & { count: number }>((_, { start, pitch, count }, first, end) =>
    kernels.clear(start + first * valueBytes, pitch, count, (end - first) * valueBytes),
  );
  const fold = stages.add<{ slots: Slots; count: number; toReal: boolean }>((_, { slots, count, toReal }, first, end) =>
    kernels.fold(slots.start, slots.pitch, lanes, count, n / 2, foldRoots!, toReal, first, end),
  );
  return {
    read: (portion, slots, length, sign) => read(engine, { portion, slots, sign }, length, pieceLength(portion)),
    write: (portion, slots, held, scale, sign) =>
      write(engine, { portion, slots, held, scale, sign }, portion.side.length, pieceLength(portion)),
    clear: ({ start, pitch }, count, first, end) =>
      clear(engine, { start: start + first * valueBytes, pitch, lanes, count }, end - first, PIECE_VALUES),
    fold: (slots, count, toReal) => fold(engine, { slots, count, toReal }, foldRootCount(n), PIECE_VALUES),
  };
}
