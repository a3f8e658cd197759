// Reads and writes the elements of each dtype.
import { isComplex, itemSize, partDType, type DType } from '../../core/dtype.js';
import { machineOf, type Element } from '../element.js';
import type { Plane } from './arena.js';
import type { Bytes } from './binary.js';
import { integer, type Term } from './code.js';
import { CONVERT, OP, V128 } from './opcodes.js';
import type { Simd } from './simd.js';
import { access, hold, inPairs, masksOf, shuffle, type Vectors } from './vectors.js';

/** How four narrow integers are read, extended to 32 bits. */
const NARROW: Partial<Record<DType, { load: Bytes; extend?: Term }>> = {
  bool: { load: V128.load32, extend: [CONVERT.u8ToI16, CONVERT.u16ToI32] },
  uint8: { load: V128.load32, extend: [CONVERT.u8ToI16, CONVERT.u16ToI32] },
  int8: { load: V128.load32, extend: [CONVERT.i8ToI16, CONVERT.i16ToI32] },
  uint16: { load: V128.load16Unsigned },
  int16: { load: V128.load16Signed },
};

function bytesBefore(element: Term, dtype: DType): Term {
  return [element, integer(Math.log2(itemSize(dtype))), OP.shiftLeft];
}

/** Bytes of a plane for each vector. */
function vectorBytes(dtype: DType): number {
  return Math.min(16, 4 * itemSize(dtype));
}

function isTrue(simd: Simd, integers: Vectors): Vectors {
  return simd.compare('notEqual', { ...integers, type: 'i32' }, simd.constant('i32', 0));
}

export function load(simd: Simd, { start, dtype }: Plane, element: Term): Element<Vectors> {
  const { code } = simd;
  const type = machineOf(dtype);
  const { load = V128.load, extend = [] } = NARROW[dtype] ?? {};
  const terms: Term[] = [];
  for (let at = 0; at < simd.width * itemSize(dtype); at += vectorBytes(dtype)) {
    terms.push([bytesBefore(element, dtype), access(load, start + at), extend]);
  }
  const values = hold(code, type, terms);
  if (!isComplex(dtype)) return [dtype === 'bool' ? isTrue(simd, values) : values];
  const orders = type === 'f32' ? (['evenWords', 'oddWords'] as const) : (['lowHalves', 'highHalves'] as const);
  return orders.map((order) => {
    const part = inPairs(values.vectors, (first, second) => shuffle(order, first, second));
    return hold(code, type, part);
  });
}

/** The vectors as memory holds them. */
function packed(simd: Simd, dtype: DType, [value, imaginary]: Element<Vectors>): readonly Term[] {
  if (imaginary) {
    const orders =
      value!.type === 'f32' ? (['lowWords', 'highWords'] as const) : (['lowHalves', 'highHalves'] as const);
    return value!.vectors.flatMap((real, index) =>
      orders.map((order) => shuffle(order, real, imaginary.vectors[index]!)),
    );
  }
  const size = itemSize(dtype);
  if (size >= 4) return value!.vectors;
  const { vectors } =
    dtype === 'bool' ? simd.unary('neg', { type: 'i32', vectors: masksOf(simd.code, value!, simd.width / 4) }) : value!;
  const lowBytes = Uint8Array.from({ length: 16 }, (_, byte) => (4 * Math.floor(byte / size) + (byte % size)) % 16);
  return vectors.map((vector) => [vector, simd.code.module.constant(lowBytes), V128.swizzle]);
}

export function store(simd: Simd, { start, dtype }: Plane, element: Term, value: Element<Vectors>): void {
  const bytes = vectorBytes(dtype);
  const firstLane = 0;
  packed(simd, dtype, value).forEach((vector, index) => {
    const offset = start + index * bytes;
    const write =
      bytes === 16
        ? access(V128.store, offset)
        : [access(bytes === 8 ? V128.store64 : V128.store32, offset), firstLane];
    simd.code.emit([bytesBefore(element, dtype), vector, write]);
  });
}

/** One element for every lane. Memory holds a narrow integer or a `bool` extended to 32 bits or more. */
export function loadScalar(simd: Simd, { start, dtype }: Plane): Element<Vectors> {
  const partBytes = itemSize(partDType(dtype));
  return (isComplex(dtype) ? [start, start + partBytes] : [start]).map((offset) => {
    const vector = simd.code.vector([
      integer(0),
      access(partBytes === 8 ? V128.loadSplat64 : V128.loadSplat32, offset),
    ]);
    const value = simd.uniform(machineOf(dtype), vector);
    return dtype === 'bool' ? isTrue(simd, value) : value;
  });
}
