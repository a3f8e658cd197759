import { roundUp } from '../core/size.js';

/** Rows of pixels then start where the GPU reads them fastest. */
export const EXTENT_ALIGNMENT = 256;

/** The part of the ring that one frame has. */
export interface Extent {
  readonly start: number;
  bytes: number;
}

/**
 * Shares out the device memory in which frames wait. A frame takes room for its worst case and gives most of it back
 * once it is encoded. The lowest gap is always taken, so a take that keeps up touches only the start of the memory.
 */
export class FrameRing {
  usedBytes = 0;
  /** In order of address. */
  private readonly extents: Extent[] = [];

  constructor(readonly bytes: number) {}

  take(wanted: number): Extent | undefined {
    const bytes = roundUp(wanted, EXTENT_ALIGNMENT);
    let [start, index] = [0, 0];
    for (const extent of this.extents) {
      if (extent.start - start >= bytes) break;
      start = extent.start + extent.bytes;
      index++;
    }
    if (start + bytes > this.bytes) return undefined;
    const extent = { start, bytes };
    this.extents.splice(index, 0, extent);
    this.usedBytes += bytes;
    return extent;
  }

  shrink(extent: Extent, wanted: number): void {
    const bytes = roundUp(wanted, EXTENT_ALIGNMENT);
    this.usedBytes -= extent.bytes - bytes;
    extent.bytes = bytes;
  }

  free(extent: Extent): void {
    this.extents.splice(this.extents.indexOf(extent), 1);
    this.usedBytes -= extent.bytes;
  }
}
