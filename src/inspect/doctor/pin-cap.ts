import { setImmediate } from 'node:timers/promises';
import { hostMemory } from '../../backend/os.js';
import { MiB, roundDown } from '../../core/size.js';
import type { HostBlock, PinnedPool } from '../../transfer/pinned-pool.js';
import type { PinCap } from './facts.js';

const LARGEST_STEP = 256 * MiB;
const SMALLEST_STEP = MiB;

/** Pinned pages cannot be swapped out, so half of what is free always stays with the host. */
export function safeBound(wanted: number, free: number): number {
  return roundDown(Math.min(wanted, free / 2), SMALLEST_STEP);
}

/** Pins more and more until that is refused or the bound is reached, then gives all of it back. */
export async function findPinCap(pool: PinnedPool, wanted: number): Promise<PinCap> {
  const { free } = hostMemory();
  const cap: PinCap = { bytes: 0, bound: safeBound(wanted, free), refusal: null };
  const blocks: HostBlock[] = [];
  try {
    for (let step = LARGEST_STEP; step >= SMALLEST_STEP && cap.bytes < cap.bound;) {
      const bytes = Math.min(step, cap.bound - cap.bytes);
      // Other programs may have taken memory meanwhile.
      if (hostMemory().free - bytes < 0.4 * free) break;
      const block = pool.allocate(bytes);
      cap.refusal = block.refusal ?? null;
      if (block.refusal) {
        pool.discard(block);
        step /= 2;
      } else {
        blocks.push(block);
        cap.bytes += bytes;
      }
      await setImmediate();
    }
    return cap;
  } finally {
    for (const block of blocks) pool.discard(block);
  }
}
