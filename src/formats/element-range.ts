import { checkInteger } from '../core/arguments.js';
import { itemSize } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { elementCount } from '../core/shape.js';
import type { ArrayLayout } from './array-file.js';

/** Refuses a read or write that is not of whole elements inside the array. */
export function checkElementRange({ shape, dtype }: ArrayLayout, firstElement: number, bytes: Uint8Array): void {
  const end = checkInteger('The first element', firstElement, 0) + bytes.byteLength / itemSize(dtype);
  if (Number.isInteger(end) && end <= elementCount(shape)) return;
  throw invalidArgument(
    `${bytes.byteLength} bytes from element ${firstElement} are not whole elements of an array of ` +
      `${elementCount(shape)} ${dtype} values.`,
  );
}
