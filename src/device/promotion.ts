// NumPy 2's rules for a scalar operand.
import type { ScalarOperand } from '../backend/elementwise.js';
import { show } from '../core/arguments.js';
import { DTYPE_INFO, itemSize, partDType, type DType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { promote } from '../kernel/promotion.js';

/** A whole number counts as an integer, as a Python `int` would. */
export type Scalar = number | bigint | boolean | { readonly re: number; readonly im: number };

export function isScalar(value: unknown): value is Scalar {
  if (typeof value !== 'object') return ['number', 'bigint', 'boolean'].includes(typeof value);
  const parts = value as { re?: unknown; im?: unknown } | null;
  return typeof parts?.re === 'number' && typeof parts.im === 'number';
}

/** A scalar has no width of its own: it changes the kind of the result at most. */
export function promoteWithScalar(dtype: DType, scalar: Scalar): DType {
  const { kind } = DTYPE_INFO[dtype];
  const inexact = kind === 'float' || kind === 'complex';
  if (typeof scalar === 'object') return inexact ? promote(dtype, 'complex64') : 'complex128';
  if (inexact || typeof scalar === 'boolean') return dtype;
  if (typeof scalar === 'number' && !Number.isSafeInteger(scalar)) return 'float64';
  return kind === 'bool' ? 'int64' : dtype;
}

export function scalarOperand(call: string, scalar: Scalar, dtype: DType): ScalarOperand {
  const { kind } = DTYPE_INFO[dtype];
  if (kind === 'float' || kind === 'complex') {
    const { re, im } = typeof scalar === 'object' ? scalar : { re: Number(scalar), im: 0 };
    const round = partDType(dtype) === 'float32' ? Math.fround : Number;
    return { integer: 0n, re: round(re), im: round(im) };
  }
  const integer = BigInt(scalar as number);
  const bits = 8 * itemSize(dtype);
  if ((kind === 'int' ? BigInt.asIntN(bits, integer) : BigInt.asUintN(bits, integer)) === integer)
    return { integer, re: 0, im: 0 };
  throw invalidArgument(`${call}: ${show(scalar)} does not fit ${dtype}. Convert the array with astype first.`);
}
