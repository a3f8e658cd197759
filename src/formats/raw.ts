// Raw binary: little-endian values in C order and nothing else, so the user says what they are.
import { checkChoice, checkInteger } from '../core/arguments.js';
import { DTYPES, isComplex, itemSize, partDType, type DType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { checkShape, elementCount, formatShape } from '../core/shape.js';
import { singleArray, type OutputFormat, type StoredArray } from './array-file.js';
import { directValues, encodedSize, runReader, runWriter, type Encoding } from './encoding.js';
import { badFile } from './file-errors.js';
import { lastAxis } from './header-checks.js';
import type { OpenFile } from './open-file.js';

/** Pairs of integers (I, Q), as radios write them. */
const INTEGER_PAIRS = {
  ci16: { type: 'int16', bigEndian: false },
  ci8: { type: 'int8', bigEndian: false },
  cu8: { type: 'uint8', bigEndian: false, fixedPoint: { zero: 127.5, fullScale: 1 } },
} as const satisfies Record<string, Encoding>;

export type RawDType = DType | keyof typeof INTEGER_PAIRS;
export const RAW_DTYPES = [...DTYPES, ...Object.keys(INTEGER_PAIRS)] as readonly RawDType[];

export interface RawLayout {
  readonly dtype?: unknown;
  readonly shape?: unknown;
  readonly offset?: unknown;
}

function isIntegerPair(dtype: RawDType): dtype is keyof typeof INTEGER_PAIRS {
  return dtype in INTEGER_PAIRS;
}

/** A shape in which one length may be -1, for as many as the file holds. */
export function checkRawShape(given: unknown): number[] {
  const lengths: unknown[] = Array.isArray(given) ? given : [given];
  const open = lengths.indexOf(-1);
  if (open < 0) return checkShape(given);
  const known = lengths.with(open, 1);
  if (known.includes(-1) || known.includes(0)) {
    throw invalidArgument('A shape may have -1 for one of its lengths, and then the others must be above 0.');
  }
  return checkShape(known).with(open, -1);
}

/** `lookalike` is the title of a format that recognizes the file, whose header must not be taken for values. */
export function openRaw(file: OpenFile, given: RawLayout, lookalike?: string): StoredArray {
  const offset = checkInteger('offset', given.offset ?? 0, 0);
  const refuseLookalike = (): void => {
    if (!lookalike || (offset > 0 && given.dtype !== undefined)) return;
    throw invalidArgument(`${file.name} is a ${lookalike} file, which has its own shape and dtype. Leave them out.`);
  };
  if (given.dtype === undefined) {
    refuseLookalike();
    throw invalidArgument('Raw binary needs --dtype, or { dtype } in code, with its shape or offset.');
  }
  const stored = checkChoice('dtype', given.dtype, RAW_DTYPES);
  const dtype = isIntegerPair(stored) ? 'complex64' : stored;
  const encoding = isIntegerPair(stored) ? INTEGER_PAIRS[stored] : { type: partDType(dtype), bigEndian: false };
  const size = encodedSize(encoding) * (isComplex(dtype) ? 2 : 1);
  const wanted = checkRawShape(given.shape ?? -1);
  const present = file.size - offset;
  if (present < 0) throw badFile(file.name, `it has ${file.size} bytes, and the offset is ${offset}.`);
  const missing = Math.ceil(present / Math.abs(size * elementCount(wanted)));
  const shape = wanted.map((length) => (length === -1 ? missing : length));
  const bytes = elementCount(shape) * size;
  if (wanted.includes(-1) || bytes !== present) refuseLookalike();
  if (bytes !== present) {
    const has = `it has ${present}${offset > 0 ? ' after the offset' : ''}`;
    const reason = `${formatShape(shape)} ${stored} values take ${bytes} bytes, and ${has}.`;
    throw badFile(file.name, `${reason} Check the shape and the dtype, and skip any header with --offset.`);
  }
  return {
    info: { shape, dtype, order: 'C', format: 'raw', defaultAxis: lastAxis(shape) },
    values: directValues(runReader(file, { offset, encoding }, dtype)),
  };
}

export const rawOutput: OutputFormat = {
  extensions: ['.bin', '.raw'],
  orders: ['C'],
  compresses: false,
  start: singleArray(async (file, { shape, dtype }) => {
    await file.resize(elementCount(shape) * itemSize(dtype));
    return runWriter(file, 0, dtype);
  }),
};
