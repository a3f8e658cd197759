// How an element of each dtype is held while a kernel computes.
import { DTYPE_INFO, partDType, type DType } from '../core/dtype.js';
import type { Machine } from './arithmetic.js';

/** One value, or the real and the imaginary part. */
export type Element<V> = readonly V[];

/**
 * The type of one part. Narrow integers are extended by their own sign. In memory a `bool` is a byte: any but 0 reads
 * as true, and 0 or 1 is written.
 */
export function machineOf(dtype: DType): Machine {
  const { kind, bytes } = DTYPE_INFO[partDType(dtype)];
  if (kind === 'bool') return 'bool';
  if (kind === 'float') return bytes === 8 ? 'f64' : 'f32';
  return bytes === 8 ? 'i64' : 'i32';
}
