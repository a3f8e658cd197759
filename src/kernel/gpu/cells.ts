// Lists of values of mixed types in memory, such as the states of a reduction. Each value has a cell of its own.
import type { Machine } from '../arithmetic.js';
import type { Builder, Cell } from './builder.js';
import { BITS, type Operand } from './operand.js';

function cellOf(type: Machine): Cell {
  return type === 'bool' ? 'i32' : type;
}

/** Every cell is as wide as the widest, which keeps them aligned. */
export function cellBytes(types: readonly Machine[]): number {
  return types.some((type) => BITS[type] === 64) ? 8 : 4;
}

export function storeCells(builder: Builder, address: Operand, pitch: number, values: readonly Operand[]): void {
  values.forEach((value, index) => {
    builder.store({ cell: cellOf(value.type), address, offset: index * pitch }, [builder.toStored(value)]);
  });
}

export function loadCells(builder: Builder, address: Operand, pitch: number, types: readonly Machine[]): Operand[] {
  return types.map((type, index) => {
    return builder.fromStored(builder.load({ cell: cellOf(type), address, offset: index * pitch }, 1)[0]!, type);
  });
}
