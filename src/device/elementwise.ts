// Elementwise operations with NumPy's broadcasting and result dtypes.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import type { Address } from '../backend/address.js';
import type { Operand, Operation } from '../backend/elementwise.js';
import { checkArgumentCount, checkOptions, show } from '../core/arguments.js';
import { checkDType, DTYPE_INFO, itemSize, partDType, type DType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { elementCount } from '../core/shape.js';
import { promote } from '../kernel/promotion.js';
import { broadcastShapes, broadcastStrides, collapse } from './broadcast.js';
import { DeviceArray, liveArray, type Opened } from './device-array.js';
import { elementwisePass, unaryPlan, type ElementwisePlan } from './elementwise-pass.js';
import { runOperation, type ConsumeOptions, type Pass } from './operation.js';
import { isScalar, promoteWithScalar, scalarOperand, type Scalar } from './promotion.js';
import type { View } from './views.js';

function passesOf({ engine }: Opened, plan: () => ElementwisePlan): (inPlace: boolean, limit: number) => Pass[] {
  return (inPlace, limit) => [elementwisePass(engine.backend, plan(), inPlace, limit)];
}

function unary(
  call: string,
  array: DeviceArray,
  options: ConsumeOptions,
  choose: (dtype: DType) => [Operation, DType],
): DeviceArray {
  const input = liveArray(call, array);
  checkOptions(call, options, ['consume']);
  const { shape, dtype: from } = input.view;
  const [operation, dtype] = choose(from);
  const passes = passesOf(input, () => unaryPlan(operation, elementCount(shape), from, dtype));
  return runOperation({ call, input, consume: options.consume, shape, dtype, passes });
}

/** The input, which is the first array, and the other operand. */
function sortOperands(
  call: string,
  a: unknown,
  b: unknown,
): { input: Opened; other: View | Scalar; inputFirst: boolean } {
  const inputFirst = !isScalar(a);
  const input = liveArray(call, inputFirst ? a : b);
  const other = inputFirst ? b : a;
  if (isScalar(other)) return { input, other, inputFirst };
  if (!(other instanceof DeviceArray)) {
    throw invalidArgument(`${call} takes a DeviceArray, a number or { re, im }, not ${show(other)}. Upload it first.`);
  }
  const second = liveArray(call, other);
  if (second.device === input.device) return { input, other: second.view, inputFirst };
  const where = `${input.device.id} and ${second.device.id}`;
  throw invalidArgument(
    `${call} needs both arrays on one open device, and they are on two (${where}). Copy one over first.`,
  );
}

function binary(call: 'add' | 'sub' | 'mul', a: unknown, b: unknown, options: ConsumeOptions): DeviceArray {
  const { input, other, inputFirst } = sortOperands(call, a, b);
  checkOptions(call, options, ['consume']);
  const { view } = input;
  const others = isScalar(other) ? [] : [other];
  const dtype = isScalar(other) ? promoteWithScalar(view.dtype, other) : promote(view.dtype, other.dtype);
  if (call === 'sub' && dtype === 'bool')
    throw invalidArgument("sub is not defined for bool. Use astype(a, 'int8') first.");
  const shape = broadcastShapes(call, view.shape, others[0]?.shape ?? []);
  const walk = collapse(
    shape,
    [view, ...others].map((operand) => broadcastStrides(operand.shape, shape)),
  );
  const second: Operand = isScalar(other)
    ? scalarOperand(call, other, dtype)
    : { address: other.address, dtype: other.dtype, strides: walk.strides[1]! };
  function operands(address: Address): [Operand, Operand] {
    const first = { address, dtype: view.dtype, strides: walk.strides[0]! };
    return inputFirst ? [first, second] : [second, first];
  }
  const unit = { results: 1, inputBytes: itemSize(view.dtype) };
  const passes = passesOf(input, () => ({ operation: call, compute: dtype, shape: walk.shape, dtype, operands, unit }));
  const obstacle = elementCount(shape) === elementCount(view.shape) ? undefined : 'it is broadcast to a larger shape';
  const commutes = call !== 'sub';
  return runOperation({ call, input, others, commutes, consume: options.consume, shape, dtype, obstacle, passes });
}

/** `a + b`. `consume` takes the first operand that is an array. */
export function add(a: DeviceArray | Scalar, b: DeviceArray | Scalar, options: ConsumeOptions = {}): DeviceArray {
  checkArgumentCount('add', arguments, 3);
  return binary('add', a, b, options);
}

/** `a - b`. `consume` takes the first operand that is an array. */
export function sub(a: DeviceArray | Scalar, b: DeviceArray | Scalar, options: ConsumeOptions = {}): DeviceArray {
  checkArgumentCount('sub', arguments, 3);
  return binary('sub', a, b, options);
}

/** `a * b`. `consume` takes the first operand that is an array. */
export function mul(a: DeviceArray | Scalar, b: DeviceArray | Scalar, options: ConsumeOptions = {}): DeviceArray {
  checkArgumentCount('mul', arguments, 3);
  return binary('mul', a, b, options);
}

/** The magnitude, which is real for complex values too. */
export function abs(a: DeviceArray, options: ConsumeOptions = {}): DeviceArray {
  checkArgumentCount('abs', arguments, 2);
  return unary('abs', a, options, (dtype) => [DTYPE_INFO[dtype].kind === 'uint' ? 'copy' : 'abs', partDType(dtype)]);
}

export function conj(a: DeviceArray, options: ConsumeOptions = {}): DeviceArray {
  checkArgumentCount('conj', arguments, 2);
  return unary('conj', a, options, (dtype) => ['conj', dtype === 'bool' ? 'int8' : dtype]);
}

export function real(a: DeviceArray, options: ConsumeOptions = {}): DeviceArray {
  checkArgumentCount('real', arguments, 2);
  return unary('real', a, options, (dtype) => ['copy', partDType(dtype)]);
}

/** Zeros for a real array. */
export function imag(a: DeviceArray, options: ConsumeOptions = {}): DeviceArray {
  checkArgumentCount('imag', arguments, 2);
  return unary('imag', a, options, (dtype) => ['imag', partDType(dtype)]);
}

/** Converts as NumPy does: towards zero for integers, and without the imaginary part for a real dtype. */
export function astype(a: DeviceArray, dtype: DType, options: ConsumeOptions = {}): DeviceArray {
  checkArgumentCount('astype', arguments, 3);
  return unary('astype', a, options, () => ['copy', checkDType(dtype)]);
}
