// Views of the arrays themselves, for values that lie too scattered to be copied with a call each.
import { GiB, MiB, roundDown, roundUp } from '../../../core/size.js';
import type { Address } from '../../address.js';
import { bufferAt } from '../../os.js';

const GRANULE = 16 * MiB;
const MOST_BYTES = 2 * GiB - GRANULE;
const MOST_KEPT = 16;
/** V8 counts a view's bytes as its own and collects garbage for them, which only many saved calls pay for. */
const BYTES_PER_SAVED_CALL = 512;

/** It may span addresses that are not ours. Only those of an operand's elements are touched. */
export interface Window {
  readonly start: Address;
  readonly view: DataView;
}

export class Windows {
  private readonly kept: Window[] = [];

  /** One that spans this range, unless it would cost more than the calls that it saves in the whole walk. */
  over(low: Address, high: Address, savedCalls: number): Window | undefined {
    for (const window of this.kept) {
      if (window.start <= low && high <= window.start + window.view.byteLength) return window;
    }
    const start = roundDown(low, GRANULE) || low;
    const bytes = roundUp(high, GRANULE) - start;
    if (bytes > Math.min(MOST_BYTES, savedCalls * BYTES_PER_SAVED_CALL)) return undefined;
    this.kept.unshift({ start, view: new DataView(bufferAt(start, bytes)) });
    this.kept.splice(MOST_KEPT);
    return this.kept[0];
  }
}

export function copyFew(to: DataView, toAt: number, from: DataView, fromAt: number, bytes: number): void {
  let done = 0;
  for (; done + 4 <= bytes; done += 4) to.setInt32(toAt + done, from.getInt32(fromAt + done, true), true);
  for (; done < bytes; done++) to.setUint8(toAt + done, from.getUint8(fromAt + done));
}

/** Copies `count` runs of a few `bytes`. */
export function copySpaced(
  to: DataView,
  toStart: number,
  toStep: number,
  from: DataView,
  fromStart: number,
  fromStep: number,
  count: number,
  bytes: number,
): void {
  // Within a window all of these fit 32 bits, and saying so keeps V8 from counting in floats.
  for (let left = count, toAt = toStart | 0, fromAt = fromStart | 0; left > 0; left--) {
    copyFew(to, toAt, from, fromAt, bytes);
    toAt = (toAt + toStep) | 0;
    fromAt = (fromAt + fromStep) | 0;
  }
}
