// MATLAB 4: matrices one after another, each behind five integers and a name. There is no magic number.
import { elementCount } from '../../core/shape.js';
import type { InputFormat, StoredArray } from '../array-file.js';
import { checkHolds, readBytes, uintAt } from '../byte-source.js';
import { directValues, encodedSize, runReader, type Encoding, type Run } from '../encoding.js';
import { damaged } from '../file-errors.js';
import { checkStoredShape } from '../header-checks.js';
import type { OpenFile } from '../open-file.js';
import { classDType, describeVariable, HEADER_BYTES } from './matlab.js';
import { splitReader } from './split-complex.js';
import { matCatalogue, type Value } from './variables.js';

const STORED_TYPES = ['float64', 'float32', 'int32', 'int16', 'uint16', 'uint8'] as const;
const CLASSES = ['double', 'char', 'sparse'];
const FIELD_BYTES = 20;

interface Matrix {
  readonly key: string;
  readonly className: string;
  readonly shape: readonly number[];
  readonly isComplex: boolean;
  readonly encoding: Encoding;
  readonly offset: number;
  readonly partBytes: number;
}

/** The matrix that starts at `position` with the bytes `head`, if they can be the header of one. */
function parseMatrix(head: Buffer, position: number): Matrix | undefined {
  if (head.length < FIELD_BYTES) return undefined;
  // The type's decimal digits: byte order, zero, stored type, class.
  const bigEndian = head.readUInt32LE(0) >= 1000;
  const field = (index: number): number => uintAt(head, 4 * index, 4, bigEndian);
  const digits = field(0) - (bigEndian ? 1000 : 0);
  const [type, className] = [STORED_TYPES[Math.floor(digits / 10)], CLASSES[digits % 10]];
  const nameEnd = FIELD_BYTES + field(4);
  const key = /^([ -~]+)\0+$/.exec(head.toString('latin1', FIELD_BYTES, Math.min(nameEnd, head.length)))?.[1];
  if (!type || !className || !key || field(3) > 1 || nameEnd > head.length) return undefined;
  const shape = [field(1), field(2)];
  const encoding = { type, bigEndian };
  const partBytes = elementCount(shape) * encodedSize(encoding);
  return { key, className, shape, isComplex: field(3) === 1, encoding, offset: position + nameEnd, partBytes };
}

async function listMatrices(file: OpenFile): Promise<Matrix[]> {
  const matrices: Matrix[] = [];
  for (let position = 0; position < file.size;) {
    const matrix = parseMatrix(await readBytes(file, position, Math.min(HEADER_BYTES, file.size - position)), position);
    if (!matrix) throw damaged(file.name, `no MATLAB 4 matrix starts at byte ${position}`);
    matrices.push(matrix);
    position = matrix.offset + matrix.partBytes * (matrix.isComplex ? 2 : 1);
    checkHolds(file, position);
  }
  return matrices;
}

function openMatrix(file: OpenFile, matrix: Matrix): StoredArray {
  const { key, shape, isComplex, encoding, offset } = matrix;
  const partType = classDType(file.name, key, matrix.className);
  const info = describeVariable(key, checkStoredShape(file.name, shape), partType, isComplex);
  const imaginary = (): Promise<Run> => Promise.resolve({ offset: offset + matrix.partBytes, encoding });
  const reader = isComplex ? splitReader(file, matrix, imaginary, info.dtype) : runReader(file, matrix, info.dtype);
  return { info, values: directValues(reader) };
}

export const mat4Input: InputFormat = {
  name: 'mat',
  title: '.mat',
  recognizes: (head) => parseMatrix(head.subarray(0, HEADER_BYTES), 0) !== undefined,
  async open(file) {
    const valueOf = (matrix: Matrix): Value => ({ ...matrix, open: () => openMatrix(file, matrix) });
    const matrices = await listMatrices(file);
    return matCatalogue(file.name, new Map(matrices.map((matrix) => [matrix.key, () => valueOf(matrix)])));
  },
};
