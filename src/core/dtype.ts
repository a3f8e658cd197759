import { checkChoice } from './arguments.js';

/** The typed array that holds each dtype. Complex values are interleaved; `bool` is one byte, 0 or 1. */
export interface TypedArrayOf {
  bool: Uint8Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  float32: Float32Array;
  float64: Float64Array;
  complex64: Float32Array;
  complex128: Float64Array;
}

export type DType = keyof TypedArrayOf;
export type TypedArray = TypedArrayOf[DType];
export type DTypeKind = 'bool' | 'uint' | 'int' | 'float' | 'complex';

interface TypedArrayConstructor {
  new (length: number): TypedArray;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

export interface DTypeInfo {
  readonly kind: DTypeKind;
  /** Bytes in one element; both parts of a complex one. */
  readonly bytes: number;
  readonly Array: TypedArrayConstructor;
}

export const DTYPE_INFO: Readonly<Record<DType, DTypeInfo>> = {
  bool: { kind: 'bool', bytes: 1, Array: Uint8Array },
  int8: { kind: 'int', bytes: 1, Array: Int8Array },
  int16: { kind: 'int', bytes: 2, Array: Int16Array },
  int32: { kind: 'int', bytes: 4, Array: Int32Array },
  int64: { kind: 'int', bytes: 8, Array: BigInt64Array },
  uint8: { kind: 'uint', bytes: 1, Array: Uint8Array },
  uint16: { kind: 'uint', bytes: 2, Array: Uint16Array },
  uint32: { kind: 'uint', bytes: 4, Array: Uint32Array },
  uint64: { kind: 'uint', bytes: 8, Array: BigUint64Array },
  float32: { kind: 'float', bytes: 4, Array: Float32Array },
  float64: { kind: 'float', bytes: 8, Array: Float64Array },
  complex64: { kind: 'complex', bytes: 8, Array: Float32Array },
  complex128: { kind: 'complex', bytes: 16, Array: Float64Array },
};

/** Every dtype. */
export const DTYPES = Object.keys(DTYPE_INFO) as readonly DType[];

export function checkDType(value: unknown): DType {
  return checkChoice('dtype', value, DTYPES);
}

export function itemSize(dtype: DType): number {
  return DTYPE_INFO[dtype].bytes;
}

export function isComplex(dtype: DType): boolean {
  return DTYPE_INFO[dtype].kind === 'complex';
}

export function findDType(kind: DTypeKind, bytes: number): DType | undefined {
  return DTYPES.find((dtype) => DTYPE_INFO[dtype].kind === kind && DTYPE_INFO[dtype].bytes === bytes);
}

/** The dtype of one part of a complex value; any other dtype as it is. */
export function partDType(dtype: DType): DType {
  if (dtype === 'complex64') return 'float32';
  return dtype === 'complex128' ? 'float64' : dtype;
}
