// From numbers as a file stores them to a dtype's values. Like the kernels, this assumes a little-endian host.
import { DTYPE_INFO, isComplex, itemSize, partDType, type DType, type TypedArray } from '../core/dtype.js';
import { typedView } from '../core/host-array.js';
import type { StoredValues, ValueReader, ValueWriter } from './array-file.js';
import type { ByteSource } from './byte-source.js';
import { OpenFile } from './open-file.js';

/** How one real number, or one part of a complex one, is stored. */
export interface Encoding {
  readonly type: DType | 'float16' | 'int24' | 'mu-law' | 'A-law';
  readonly bigEndian: boolean;
  /** The bits by which an `int32` is first moved up. */
  readonly shift?: number;
  /** For fixed-point samples: the value is `(stored - zero) / fullScale`. */
  readonly fixedPoint?: { readonly zero: number; readonly fullScale: number };
}

/** Numbers that lie one after another in a source. */
export interface Run {
  readonly offset: number;
  readonly encoding: Encoding;
}

/** Small enough to stay in cache, and to keep the event loop turning. */
export const BLOCK_NUMBERS = 2 ** 17;

export function encodedSize({ type }: Encoding): number {
  if (type === 'mu-law' || type === 'A-law') return 1;
  if (type === 'float16') return 2;
  return type === 'int24' ? 3 : itemSize(type);
}

/** There are no complex integers among the dtypes, so those become complex128, as they would in an FFT. */
export function complexDType(partType: DType): DType {
  return partType === 'float32' ? 'complex64' : 'complex128';
}

/** G.711's bytes as 16-bit samples: a sign, three bits of exponent and four of fraction, some of them inverted. */
const COMPANDED = {
  'mu-law': Int16Array.from({ length: 256 }, (_, byte) => {
    const size = ((((~byte & 15) << 3) + 0x84) << ((~byte >> 4) & 7)) - 0x84;
    return byte & 0x80 ? size : -size;
  }),
  'A-law': Int16Array.from({ length: 256 }, (_, byte) => {
    const [exponent, fraction] = [((byte ^ 0x55) >> 4) & 7, (((byte ^ 0x55) & 15) << 4) + 8];
    const size = exponent === 0 ? fraction : (fraction + 0x100) << (exponent - 1);
    return byte & 0x80 ? size : -size;
  }),
};

let halfValues: Float32Array | undefined;

function halfToNumber(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const sign = bits & 0x8000 ? -1 : 1;
  if (exponent === 31) return fraction === 0 ? sign * Infinity : NaN;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25));
}

function widenHalves(bits: Uint16Array): Float32Array {
  const table = (halfValues ??= Float32Array.from({ length: 2 ** 16 }, (_, half) => halfToNumber(half)));
  const values = new Float32Array(bits.length);
  for (let i = 0; i < bits.length; i++) values[i] = table[bits[i]!]!;
  return values;
}

function widenInt24(bytes: Uint8Array, bigEndian: boolean): Int32Array {
  const values = new Int32Array(bytes.length / 3);
  const [low, high] = bigEndian ? [2, 0] : [0, 2];
  for (let i = 0, at = 0; i < values.length; i++, at += 3) {
    values[i] = ((bytes[at + high]! << 24) | (bytes[at + 1]! << 16) | (bytes[at + low]! << 8)) >> 8;
  }
  return values;
}

/** The stored numbers in a typed array. It may be a view of `bytes`, which must be aligned and is overwritten. */
function storedNumbers(bytes: Uint8Array, encoding: Encoding): TypedArray {
  const { type, bigEndian, shift } = encoding;
  if (type === 'int24') return widenInt24(bytes, bigEndian);
  if (type === 'mu-law' || type === 'A-law') return new Int16Array(bytes).map((byte) => COMPANDED[type][byte]!);
  const { buffer, byteOffset, length } = bytes;
  const size = encodedSize(encoding);
  if (bigEndian && size > 1) Buffer.from(buffer, byteOffset, length)[`swap${(8 * size) as 16 | 32 | 64}`]();
  if (type === 'float16') return widenHalves(typedView('uint16', buffer, byteOffset, length));
  if (shift) return typedView('int32', buffer, byteOffset, length).map((word) => word << shift);
  return typedView(type, buffer, byteOffset, length);
}

function holdsBigInts(numbers: TypedArray): numbers is BigInt64Array | BigUint64Array {
  return numbers instanceof BigInt64Array || numbers instanceof BigUint64Array;
}

function toBigInt(value: number | bigint): bigint {
  if (typeof value === 'bigint') return value;
  return Number.isFinite(value) ? BigInt(Math.trunc(value)) : 0n;
}

/** Decodes `bytes` (aligned, and overwritten) into the start of `target`, which holds values of the real `dtype`. */
export function decode(bytes: Uint8Array, encoding: Encoding, dtype: DType, target: TypedArray): void {
  const numbers = storedNumbers(bytes, encoding);
  const count = numbers.length;
  if (holdsBigInts(target)) {
    if (holdsBigInts(numbers)) target.set(numbers);
    else for (let i = 0; i < count; i++) target[i] = toBigInt(numbers[i]!);
  } else if (dtype === 'bool') {
    for (let i = 0; i < count; i++) target[i] = Number(numbers[i]) === 0 ? 0 : 1;
  } else if (holdsBigInts(numbers)) {
    for (let i = 0; i < count; i++) target[i] = Number(numbers[i]);
  } else if (encoding.fixedPoint) {
    const { zero, fullScale } = encoding.fixedPoint;
    for (let i = 0; i < count; i++) target[i] = (numbers[i]! - zero) / fullScale;
  } else {
    target.set(numbers);
  }
}

function needsNoDecoding({ type, bigEndian, fixedPoint }: Encoding, dtype: DType): boolean {
  return type === partDType(dtype) && type !== 'bool' && !fixedPoint && (!bigEndian || itemSize(type) === 1);
}

/** Runs `fill` on `into` seen as values of `dtype`, through a copy where `into` is not aligned for them. */
export async function fillAs(
  dtype: DType,
  into: Uint8Array,
  fill: (values: TypedArray) => Promise<void>,
): Promise<void> {
  const isAligned = into.byteOffset % DTYPE_INFO[dtype].Array.BYTES_PER_ELEMENT === 0;
  const aligned = isAligned ? into : new Uint8Array(into.length);
  await fill(typedView(dtype, aligned.buffer, aligned.byteOffset, aligned.length));
  if (!isAligned) into.set(aligned);
}

/** Fills `target`, of the real `dtype`, from the run's number `first` on. */
export async function readRun(
  source: ByteSource,
  { offset, encoding }: Run,
  first: number,
  dtype: DType,
  target: TypedArray,
): Promise<void> {
  const size = encodedSize(encoding);
  const block = new Uint8Array(Math.min(target.length, BLOCK_NUMBERS) * size);
  for (let done = 0; done < target.length; done += BLOCK_NUMBERS) {
    const bytes = block.subarray(0, (target.length - done) * size);
    await source.read(offset + (first + done) * size, bytes);
    decode(bytes, encoding, dtype, target.subarray(done));
  }
}

/** Reads elements that are stored as one run, with the parts of complex ones interleaved. */
export function runReader(source: ByteSource, run: Run, dtype: DType): ValueReader {
  if (needsNoDecoding(run.encoding, dtype)) {
    return {
      plain: source instanceof OpenFile ? { path: source.path, offset: run.offset } : undefined,
      read: (first, into) => source.read(run.offset + first * itemSize(dtype), into),
    };
  }
  const parts = isComplex(dtype) ? 2 : 1;
  return {
    read: (first, into) => fillAs(dtype, into, (all) => readRun(source, run, first * parts, partDType(dtype), all)),
  };
}

/** Writes elements as they are, from `offset` on. */
export function runWriter(file: OpenFile, offset: number, dtype: DType): ValueWriter {
  return {
    plain: { path: file.path, offset },
    write: (first, bytes) => file.write(offset + first * itemSize(dtype), bytes),
  };
}

/** Values that can be read in any order where they are. */
export function directValues(reader: ValueReader): StoredValues {
  return { readAll: (into) => reader.read(0, into), randomAccess: () => Promise.resolve(reader) };
}

/** Those of an empty array. */
export const NO_VALUES = directValues({ read: () => Promise.resolve() });
