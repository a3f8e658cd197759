// What a row of the table of operations is made of.
import { DTYPE_INFO, type DType } from '../../core/dtype.js';
import type { Num } from '../num.js';
import { promote } from '../promotion.js';
import type { Complex, Quantity } from '../quantity.js';

interface Conversion {
  /** Of each operand. */
  readonly convert: (dtype: DType) => DType;
}

interface Refusal {
  readonly wayOut: string;
}

/** An integer result is wrapped around afterwards. */
type Way<Operands extends unknown[]> = ((...operands: Operands) => Quantity) | Conversion | Refusal;

/** The kind of the last operand, after promotion, chooses the way. */
export interface Parts<Reals extends unknown[], Complexes extends unknown[]> {
  /** For operands that are not all promoted to one dtype. */
  readonly operands?: (dtypes: readonly DType[]) => readonly DType[] | undefined;
  readonly result: (dtype: DType) => DType;
  readonly bool: Way<Reals>;
  readonly integer: Way<Reals>;
  readonly float: Way<Reals>;
  readonly complex: Way<Complexes>;
}

export interface Row extends Parts<never, never> {
  readonly arity: number;
}

export function unary(parts: Parts<[Num], [Complex]>): Row {
  return { arity: 1, ...parts };
}

export function binary(parts: Parts<[Num, Num], [Complex, Complex]>): Row {
  return { arity: 2, ...parts };
}

export function ternary<First = Complex>(parts: Parts<[Num, Num, Num], [First, Complex, Complex]>): Row {
  return { arity: 3, ...parts };
}

export function wayOf(row: Row, dtype: DType): Way<never> {
  const { kind } = DTYPE_INFO[dtype];
  return row[kind === 'int' || kind === 'uint' ? 'integer' : kind];
}

export function forEveryKind<Compute>(compute: Compute): Record<'bool' | 'integer' | 'float' | 'complex', Compute> {
  return { bool: compute, integer: compute, float: compute, complex: compute };
}

export function same<T>(value: T): T {
  return value;
}

export function convertTo(dtype: DType): Conversion {
  return { convert: () => dtype };
}

/** The smallest float that holds the operand's values. */
export const TO_FLOAT: Conversion = { convert: (dtype) => promote(dtype, 'float32') };

export const NOT_FOR_BOOL: Refusal = { wayOut: "Use astype(a, 'int8') first." };
export const NOT_FOR_COMPLEX: Refusal = { wayOut: 'Take real(a), imag(a) or abs(a) first.' };
