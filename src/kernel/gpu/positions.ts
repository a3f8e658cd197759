// Evaluates expressions at several positions whose inputs are in registers. The driver's time to compile grows with the
// code, so a long expression is written once or twice, in a loop that the positions queue for.
import { itemSize, type DType } from '../../core/dtype.js';
import type { Expression } from '../description.js';
import { machineOf, type Element } from '../element.js';
import { evaluate } from '../evaluate.js';
import { inputName, scalarName } from './arguments.js';
import type { Builder } from './builder.js';
import { accessTo, machinesOf, partCount } from './elements.js';
import { cut, cutLike } from './lists.js';
import type { Operand } from './operand.js';

export interface Position {
  /** As stored. For an input that is gathered: the position's own offset, and whether that is within the walk. */
  readonly inputs: readonly Element<Operand>[];
  readonly counters: readonly Operand[];
  readonly reduced?: Element<Operand>;
}

function readScalar(builder: Builder, slot: number, dtype: DType): Element<Operand> {
  return machinesOf(dtype).map((type, part) => {
    return builder.fromStored(builder.parameter(scalarName(slot, part), type === 'bool' ? 'i32' : type), type);
  });
}

function evaluateOnce(
  builder: Builder,
  expressions: readonly Expression[],
  { inputs, counters, reduced }: Position,
): Element<Operand>[] {
  const typed = (dtype: DType, stored: Element<Operand>): Element<Operand> =>
    stored.map((part) => builder.fromStored(part, machineOf(dtype)));
  return evaluate<Operand>(builder, expressions, {
    input: (slot, dtype) => typed(dtype, inputs[slot]!),
    gather: (slot, dtype, further) => {
      const [own, inside] = inputs[slot]!;
      const offset = builder.add(builder.convert(own!, 'i64'), further);
      const address = builder.item(builder.parameter(inputName(slot), 'i64'), offset, itemSize(dtype));
      return typed(dtype, builder.load(accessTo(dtype, address, inside), partCount(dtype)));
    },
    scalar: (slot, dtype) => readScalar(builder, slot, dtype),
    counter: (slot) => builder.convert(counters[slot]!, 'i64'),
    reduced,
  });
}

/** For each position, the value of each expression. */
export function evaluateAt(
  builder: Builder,
  expressions: readonly Expression[],
  positions: readonly Position[],
  perTurn: number,
): Element<Operand>[][] {
  if (perTurn >= positions.length) return positions.map((position) => evaluateOnce(builder, expressions, position));
  const listsOf = ({ counters, reduced = [], inputs }: Position): Element<Operand>[] => [counters, reduced, ...inputs];
  const waiting = positions.flatMap(listsOf).flat();
  const blank = expressions.map(({ dtype }) => machinesOf(dtype).map((type) => builder.constant(type, 0)));

  /** Those at the head of one queue are computed, and their results join the tail of another. */
  const turn = (queues: Operand[]): Operand[] => {
    const [queued, done] = [queues.slice(0, waiting.length), queues.slice(waiting.length)];
    const rows = cut(queued, positions.length);
    const results = rows.slice(0, perTurn).flatMap((row) => {
      const [counters, reduced, ...inputs] = cutLike(row, listsOf(positions[0]!));
      return evaluateOnce(builder, expressions, { inputs, counters: counters!, reduced }).flat();
    });
    return [...rows.flatMap((row, index) => rows[index + perTurn] ?? row), ...done.slice(results.length), ...results];
  };
  const [start, end] = [builder.constant('i32', 0), builder.constant('i32', positions.length)];
  const queues = builder.fold(start, end, perTurn, [...waiting, ...positions.flatMap(() => blank.flat())], turn);
  return cut(queues.slice(waiting.length), positions.length).map((row) => cutLike(row, blank));
}
