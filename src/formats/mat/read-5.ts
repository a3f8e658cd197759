// MATLAB 5 to 7: a list of tagged elements, each a variable or a zlib stream that holds one.
import { show } from '../../core/arguments.js';
import { itemSize } from '../../core/dtype.js';
import { elementCount, formatShape, type Shape } from '../../core/shape.js';
import { KiB, roundUp } from '../../core/size.js';
import type { InputFormat, StoredArray, ValueReader } from '../array-file.js';
import { checkHolds, readBytes, uintAt, type ByteSource } from '../byte-source.js';
import { directValues, runReader, type Run } from '../encoding.js';
import { damaged } from '../file-errors.js';
import { checkStoredShape, chooseByKey } from '../header-checks.js';
import type { OpenFile } from '../open-file.js';
import { checkPackedSize, packedValues, withUnpacked, type PackedBytes } from '../packed-bytes.js';
import { CLASS_NAMES, ELEMENT, ELEMENT_DTYPES, FLAG, OPAQUE_CLASS } from './level-5.js';
import { classDType, describeVariable, hasVersion, HEADER_BYTES, isBigEndian, LEVEL_5 } from './matlab.js';
import { splitReader } from './split-complex.js';

const MAX_FIELD_BYTES = 4 * KiB;

interface Element {
  readonly type: number;
  readonly offset: number;
  readonly bytes: number;
  /** Where the element after it starts. */
  readonly next: number;
}

interface Variable {
  readonly key: string;
  readonly flags: number;
  readonly shape: Shape;
  /** The element after the name: the real parts, in a numeric variable. */
  readonly values?: Element;
  readonly end: number;
  readonly bigEndian: boolean;
  /** Positions count within these bytes where there are any, else within the file. */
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

async function readVariable(source: ByteSource, matrix: Element, bigEndian: boolean): Promise<Variable | undefined> {
  if (matrix.type !== ELEMENT.matrix) throw damaged(source.name, `an element of type ${matrix.type} is no variable`);
  if (matrix.bytes === 0) return undefined;
  let position = matrix.offset;
  const readField = async (): Promise<Buffer> => {
    const { offset, bytes, next } = await readTag(source, position, bigEndian);
    if (bytes > MAX_FIELD_BYTES) throw damaged(source.name, `a variable's name or shape claims ${bytes} bytes`);
    position = next;
    return readBytes(source, offset, bytes);
  };
  const readWords = async (): Promise<number[]> => {
    const field = await readField();
    return Array.from({ length: field.length >> 2 }, (_, i) => uintAt(field, 4 * i, 4, bigEndian));
  };
  const [flags = 0] = await readWords();
  const shape = (flags & 0xff) === OPAQUE_CLASS ? [] : await readWords();
  const key = (await readField()).toString('utf8').replace(/\0.*/s, '');
  // The nameless variable is MATLAB's own store for objects.
  if (key === '') return undefined;
  const end = matrix.offset + matrix.bytes;
  const values = position < end ? await readTag(source, position, bigEndian) : undefined;
  return { key, flags, shape, values, end, bigEndian };
}

async function readCompressed(file: OpenFile, element: Element, bigEndian: boolean): Promise<Variable | undefined> {
  const stretch = { file, start: element.offset, end: element.offset + element.bytes, packing: 'zlib' } as const;
  const variable = await withUnpacked({ ...stretch, size: Infinity }, async (stream) =>
    readVariable(stream, await readTag(stream, 0, bigEndian), bigEndian),
  );
  return variable && { ...variable, packed: { ...stretch, size: roundUp(variable.end, 8) } };
}

async function listVariables(file: OpenFile): Promise<Variable[]> {
  const bigEndian = isBigEndian(await readBytes(file, 0, HEADER_BYTES));
  const variables: Variable[] = [];
  for (let position = HEADER_BYTES; position < file.size;) {
    const element = await readTag(file, position, bigEndian);
    const isCompressed = element.type === ELEMENT.compressed;
    checkHolds(file, element.offset + element.bytes);
    const variable = await (isCompressed ? readCompressed : readVariable)(file, element, bigEndian);
    if (variable) variables.push(variable);
    position = isCompressed ? element.offset + element.bytes : element.next;
  }
  return variables;
}

/** The numbers of one part, which may be stored in any type that holds them, such as doubles in bytes. */
function runOf(name: string, { key, shape, end, bigEndian }: Variable, element: Element | undefined): Run {
  const type = element && ELEMENT_DTYPES.get(element.type);
  if (type && element.bytes === elementCount(shape) * itemSize(type) && element.offset + element.bytes <= end) {
    return { offset: element.offset, encoding: { type, bigEndian } };
  }
  throw damaged(name, `${show(key)} does not hold the ${formatShape(shape)} values that it claims`);
}

async function openVariable(file: OpenFile, variable: Variable): Promise<StoredArray> {
  const { key, flags, shape, values, bigEndian, packed } = variable;
  const classType = classDType(file.name, key, CLASS_NAMES[flags & 0xff] ?? 'unknown');
  const isComplex = (flags & FLAG.complex) !== 0;
  const partType = flags & FLAG.logical ? 'bool' : classType;
  const info = describeVariable(key, checkStoredShape(file.name, shape), partType, isComplex);
  const real = runOf(file.name, variable, values);
  const readerOf = (source: ByteSource): ValueReader => {
    const findImaginary = async (): Promise<Run> =>
      runOf(file.name, variable, await readTag(source, values!.next, bigEndian));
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
  title: '.mat',
  recognizes: (head) => hasVersion(head, LEVEL_5),
  open: async (file, key) => openVariable(file, chooseByKey(file.name, await listVariables(file), key)),
};
