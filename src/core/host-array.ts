import { constants } from 'node:buffer';
import { types } from 'node:util';
import { show } from './arguments.js';
import { checkDType, DTYPE_INFO, DTYPES, itemSize, type DType, type TypedArray, type TypedArrayOf } from './dtype.js';
import { invalidArgument, PinlaneError, unsupported } from './errors.js';
import { checkShape, elementCount, formatShape, type Shape } from './shape.js';
import { formatSize } from './size.js';

/** An array in host memory: a typed array in C order, with complex values interleaved. */
export interface HostArray<D extends DType = DType> {
  data: TypedArrayOf[D];
  shape: number[];
  dtype: D;
}

/** Narrows the type of `data` to the typed array of that dtype. */
export function hasDType<D extends DType>(array: HostArray, dtype: D): array is HostArray<D> {
  return checkHostArray(array).dtype === checkDType(dtype);
}

/** The most bytes in one host array. Node 20 cannot view more as bytes. */
export const MAX_HOST_BYTES = constants.MAX_LENGTH;

export function isTypedArray(value: unknown): value is TypedArray {
  return types.isTypedArray(value);
}

export function bytesOf(data: ArrayBufferView): Uint8Array {
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/** The bytes that a host array of this shape takes; an error that says what to do when one typed array cannot. */
export function checkHostBytes(shape: Shape, dtype: DType): number {
  const bytes = elementCount(shape) * itemSize(dtype);
  if (bytes <= MAX_HOST_BYTES) return bytes;
  throw unsupported(
    `An array of ${formatShape(shape)} ${dtype} (${formatSize(bytes)}) is too large for one typed array, which holds ` +
      `${formatSize(MAX_HOST_BYTES)} in this Node. Work on it in parts, or use Node 22 or later.`,
  );
}

/** A new, zeroed array in ordinary memory. */
export function createHostArray<D extends DType>(shape: Shape, dtype: D): HostArray<D> {
  const bytes = checkHostBytes(shape, dtype);
  try {
    return { data: typedView(dtype, new ArrayBuffer(bytes)), shape: [...shape], dtype };
  } catch (cause) {
    const message = `Out of host memory for an array of ${formatSize(bytes)}. Work on it in parts.`;
    throw new PinlaneError('OUT_OF_MEMORY', message, { cause });
  }
}

export function typedView<D extends DType>(
  dtype: D,
  buffer: ArrayBufferLike,
  byteOffset = 0,
  byteLength = buffer.byteLength - byteOffset,
): TypedArrayOf[D] {
  const Holder = DTYPE_INFO[dtype].Array;
  return new Holder(buffer, byteOffset, byteLength / Holder.BYTES_PER_ELEMENT) as TypedArrayOf[D];
}

function naturalDType(data: TypedArray): DType {
  const name = data[Symbol.toStringTag].replace('Clamped', '');
  const dtype = DTYPES.find((candidate) => candidate !== 'bool' && DTYPE_INFO[candidate].Array.name === name);
  if (dtype) return dtype;
  throw unsupported(`A ${name} has no dtype here. Convert it to a Float32Array first.`);
}

/**
 * Reads a user's typed array or `HostArray`, with an optional other shape or dtype, and checks that they agree.
 * Nothing is copied or converted: a dtype other than the typed array's own must be stored in that kind of array,
 * or the array must be raw bytes.
 */
export function checkHostArray(source: unknown, override: { shape?: unknown; dtype?: unknown } = {}): HostArray {
  const given = (isTypedArray(source) ? { data: source } : source) as Partial<HostArray> | null | undefined;
  const data = given?.data;
  if (!isTypedArray(data)) {
    throw invalidArgument(
      `Expected a typed array such as a Float32Array, or { data, shape, dtype }, not ${show(source)}.`,
    );
  }
  const natural = naturalDType(data);
  const dtype = checkDType(override.dtype ?? given?.dtype ?? natural);
  const { Array: Holder, bytes } = DTYPE_INFO[dtype];
  if (natural !== 'uint8' && DTYPE_INFO[natural].Array !== Holder) {
    throw invalidArgument(
      `${dtype} values are held in a ${Holder.name}, not a ${data[Symbol.toStringTag]}. ` +
        `Convert them first, or upload them as ${natural} and call astype.`,
    );
  }
  if (data.byteLength % bytes !== 0) {
    throw invalidArgument(`${data.byteLength} bytes are not a whole number of ${dtype} values of ${bytes} bytes each.`);
  }
  const count = data.byteLength / bytes;
  const shape = checkShape(override.shape ?? given?.shape ?? count);
  if (elementCount(shape) !== count) {
    throw invalidArgument(
      `The shape ${formatShape(shape)} needs ${elementCount(shape)} ${dtype} values, and the data holds ${count}.`,
    );
  }
  return { data, shape, dtype };
}
