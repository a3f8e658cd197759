// Elements of each dtype in memory, where a `bool` is an integer.
import { DTYPE_INFO, isComplex, itemSize, type DType } from '../../core/dtype.js';
import type { Machine } from '../arithmetic.js';
import { machineOf } from '../element.js';
import type { Access, Cell } from './builder.js';
import { range } from './lists.js';
import type { Operand } from './operand.js';

export function partCount(dtype: DType): number {
  return isComplex(dtype) ? 2 : 1;
}

export function machinesOf(dtype: DType): Machine[] {
  return range(partCount(dtype)).map(() => machineOf(dtype));
}

function cellOf(dtype: DType): Cell {
  const { kind, bytes } = DTYPE_INFO[dtype];
  if (bytes > 2) return machineOf(dtype) as Cell;
  return `${kind === 'int' ? 's' : 'u'}${bytes === 1 ? 8 : 16}`;
}

/** The element that lies `index` elements past `address`. */
export function accessTo(dtype: DType, address: Operand, onlyIf?: Operand, index = 0): Access {
  return { cell: cellOf(dtype), address, offset: index * itemSize(dtype), onlyIf };
}
