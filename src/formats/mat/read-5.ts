// MATLAB 5 to 7: a list of tagged elements, each a variable or a zlib stream that holds one.
import { show } from '../../core/arguments.js';
import { itemSize } from '../../core/dtype.js';
import { elementCount, formatShape, type Shape } from '../../core/shape.js';
import { KiB, roundUp } from '../../core/size.js';
import type { InputFormat, StoredArray, ValueReader } from '../array-file.js';
import { checkHolds, readBytes, uintAt, withReadAhead, type ByteSource } from '../byte-source.js';
import { directValues, NO_VALUES, runReader, type Run } from '../encoding.js';
import { damaged } from '../file-errors.js';
import { checkStoredShape, MAX_HEADER_BYTES } from '../header-checks.js';
import type { OpenFile } from '../open-file.js';
import { checkPackedSize, packedValues, unpackedStream, withUnpacked, type PackedBytes } from '../packed-bytes.js';
import { CLASS_NAMES, ELEMENT, ELEMENT_DTYPES, FLAG, OPAQUE_CLASS } from './level-5.js';
import { classDType, describeVariable, hasVersion, HEADER_BYTES, isBigEndian, LEVEL_5 } from './matlab.js';
import { splitReader } from './split-complex.js';
import { matCatalogue, type Value } from './variables.js';

const MAX_FIELD_BYTES = 4 * KiB;

interface Element {
  readonly type: number;
  readonly offset: number;
  readonly bytes: number;
  /** Where the element after it starts. */
  readonly next: number;
}

/** A variable, or a member of a struct or a cell. */
interface Matrix {
  /** Empty for a member. */
  readonly name: string;
  readonly className: string;
  readonly flags: number;
  readonly shape: Shape;
  readonly fields?: string[];
  /** Where its numbers or its members start, and where it ends. */
  readonly start: number;
  readonly end: number;
  /** The real parts, in a numeric matrix. */
  readonly values?: Element;
}

/** Where a variable lies. Positions count within the packed bytes where there are any, else within the file. */
interface Home {
  readonly file: OpenFile;
  readonly bigEndian: boolean;
  readonly packed?: PackedBytes;
}

async function readTag(source: ByteSource, position: number, bigEndian: boolean): Promise<Element> {
  const word = async (at: number): Promise<number> => uintAt(await readBytes(source, at, 4), 0, 4, bigEndian);
  const first = await word(position);
  // Up to four bytes share the tag's eight, with their count beside the type.
  const small = first >>> 16;
  if (small > 4) throw damaged(source.name, 'an element has an invalid tag');
  if (small > 0) return { type: first & 0xffff, offset: position + 4, bytes: small, next: position + 8 };
  const bytes = await word(position + 4);
  return { type: first, offset: position + 8, bytes, next: position + 8 + roundUp(bytes, 8) };
}

const textOf = (bytes: Buffer): string => bytes.toString('utf8').replace(/\0.*/s, '');

/** Reads forward only. */
async function readMatrix(source: ByteSource, matrix: Element, bigEndian: boolean): Promise<Matrix> {
  if (matrix.type !== ELEMENT.matrix) throw damaged(source.name, `an element of type ${matrix.type} is no variable`);
  const end = matrix.offset + matrix.bytes;
  let position = matrix.offset;
  // A member that was never set has no content at all.
  if (position === end) return { name: '', className: 'double', flags: 0, shape: [0, 0], start: end, end };
  const readField = async (most = MAX_FIELD_BYTES): Promise<Buffer> => {
    const { offset, bytes, next } = await readTag(source, position, bigEndian);
    if (bytes > most) throw damaged(source.name, `a variable's name, shape or list of fields claims ${bytes} bytes`);
    position = next;
    return readBytes(source, offset, bytes);
  };
  const readWords = async (): Promise<number[]> => {
    const field = await readField();
    return Array.from({ length: field.length >> 2 }, (_, i) => uintAt(field, 4 * i, 4, bigEndian));
  };
  const [flags = 0] = await readWords();
  const className = CLASS_NAMES[flags & 0xff] ?? 'unknown';
  const shape = (flags & 0xff) === OPAQUE_CLASS ? [] : await readWords();
  const common = { name: textOf(await readField()), className, flags, shape, end };
  if (className === 'struct') {
    const [width = 0] = await readWords();
    const names = await readField(MAX_HEADER_BYTES);
    const length = width > 0 ? Math.floor(names.length / width) : 0;
    const fields = Array.from({ length }, (_, i) => textOf(names.subarray(i * width, (i + 1) * width)));
    return { ...common, fields, start: position };
  }
  const values = className !== 'cell' && position < end ? await readTag(source, position, bigEndian) : undefined;
  return { ...common, values, start: position };
}

async function* readMembers(source: ByteSource, home: Home, parent: Matrix, first: number): AsyncGenerator<Value> {
  const count = elementCount(parent.shape) * (parent.fields?.length ?? 1);
  for (let member = 0, position = parent.start; member < count; member++) {
    const element = position < parent.end ? await readTag(source, position, home.bigEndian) : undefined;
    if (!element || element.offset + element.bytes > parent.end) {
      throw damaged(source.name, `a ${parent.className} does not hold the members that it claims`);
    }
    position = element.next;
    if (member < first) continue;
    const matrix = await readMatrix(source, element, home.bigEndian);
    if ((matrix.values?.offset ?? matrix.start) > position) throw damaged(source.name, 'a member runs past its end');
    yield valueOf(home, matrix, (from) => readMembers(source, home, matrix, from));
  }
}

function valueOf(home: Home, matrix: Matrix, members: Value['members']): Value {
  const { className, shape, fields } = matrix;
  const hasMembers = className === 'struct' || className === 'cell';
  return {
    className,
    shape,
    fields,
    members: hasMembers ? members : undefined,
    open: (key) => openMatrix(home, matrix, key),
  };
}

async function readCompressed(home: Home, element: Element): Promise<[string, Value]> {
  const { file, bigEndian } = home;
  const stretch = { file, start: element.offset, end: element.offset + element.bytes, packing: 'zlib' } as const;
  const matrix = await withUnpacked({ ...stretch, size: Infinity }, async (stream) =>
    readMatrix(stream, await readTag(stream, 0, bigEndian), bigEndian),
  );
  const packed = { ...stretch, size: roundUp(matrix.end, 8) };
  async function* members(first: number): AsyncGenerator<Value> {
    const stream = unpackedStream(packed);
    try {
      yield* readMembers(stream, { ...home, packed }, matrix, first);
    } finally {
      await stream.close();
    }
  }
  return [matrix.name, valueOf({ ...home, packed }, matrix, members)];
}

async function readPlain(source: ByteSource, home: Home, element: Element): Promise<[string, Value]> {
  const matrix = await readMatrix(source, element, home.bigEndian);
  return [matrix.name, valueOf(home, matrix, (first) => readMembers(source, home, matrix, first))];
}

async function listVariables(file: OpenFile): Promise<Map<string, () => Value>> {
  const source = withReadAhead(file);
  const home = { file, bigEndian: isBigEndian(await readBytes(source, 0, HEADER_BYTES)) };
  const variables = new Map<string, () => Value>();
  for (let position = HEADER_BYTES; position < file.size;) {
    const element = await readTag(source, position, home.bigEndian);
    const isCompressed = element.type === ELEMENT.compressed;
    checkHolds(file, element.offset + element.bytes);
    const [name, value] = await (isCompressed ? readCompressed(home, element) : readPlain(source, home, element));
    // The nameless variable is MATLAB's own store for objects.
    if (name !== '') variables.set(name, () => value);
    position = isCompressed ? element.offset + element.bytes : element.next;
  }
  return variables;
}

/** The numbers of one part, which may be stored in any type that holds them, such as doubles in bytes. */
function runOf({ file, bigEndian }: Home, { shape, end }: Matrix, key: string, element: Element | undefined): Run {
  const type = element && ELEMENT_DTYPES.get(element.type);
  if (type && element.bytes === elementCount(shape) * itemSize(type) && element.offset + element.bytes <= end) {
    return { offset: element.offset, encoding: { type, bigEndian } };
  }
  throw damaged(file.name, `${show(key)} does not hold the ${formatShape(shape)} values that it claims`);
}

async function openMatrix(home: Home, matrix: Matrix, key: string): Promise<StoredArray> {
  const { file, bigEndian, packed } = home;
  const { flags, shape, values } = matrix;
  const classType = classDType(file.name, key, matrix.className);
  const isComplex = (flags & FLAG.complex) !== 0;
  const partType = flags & FLAG.logical ? 'bool' : classType;
  const info = describeVariable(key, checkStoredShape(file.name, shape), partType, isComplex);
  if (!values && elementCount(shape) === 0) return { info, values: NO_VALUES };
  const real = runOf(home, matrix, key, values);
  const readerOf = (source: ByteSource): ValueReader => {
    const findImaginary = async (): Promise<Run> =>
      runOf(home, matrix, key, await readTag(source, values!.next, bigEndian));
    return isComplex ? splitReader(source, real, findImaginary, info.dtype) : runReader(source, real, info.dtype);
  };
  if (packed) {
    checkPackedSize(packed);
    return { info, values: packedValues(packed, readerOf) };
  }
  const reader = readerOf(file);
  // Reading nothing checks the imaginary parts' tag now, before any work.
  await reader.read(0, new Uint8Array(0));
  return { info, values: directValues(reader) };
}

export const mat5Input: InputFormat = {
  name: 'mat',
  title: '.mat',
  recognizes: (head) => hasVersion(head, LEVEL_5),
  open: async (file) => matCatalogue(file.name, await listVariables(file)),
};
