// Views of the arrays themselves, for values that lie too scattered to be copied with a call each.
import { GiB, MiB, roundDown, roundUp } from '../../../core/size.js';
import type { Address } from '../../address.js';
import { bufferAt } from '../../os.js';

const GRANULE = 16 * MiB;
const MOST_BYTES = 2 * GiB - GRANULE;
const MOST_KEPT = 16;
/** V8 counts a view's bytes as its own and collects garbage for them, which only many saved calls pay for. */
const BYTES_PER_SAVED_CALL = 512;

/** Memory as JavaScript sees it. Node 20 is several times slower through a `DataView`. */
export interface Window {
  readonly start: Address;
  readonly bytes: Uint8Array;
  readonly words: Int32Array;
}

export function windowOn(buffer: ArrayBuffer, start: Address): Window {
  return { start, bytes: new Uint8Array(buffer), words: new Int32Array(buffer) };
}

/** These may span addresses that are not ours. Only those of an operand's elements are touched. */
export class Windows {
  private readonly kept: Window[] = [];

  /** One that spans this range, unless it would cost more than the calls that it saves in the whole walk. */
  over(low: Address, high: Address, savedCalls: number): Window | undefined {
    for (const window of this.kept) {
      if (window.start <= low && high <= window.start + window.bytes.length) return window;
    }
    const start = roundDown(low, GRANULE) || roundDown(low, 4);
    const bytes = roundUp(high, GRANULE) - start;
    if (bytes > Math.min(MOST_BYTES, savedCalls * BYTES_PER_SAVED_CALL)) return undefined;
    this.kept.unshift(windowOn(bufferAt(start, bytes), start));
    this.kept.splice(MOST_KEPT);
    return this.kept[0];
  }
}

/** Runs of a few bytes: where the first one lies in a window, and how far apart they are. */
export interface Spaced {
  readonly window: Window;
  readonly offset: number;
  readonly step: number;
}

export type Units = Int32Array | Uint8Array;

/** V8 checks both arrays again in every turn of a loop, so each turn copies four. */
function copyUnits(
  target: Units,
  toStart: number,
  toStep: number,
  source: Units,
  fromStart: number,
  fromStep: number,
  count: number,
): void {
  let to = toStart;
  let from = fromStart;
  for (let left = count % 4; left > 0; left--, to += toStep, from += fromStep) target[to] = source[from]!;
  for (let left = count >> 2; left > 0; left--, to += 4 * toStep, from += 4 * fromStep) {
    target[to] = source[from]!;
    target[to + toStep] = source[from + fromStep]!;
    target[to + 2 * toStep] = source[from + 2 * fromStep]!;
    target[to + 3 * toStep] = source[from + 3 * fromStep]!;
  }
}

/** Copies the same word or byte of every run, and then the next, which keeps the inner loop long. */
export function copySpaced(to: Spaced, from: Spaced, count: number, bytes: number): void {
  const inWords = ((to.offset | to.step | from.offset | from.step | bytes) & 3) === 0;
  const kind = inWords ? 'words' : 'bytes';
  const shift = inWords ? 2 : 0;
  for (let part = 0; part < bytes >> shift; part++) {
    const [toStart, fromStart] = [(to.offset >> shift) + part, (from.offset >> shift) + part];
    copyUnits(to.window[kind], toStart, to.step >> shift, from.window[kind], fromStart, from.step >> shift, count);
  }
}
