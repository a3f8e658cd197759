// The numbers that name things in files of MATLAB 5 to 7, for reading and for writing.
import type { DType } from '../../core/dtype.js';

export const ELEMENT = { int8: 1, int32: 5, uint32: 6, matrix: 14, compressed: 15 } as const;
export const FLAG = { logical: 0x200, complex: 0x800 } as const;

/** The types of elements that hold numbers. */
export const ELEMENT_DTYPES: ReadonlyMap<number, DType> = new Map([
  [1, 'int8'],
  [2, 'uint8'],
  [3, 'int16'],
  [4, 'uint16'],
  [5, 'int32'],
  [6, 'uint32'],
  [7, 'float32'],
  [9, 'float64'],
  [12, 'int64'],
  [13, 'uint64'],
]);

/** By class number. */
export const CLASS_NAMES: readonly string[] = (
  'unknown cell struct object char sparse double single int8 uint8 int16 uint16 int32 uint32 int64 uint64 ' +
  'function_handle object'
).split(' ');

/** Strings, tables and other modern objects, which alone have no dimensions before their name. */
export const OPAQUE_CLASS = 17;
