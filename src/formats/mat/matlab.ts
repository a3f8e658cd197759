// What the versions of MATLAB's format share.
import type { DType } from '../../core/dtype.js';
import type { PinlaneError } from '../../core/errors.js';
import { show } from '../../core/arguments.js';
import type { Shape } from '../../core/shape.js';
import type { ArrayInfo } from '../array-file.js';
import { uintAt } from '../byte-source.js';
import { complexDType } from '../encoding.js';
import { NotNumeric, unsupportedContent } from '../file-errors.js';
import { firstLongAxis } from '../header-checks.js';

export const HEADER_BYTES = 128;
/** The version field of MATLAB 5 to 7, and that of 7.3. */
export const LEVEL_5 = 0x100;
export const LEVEL_HDF5 = 0x200;

/** MATLAB's classes of numbers, by name. */
export const CLASS_DTYPES: ReadonlyMap<string, DType> = new Map([
  ['double', 'float64'],
  ['single', 'float32'],
  ['logical', 'bool'],
  ...(['int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64'] as const).map(
    (name): [string, DType] => [name, name],
  ),
]);

export function isBigEndian(header: Buffer): boolean {
  return header.toString('latin1', 126, 128) === 'MI';
}

export function hasVersion(head: Buffer, version: number): boolean {
  return (
    ['IM', 'MI'].includes(head.toString('latin1', 126, 128)) && uintAt(head, 124, 2, isBigEndian(head)) === version
  );
}

export function formatMatHeader(version: number): Buffer {
  const text =
    version === LEVEL_5
      ? 'MATLAB 5.0 MAT-file, Created by: pinlane'
      : 'MATLAB 7.3 MAT-file, Created by: pinlane, HDF5 schema 1.00 .';
  const header = Buffer.alloc(HEADER_BYTES);
  header.write(text.padEnd(116), 'latin1');
  header.writeUInt16LE(version, 124);
  header.write('IM', 126, 'latin1');
  return header;
}

/** The dtype of a variable's class, or an error that says what the variable is. */
export function classDType(name: string, key: string, className: string): DType {
  const dtype = CLASS_DTYPES.get(className);
  if (dtype) return dtype;
  if (className === 'sparse') {
    throw unsupportedContent(name, `${show(key)} as a sparse matrix`, 'Convert it with full() and save it again.');
  }
  throw notNumeric(name, key, className);
}

export function notNumeric(
  name: string,
  key: string,
  className: string,
  remedy = 'Save the numbers in it as a variable of their own.',
): PinlaneError {
  return new NotNumeric(name, className, `${show(key)} of class ${show(className)}, which is not numeric`, remedy);
}

export function describeVariable(key: string, shape: Shape, partType: DType, isComplex: boolean): ArrayInfo {
  const dtype = isComplex ? complexDType(partType) : partType;
  return { shape, dtype, order: 'F', format: 'mat', defaultAxis: firstLongAxis(shape), key };
}
