// The kinds of host memory that are compared. None comes from a pool: each call gets new pages.
import { allocateHeap, allocatePages, fillBytes, refuseHugePages, type Pages } from '../../backend/os.js';
import { allocateFromDriver } from '../../backend/survey.js';
import type { Port } from '../../transfer/port.js';
import { lockedRegions } from '../../transfer/regions.js';

/** `unaligned`, `aligned` and `huge` are registered on a GPU. `control` is the same as the baseline. */
export type MemoryKind = 'ordinary' | 'driver' | 'write-combined' | 'unaligned' | 'aligned' | 'huge' | 'control';

/** Where `malloc` puts a large block: just past its header. */
const MALLOC_OFFSET = 16;
const NO_MEMORY = 'the host has no memory for it';

function after(pages: Pages, undo: () => void): Pages {
  function free(): void {
    undo();
    pages.free();
  }
  return { ...pages, free };
}

function touched(pages: Pages): Pages {
  fillBytes(pages.address, 1, pages.bytes);
  return pages;
}

function fromDriver(pages: Pages | string, writeCombined: boolean): Pages | string {
  if (typeof pages === 'string') return pages;
  const region = { address: pages.address, bytes: pages.bytes, writeCombined };
  lockedRegions.add(region);
  return after(touched(pages), () => lockedRegions.delete(region));
}

function fromOs({ pinned }: Port, kind: MemoryKind, bytes: number): Pages | string {
  const offset = kind === 'unaligned' ? MALLOC_OFFSET : 0;
  const whole = allocatePages(bytes + offset);
  if (!whole) return NO_MEMORY;
  if (kind !== 'huge') refuseHugePages(whole);
  const pages = touched({ ...whole, address: whole.address + offset, bytes });
  const unpin = pinned.pinRegion({ address: pages.address, bytes, writeCombined: false });
  if (typeof unpin !== 'string') return after(pages, unpin);
  pages.free();
  return unpin;
}

/** Memory whose every page has been written, or why it was refused. */
export function allocateKind(port: Port, kind: MemoryKind, bytes: number): Pages | string {
  const link = port.gpu?.link;
  if (kind === 'ordinary') {
    const pages = allocateHeap(bytes, MALLOC_OFFSET);
    return pages ? touched(pages) : NO_MEMORY;
  }
  if (link && kind === 'write-combined') return fromDriver(link.allocateWriteCombined(bytes), true);
  if (link && (kind === 'driver' || kind === 'control')) return fromDriver(allocateFromDriver(link, bytes), false);
  return fromOs(port, kind, bytes);
}
