// Pins on memory that users already have. They may overlap and repeat, which the driver does not allow: so each page
// is locked once, in a region that lasts while any pin holds it.
import { addressOf, pageBytes } from '../backend/os.js';
import { roundDown, roundUp } from '../core/size.js';
import { hostUsage } from './host-usage.js';
import { whenIdle, type PinnedPool } from './pinned-pool.js';
import type { Region } from './regions.js';

class SharedRegion implements Region {
  readonly writeCombined = false;
  holders = 0;
  unpin: (() => void) | undefined;

  constructor(
    readonly address: number,
    readonly bytes: number,
    /** Referenced so that its pages are not freed while they are locked. */
    readonly buffer: ArrayBufferLike,
  ) {}

  release(): void {
    this.holders--;
    whenIdle(this.address, this.bytes, () => {
      if (this.holders > 0) return;
      this.unpin?.();
      this.unpin = undefined;
    });
  }
}

export function isResizable(buffer: ArrayBufferLike): boolean {
  return 'resizable' in buffer && buffer.resizable;
}

/** Pins the pages under `data`. Returns how to undo that, or why it was refused; then nothing is pinned. */
export function pinMemory(pool: PinnedPool, data: ArrayBufferView): (() => void) | string {
  if (isResizable(data.buffer)) return 'a resizable buffer can lose its pages at any time';
  const address = addressOf(data);
  const start = roundDown(address, pageBytes());
  const end = data.byteLength === 0 ? start : roundUp(address + data.byteLength, pageBytes());
  const held: SharedRegion[] = [];
  const releaseAll = (): void => held.splice(0).forEach((region) => region.release());
  try {
    for (const segment of pool.regions.split(start, end - start)) {
      let { region } = segment;
      if (!region) {
        // A copy under way was cut at the old edges, and one that spans a new edge would fail.
        hostUsage.wait(segment.address, segment.bytes);
        const created = new SharedRegion(segment.address, segment.bytes, data.buffer);
        const outcome = pool.pinRegion(created);
        if (typeof outcome === 'string') {
          releaseAll();
          return outcome;
        }
        created.unpin = outcome;
        region = created;
      }
      if (region instanceof SharedRegion) {
        region.holders++;
        held.push(region);
      }
    }
  } catch (error) {
    releaseAll();
    throw error;
  }
  return releaseAll;
}
