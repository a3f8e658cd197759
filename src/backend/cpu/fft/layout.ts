import { GiB, KiB, roundUp } from '../../../core/size.js';
import type { Precision } from '../../fft.js';

/** A place in a plan's WebAssembly memory, in bytes. */
export type Offset = number;

export const WASM_PAGE_BYTES = 64 * KiB;
export const WASM_MAX_BYTES = 4 * GiB;
/** One value of each line of a group: a vector of real parts and one of imaginary parts. */
export const GROUP_VALUE_BYTES = 32;

const CACHE_LINE_BYTES = 64;
/** The largest butterfly takes half of this. */
const STACK_BYTES = 16 * KiB;

export function vectorLanes(precision: Precision): number {
  return precision === 'single' ? 4 : 2;
}

/**
 * Hands out the places in a plan's memory before that memory exists, which is how its size is known beforehand. Tables
 * come first, and serve every thread. Scratch is that of one thread.
 */
export class Layout {
  readonly vectorLanes: number;
  readonly realBytes: number;
  readonly stackTop: Offset;
  /** Offset 0 is C's null pointer. */
  tableBytes = CACHE_LINE_BYTES;
  scratchBytes = 0;

  constructor(
    precision: Precision,
    private readonly scratchStart: Offset,
  ) {
    this.vectorLanes = vectorLanes(precision);
    this.realBytes = 16 / this.vectorLanes;
    this.stackTop = this.scratch(STACK_BYTES) + STACK_BYTES;
  }

  table(bytes: number): Offset {
    const start = this.tableBytes;
    this.tableBytes += roundUp(bytes, CACHE_LINE_BYTES);
    return start;
  }

  /** With room for the kernels to read a vector past the end. */
  complexTable(count: number): Offset {
    return this.table(count * this.valueBytes(1) + GROUP_VALUE_BYTES);
  }

  scratch(bytes: number): Offset {
    const start = this.scratchStart + this.scratchBytes;
    this.scratchBytes += roundUp(bytes, CACHE_LINE_BYTES);
    return start;
  }

  /** Bytes in one position of a slot. */
  valueBytes(lanes: number): number {
    return 2 * lanes * this.realBytes;
  }

  /** Leaves room for a vector past the end. An odd number of cache lines keeps slots from evicting each other. */
  slotPitch(values: number, lanes: number): number {
    return roundUp(values * this.valueBytes(lanes), 2 * CACHE_LINE_BYTES) + CACHE_LINE_BYTES;
  }
}
