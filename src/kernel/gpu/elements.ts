// Elements of each dtype in memory and in parameters. A `bool` stays an integer here.
import { DTYPE_INFO, isComplex, itemSize, type DType } from '../../core/dtype.js';
import { machineOf, type Element } from '../element.js';
import { scalarName } from './arguments.js';
import type { Access, Builder, Cell } from './builder.js';
import type { Operand } from './operand.js';

export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

/** Cuts a list into lists of `size`. */
export function chunks<Item>(items: readonly Item[], size: number): Item[][] {
  return range(items.length / size).map((index) => items.slice(index * size, (index + 1) * size));
}

export function partCount(dtype: DType): number {
  return isComplex(dtype) ? 2 : 1;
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

export function readScalar(builder: Builder, slot: number, dtype: DType): Element<Operand> {
  const type = machineOf(dtype);
  return range(partCount(dtype)).map((part) => {
    return builder.fromStored(builder.parameter(scalarName(slot, part), type === 'bool' ? 'i32' : type), type);
  });
}
