import { DTYPE_INFO, DTYPES, type DType } from '../../core/dtype.js';
import {
  isArrayOperand,
  MAX_ELEMENTWISE_RANK,
  OPERATIONS,
  type ElementwiseRunner,
  type Operand,
  type ScalarOperand,
} from '../elementwise.js';
import type { Arguments } from './signature.js';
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

function operandFields(operand: Operand | undefined): Arguments {
  if (!operand || !isArrayOperand(operand)) return { data: 0, dtype: operand ? SCALAR : ABSENT, strides: perAxis() };
  return { data: operand.address, dtype: DTYPES.indexOf(operand.dtype), strides: perAxis(operand.strides) };
}

export function loadCudaElementwise(stream: Stream): ElementwiseRunner {
  const kernels = new Map(KERNELS.map((name) => [name, stream.card.kernel('elementwise', `elementwise_${name}`)]));
  return ({ operation, compute, target, shape, shifts, operands, first, count }) => {
    const scalar = operands.find((operand): operand is ScalarOperand => !isArrayOperand(operand));
    stream.launch(kernels.get(kernelName(compute))!, Math.ceil(count / ELEMENTS_PER_BLOCK), THREADS, {
      target: target.address,
      targetDtype: DTYPES.indexOf(target.dtype),
      operation: OPERATIONS.indexOf(operation),
      first,
      count,
      rank: shape.length,
      shape: perAxis(shape),
      shifts: perAxis(shifts),
      a: operandFields(operands[0]),
      b: operandFields(operands[1]),
      scalarInteger: scalar?.integer ?? 0,
      scalarRe: scalar?.re ?? 0,
      scalarIm: scalar?.im ?? 0,
    });
  };
}
