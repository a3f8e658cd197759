// The primitive steps in plain JavaScript, on one element at a time. It throws where a formula breaks their contract.
import assert from 'node:assert/strict';
import type { Arithmetic, Machine } from '#lib/kernel/arithmetic.js';

/** A float is a number, and an integer of either width is a signed BigInt. */
export interface Interpreted {
  readonly type: Machine;
  readonly value;
}

const bytes = new DataView(new ArrayBuffer(8));
const isFloat = (type: Machine) => type[0] === 'f';
const widthOf = (type: Machine) => (type === 'i64' || type === 'f64' ? 64 : 32);
const unsignedOf = ({ type, value }: Interpreted) => BigInt.asUintN(widthOf(type), value);

function make(type: Machine, value): Interpreted {
  if (type === 'bool') return { type, value: Boolean(value) };
  if (isFloat(type)) return { type, value: type === 'f32' ? Math.fround(value) : value };
  return { type, value: BigInt.asIntN(widthOf(type), BigInt(value)) };
}

/** A finite number as an integer times a power of two. */
function decompose(value: number): [bigint, number] {
  bytes.setFloat64(0, value);
  const field = (bytes.getUint16(0) >> 4) & 0x7ff;
  const digits = BigInt.asUintN(52, bytes.getBigUint64(0)) | (field ? 1n << 52n : 0n);
  return [value < 0 ? -digits : digits, Math.max(field, 1) - 1075];
}

/** The float nearest to `integer * 2 ** exponent`. */
function nearest(type: Machine, integer: bigint, exponent: number): number {
  if (integer < 0n) return -nearest(type, -integer, exponent);
  const [precision, lowest] = type === 'f32' ? [24, -149] : [53, -1074];
  const dropped = Math.max(integer.toString(2).length - precision, lowest - exponent, 0);
  const unit = 1n << BigInt(dropped);
  const [kept, twiceRest] = [integer / unit, 2n * (integer % unit)];
  const up = twiceRest > unit || (twiceRest === unit && kept % 2n === 1n);
  const half = (exponent + dropped) >> 1;
  return Number(up ? kept + 1n : kept) * 2 ** half * 2 ** (exponent + dropped - half);
}

function fusedMultiplyAdd(type: Machine, a: number, b: number, c: number): number {
  if (!Number.isFinite(a) || !Number.isFinite(b) || a === 0 || b === 0) return a * b + c;
  if (!Number.isFinite(c)) return c;
  const [[x, p], [y, q], [z, r]] = [a, b, c].map(decompose);
  const exponent = c === 0 ? p + q : Math.min(p + q, r);
  const sum = ((x * y) << BigInt(p + q - exponent)) + (z << BigInt(r - exponent));
  return sum === 0n ? 0 : nearest(type, sum, exponent);
}

function roundToEven(value: number): number {
  const up = Math.round(value);
  return up - value === 0.5 && up % 2 !== 0 ? up - 1 : up;
}

function divisor(a: Interpreted, b: Interpreted, signed: boolean) {
  if (isFloat(a.type)) return b.value;
  const overflows = signed && b.value === -1n && a.value === -(1n << BigInt(widthOf(a.type) - 1));
  assert.ok(b.value !== 0n && !overflows, 'an integer division would trap');
  return signed ? b.value : unsignedOf(b);
}

function shift(count: Interpreted): bigint {
  assert.ok(unsignedOf(count) < widthOf(count.type), 'a shift is not less than the width');
  return count.value;
}

const UNARY = {
  neg: (a) => -a.value,
  abs: (a) => (isFloat(a.type) ? Math.abs(a.value) : a.value < 0n ? -a.value : a.value),
  sqrt: (a) => Math.sqrt(a.value),
  floor: (a) => Math.floor(a.value),
  ceil: (a) => Math.ceil(a.value),
  trunc: (a) => Math.trunc(a.value),
  round: (a) => roundToEven(a.value),
  not: (a) => (a.type === 'bool' ? !a.value : ~a.value),
  leadingZeros: (a) => widthOf(a.type) - (a.value === 0n ? 0 : unsignedOf(a).toString(2).length),
};

const BINARY = {
  add: (a, b) => a.value + b.value,
  sub: (a, b) => a.value - b.value,
  mul: (a, b) => a.value * b.value,
  div: (a, b) => a.value / divisor(a, b, true),
  divUnsigned: (a, b) => unsignedOf(a) / divisor(a, b, false),
  mulHighUnsigned: (a, b) => (unsignedOf(a) * unsignedOf(b)) >> BigInt(widthOf(a.type)),
  and: (a, b) => a.value & b.value,
  or: (a, b) => a.value | b.value,
  xor: (a, b) => a.value ^ b.value,
  shiftLeft: (a, b) => a.value << shift(b),
  shiftRight: (a, b) => a.value >> shift(b),
  shiftRightUnsigned: (a, b) => unsignedOf(a) >> shift(b),
};

const COMPARISONS = {
  equal: (a, b) => a.value === b.value,
  notEqual: (a, b) => a.value !== b.value,
  less: (a, b) => a.value < b.value,
  lessEqual: (a, b) => a.value <= b.value,
  lessUnsigned: (a, b) => unsignedOf(a) < unsignedOf(b),
};

function typeOf(a: Interpreted, b: Interpreted): Machine {
  if (a.type !== b.type) assert.fail(`a step mixes ${a.type} and ${b.type}`);
  return a.type;
}

function convert(a: Interpreted, to: Machine, unsigned = false): Interpreted {
  if (!isFloat(a.type)) {
    const integer = unsigned ? unsignedOf(a) : a.value;
    return make(to, isFloat(to) ? nearest(to, integer, 0) : integer);
  }
  if (isFloat(to)) return make(to, a.value);
  const end = 1n << BigInt(widthOf(to) - Number(!unsigned));
  const least = unsigned ? 0n : -end;
  return make(to, a.value >= end ? end - 1n : a.value <= least ? least : Math.trunc(a.value) || 0);
}

function reinterpret({ type, value }: Interpreted, to: Machine): Interpreted {
  const names = { i32: 'Int32', f32: 'Float32', i64: 'BigInt64', f64: 'Float64' };
  assert.equal(widthOf(type), widthOf(to));
  bytes[`set${names[type]}`](0, type === 'i32' ? Number(value) : value);
  return make(to, bytes[`get${names[to]}`](0));
}

/** With `eager`, rare paths run for every element and are then ignored, as they may be on a vector's other lanes. */
export function interpreter({ fuses = false, eager = false } = {}): Arithmetic<Interpreted> {
  const binary = (step, a, b) => make(typeOf(a, b), BINARY[step](a, b));
  const select = (condition, yes, no) => ({ type: typeOf(yes, no), value: (condition.value ? yes : no).value });
  return {
    fuses,
    constant: make,
    unary: (step, a) => make(a.type, UNARY[step](a)),
    binary,
    multiplyAdd(a, b, addend) {
      if (!fuses || !isFloat(a.type)) return binary('add', binary('mul', a, b), addend);
      typeOf(a, b);
      return make(typeOf(a, addend), fusedMultiplyAdd(a.type, a.value, b.value, addend.value));
    },
    compare(step, a, b) {
      typeOf(a, b);
      return make('bool', COMPARISONS[step](a, b));
    },
    select,
    convert,
    reinterpret,
    rarely: (condition, rare, usual) =>
      condition.value || eager ? rare().map((value, index) => select(condition, value, usual[index])) : usual,
    repeat(state, goesOn, step) {
      while (goesOn(state).value) state = step(state);
      if (eager) step(state);
      return state;
    },
  };
}
