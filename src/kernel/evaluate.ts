// Turns expressions into a back end's primitive steps.
import type { DType } from '../core/dtype.js';
import type { Arithmetic, Value } from './arithmetic.js';
import { cast } from './casts.js';
import type { Expression } from './description.js';
import type { Element } from './element.js';
import type { Num } from './num.js';
import { applyOperation } from './operations.js';
import { elementOf, quantityOf, type Quantity } from './quantity.js';
import { nodesOf } from './slots.js';

/** Where a kernel's values come from. None is asked for inside `rarely` or `repeat`. */
export interface Leaves<V> {
  input(slot: number, dtype: DType): Element<V>;
  gather(slot: number, dtype: DType, offset: V): Element<V>;
  scalar(slot: number, dtype: DType): Element<V>;
  counter(slot: number): V;
  readonly reduced?: Element<V>;
}

/** Computes each node once. */
export function evaluate<V extends Value>(
  arithmetic: Arithmetic<V>,
  results: readonly Expression[],
  leaves: Leaves<V>,
): Element<V>[] {
  const computed = new Map<Expression, Quantity>();
  const valueOf = (node: Expression): Quantity => computed.get(node)!;

  function compute(node: Expression): Quantity {
    const leaf = (element: Element<V>): Quantity => quantityOf(arithmetic, element, node.dtype);
    switch (node.kind) {
      case 'input':
        return leaf(leaves.input(node.slot, node.dtype));
      case 'gather':
        return leaf(leaves.gather(node.slot, node.dtype, (valueOf(node.offset) as Num).value as V));
      case 'scalar':
        return leaf(leaves.scalar(node.slot, node.dtype));
      case 'counter':
        return leaf([leaves.counter(node.slot)]);
      case 'reduced':
        return leaf(leaves.reduced!);
      case 'cast':
        return cast(valueOf(node.of), node.of.dtype, node.dtype);
      case 'operation':
        return applyOperation(node.name, node.operands.map(valueOf), node.operands.at(-1)!.dtype);
    }
  }

  for (const node of nodesOf(results)) computed.set(node, compute(node));
  return results.map((result) => elementOf<V>(valueOf(result)));
}
