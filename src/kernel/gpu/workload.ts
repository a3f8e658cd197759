// What a description asks of a thread, whatever the walk.
import type { DType } from '../../core/dtype.js';
import type { Expression, KernelDescription } from '../description.js';
import { evaluate } from '../evaluate.js';
import { keyOf, nodesOf, slotsOf, type Slots } from '../slots.js';
import { PtxArithmetic } from './arithmetic.js';
import { machinesOf } from './elements.js';
import type { Operand } from './operand.js';

export interface Workload extends Slots {
  readonly key: string;
  /** For each element, rare paths included. */
  readonly instructions: number;
}

const workloads = new WeakMap<KernelDescription, Workload>();

export function countInstructions(expressions: readonly Expression[]): number {
  const arithmetic = new PtxArithmetic();
  const leaf = (_slot: number, dtype: DType): Operand[] => machinesOf(dtype).map((type) => ({ type, text: '%leaf' }));
  const counter = (slot: number): Operand => leaf(slot, 'int64')[0]!;
  const transformed = nodesOf(expressions).find(({ kind }) => kind === 'reduced');
  const reduced = transformed && leaf(0, transformed.dtype);
  evaluate<Operand>(arithmetic, expressions, { input: leaf, gather: leaf, scalar: leaf, counter, reduced });
  return arithmetic.length;
}

export function workloadOf(description: KernelDescription): Workload {
  let workload = workloads.get(description);
  if (!workload) {
    const instructions = countInstructions(description.kind === 'map' ? description.results : [description.value]);
    workload = { ...slotsOf(description), key: keyOf(description), instructions };
    workloads.set(description, workload);
  }
  return workload;
}
