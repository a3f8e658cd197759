// Every call into the operating system, with a portable fallback for each Linux call. Windows and macOS are untested.
import { existsSync, readFileSync } from 'node:fs';
import { freemem, totalmem } from 'node:os';
import koffi, { type KoffiFunc } from 'koffi';
import { unsupported } from '../core/errors.js';
import { MiB, roundDown, roundUp } from '../core/size.js';
import type { Address } from './address.js';
import { cgroupLimits } from './cgroup.js';

export const HUGE_PAGE_BYTES = 2 * MiB;

/** `PINLANE_PORTABLE=1` takes the portable path on Linux too, which is how that path is tested. */
const useLinuxCalls = process.platform === 'linux' && process.env['PINLANE_PORTABLE'] !== '1';

const PROT_NONE = 0;
const PROT_READ_WRITE = 3;
const MAP_PRIVATE_ANONYMOUS = 0x22;
const MADV_DONTNEED = 4;
const MADV_HUGEPAGE = 14;
const MADV_POPULATE_WRITE = 23;
const MADV_NOHUGEPAGE = 15;

interface PortableCalls {
  memmove(target: Address, source: Address, bytes: number): unknown;
  memset(target: Address, value: number, bytes: number): unknown;
  calloc(count: number, bytes: number): number | bigint;
  free(address: Address): unknown;
}

interface LinuxCalls {
  mmap(hint: Address, bytes: number, protection: number, flags: number, file: number, offset: number): number | bigint;
  munmap(address: Address, bytes: number): number;
  mprotect(address: Address, bytes: number, protection: number): number;
  madvise: KoffiFunc<(address: Address, bytes: number, advice: number) => number>;
  getpagesize(): number;
}

let portableCalls: PortableCalls | undefined;
let linuxCalls: LinuxCalls | undefined;

function cLibrary(): ReturnType<typeof koffi.load> {
  return koffi.load(process.platform === 'win32' ? 'ucrtbase.dll' : null);
}

function portable(): PortableCalls {
  if (portableCalls) return portableCalls;
  const library = cLibrary();
  return (portableCalls = {
    memmove: library.func('void memmove(uintptr_t, uintptr_t, size_t)'),
    memset: library.func('void memset(uintptr_t, int, size_t)'),
    calloc: library.func('uintptr_t calloc(size_t, size_t)'),
    free: library.func('void free(uintptr_t)'),
  });
}

function linux(): LinuxCalls {
  if (linuxCalls) return linuxCalls;
  const library = cLibrary();
  return (linuxCalls = {
    mmap: library.func('intptr_t mmap(uintptr_t, size_t, int, int, int, long)'),
    munmap: library.func('int munmap(uintptr_t, size_t)'),
    mprotect: library.func('int mprotect(uintptr_t, size_t, int)'),
    madvise: library.func('int madvise(uintptr_t, size_t, int)'),
    getpagesize: library.func('int getpagesize()'),
  });
}

let knownPageBytes: number | undefined;

export function pageBytes(): number {
  return (knownPageBytes ??= useLinuxCalls ? linux().getpagesize() : process.platform === 'darwin' ? 16384 : 4096);
}

/** The two ranges may overlap. */
export function moveBytes(target: Address, source: Address, bytes: number): void {
  portable().memmove(target, source, bytes);
}

export function fillBytes(target: Address, value: number, bytes: number): void {
  portable().memset(target, value, bytes);
}

/** Where a typed array's first byte lies. It stays there for as long as the array is referenced and not detached. */
export function addressOf(data: ArrayBufferView): Address {
  // Asking for the buffer moves a small array off V8's heap, where the collector could move it.
  if (data.buffer.byteLength === 0) return 0;
  return Number(koffi.address(data));
}

/** An `ArrayBuffer` over memory that we own. V8 counts it as its own and collects garbage for it, so make few. */
export function bufferAt(address: Address, bytes: number): ArrayBuffer {
  return bytes === 0 ? new ArrayBuffer(0) : koffi.view(BigInt(address), bytes);
}

/** Empties `buffer` and every view of it, so that nothing in JavaScript reaches the memory any more. */
export function detachBuffer(buffer: ArrayBuffer): void {
  if (buffer.byteLength === 0) return;
  if ('transfer' in ArrayBuffer.prototype) {
    buffer.transfer(0);
  } else {
    // Node 20 has no `transfer`, and a byte stream is the one thing there that detaches foreign memory.
    new ReadableStream({ type: 'bytes', start: (controller) => controller.enqueue(new Uint8Array(buffer)) });
  }
  if (buffer.byteLength !== 0) throw unsupported('This Node cannot detach an ArrayBuffer. Use Node 20 or later.');
}

/** Asks for huge pages under the untouched parts of a range, which makes first touches and pinning far cheaper. */
export function preferHugePages(address: Address, bytes: number): void {
  const start = roundUp(address, HUGE_PAGE_BYTES);
  const end = roundDown(address + bytes, HUGE_PAGE_BYTES);
  if (useLinuxCalls && end > start) linux().madvise(start, end - start, MADV_HUGEPAGE);
}

/** Keeps untouched pages small, even where the OS makes huge ones unasked. */
export function refuseHugePages({ address, bytes }: Pages): void {
  if (useLinuxCalls) linux().madvise(address, bytes, MADV_NOHUGEPAGE);
}

/** Node's own pool has four threads, which are there already; starting workers would take longer than the faults. */
const POOL_THREADS = 4;
const POPULATE_STEP = 4 * HUGE_PAGE_BYTES;

/**
 * Faults in the pages of a fresh range on several threads, which is faster than a driver's one. It changes no byte, so
 * a thread that comes late does no harm. Where the OS cannot do it, the pages are faulted in when they are used.
 */
export function populatePages(address: Address, bytes: number): void {
  if (!useLinuxCalls || bytes < 2 * POOL_THREADS * POPULATE_STEP) return;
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

/** Zeroed, page-aligned memory outside V8's heap. */
export interface Pages {
  readonly address: Address;
  readonly bytes: number;
  free(): void;
}

function mapAligned(bytes: number, protection: number): Pages | undefined {
  const slack = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
  const start = Number(linux().mmap(0, bytes + slack, protection, MAP_PRIVATE_ANONYMOUS, -1, 0));
  if (start === -1) return undefined;
  const address = slack > 0 ? roundUp(start, slack) : start;
  preferHugePages(address, bytes);
  return { address, bytes, free: () => void linux().munmap(start, bytes + slack) };
}

/** Memory from the C heap, aligned to `alignment`; undefined when there is none. */
export function allocateHeap(bytes: number, alignment: number): Pages | undefined {
  const start = Number(portable().calloc(bytes + alignment, 1));
  if (start === 0) return undefined;
  return { address: roundUp(start, alignment), bytes, free: () => void portable().free(start) };
}

/** Whole pages, huge where the OS gives them; undefined when it refuses. */
export function allocatePages(bytes: number): Pages | undefined {
  const rounded = roundUp(bytes, pageBytes());
  return useLinuxCalls ? mapAligned(rounded, PROT_READ_WRITE) : allocateHeap(rounded, pageBytes());
}

/** Addresses that get memory behind them piece by piece. */
export interface AddressSpace {
  reserve(bytes: number): Pages | undefined;
  commit(address: Address, bytes: number): boolean;
  decommit(address: Address, bytes: number): void;
}

/** Undefined on the portable path, where a block cannot grow in place. */
export const addressSpace: AddressSpace | undefined = useLinuxCalls
  ? {
      reserve: (bytes) => mapAligned(bytes, PROT_NONE),
      commit: (address, bytes) => linux().mprotect(address, bytes, PROT_READ_WRITE) === 0,
      decommit(address, bytes) {
        linux().madvise(address, bytes, MADV_DONTNEED);
        linux().mprotect(address, bytes, PROT_NONE);
      },
    }
  : undefined;

/** The host's memory, within the limits of a container or a job. File cache counts as free. */
export function hostMemory(): { total: number; free: number } {
  const host = { total: totalmem(), free: freemem() };
  const limits = [host, ...cgroupLimits(host.total)];
  return { total: Math.min(...limits.map(({ total }) => total)), free: Math.min(...limits.map(({ free }) => free)) };
}

/** Whether `ulimit -v` or `ulimit -d` is in force; false where the OS does not say. */
export function isAddressSpaceLimited(): boolean {
  const path = '/proc/self/limits';
  return existsSync(path) && /^Max (?:address space|data size) +\d/m.test(readFileSync(path, 'latin1'));
}

/** How many bytes from `address` on can be read; undefined where the OS does not say. */
export function readableBytes(address: Address): number | undefined {
  if (!useLinuxCalls || !existsSync('/proc/self/maps')) return undefined;
  let end = address;
  for (const [, from, to] of readFileSync('/proc/self/maps', 'latin1').matchAll(/^(\w+)-(\w+) r/gm)) {
    if (parseInt(from!, 16) <= end) end = Math.max(end, parseInt(to!, 16));
  }
  return end - address;
}
