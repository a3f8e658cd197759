import { DTYPE_INFO, DTYPES, type DType } from '../../core/dtype.js';
import {
  isArrayOperand,
  MAX_ELEMENTWISE_RANK,
  OPERATIONS,
  type ElementwiseRunner,
  type Operand,
  type ScalarOperand,
} from '../elementwise.js';
import type { Stream } from './stream.js';

const THREADS = 256;
const ELEMENTS_PER_BLOCK = 4 * THREADS;
const KERNELS = ['integer', 'float32', 'float64', 'complex64', 'complex128'];
/** Stand in for an operand's dtype (`kernels/cuda/elementwise.cu`). */
const SCALAR = -1;
const ABSENT = -2;

function kernelName(compute: DType): string {
  const { kind } = DTYPE_INFO[compute];
  return kind === 'float' || kind === 'complex' ? compute : 'integer';
}

function perAxis(values: readonly number[] = []): number[] {
  return [...values, ...new Array<number>(MAX_ELEMENTWISE_RANK - values.length).fill(0)];
}

function operandFields(operand: Operand | undefined): number[] {
  if (!operand || !isArrayOperand(operand)) return [0, operand ? SCALAR : ABSENT, ...perAxis()];
  return [operand.address, DTYPES.indexOf(operand.dtype), ...perAxis(operand.strides)];
}

export function loadCudaElementwise(stream: Stream): ElementwiseRunner {
  const kernels = new Map(KERNELS.map((name) => [name, stream.card.kernel('elementwise', `elementwise_${name}`)]));
  return ({ operation, compute, target, shape, shifts, operands, first, count }) => {
    const scalar = operands.find((operand): operand is ScalarOperand => !isArrayOperand(operand));
    const integers = [
      ...[target.address, DTYPES.indexOf(target.dtype), OPERATIONS.indexOf(operation), first, count, shape.length],
      ...perAxis(shape),
      ...perAxis(shifts),
      ...operandFields(operands[0]),
      ...operandFields(operands[1]),
      scalar?.integer ?? 0,
    ];
    const blocks = Math.ceil(count / ELEMENTS_PER_BLOCK);
    stream.launch(kernels.get(kernelName(compute))!, blocks, THREADS, integers, [scalar?.re ?? 0, scalar?.im ?? 0]);
  };
}
