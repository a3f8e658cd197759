// WebAssembly's numbers for the instructions that kernels use.
import { unsigned, type Bytes } from './binary.js';

export const OP = {
  loop: 0x03,
  if: 0x04,
  end: 0x0b,
  branch: 0x0c,
  branchIf: 0x0d,
  return: 0x0f,
  call: 0x10,
  localGet: 0x20,
  localSet: 0x21,
  globalGet: 0x23,
  constant: 0x41,
  less: 0x48,
  greaterEqual: 0x4e,
  add: 0x6a,
  sub: 0x6b,
  shiftLeft: 0x74,
  and: 0x71,
} as const;

function vector<Name extends string>(numbers: Record<Name, number>): Readonly<Record<Name, Bytes>> {
  const entries = Object.entries<number>(numbers).map(([name, number]): unknown[] => [
    name,
    [0xfd, ...unsigned(number)],
  ]);
  return Object.fromEntries(entries as [Name, Bytes][]) as Record<Name, Bytes>;
}

export const V128 = vector({
  load: 0,
  load16Signed: 3,
  load16Unsigned: 4,
  loadSplat32: 9,
  loadSplat64: 10,
  store: 11,
  shuffle: 13,
  swizzle: 14,
  not: 77,
  and: 78,
  or: 80,
  xor: 81,
  select: 82,
  anyTrue: 83,
  store32: 90,
  store64: 91,
  load32: 92,
});

/** Those that widen read the low half of a vector, and those that narrow write it. */
export const CONVERT = vector({
  f64ToF32: 94,
  f32ToF64: 95,
  i8ToI16: 135,
  u8ToI16: 137,
  i16ToI32: 167,
  u16ToI32: 169,
  i32ToI64: 199,
  u32ToI64: 201,
  f32ToI32: 248,
  f32ToU32: 249,
  i32ToF32: 250,
  u32ToF32: 251,
  f64ToI32: 252,
  f64ToU32: 253,
  i32ToF64: 254,
  u32ToF64: 255,
});

/** Conversions that only exist for one value at a time. */
export const CONVERT_ONE = {
  i64ToF32: [0xb4],
  u64ToF32: [0xb5],
  i64ToF64: [0xb9],
  u64ToF64: [0xba],
  f64ToI64: [0xfc, 6],
  f64ToU64: [0xfc, 7],
} as const;

export type Numeric = 'i32' | 'i64' | 'f32' | 'f64';

/** By the names of `Arithmetic`'s steps. `least` and `greatest` give their first operand unless the second beats it. */
export const LANES: Readonly<Record<Numeric, Partial<Record<string, Bytes>>>> = {
  i32: vector({
    splat: 17,
    extract: 27,
    replace: 28,
    equal: 55,
    notEqual: 56,
    less: 57,
    lessEqual: 61,
    abs: 160,
    neg: 161,
    shiftLeft: 171,
    shiftRight: 172,
    shiftRightUnsigned: 173,
    add: 174,
    sub: 177,
    mul: 181,
    least: 182,
    greatest: 184,
  }),
  i64: vector({
    splat: 18,
    extract: 29,
    replace: 30,
    abs: 192,
    neg: 193,
    shiftLeft: 203,
    shiftRight: 204,
    shiftRightUnsigned: 205,
    add: 206,
    sub: 209,
    mul: 213,
    equal: 214,
    notEqual: 215,
    less: 216,
    lessEqual: 218,
  }),
  f32: vector({
    splat: 19,
    extract: 31,
    replace: 32,
    equal: 65,
    notEqual: 66,
    less: 67,
    lessEqual: 69,
    ceil: 103,
    floor: 104,
    trunc: 105,
    round: 106,
    abs: 224,
    neg: 225,
    sqrt: 227,
    add: 228,
    sub: 229,
    mul: 230,
    div: 231,
    least: 234,
    greatest: 235,
  }),
  f64: vector({
    splat: 20,
    extract: 33,
    replace: 34,
    equal: 71,
    notEqual: 72,
    less: 73,
    lessEqual: 75,
    ceil: 116,
    floor: 117,
    trunc: 122,
    round: 148,
    abs: 236,
    neg: 237,
    sqrt: 239,
    add: 240,
    sub: 241,
    mul: 242,
    div: 243,
    least: 246,
    greatest: 247,
  }),
};

/** The 64-bit products of the low, and of the high, two unsigned lanes of 32 bits. */
export const WIDE_PRODUCT = vector({ low: 222, high: 223 });

/** Steps that only exist for one integer at a time. */
export const ONE_LANE: Readonly<Partial<Record<Numeric, Partial<Record<string, number>>>>> = {
  i32: {
    leadingZeros: 0x67,
    div: 0x6d,
    divUnsigned: 0x6e,
    shiftLeft: 0x74,
    shiftRight: 0x75,
    shiftRightUnsigned: 0x76,
  },
  i64: {
    leadingZeros: 0x79,
    div: 0x7f,
    divUnsigned: 0x80,
    shiftLeft: 0x86,
    shiftRight: 0x87,
    shiftRightUnsigned: 0x88,
  },
};
