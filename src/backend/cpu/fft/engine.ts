// One instance of the WebAssembly kernels (`kernels/wasm/fft/`), with a memory of its own.
import { PinlaneError, unsupported } from '../../../core/errors.js';
import { readPrebuilt } from '../../../core/prebuilt.js';
import { formatSize } from '../../../core/size.js';
import type { Address } from '../../address.js';
import type { Precision } from '../../fft.js';
import { addressOf, addressSpace, preferHugePages } from '../../os.js';
import { WASM_PAGE_BYTES, type Offset } from './layout.js';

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
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): number };
  transform(from: Offset, to: Offset, pitch: number, slots: number, passes: Offset, passCount: number): void;
  multiply(from: Offset, to: Offset, lanes: number, count: number, table: Offset, sign: number): void;
  rotate(slots: Offset, pitch: number, groups: number, count: number, table: Offset, fineCount: number): void;
  fold(slots: Offset, pitch: number, lanes: number, count: number, half: number, roots: Offset, toReal: boolean): void;
  halveFirst(slots: Offset, pitch: number, lanes: number, count: number): void;
  clear(slots: Offset, pitch: number, count: number, bytes: number): void;
  convert(from: Offset, to: Offset, count: number, dtype: number): void;
  gather(...slotsLinesAndSign: number[]): void;
  scatter(...slotsLinesAndScales: number[]): void;
}

// TypeScript declares WebAssembly only together with the DOM. It is absent under `--jitless`.
declare const WebAssembly:
  { Module: new (code: Uint8Array) => object; Instance: new (module: object) => { exports: Kernels } } | undefined;

const modules: Partial<Record<Precision, object>> = {};

function instantiate(precision: Precision, bytes: number): Kernels {
  if (typeof WebAssembly === 'undefined') {
    throw unsupported(
      'The FFT on the CPU needs WebAssembly, which this Node has turned off. Run it without --jitless.',
    );
  }
  const module = (modules[precision] ??= new WebAssembly.Module(readPrebuilt(`fft-${precision}.wasm`)));
  try {
    const kernels = new WebAssembly.Instance(module).exports;
    kernels.memory.grow((bytes - kernels.memory.buffer.byteLength) / WASM_PAGE_BYTES);
    return kernels;
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    const message =
      `Out of host memory for an FFT plan of ${formatSize(bytes)}. Free some memory or transform shorter lines. ` +
      'Under a limit on address space (ulimit -v), run Node with --disable-wasm-trap-handler.';
    throw new PinlaneError('OUT_OF_MEMORY', message, { cause });
  }
}

export class Engine {
  readonly kernels: Kernels;
  /** Where offset 0 lies in the process. */
  readonly address: Address;

  constructor(
    private readonly precision: Precision,
    private readonly bytes: number,
  ) {
    this.kernels = instantiate(precision, bytes);
    this.address = addressOf(this.words(0, 1));
    preferHugePages(this.address, bytes);
  }

  reals(start: Offset, count: number): Float32Array | Float64Array {
    return new (this.precision === 'single' ? Float32Array : Float64Array)(this.kernels.memory.buffer, start, count);
  }

  words(start: Offset, count: number): Uint32Array {
    return new Uint32Array(this.kernels.memory.buffer, start, count);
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

  /** Gives the pages back now where the OS allows, not at some later collection. Nothing may touch them afterwards. */
  release(): void {
    addressSpace?.decommit(this.address, this.bytes);
  }
}
