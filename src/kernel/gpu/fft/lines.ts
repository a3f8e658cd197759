// Where a block's lines lie in each operand.
import { Indexer } from '../layout.js';
import { range } from '../lists.js';
import type { Operand } from '../operand.js';
import type { TransformBuilder } from './builder.js';
import type { Form } from './form.js';
import { remembering } from './spots.js';

export const counterName = (slot: number): string => `counter${slot}`;
/** Along the transformed axis. */
export const stepName = (operand: string): string => `${operand}_step`;
/** Along the other axes: first that of the segments of a sum, then those that are kept, then those that are summed. */
export const strideName = (operand: string, axis: number): string => `${operand}_stride${axis}`;

export interface Line {
  /** False for a line past the last, which stands in for the last. */
  readonly exists: Operand;
  /** In elements, as an `i64`. */
  readonly offsetIn: (operand: string) => Operand;
}

/** By their number within the block. */
export type Lines = (line: Operand) => Line;

/** In a sum, each segment of each kept line is a line of its own, and `turn` counts through the segment. */
export function linesFrom(builder: TransformBuilder, form: Form, first: Operand, turn?: Operand): Lines {
  const { keptRank, summedRank } = form;
  const indexer = new Indexer(builder, { index: 'i32', patterns: [], inputs: [], counters: [], targets: [] });
  const clamped = (number: Operand, countName: string): [Operand, Operand] => {
    const last = builder.add(indexer.setting(countName), -1);
    const exists = builder.compare('lessEqual', number, last);
    return [builder.select(exists, number, last), exists];
  };
  return remembering((line) => {
    const [number, isKept] = clamped(builder.add(first, line), 'lines');
    const indices = indexer.split(number, range(1 + keptRank).slice(summedRank > 0 ? 0 : 1), () => 1);
    let exists = isKept;
    if (turn) {
      const [term, isTerm] = clamped(builder.multiplyAdd(indices.get(0)!, indexer.setting('turns'), turn), 'terms');
      const summedAxes = range(summedRank).map((axis) => 1 + keptRank + axis);
      for (const [axis, index] of indexer.split(term, summedAxes, () => 1)) indices.set(axis, index);
      exists = builder.and(isKept, isTerm);
    }
    const offsetIn = remembering((operand: string) =>
      [...indices].reduce(
        (offset, [axis, index]) => {
          const stride = builder.parameter(strideName(operand, axis), 'i64');
          return builder.multiplyAdd(builder.convert(index, 'i64', true), stride, offset);
        },
        builder.constant('i64', 0),
      ),
    );
    return { exists, offsetIn };
  });
}
