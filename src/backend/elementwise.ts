import type { DType } from '../core/dtype.js';
import type { Address } from './address.js';

/** Kernels know an operation by its position here. `complex` joins two real operands; `copy` only converts. */
export const OPERATIONS = ['copy', 'add', 'sub', 'mul', 'abs', 'conj', 'imag', 'complex'] as const;
export type Operation = (typeof OPERATIONS)[number];

export const MAX_ELEMENTWISE_RANK = 24;

export interface ArrayOperand {
  readonly address: Address;
  readonly dtype: DType;
  /** In elements, for each axis of the job's shape; 0 repeats. */
  readonly strides: readonly number[];
}

/** Already rounded to the job's `compute` dtype. `integer` serves integer jobs, `re` and `im` the others. */
export interface ScalarOperand {
  readonly integer: bigint;
  readonly re: number;
  readonly im: number;
}

export type Operand = ArrayOperand | ScalarOperand;

/** Fills elements `first` to `first + count` of a C-order target. An element may overwrite its own operand only. */
export interface ElementwiseJob {
  readonly operation: Operation;
  /** Operands are converted to this dtype, and the result from it to the target's. Complex to real drops `im`. */
  readonly compute: DType;
  readonly target: { readonly address: Address; readonly dtype: DType };
  /** At least one axis. */
  readonly shape: readonly number[];
  /** Position i of an axis reads position (i + shift) modulo its length. */
  readonly shifts?: readonly number[];
  /** At most one of them is a scalar. */
  readonly operands: readonly [Operand] | readonly [Operand, Operand];
  readonly first: number;
  readonly count: number;
}

export type ElementwiseRunner = (job: ElementwiseJob) => void;

export function isArrayOperand(operand: Operand): operand is ArrayOperand {
  return 'address' in operand;
}
