// NumPy 2's rules for the dtype of a result.
import { DTYPE_INFO, findDType, partDType, type DType } from '../core/dtype.js';

/** The bytes of the smallest float that holds every value of a dtype, or of its parts. */
function floatBytes(dtype: DType): number {
  const { kind, bytes } = DTYPE_INFO[partDType(dtype)];
  return kind === 'float' ? bytes : bytes <= 2 ? 4 : 8;
}

export function promote(a: DType, b: DType): DType {
  if (a === 'bool' || b === 'bool') return a === 'bool' ? b : a;
  const [x, y] = [DTYPE_INFO[a], DTYPE_INFO[b]];
  if (x.kind === y.kind) return x.bytes >= y.bytes ? a : b;
  const part = Math.max(floatBytes(a), floatBytes(b));
  if (x.kind === 'complex' || y.kind === 'complex') return findDType('complex', 2 * part)!;
  if (x.kind === 'float' || y.kind === 'float') return findDType('float', part)!;
  const [signed, unsigned] = x.kind === 'int' ? [x, y] : [y, x];
  return findDType('int', Math.max(signed.bytes, 2 * unsigned.bytes)) ?? 'float64';
}

/** Floats go first: `int8` and `uint16` each fit `float32`, but together they would make an `int32`, which does not. */
export function promoteAll(dtypes: readonly DType[]): DType {
  const isInexact = (dtype: DType): boolean => DTYPE_INFO[partDType(dtype)].kind === 'float';
  return dtypes.reduce(promote, dtypes.find(isInexact) ?? 'bool');
}
