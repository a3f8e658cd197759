import { existsSync, readFileSync } from 'node:fs';
import koffi, { type KoffiFunc } from 'koffi';
import { roundDown, roundUp } from '../../core/size.js';
import type { Address } from '../address.js';
import { HUGE_PAGE_BYTES, type Pages, type Paging } from '../paging.js';

const PROT_NONE = 0;
const PROT_READ_WRITE = 3;
const MAP_PRIVATE_ANONYMOUS = 0x22;
const MADV_DONTNEED = 4;
const MADV_HUGEPAGE = 14;
const MADV_POPULATE_WRITE = 23;
const MADV_NOHUGEPAGE = 15;

interface LinuxCalls {
  mmap(hint: Address, bytes: number, protection: number, flags: number, file: number, offset: number): number | bigint;
  munmap(address: Address, bytes: number): number;
  mprotect(address: Address, bytes: number, protection: number): number;
  madvise: KoffiFunc<(address: Address, bytes: number, advice: number) => number>;
  getpagesize(): number;
}

let linuxCalls: LinuxCalls | undefined;

function linux(): LinuxCalls {
  if (linuxCalls) return linuxCalls;
  const library = koffi.load(null);
  return (linuxCalls = {
    mmap: library.func('intptr_t mmap(uintptr_t, size_t, int, int, int, long)'),
    munmap: library.func('int munmap(uintptr_t, size_t)'),
    mprotect: library.func('int mprotect(uintptr_t, size_t, int)'),
    madvise: library.func('int madvise(uintptr_t, size_t, int)'),
    getpagesize: library.func('int getpagesize()'),
  });
}

function preferHugePages(address: Address, bytes: number): void {
  const start = roundUp(address, HUGE_PAGE_BYTES);
  const end = roundDown(address + bytes, HUGE_PAGE_BYTES);
  if (end > start) linux().madvise(start, end - start, MADV_HUGEPAGE);
}

/** Node's own pool has four threads, which are there already; starting workers would take longer than the faults. */
const POOL_THREADS = 4;
const POPULATE_STEP = 4 * HUGE_PAGE_BYTES;

function populate(address: Address, bytes: number): void {
  if (bytes < 2 * POOL_THREADS * POPULATE_STEP) return;
  const { madvise } = linux();
  const share = roundDown(bytes / (POOL_THREADS + 1), POPULATE_STEP);
  for (let thread = 0; thread < POOL_THREADS; thread++) {
    madvise.async(address + thread * share, share, MADV_POPULATE_WRITE, () => undefined);
  }
  // From the far end, so that this thread meets the others instead of following them.
  for (let end = bytes; end > 0;) {
    const start = roundDown(end - 1, POPULATE_STEP);
    if (madvise(address + start, end - start, MADV_POPULATE_WRITE) !== 0) return;
    end = start;
  }
}

function mapAligned(bytes: number, protection: number): Pages | undefined {
  const slack = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
  const start = Number(linux().mmap(0, bytes + slack, protection, MAP_PRIVATE_ANONYMOUS, -1, 0));
  if (start === -1) return undefined;
  const address = slack > 0 ? roundUp(start, slack) : start;
  preferHugePages(address, bytes);
  return { address, bytes, free: () => void linux().munmap(start, bytes + slack) };
}

function readableBytes(address: Address): number | undefined {
  if (!existsSync('/proc/self/maps')) return undefined;
  let end = address;
  for (const [, from, to] of readFileSync('/proc/self/maps', 'latin1').matchAll(/^(\w+)-(\w+) r/gm)) {
    if (parseInt(from!, 16) <= end) end = Math.max(end, parseInt(to!, 16));
  }
  return end - address;
}

export const linuxPaging: Paging = {
  allocate: (bytes) => mapAligned(bytes, PROT_READ_WRITE),
  reserve: (bytes) => mapAligned(bytes, PROT_NONE),
  commit: (address, bytes) => linux().mprotect(address, bytes, PROT_READ_WRITE) === 0,
  decommit(address, bytes) {
    linux().madvise(address, bytes, MADV_DONTNEED);
    linux().mprotect(address, bytes, PROT_NONE);
  },
  readableBytes,
  pageBytes: () => linux().getpagesize(),
  preferHugePages,
  refuseHugePages: (address, bytes) => void linux().madvise(address, bytes, MADV_NOHUGEPAGE),
  populate,
};
