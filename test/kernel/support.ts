import type { DType, HostArray } from 'pinlane';
import { DTYPE_INFO, isComplex, partDType } from '#lib/core/dtype.js';
import { createHostArray } from '#lib/core/host-array.js';
import type { Expression } from '#lib/kernel/description.js';
import { machineOf } from '#lib/kernel/element.js';
import { evaluate } from '#lib/kernel/evaluate.js';
import { signatureOf, type OperationName } from '#lib/kernel/operations.js';
import { interpreter, type Interpreted } from './interpreter.js';

/** The two kinds of back end: one element with fused steps, and lanes without. */
export const MACHINES = [interpreter({ fuses: true }), interpreter({ eager: true })];

export function input(slot: number, dtype: DType): Expression {
  return { kind: 'input', slot, dtype };
}

/** The operation on inputs of these dtypes, or its refusal. */
export function operationOn(name: OperationName, dtypes: DType[]): Expression | string {
  const signature = signatureOf(name, dtypes);
  if (typeof signature === 'string') return signature;
  const operands = signature.operands.map((dtype, slot): Expression => {
    return { kind: 'cast', dtype, of: input(slot, dtypes[slot]) };
  });
  return { kind: 'operation', name, operands, dtype: signature.result };
}

/** A complex value is a pair. */
export function arrayOf(dtype: DType, values: unknown[]): HostArray {
  const array = createHostArray([values.length], dtype);
  const convert = dtype.endsWith('int64') ? BigInt : Number;
  array.data.set(values.flat().map((value) => convert(value as number)) as never);
  return array;
}

export function partsAt({ data, dtype }: HostArray, index: number) {
  return (isComplex(dtype) ? [data[2 * index], data[2 * index + 1]] : [data[index]]) as number[];
}

export function elementAt(array: HostArray, index: number): Interpreted[] {
  return partsAt(array, index).map((part) => MACHINES[0].constant(machineOf(array.dtype), part));
}

/** Throws for an element that is not held as its dtype should be. */
export function arrayOfElements(dtype: DType, elements: (readonly Interpreted[])[]): HostArray {
  const { kind, bytes } = DTYPE_INFO[partDType(dtype)];
  for (const { type, value } of elements.flat()) {
    const extend = kind === 'uint' ? BigInt.asUintN : BigInt.asIntN;
    const unwrapped = type === 'i32' && bytes < 4 && extend(8 * bytes, value) !== value;
    if (type !== machineOf(dtype) || unwrapped) throw new Error(`${value} in ${type} is no ${dtype}`);
  }
  const values = elements.map((element) => element.map(({ value }) => value));
  return arrayOf(dtype, values);
}

export function interpret(arithmetic, expression: Expression, arrays: HostArray[]): HostArray {
  const elements = Array.from({ length: arrays[0].shape[0] }, (_, index) => {
    const leaves = { input: (slot) => elementAt(arrays[slot], index) };
    return evaluate<Interpreted>(arithmetic, [expression], leaves as never)[0];
  });
  return arrayOfElements(expression.dtype, elements);
}

export function compute(arithmetic, name: OperationName, arrays: HostArray[]): HostArray {
  const dtypes = arrays.map(({ dtype }) => dtype);
  return interpret(arithmetic, operationOn(name, dtypes) as Expression, arrays);
}

/** Every combination of one value from each list, as one list for each operand. */
export function combinations<T>(lists: T[][]): T[][] {
  const rows = lists.reduce<T[][]>((all, list) => all.flatMap((row) => list.map((value) => [...row, value])), [[]]);
  return lists.map((_, operand) => rows.map((row) => row[operand]));
}

/** The values at which a dtype's arithmetic goes wrong first. There are fewer when more operands are to be combined. */
export function edgeValues(dtype: DType, operands: number): number[] {
  const { kind, bytes } = DTYPE_INFO[dtype];
  const fewer = (values, counts: number[]) => values.slice(0, counts[operands - 1]);
  if (kind === 'bool') return [0, 1];
  if (kind === 'complex') {
    const parts = [0, -2.5, NaN, Infinity, 3, -0, 1, -Infinity, 0.001];
    const [re, im] = combinations(Array(2).fill(fewer(parts, [9, 5, 2])) as number[][]);
    return re.map((part, index) => [part, im[index]]) as never;
  }
  if (kind === 'float') {
    const [largest, least] = bytes === 4 ? [2 ** 128 - 2 ** 104, 2 ** -149] : [Number.MAX_VALUE, Number.MIN_VALUE];
    const sizes = [0, 1, Infinity, 0.5, 2, 3, largest, least, 2.5, 0.1, 1.5, 88.5, 100, 710, 1e10, 2 ** 24 + 1];
    return [NaN, ...fewer(sizes, [16, 10, 3]).flatMap((size) => [size, -size])];
  }
  const half = 1n << BigInt(8 * bytes - 1);
  const values = [0n, -1n, half, 1n, half - 1n, 2n, 7n, -3n, half / 3n, half + half / 2n ** 24n + 1n];
  return fewer(values, [10, 9, 5]).map((value) => (kind === 'int' ? BigInt.asIntN : BigInt.asUintN)(8 * bytes, value));
}
