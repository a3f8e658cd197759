// Raw binary: little-endian values in C order and nothing else, so the user says what they are.
import { checkDType, itemSize, partDType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { checkShape, elementCount, formatShape } from '../core/shape.js';
import type { OutputFormat, StoredArray } from './array-file.js';
import { directValues, runReader, runWriter } from './encoding.js';
import { badFile } from './file-errors.js';
import { lastAxis } from './header-checks.js';
import type { OpenFile } from './open-file.js';

/** `lookalike` is the title of a format that recognizes the file, whose header must not be taken for values. */
export function openRaw(file: OpenFile, given: { shape?: unknown; dtype?: unknown }, lookalike?: string): StoredArray {
  const refuseLookalike = (): void => {
    if (!lookalike) return;
    throw invalidArgument(`${file.name} is a ${lookalike} file, which has its own shape and dtype. Leave them out.`);
  };
  if (given.shape === undefined || given.dtype === undefined) refuseLookalike();
  if (given.dtype === undefined)
    throw invalidArgument('Raw binary needs --dtype, or { dtype } in code, with its shape.');
  const dtype = checkDType(given.dtype);
  const shape = checkShape(given.shape ?? Math.ceil(file.size / itemSize(dtype)));
  const bytes = elementCount(shape) * itemSize(dtype);
  if (bytes !== file.size) {
    refuseLookalike();
    const reason = `${formatShape(shape)} ${dtype} values take ${bytes} bytes, and it has ${file.size}.`;
    throw badFile(file.name, `${reason} Check the shape and the dtype.`);
  }
  const encoding = { type: partDType(dtype), bigEndian: false };
  return {
    info: { shape, dtype, order: 'C', format: 'raw', defaultAxis: lastAxis(shape) },
    values: directValues(runReader(file, { offset: 0, encoding }, dtype)),
  };
}

export const rawOutput: OutputFormat = {
  extensions: ['.bin', '.raw'],
  orders: ['C'],
  compresses: false,
  async start(file, { shape, dtype }) {
    await file.resize(elementCount(shape) * itemSize(dtype));
    return runWriter(file, 0, dtype);
  },
};
