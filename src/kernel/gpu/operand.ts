// What an instruction reads: a register or a constant. Steps on integer constants are worked out here, and never emitted.
import type { Binary, Comparison, Machine, Value } from '../arithmetic.js';

export interface Operand extends Value {
  /** As PTX spells it. */
  readonly text: string;
  /** Of a constant that is an integer, read as signed, or a `bool`, as 0 or 1. */
  readonly known?: bigint;
}

export const BITS: Readonly<Record<Machine, number>> = { bool: 1, i32: 32, i64: 64, f32: 32, f64: 64 };

export function isFloat(type: Machine): boolean {
  return type === 'f32' || type === 'f64';
}

export function literal(type: Machine, value: number | bigint | boolean): Operand {
  if (!isFloat(type)) {
    const known = type === 'bool' ? BigInt(Boolean(value)) : BigInt.asIntN(BITS[type], BigInt(value));
    return { type, text: String(known), known };
  }
  const bytes = Buffer.alloc(BITS[type] / 8);
  if (type === 'f32') bytes.writeFloatBE(Number(value));
  else bytes.writeDoubleBE(Number(value));
  return { type, text: `0${type === 'f32' ? 'f' : 'd'}${bytes.toString('hex').toUpperCase()}` };
}

const EXACT: Partial<Record<Binary, (a: bigint, b: bigint) => bigint>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shiftLeft: (a, b) => a << b,
  shiftRight: (a, b) => a >> b,
};

const COMMUTING: readonly Binary[] = ['add', 'mul', 'and', 'or', 'xor'];
const UNCHANGED_BY_ZERO: readonly Binary[] = [
  'add',
  'sub',
  'or',
  'xor',
  'shiftLeft',
  'shiftRight',
  'shiftRightUnsigned',
];

/** The result, where it needs no instruction. */
export function foldBinary(step: Binary, a: Operand, b: Operand): Operand | undefined {
  if (b.known === undefined)
    return a.known !== undefined && COMMUTING.includes(step) ? foldBinary(step, b, a) : undefined;
  const exact = EXACT[step];
  if (a.known !== undefined && exact) return literal(a.type, exact(a.known, b.known));
  if (b.known === 0n) {
    if (UNCHANGED_BY_ZERO.includes(step)) return a;
    return step === 'mul' || step === 'and' ? b : undefined;
  }
  if (b.known !== 1n) return undefined;
  if (step === 'mul' || (a.type === 'bool' && step === 'and')) return a;
  return a.type === 'bool' && step === 'or' ? b : undefined;
}

export function foldComparison(step: Comparison, a: Operand, b: Operand): Operand | undefined {
  if (a.known === undefined || b.known === undefined) return undefined;
  const holds: Record<Comparison, boolean> = {
    equal: a.known === b.known,
    notEqual: a.known !== b.known,
    less: a.known < b.known,
    lessEqual: a.known <= b.known,
    lessUnsigned: BigInt.asUintN(BITS[a.type], a.known) < BigInt.asUintN(BITS[a.type], b.known),
  };
  return literal('bool', holds[step]);
}
