// The arithmetic of elementwise jobs, on one tile at a time, in one of three kinds of number.
import { DTYPE_INFO, isComplex, type DType, type TypedArray } from '../../core/dtype.js';
import type { Operation, ScalarOperand } from '../elementwise.js';

export const TILE_ELEMENTS = 4096;

/** Two registers of a tile each. `apply` leaves its result in the first. */
export interface Lanes {
  /** `values` holds exactly the tile's elements. */
  load(register: number, values: TypedArray, dtype: DType): void;
  fill(register: number, scalar: ScalarOperand): void;
  apply(operation: Operation, count: number): void;
  store(values: TypedArray, dtype: DType): void;
}

type BigArray = BigInt64Array | BigUint64Array;

function isBig(values: TypedArray): values is BigArray {
  return values instanceof BigInt64Array || values instanceof BigUint64Array;
}

/** Integers of up to 32 bits, which wrap here as they do in their own width. */
class NarrowLanes implements Lanes {
  private readonly registers = [new Int32Array(TILE_ELEMENTS), new Int32Array(TILE_ELEMENTS)] as const;

  load(register: number, values: TypedArray, dtype: DType): void {
    const lanes = this.registers[register]!;
    if (isBig(values)) for (let i = 0; i < values.length; i++) lanes[i] = Number(BigInt.asIntN(32, values[i]!));
    else if (isComplex(dtype)) for (let i = 0; 2 * i < values.length; i++) lanes[i] = values[2 * i]!;
    else lanes.set(values);
  }

  fill(register: number, { integer }: ScalarOperand): void {
    this.registers[register]!.fill(Number(BigInt.asIntN(32, integer)));
  }

  apply(operation: Operation, count: number): void {
    const [a, b] = this.registers;
    if (operation === 'add') for (let i = 0; i < count; i++) a[i] = a[i]! + b[i]!;
    else if (operation === 'sub') for (let i = 0; i < count; i++) a[i] = a[i]! - b[i]!;
    else if (operation === 'mul') for (let i = 0; i < count; i++) a[i] = Math.imul(a[i]!, b[i]!);
    else if (operation === 'abs') for (let i = 0; i < count; i++) a[i] = Math.abs(a[i]!);
    else if (operation === 'imag') a.fill(0);
  }

  store(values: Int32Array, dtype: DType): void {
    const [a] = this.registers;
    if (dtype === 'bool') for (let i = 0; i < values.length; i++) values[i] = Number(a[i] !== 0);
    else values.set(a.subarray(0, values.length));
  }
}

class WideLanes implements Lanes {
  private readonly registers = [new BigInt64Array(TILE_ELEMENTS), new BigInt64Array(TILE_ELEMENTS)] as const;

  load(register: number, values: TypedArray, dtype: DType): void {
    const lanes = this.registers[register]!;
    if (isBig(values)) {
      lanes.set(values);
      return;
    }
    const step = isComplex(dtype) ? 2 : 1;
    for (let i = 0; i * step < values.length; i++) {
      const value = values[i * step]!;
      lanes[i] = Number.isFinite(value) ? BigInt(Math.trunc(value)) : 0n;
    }
  }

  fill(register: number, { integer }: ScalarOperand): void {
    this.registers[register]!.fill(integer);
  }

  apply(operation: Operation, count: number): void {
    const [a, b] = this.registers;
    if (operation === 'add') for (let i = 0; i < count; i++) a[i] = BigInt.asIntN(64, a[i]! + b[i]!);
    else if (operation === 'sub') for (let i = 0; i < count; i++) a[i] = BigInt.asIntN(64, a[i]! - b[i]!);
    else if (operation === 'mul') for (let i = 0; i < count; i++) a[i] = BigInt.asIntN(64, a[i]! * b[i]!);
    else if (operation === 'abs') for (let i = 0; i < count; i++) a[i] = a[i]! < 0n ? -a[i]! : a[i]!;
    else if (operation === 'imag') a.fill(0n);
  }

  store(values: BigInt64Array): void {
    values.set(this.registers[0].subarray(0, values.length));
  }
}

/** `Math.hypot` is slow, and needed only where the squares overflow or vanish. */
function magnitude(re: number, im: number): number {
  const square = re * re + im * im;
  return square > 1e-290 && square < Infinity ? Math.sqrt(square) : Math.hypot(re, im);
}

/** Real or complex values in double precision, whose sums and products round to single as single's own would. */
class FloatLanes implements Lanes {
  private readonly re = [new Float64Array(TILE_ELEMENTS), new Float64Array(TILE_ELEMENTS)] as const;
  private readonly im = [new Float64Array(TILE_ELEMENTS), new Float64Array(TILE_ELEMENTS)] as const;

  constructor(private readonly complex: boolean) {}

  load(register: number, values: TypedArray, dtype: DType): void {
    const [re, im] = [this.re[register]!, this.im[register]!];
    if (isBig(values)) {
      for (let i = 0; i < values.length; i++) re[i] = Number(values[i]);
    } else if (isComplex(dtype)) {
      for (let i = 0; 2 * i < values.length; i++) {
        re[i] = values[2 * i]!;
        im[i] = values[2 * i + 1]!;
      }
    } else {
      re.set(values);
    }
    if (this.complex && !isComplex(dtype)) im.fill(0, 0, values.length);
  }

  fill(register: number, { re, im }: ScalarOperand): void {
    this.re[register]!.fill(re);
    this.im[register]!.fill(im);
  }

  apply(operation: Operation, count: number): void {
    const [a, b] = this.re;
    if (operation === 'add') for (let i = 0; i < count; i++) a[i] = a[i]! + b[i]!;
    else if (operation === 'sub') for (let i = 0; i < count; i++) a[i] = a[i]! - b[i]!;
    if (this.complex) this.applyComplex(operation, count);
    else if (operation === 'mul') for (let i = 0; i < count; i++) a[i] = a[i]! * b[i]!;
    else if (operation === 'abs') for (let i = 0; i < count; i++) a[i] = Math.abs(a[i]!);
    else if (operation === 'imag') a.fill(0);
  }

  private applyComplex(operation: Operation, count: number): void {
    const [[aRe, bRe], [aIm, bIm]] = [this.re, this.im];
    if (operation === 'add') for (let i = 0; i < count; i++) aIm[i] = aIm[i]! + bIm[i]!;
    else if (operation === 'sub') for (let i = 0; i < count; i++) aIm[i] = aIm[i]! - bIm[i]!;
    else if (operation === 'abs') for (let i = 0; i < count; i++) aRe[i] = magnitude(aRe[i]!, aIm[i]!);
    else if (operation === 'conj') for (let i = 0; i < count; i++) aIm[i] = -aIm[i]!;
    else if (operation === 'imag') aRe.set(aIm);
    else if (operation === 'complex') aIm.set(bRe);
    else if (operation === 'mul') {
      for (let i = 0; i < count; i++) {
        const re = aRe[i]! * bRe[i]! - aIm[i]! * bIm[i]!;
        aIm[i] = aRe[i]! * bIm[i]! + aIm[i]! * bRe[i]!;
        aRe[i] = re;
      }
    }
  }

  store(values: Float64Array, dtype: DType): void {
    const [re, im] = [this.re[0], this.im[0]];
    if (isComplex(dtype)) {
      for (let i = 0; 2 * i < values.length; i++) {
        values[2 * i] = re[i]!;
        values[2 * i + 1] = im[i]!;
      }
    } else if (dtype === 'bool') {
      for (let i = 0; i < values.length; i++) values[i] = Number(re[i] !== 0 || im[i] !== 0);
    } else {
      values.set(re.subarray(0, values.length));
    }
  }
}

const made: { narrow?: Lanes; wide?: Lanes; real?: Lanes; complex?: Lanes } = {};

export function lanesFor(compute: DType): Lanes {
  const { kind, bytes } = DTYPE_INFO[compute];
  if (kind === 'float') return (made.real ??= new FloatLanes(false));
  if (kind === 'complex') return (made.complex ??= new FloatLanes(true));
  return bytes === 8 ? (made.wide ??= new WideLanes()) : (made.narrow ??= new NarrowLanes());
}
