// Memory from the operating system: by its own calls on Linux and Windows, and from the C heap elsewhere.
import { existsSync, readFileSync } from 'node:fs';
import { freemem, totalmem } from 'node:os';
import koffi from 'koffi';
import { unsupported } from '../core/errors.js';
import { roundUp } from '../core/size.js';
import type { Address } from './address.js';
import { cgroupLimits } from './cgroup.js';
import { linuxPaging } from './linux/paging.js';
import type { AddressSpace, Pages, Paging } from './paging.js';
import { windowsPaging } from './windows/paging.js';

export { HUGE_PAGE_BYTES, type AddressSpace, type Pages } from './paging.js';

const PAGING: Partial<Record<NodeJS.Platform, Paging>> = { linux: linuxPaging, win32: windowsPaging };
/** `PINLANE_PORTABLE=1` takes the portable path on every system, which is how that path is tested. */
const paging = process.env['PINLANE_PORTABLE'] === '1' ? undefined : PAGING[process.platform];

interface PortableCalls {
  memmove(target: Address, source: Address, bytes: number): unknown;
  memset(target: Address, value: number, bytes: number): unknown;
  calloc(count: number, bytes: number): number | bigint;
  free(address: Address): unknown;
}

let portableCalls: PortableCalls | undefined;

function portable(): PortableCalls {
  if (portableCalls) return portableCalls;
  const library = koffi.load(process.platform === 'win32' ? 'ucrtbase.dll' : null);
  return (portableCalls = {
    memmove: library.func('void memmove(uintptr_t, uintptr_t, size_t)'),
    memset: library.func('void memset(uintptr_t, int, size_t)'),
    calloc: library.func('uintptr_t calloc(size_t, size_t)'),
    free: library.func('void free(uintptr_t)'),
  });
}

let knownPageBytes: number | undefined;

export function pageBytes(): number {
  return (knownPageBytes ??= paging?.pageBytes?.() ?? (process.platform === 'darwin' ? 16384 : 4096));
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
  paging?.preferHugePages?.(address, bytes);
}

/** Keeps untouched pages small, even where the OS makes huge ones unasked. */
export function refuseHugePages({ address, bytes }: Pages): void {
  paging?.refuseHugePages?.(address, bytes);
}

/**
 * Faults in the pages of a fresh range on several threads, which is faster than a driver's one. It changes no byte, so
 * a thread that comes late does no harm. Where the OS cannot do it, the pages are faulted in when they are used.
 */
export function populatePages(address: Address, bytes: number): void {
  paging?.populate?.(address, bytes);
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
  return paging ? paging.allocate(rounded) : allocateHeap(rounded, pageBytes());
}

/** Undefined on the portable path, where a block cannot grow in place. */
export const addressSpace: AddressSpace | undefined = paging;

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
  return paging?.readableBytes(address);
}
