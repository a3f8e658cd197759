// What a description asks of a thread, whatever the walk.
import { isComplex, itemSize, type DType } from '../../core/dtype.js';
import type { Expression, KernelDescription } from '../description.js';
import { machineOf } from '../element.js';
import { evaluate } from '../evaluate.js';
import { keyOf, slotsOf } from '../slots.js';
import { PtxArithmetic } from './arithmetic.js';
import type { Operand } from './operand.js';

/** About what it takes to load or store one element. */
const ACCESS_INSTRUCTIONS = 5;

export interface Workload extends ReturnType<typeof slotsOf> {
  readonly key: string;
  /** For each element, rare paths included. */
  readonly instructions: number;
  readonly bytesRead: number;
}

const workloads = new WeakMap<KernelDescription, Workload>();

function countInstructions(expressions: readonly Expression[]): number {
  const arithmetic = new PtxArithmetic();
  const leaf = (_slot: number, dtype: DType): Operand[] =>
    Array.from({ length: isComplex(dtype) ? 2 : 1 }, () => ({ type: machineOf(dtype), text: '%leaf' }));
  const counter = (slot: number): Operand => leaf(slot, 'int64')[0]!;
  evaluate<Operand>(arithmetic, expressions, { input: leaf, gather: leaf, scalar: leaf, counter });
  return arithmetic.length;
}

export function workloadOf(description: KernelDescription): Workload {
  let workload = workloads.get(description);
  if (!workload) {
    const slots = slotsOf(description);
    const accesses = slots.inputs.length + slots.targets.length;
    const computed = countInstructions(description.kind === 'map' ? description.results : [description.value]);
    workload = {
      ...slots,
      key: keyOf(description),
      instructions: computed + accesses * ACCESS_INSTRUCTIONS,
      bytesRead: slots.inputs.reduce((sum, { dtype }) => sum + itemSize(dtype), 0),
    };
    workloads.set(description, workload);
  }
  return workload;
}
