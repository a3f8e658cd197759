// NumPy's .npy: a magic string, a Python dictionary as text, then the values.
import { show } from '../core/arguments.js';
import { DTYPE_INFO, findDType, itemSize, partDType, type DType, type DTypeKind } from '../core/dtype.js';
import { elementCount } from '../core/shape.js';
import { formatSize, MiB, roundUp } from '../core/size.js';
import { singleArray, type ArrayLayout, type InputFormat, type OutputFormat, type ValueWriter } from './array-file.js';
import { checkHolds, readBytes, type ByteSource } from './byte-source.js';
import { unnamedArray } from './catalogue.js';
import { directValues, encodedSize, runReader, runWriter, type Encoding, type Run } from './encoding.js';
import { badFile, damaged, NotNumeric, unsupportedContent } from './file-errors.js';
import { checkStoredShape, lastAxis, MAX_HEADER_BYTES } from './header-checks.js';
import type { OpenFile } from './open-file.js';

const MAGIC = '\x93NUMPY';
const KIND_LETTERS: Readonly<Record<DTypeKind, string>> = { bool: 'b', int: 'i', uint: 'u', float: 'f', complex: 'c' };
const KINDS = Object.keys(KIND_LETTERS) as DTypeKind[];
const NOT_NUMERIC: Readonly<Record<string, string>> = {
  O: 'Python objects',
  U: 'text',
  S: 'text',
  a: 'text',
  V: 'opaque records',
  M: 'dates',
  m: 'time spans',
};

/** Large arrays start on a page, where direct I/O can reach them; small ones as NumPy would place them. */
const PAGE_ALIGNED_FROM = MiB;

function hasMagic(head: Buffer): boolean {
  return head.toString('latin1', 0, MAGIC.length) === MAGIC;
}

function parseDescr(name: string, descr: string): { dtype: DType; encoding: Encoding } {
  const [, byteOrder, letter = '', digits] = /^([<>|=]?)([a-zA-Z])(\d*)/.exec(descr) ?? [];
  const bigEndian = byteOrder === '>';
  if (letter === 'f' && digits === '2') return { dtype: 'float32', encoding: { type: 'float16', bigEndian } };
  const kind = KINDS.find((candidate) => KIND_LETTERS[candidate] === letter);
  const dtype = kind && findDType(kind, Number(digits));
  if (dtype) return { dtype, encoding: { type: partDType(dtype), bigEndian } };
  const content = NOT_NUMERIC[letter];
  if (content)
    throw new NotNumeric(name, content, `${content} (${show(descr)}), not numeric values`, 'Save numbers instead.');
  const type = kind === 'float' || kind === 'complex' ? 'extended-precision values' : 'values of an unknown type';
  throw unsupportedContent(name, `${type} (${show(descr)})`, 'Convert them to float64 or complex128 with astype.');
}

function parseDictionary(name: string, text: string): ArrayLayout & { encoding: Encoding } {
  const field = (key: string, value: RegExp): string => {
    const found = new RegExp(`['"]${key}['"]\\s*:\\s*${value.source}`).exec(text)?.[1];
    if (found === undefined) throw damaged(name, `its header has no valid ${key}`);
    return found;
  };
  if (field('descr', /(\S)/) === '[') {
    throw unsupportedContent(name, 'a structured array, not numeric values', 'Save the field that you need by itself.');
  }
  const type = parseDescr(name, field('descr', /u?['"]([^'"]*)['"]/));
  const order = field('fortran_order', /(True|False)/) === 'True' ? 'F' : 'C';
  const lengths = field('shape', /\(([^()]*)\)/).split(',');
  if (lengths.at(-1)!.trim() === '') lengths.pop();
  // Python 2 wrote long integers as 10L.
  const shape = lengths.map((length) => Number(/^(\d+)L?$/.exec(length.trim())?.[1]));
  return { ...type, order, shape: checkStoredShape(name, shape) };
}

/** Reads the header at the start of `source`, and checks that the values which it promises are there. */
export async function readNpyHeader(source: ByteSource): Promise<{ layout: ArrayLayout; run: Run }> {
  const { name } = source;
  const opening = await readBytes(source, 0, 8);
  if (!hasMagic(opening)) throw damaged(name, 'an array does not start as .npy data does');
  const version = opening[6]!;
  if (version < 1 || version > 3) throw badFile(name, `it is of .npy version ${version}, and 1 to 3 are read.`);
  const lengthBytes = version === 1 ? 2 : 4;
  const length = (await readBytes(source, 8, lengthBytes)).readUIntLE(0, lengthBytes);
  if (length > MAX_HEADER_BYTES) {
    throw badFile(name, `its header claims ${formatSize(length)}, and the limit is ${formatSize(MAX_HEADER_BYTES)}.`);
  }
  const text = (await readBytes(source, 8 + lengthBytes, length)).toString('latin1');
  const { encoding, ...layout } = parseDictionary(name, text);
  const offset = 8 + lengthBytes + length;
  const storedSize = encoding.type === 'float16' ? encodedSize(encoding) : itemSize(layout.dtype);
  checkHolds(source, offset + elementCount(layout.shape) * storedSize);
  return { layout, run: { offset, encoding } };
}

function formatHeader({ shape, dtype, order }: ArrayLayout, alignment: number): Buffer {
  const { kind, bytes } = DTYPE_INFO[dtype];
  const descr = `${bytes === 1 ? '|' : '<'}${KIND_LETTERS[kind]}${bytes}`;
  const tuple = `(${shape.join(', ')}${shape.length === 1 ? ',' : ''})`;
  const text = `{'descr': '${descr}', 'fortran_order': ${order === 'F' ? 'True' : 'False'}, 'shape': ${tuple}, }`;
  const length = roundUp(10 + text.length + 1, alignment) - 10;
  const header = Buffer.from(`${MAGIC}\x01\0\0\0${text.padEnd(length - 1)}\n`, 'latin1');
  header.writeUInt16LE(length, 8);
  return header;
}

/** Lays out an array at the end of `file`. */
export async function startNpy(file: OpenFile, layout: ArrayLayout): Promise<ValueWriter> {
  const bytes = elementCount(layout.shape) * itemSize(layout.dtype);
  const header = formatHeader(layout, bytes >= PAGE_ALIGNED_FROM ? 4096 : 64);
  await file.write(file.size, header);
  const writer = runWriter(file, file.size, layout.dtype);
  await file.resize(file.size + bytes);
  return writer;
}

export const npyInput: InputFormat = {
  name: 'npy',
  title: '.npy',
  recognizes: hasMagic,
  open: (file) =>
    unnamedArray(file.name, async () => {
      const { layout, run } = await readNpyHeader(file);
      return {
        info: { ...layout, format: 'npy', defaultAxis: lastAxis(layout.shape) },
        values: directValues(runReader(file, run, layout.dtype)),
      };
    }),
};

export const npyOutput: OutputFormat = {
  extensions: ['.npy'],
  orders: ['C', 'F'],
  compresses: false,
  start: singleArray(startNpy),
};
