// The parts of a thread's one WebAssembly memory, which every kernel uses in turn.
import { itemSize, type DType } from '../../core/dtype.js';
import { KiB } from '../../core/size.js';

/** A place in that memory, in bytes. */
export type Offset = number;

const MOST_SCALARS = 64;
export const SCALAR_BYTES = 16;
/** Written and never read. Below it is the stack of `kernels/wasm/tiles.c`. */
export const DISCARDED: Offset = 128 * KiB;
export const SCALARS: Offset = DISCARDED + 64;
/** Where an array's bytes land when they are not yet in the order of a tile. */
export const RAW: Offset = SCALARS + MOST_SCALARS * SCALAR_BYTES;
export const RAW_BYTES = 256 * KiB;
export const PLANES: Offset = RAW + RAW_BYTES;
export const ARENA_BYTES = 1280 * KiB;

/** The most elements that a kernel works on at once. It computes and writes whole such groups, even at a plane's end. */
export const WIDEST = 16;

/** The values of one operand at the positions of a tile, side by side in C order. */
export interface Plane {
  readonly start: Offset;
  readonly dtype: DType;
}

export function placeIn({ start, dtype }: Plane, element: number): Offset {
  return start + element * itemSize(dtype);
}
