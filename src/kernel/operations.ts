// The table of elementwise operations.
import type { DType } from '../core/dtype.js';
import { wrapAround } from './casts.js';
import { Num } from './num.js';
import { ARITHMETIC } from './operations/arithmetic.js';
import { FUNCTIONS } from './operations/functions.js';
import { LOGIC } from './operations/logic.js';
import { PARTS } from './operations/parts.js';
import { RANDOM } from './operations/random.js';
import { wayOf, type Row } from './operations/row.js';
import { promoteAll } from './promotion.js';
import type { Quantity } from './quantity.js';

export const OPERATIONS = { ...ARITHMETIC, ...FUNCTIONS, ...PARTS, ...LOGIC, ...RANDOM } satisfies Record<string, Row>;

export type OperationName = keyof typeof OPERATIONS;

export interface Signature {
  /** What each operand must be cast to. */
  readonly operands: readonly DType[];
  readonly result: DType;
}

/** The dtypes that an operation computes in, or why it refuses these and the way out. */
export function signatureOf(name: OperationName, dtypes: readonly DType[]): Signature | string {
  const row: Row = OPERATIONS[name];
  const common = promoteAll(dtypes);
  const operands = row.operands?.(dtypes) ?? dtypes.map(() => common);
  const dtype = operands.at(-1)!;
  const way = wayOf(row, dtype);
  if ('wayOut' in way) return `${name} is not defined for ${dtype}. ${way.wayOut}`;
  if ('convert' in way) return signatureOf(name, dtypes.map(way.convert));
  return { operands, result: row.result(dtype) };
}

/** The operands have the dtypes of a signature, and `dtype` is the last of those. */
export function applyOperation(name: string, operands: readonly Quantity[], dtype: DType): Quantity {
  const row: Row = OPERATIONS[name as OperationName];
  const way = wayOf(row, dtype);
  if (typeof way !== 'function') throw new TypeError(`${name} does not compute in ${dtype}.`);
  const result = way(...(operands as never));
  return result instanceof Num ? wrapAround(result, row.result(dtype)) : result;
}
