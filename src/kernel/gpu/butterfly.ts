// Threads of a block meet in pairs: each the one whose number differs in one bit, from the lowest such bit up.
import { WARP, type Builder } from './builder.js';
import { cellBytes, loadCells, storeCells } from './cells.js';
import type { Operand } from './operand.js';

/** A thread's values after it has seen its partner's. `isUpper` holds in the one of the two with the higher number. */
export type Meeting = (own: Operand[], other: Operand[], isUpper: Operand) => Operand[];

/** Powers of two, the same in the whole block. Partners are `nearest` apart at first, and always less than `end`. */
interface Distances {
  readonly nearest: Operand;
  readonly end: Operand;
}

function swap(builder: Builder, values: Operand[], distance: Operand): Operand[] {
  const inWarp = (): Operand[] =>
    values.map((value) => builder.fromStored(builder.shuffle(builder.toStored(value), distance), value.type));
  const betweenWarps = (): Operand[] => {
    const types = values.map(({ type }) => type);
    const bytes = cellBytes(types);
    const pitch = builder.threads * bytes;
    const [memory, thread] = [builder.shared(values.length * pitch), builder.thread()];
    storeCells(builder, builder.item(memory, thread, bytes), pitch, values);
    builder.barrier();
    const others = loadCells(
      builder,
      builder.item(memory, builder.binary('xor', thread, distance), bytes),
      pitch,
      types,
    );
    builder.barrier();
    return others;
  };
  return builder.branch(builder.less(distance, WARP), inWarp, betweenWarps);
}

/** Every thread of the block must reach it. A thread shows the first `shown` of its values to each partner. */
export function butterfly(
  builder: Builder,
  { nearest, end }: Distances,
  first: Operand[],
  shown: number,
  meet: Meeting,
): Operand[] {
  const step = ([distance, ...own]: Operand[]): Operand[] => {
    const isUpper = builder.compare('notEqual', builder.and(builder.thread(), distance!), 0);
    return [builder.add(distance!, distance!), ...meet(own, swap(builder, own.slice(0, shown), distance!), isUpper)];
  };
  return builder.repeat([nearest, ...first], ([distance]) => builder.less(distance!, end), step).slice(1);
}
