import { KiB, MiB } from '../../core/size.js';
import type { Address } from '../address.js';
import type { MemorySource, MemoryStatus, VirtualMemory } from '../backend.js';
import { addressSpace, allocateHeap, hostMemory, readableBytes, type AddressSpace, type Pages } from '../os.js';

const GRANULE = 64 * KiB;
const ALIGNMENT = 64;
/** Left to the OS and to JavaScript's own heap. */
const HEADROOM_SHARE = 0.03;

/** By all CPU devices of this process. */
let committedBytes = 0;

function sum(sizes: readonly number[]): number {
  return sizes.reduce((total, bytes) => total + bytes, 0);
}

class CpuVirtualMemory implements VirtualMemory {
  readonly granule = GRANULE;
  private readonly reservations = new Map<Address, Pages>();

  constructor(private readonly space: AddressSpace) {}

  reserve(bytes: number): Address | undefined {
    const pages = this.space.reserve(bytes);
    if (pages) this.reservations.set(pages.address, pages);
    return pages?.address;
  }

  unreserve(address: Address): void {
    this.reservations.get(address)?.free();
    this.reservations.delete(address);
  }

  map(address: Address, chunkSizes: readonly number[]): boolean {
    const committed = this.space.commit(address, sum(chunkSizes));
    if (committed) committedBytes += sum(chunkSizes);
    return committed;
  }

  unmap(address: Address, chunkSizes: readonly number[]): void {
    this.space.decommit(address, sum(chunkSizes));
    committedBytes -= sum(chunkSizes);
  }
}

export class CpuMemory implements MemorySource {
  readonly drift = 256 * MiB;
  readonly virtual = addressSpace && new CpuVirtualMemory(addressSpace);
  /** What the generated kernels hold: their code, and the tiles of the threads that run them. */
  contextBytes = 0;
  private readonly allocations = new Map<Address, Pages>();

  status(): MemoryStatus {
    const { total, free } = hostMemory();
    // The OS counts pages as free until they are touched, and kills a process that then touches too many.
    const untouched = committedBytes > this.drift ? Math.max(0, committedBytes - process.memoryUsage.rss()) : 0;
    const obtainable = Math.max(0, Math.floor(free - untouched - HEADROOM_SHARE * total));
    return { total, free, context: this.contextBytes, obtainable };
  }

  allocate(bytes: number): Address | undefined {
    const pages = allocateHeap(bytes, ALIGNMENT);
    if (!pages) return undefined;
    this.allocations.set(pages.address, pages);
    committedBytes += bytes;
    return pages.address;
  }

  free(address: Address): void {
    const pages = this.allocations.get(address)!;
    this.allocations.delete(address);
    committedBytes -= pages.bytes;
    pages.free();
  }

  usableBytes(address: Address, bytes: number): number {
    return Math.min(bytes, readableBytes(address) ?? bytes);
  }
}
