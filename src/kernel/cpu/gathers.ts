// WebAssembly cannot reach an array, so a gather is cut in two: its indices are computed, and what is fetched for them
// is read as one more input.
import type { DType } from '../../core/dtype.js';
import type { Expression } from '../description.js';
import { nodesOf, type Slots } from '../slots.js';

export interface Gather {
  /** The input that it reads. */
  readonly slot: number;
  readonly dtype: DType;
  /** Elements from that input's address. It may read the gathers before this one. */
  readonly index: Expression;
}

/** The slots of the gathered inputs. Each has a counter with its strides, in this order, after the description's own. */
export function gatheredSlots({ inputs }: Slots): number[] {
  return inputs.flatMap(({ gathered }, slot) => (gathered ? [slot] : []));
}

/** In the results, gather `n` is the input that comes `n` after the description's own. */
export function cutGathers(roots: readonly Expression[], slots: Slots): { results: Expression[]; gathers: Gather[] } {
  const gathers: Gather[] = [];
  const gathered = gatheredSlots(slots);
  const replacements = new Map<Expression, Expression>();
  const replaced = (node: Expression): Expression => replacements.get(node) ?? node;

  function replace(node: Expression): Expression {
    if (node.kind === 'cast') return { ...node, of: replaced(node.of) };
    if (node.kind === 'operation') return { ...node, operands: node.operands.map(replaced) };
    if (node.kind !== 'gather') return node;
    const { slot, dtype } = node;
    const own: Expression = { kind: 'counter', dtype: 'int64', slot: slots.counters + gathered.indexOf(slot) };
    const index: Expression = {
      kind: 'operation',
      dtype: 'int64',
      name: 'add',
      operands: [own, replaced(node.offset)],
    };
    return { kind: 'input', dtype, slot: slots.inputs.length + gathers.push({ slot, dtype, index }) - 1 };
  }

  for (const node of nodesOf(roots)) replacements.set(node, replace(node));
  return { results: roots.map(replaced), gathers };
}
