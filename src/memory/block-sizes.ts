// The sizes in which blocks come. `granule` is what a large block is a multiple of.
import { MiB, roundDown, roundUp } from '../core/size.js';

/** Blocks up to this size come from the driver's own allocator, which packs them into its pages. */
export const LARGEST_SMALL = MiB;
const SMALLEST = 512;

/** Eight sizes to each doubling, so that blocks get reused and waste at most an eighth. */
function sizeClass(bytes: number): number {
  return roundUp(bytes, Math.max(SMALLEST, 1 << (28 - Math.clz32(bytes | 8))));
}

/** The size of the block that serves `bytes`. */
export function blockSizeFor(bytes: number, granule: number): number {
  return bytes <= LARGEST_SMALL ? sizeClass(bytes) : roundUp(bytes, granule);
}

export function largestBlockWithin(bytes: number, granule: number): number {
  const large = roundDown(bytes, granule);
  if (large > LARGEST_SMALL) return large;
  let small = roundDown(Math.min(bytes, LARGEST_SMALL), SMALLEST);
  while (sizeClass(small) > small) small -= SMALLEST;
  return small;
}
