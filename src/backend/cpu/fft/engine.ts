// One thread's instance of the WebAssembly kernels (`kernels/wasm/fft/`).
import type { Address } from '../../address.js';
import type { Home } from './home.js';
import type { Offset } from './layout.js';

/** Where lines wait to be transformed. A slot holds `lanes` lines: one in each vector lane, or a single long one. */
export interface Slots {
  readonly start: Offset;
  /** Bytes from one slot to the next. */
  readonly pitch: number;
  readonly lanes: number;
}

/** Lines as they lie outside the slots: slabs of `columns` lines each. Steps count real numbers. */
export interface Strided {
  readonly start: Offset;
  readonly lines: number;
  readonly columns: number;
  readonly columnStep: number;
  readonly slabStep: number;
  /** Values in each line. */
  readonly count: number;
  readonly step: number;
  /** From a value's real part to its imaginary part; 0 where it has none. */
  readonly imaginary: number;
}

interface Kernels {
  readonly __stack_pointer: { value: Offset };
  transform(from: Offset, to: Offset, pitch: number, slots: number, passes: Offset, passCount: number): void;
  multiply(from: Offset, to: Offset, lanes: number, count: number, table: Offset, sign: number): void;
  rotate(slots: Offset, pitch: number, groups: number, count: number, table: Offset, fineCount: number): void;
  fold(
    slots: Offset,
    pitch: number,
    lanes: number,
    count: number,
    half: number,
    roots: Offset,
    toReal: boolean,
    first: number,
    end: number,
  ): void;
  halveFirst(slots: Offset, pitch: number, lanes: number, count: number): void;
  clear(slots: Offset, pitch: number, count: number, bytes: number): void;
  convert(from: Offset, to: Offset, count: number, dtype: number): void;
  gather(...slotsLinesAndSign: number[]): void;
  scatter(...slotsLinesAndScales: number[]): void;
}

declare const WebAssembly: { Instance: new (module: object, imports: object) => { exports: Kernels } };

export class Engine {
  readonly kernels: Kernels;
  /** Where offset 0 lies in the process. */
  readonly address: Address;

  /** It touches no memory, which may be gone by the time a thread gets here. */
  constructor(
    private readonly home: Home,
    stackTop: Offset,
  ) {
    this.kernels = new WebAssembly.Instance(home.module, { env: { memory: home.memory } }).exports;
    this.kernels.__stack_pointer.value = stackTop;
    this.address = home.address;
  }

  reals(start: Offset, count: number): Float32Array | Float64Array {
    const { precision, memory } = this.home;
    return precision === 'single'
      ? new Float32Array(memory.buffer, start, count)
      : new Float64Array(memory.buffer, start, count);
  }

  words(start: Offset, count: number): Uint32Array {
    return new Uint32Array(this.home.memory.buffer, start, count);
  }

  /** Fills the slots, conjugating if `sign` is -1. */
  gather(to: Slots, from: Strided, sign: number): void {
    const { start, lines, columns, columnStep, slabStep, count, step, imaginary } = from;
    // prettier-ignore
    this.kernels.gather(
      to.start, to.pitch, to.lanes, start, lines, columns, columnStep, slabStep, count, step, imaginary, sign,
    );
  }

  /** Empties the slots, scaling, and conjugating if `sign` is -1. */
  scatter(from: Slots, to: Strided, scale: number, sign: number): void {
    const { start, lines, columns, columnStep, slabStep, count, step, imaginary } = to;
    // prettier-ignore
    this.kernels.scatter(
      from.start, from.pitch, from.lanes, start, lines, columns, columnStep, slabStep, count, step, imaginary,
      scale, sign * scale,
    );
  }
}
