// Writes variables: as MATLAB 5 to 7, which every reader knows, or as 7.3 where that format ends.
import { pipeline } from 'node:stream';
import { createDeflate } from 'node:zlib';
import { show } from '../../core/arguments.js';
import { isComplex, itemSize, partDType, type DType } from '../../core/dtype.js';
import { invalidArgument, unsupported } from '../../core/errors.js';
import { elementCount, formatShape, type Shape } from '../../core/shape.js';
import { GiB, KiB, MiB, roundUp } from '../../core/size.js';
import type { OutputFormat, OutputRequest, ValueWriter } from '../array-file.js';
import { runWriter } from '../encoding.js';
import { MAX_HDF5_RANK, startDataset } from '../hdf5/start-dataset.js';
import type { OpenFile } from '../open-file.js';
import { CLASS_NAMES, ELEMENT, ELEMENT_DTYPES, FLAG } from './level-5.js';
import { CLASS_DTYPES, formatMatHeader, LEVEL_5, LEVEL_HDF5 } from './matlab.js';
import { splitWriter } from './split-complex.js';

const DEFAULT_KEY = 'data';
/** Before 7.3 a variable, with its name and shape, stays under 2 GiB. */
const HDF5_FROM_BYTES = 2 * GiB - KiB;

interface Variable {
  readonly key: string;
  readonly shape: Shape;
  readonly dtype: DType;
}

function keyOf<Key>(table: ReadonlyMap<Key, DType>, dtype: DType): Key {
  return [...table].find(([, candidate]) => candidate === dtype)![0];
}

function words(...values: number[]): Uint8Array {
  return new Uint8Array(Uint32Array.from(values).buffer);
}

function element(type: number, content: Uint8Array): Buffer {
  return Buffer.concat([words(type, content.length), content], 8 + roundUp(content.length, 8));
}

/** Lays out a matrix element at the end of `file`. */
async function startMatrix(file: OpenFile, { key, shape, dtype }: Variable): Promise<ValueWriter> {
  const storedType = dtype === 'bool' ? 'uint8' : partDType(dtype);
  const flags = (dtype === 'bool' ? FLAG.logical : 0) | (isComplex(dtype) ? FLAG.complex : 0);
  const fields = Buffer.concat([
    element(ELEMENT.uint32, words(flags | CLASS_NAMES.indexOf(keyOf(CLASS_DTYPES, storedType)), 0)),
    element(ELEMENT.int32, words(...shape)),
    element(ELEMENT.int8, Buffer.from(key)),
  ]);
  const partBytes = elementCount(shape) * itemSize(storedType);
  const parts = isComplex(dtype) ? 2 : 1;
  const matrixBytes = fields.length + parts * (8 + roundUp(partBytes, 8));
  await file.write(file.size, Buffer.concat([words(ELEMENT.matrix, matrixBytes), fields]));
  const offsets: number[] = [];
  while (offsets.length < parts) {
    await file.write(file.size, words(keyOf(ELEMENT_DTYPES, storedType), partBytes));
    offsets.push(file.size);
    await file.resize(file.size + roundUp(partBytes, 8));
  }
  return parts === 2 ? splitWriter(file, offsets, dtype) : runWriter(file, offsets[0]!, dtype);
}

/** `ends` are those of the matrices that lie one after another in `matrices`. */
async function appendCompressed(file: OpenFile, matrices: OpenFile, ends: readonly number[]): Promise<void> {
  for (const [index, end] of ends.entries()) {
    const tagAt = file.size;
    await file.resize(tagAt + 8);
    const chunks = matrices.chunks(ends[index - 1] ?? 0, end);
    // A failure reaches `append` through the last stream.
    await file.append(pipeline(chunks, createDeflate({ chunkSize: MiB }), () => undefined));
    await file.write(tagAt, words(ELEMENT.compressed, file.size - tagAt - 8));
  }
}

async function start73(file: OpenFile, { key, shape, dtype }: Variable): Promise<ValueWriter> {
  const attributes = {
    MATLAB_class: keyOf(CLASS_DTYPES, partDType(dtype)),
    ...(dtype === 'bool' && { MATLAB_int_decode: 1 }),
  };
  const dataset = { name: key, shape: shape.toReversed(), dtype, attributes };
  return runWriter(file, await startDataset(file, formatMatHeader(LEVEL_HDF5), dataset), dtype);
}

function needsHdf5({ shape, dtype }: Variable): boolean {
  return elementCount(shape) * itemSize(dtype) >= HDF5_FROM_BYTES;
}

function checkVariable(name: string, { key = DEFAULT_KEY, shape, dtype }: OutputRequest): Variable {
  if (!/^[a-z]\w{0,62}$/i.test(key)) {
    throw invalidArgument(
      `${show(key)} cannot name a MATLAB variable. Use a letter, then up to 62 letters, digits or _.`,
    );
  }
  // MATLAB has at least two axes, so a vector becomes a column.
  const variable = { key, dtype, shape: [shape[0] ?? 1, shape[1] ?? 1, ...shape.slice(2)] };
  if (needsHdf5(variable) ? shape.length > MAX_HDF5_RANK : shape.some((length) => length >= 2 ** 31)) {
    throw unsupported(`${name} cannot hold the shape ${formatShape(shape)}. Write an .npy file instead.`);
  }
  return variable;
}

export const matOutput: OutputFormat = {
  extensions: ['.mat'],
  orders: ['F'],
  compresses: true,
  async start(file, requests, spill) {
    const { compress } = requests[0]!;
    const variables = requests.map((request) => checkVariable(file.name, request));
    const large = variables.find(needsHdf5);
    if (large && compress)
      throw unsupported('A .mat file of 2 GiB or more is written uncompressed. Leave out compress.');
    if (large && variables.length > 1) {
      throw unsupported(
        `${show(large.key)} has 2 GiB or more, and needs a .mat file of its own. Or write an .npz file.`,
      );
    }
    if (large) return { writers: [await start73(file, large)] };
    await file.write(0, formatMatHeader(LEVEL_5));
    const matrices = compress ? await spill() : file;
    const writers: ValueWriter[] = [];
    const ends: number[] = [];
    for (const variable of variables) {
      writers.push(await startMatrix(matrices, variable));
      ends.push(matrices.size);
    }
    if (!compress) return { writers };
    return { writers: writers.map(({ write }) => ({ write })), finish: () => appendCompressed(file, matrices, ends) };
  },
};
