// JavaScript's numbers among arrays. As in NumPy 2 they have no width of their own.
import { show } from '../../core/arguments.js';
import { DTYPE_INFO, itemSize, partDType, type DType } from '../../core/dtype.js';
import { invalidArgument } from '../../core/errors.js';
import type { ScalarValue } from '../../kernel/description.js';
import type { OperationName } from '../../kernel/operations.js';
import { promote, promoteAll } from '../../kernel/promotion.js';
import { constant, type Term } from './term.js';

/** A whole number counts as an integer, as a Python `int` would. */
export type Scalar = number | bigint | boolean | { readonly re: number; readonly im: number };

const COMPARISONS: readonly OperationName[] = ['equal', 'notEqual', 'less', 'lessEqual', 'greater', 'greaterEqual'];

export function isScalar(value: unknown): value is Scalar {
  if (typeof value !== 'object') {
    return typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean';
  }
  const parts = value as { re?: unknown; im?: unknown } | null;
  return typeof parts?.re === 'number' && typeof parts.im === 'number';
}

export function isInexact(dtype: DType): boolean {
  const { kind } = DTYPE_INFO[dtype];
  return kind === 'float' || kind === 'complex';
}

/** A scalar changes the kind of the result at most. */
function promoteWithScalar(dtype: DType, scalar: Scalar): DType {
  if (typeof scalar === 'object') return isInexact(dtype) ? promote(dtype, 'complex64') : 'complex128';
  if (isInexact(dtype) || typeof scalar === 'boolean') return dtype;
  if (typeof scalar === 'number' && !Number.isSafeInteger(scalar)) return 'float64';
  return dtype === 'bool' ? 'int64' : dtype;
}

/** Whether a scalar is an integer outside the range of an integer dtype. */
export function overflows(scalar: Scalar, dtype: DType): boolean {
  const { kind } = DTYPE_INFO[dtype];
  if ((kind !== 'int' && kind !== 'uint') || (typeof scalar !== 'bigint' && !Number.isSafeInteger(scalar)))
    return false;
  const [integer, bits] = [BigInt(scalar as number), 8 * itemSize(dtype)];
  return (kind === 'int' ? BigInt.asIntN(bits, integer) : BigInt.asUintN(bits, integer)) !== integer;
}

/** The dtype that each operand counts as. */
export function weakDTypes(name: OperationName, operands: readonly (Term | Scalar)[]): DType[] {
  const values = name === 'where' ? operands.slice(1) : operands;
  const ofArrays = promoteAll(values.flatMap((each) => (isScalar(each) ? [] : each.dtype)));
  const common = values.filter(isScalar).reduce(promoteWithScalar, ofArrays);
  return operands.map((operand, index) => {
    if (!isScalar(operand)) return operand.dtype;
    if (name === 'where' && index === 0) return 'bool';
    // Any integer can be compared with any array.
    const roomier = COMPARISONS.includes(name) ? (['int64', 'uint64', 'float64'] as const) : [];
    return [common, ...roomier].find((dtype) => !overflows(operand, dtype)) ?? common;
  });
}

function valueIn(dtype: DType, scalar: Scalar): ScalarValue | undefined {
  const { kind } = DTYPE_INFO[dtype];
  const { re, im } = typeof scalar === 'object' ? scalar : { re: Number(scalar), im: 0 };
  const round = partDType(dtype) === 'float32' ? Math.fround : Number;
  if (kind === 'bool') return BigInt(re !== 0 || im !== 0);
  if (kind === 'complex') return { re: round(re), im: round(im) };
  if (typeof scalar === 'object') return undefined;
  if (kind === 'float') return round(re);
  if (!Number.isFinite(re)) return undefined;
  const integer = typeof scalar === 'bigint' ? scalar : BigInt(Math.trunc(re));
  return overflows(integer, dtype) ? undefined : integer;
}

/** Converts as an assignment does in NumPy: towards zero for integers, and never out of range. */
export function scalarTerm(call: string, scalar: unknown, dtype: DType): Term {
  if (!isScalar(scalar)) throw invalidArgument(`${call} takes a number or { re, im }, not ${show(scalar)}.`);
  const value = valueIn(dtype, scalar);
  if (value !== undefined) return constant(value, dtype);
  throw invalidArgument(`${call}: ${show(scalar)} does not fit ${dtype}. Use a dtype that holds it, through astype.`);
}
