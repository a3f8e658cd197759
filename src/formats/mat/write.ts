// Writes one variable: as MATLAB 5 to 7, which every reader knows, or as 7.3 where that format ends.
import { pipeline } from 'node:stream';
import { createDeflate } from 'node:zlib';
import { show } from '../../core/arguments.js';
import { isComplex, itemSize, partDType, type DType } from '../../core/dtype.js';
import { invalidArgument, unsupported } from '../../core/errors.js';
import { elementCount, formatShape, type Shape } from '../../core/shape.js';
import { GiB, KiB, MiB, roundUp } from '../../core/size.js';
import type { OutputFormat, ValueWriter } from '../array-file.js';
import { runWriter } from '../encoding.js';
import { MAX_HDF5_RANK, startDataset } from '../hdf5/start-dataset.js';
import type { OpenFile } from '../open-file.js';
import { CLASS_NAMES, ELEMENT, ELEMENT_DTYPES, FLAG } from './level-5.js';
import { CLASS_DTYPES, formatMatHeader, HEADER_BYTES, LEVEL_5, LEVEL_HDF5 } from './matlab.js';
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

async function appendCompressed(file: OpenFile, matrix: OpenFile): Promise<void> {
  await file.resize(HEADER_BYTES + 8);
  // A failure reaches `append` through the last stream.
  await file.append(pipeline(matrix.chunks(0, matrix.size), createDeflate({ chunkSize: MiB }), () => undefined));
  await file.write(HEADER_BYTES, words(ELEMENT.compressed, file.size - HEADER_BYTES - 8));
}

async function start73(file: OpenFile, { key, shape, dtype }: Variable): Promise<ValueWriter> {
  const attributes = {
    MATLAB_class: keyOf(CLASS_DTYPES, partDType(dtype)),
    ...(dtype === 'bool' && { MATLAB_int_decode: 1 }),
  };
  const dataset = { name: key, shape: shape.toReversed(), dtype, attributes };
  return runWriter(file, await startDataset(file, formatMatHeader(LEVEL_HDF5), dataset), dtype);
}

export const matOutput: OutputFormat = {
  extensions: ['.mat'],
  orders: ['F'],
  compresses: true,
  async start(file, { key = DEFAULT_KEY, shape, dtype, compress }, spill) {
    if (!/^[a-z]\w{0,62}$/i.test(key)) {
      throw invalidArgument(
        `${show(key)} cannot name a MATLAB variable. Use a letter, then up to 62 letters, digits or _.`,
      );
    }
    // MATLAB has at least two axes, so a vector becomes a column.
    const variable = { key, dtype, shape: [shape[0] ?? 1, shape[1] ?? 1, ...shape.slice(2)] };
    const isLarge = elementCount(shape) * itemSize(dtype) >= HDF5_FROM_BYTES;
    if (isLarge ? shape.length > MAX_HDF5_RANK : shape.some((length) => length >= 2 ** 31)) {
      throw unsupported(`${file.name} cannot hold the shape ${formatShape(shape)}. Write an .npy file instead.`);
    }
    if (isLarge && compress)
      throw unsupported('A .mat file of 2 GiB or more is written uncompressed. Leave out compress.');
    if (isLarge) return start73(file, variable);
    await file.write(0, formatMatHeader(LEVEL_5));
    if (!compress) return startMatrix(file, variable);
    const matrix = await spill();
    const { write } = await startMatrix(matrix, variable);
    return { write, finish: () => appendCompressed(file, matrix) };
  },
};
