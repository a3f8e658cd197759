import { MiB, roundUp } from '../../core/size.js';
import type { Address } from '../address.js';
import type { MemorySource, MemoryStatus, VirtualMemory } from '../backend.js';
import type { Card } from './card.js';
import { STATUS, type DriverCall } from './driver.js';

/** Left to the driver, which needs memory of its own to load a kernel or map a block. */
const HEADROOM = 32 * MiB;

const ALLOCATION_PINNED = 1;
const LOCATION_DEVICE = 1;
const ACCESS_READ_WRITE = 3;
const POINTER = { deviceOrdinal: 9, rangeStart: 11, rangeSize: 12 } as const;

const result = new BigUint64Array(new ArrayBuffer(8));

/** What a call creates; undefined when the card is out of memory. */
function tryCreate(card: Card, call: DriverCall, ...args: unknown[]): bigint | undefined {
  const status = card.attempt(call, result, ...args);
  if (status === STATUS.outOfMemory) return undefined;
  if (status !== STATUS.success) throw card.error(call, status);
  return result[0];
}

export function accessFor(card: Card): Int32Array {
  return Int32Array.of(LOCATION_DEVICE, card.ordinal, ACCESS_READ_WRITE);
}

class CudaVirtualMemory implements VirtualMemory {
  readonly granule: number;
  /** A `CUmemAllocationProp`. */
  private readonly properties = new Int32Array(8);
  private readonly chunks = new Map<Address, { bytes: number; peers: Card[] }>();

  constructor(private readonly card: Card) {
    this.properties.set([ALLOCATION_PINNED, 0, LOCATION_DEVICE, card.ordinal]);
    this.granule = card.read('cuMemGetAllocationGranularity', this.properties, 0);
  }

  reserve(bytes: number): Address | undefined {
    const address = tryCreate(this.card, 'cuMemAddressReserve', bytes, 0, 0, 0);
    return address === undefined ? undefined : Number(address);
  }

  unreserve(address: Address, bytes: number): void {
    this.card.undo('cuMemAddressFree', address, bytes);
  }

  map(address: Address, chunkSizes: readonly number[]): boolean {
    const mapped: number[] = [];
    let end = address;
    try {
      for (const bytes of chunkSizes) {
        if (!this.mapChunk(end, bytes)) return false;
        mapped.push(bytes);
        end += bytes;
      }
      const status = this.card.attempt('cuMemSetAccess', address, end - address, accessFor(this.card), 1);
      if (status === STATUS.outOfMemory) return false;
      if (status !== STATUS.success) throw this.card.error('cuMemSetAccess', status);
      mapped.length = 0;
      return true;
    } finally {
      this.unmap(address, mapped);
    }
  }

  private mapChunk(address: Address, bytes: number): boolean {
    const handle = tryCreate(this.card, 'cuMemCreate', bytes, this.properties, 0);
    if (handle === undefined) return false;
    try {
      this.card.call('cuMemMap', address, bytes, 0, handle, 0);
    } finally {
      // The mapping keeps the memory alive from here on.
      this.card.undo('cuMemRelease', handle);
    }
    this.chunks.set(address, { bytes, peers: [] });
    return true;
  }

  unmap(address: Address, chunkSizes: readonly number[]): void {
    for (const bytes of chunkSizes) {
      this.card.undo('cuMemUnmap', address, bytes);
      this.chunks.delete(address);
      address += bytes;
    }
  }

  /** Mapped memory is closed to other cards until each chunk is opened to them. */
  share(address: Address, bytes: number, peer: Card): void {
    for (const [start, chunk] of this.chunks) {
      if (start >= address + bytes || start + chunk.bytes <= address || chunk.peers.includes(peer)) continue;
      this.card.call('cuMemSetAccess', start, chunk.bytes, accessFor(peer), 1);
      chunk.peers.push(peer);
    }
  }
}

export class CudaMemory implements MemorySource {
  readonly drift = 0;
  readonly virtual: CudaVirtualMemory | undefined;

  constructor(private readonly card: Card) {
    this.virtual = card.attribute('virtualMemory') ? new CudaVirtualMemory(card) : undefined;
  }

  status(): MemoryStatus {
    const { total, free } = this.card.memoryInfo();
    return { total, free, context: Math.max(0, this.card.contextBytes), obtainable: Math.max(0, free - HEADROOM) };
  }

  allocate(bytes: number): Address | undefined {
    const address = tryCreate(this.card, 'cuMemAlloc_v2', bytes);
    return address === undefined ? undefined : Number(address);
  }

  free(address: Address): void {
    this.card.undo('cuMemFree_v2', address);
  }

  /** Undefined for an address with no memory behind it. */
  private attributeAt(address: Address, attribute: keyof typeof POINTER): number | undefined {
    result[0] = 0n;
    const status = this.card.attempt('cuPointerGetAttribute', result, POINTER[attribute], address);
    if (status === STATUS.invalidValue) return undefined;
    if (status !== STATUS.success) throw this.card.error('cuPointerGetAttribute', status);
    return Number(result[0]);
  }

  usableBytes(address: Address, bytes: number): number {
    const [start, size] = [this.attributeAt(address, 'rangeStart'), this.attributeAt(address, 'rangeSize')];
    if (!start || !size || this.attributeAt(address, 'deviceOrdinal') !== this.card.ordinal) return 0;
    const end = Math.min(address + bytes, start + size);
    // For mapped memory that range is the reservation, in which any granule may be empty.
    const granule = this.virtual?.granule ?? size;
    for (let next = roundUp(address + 1, granule); next < end; next += granule) {
      if (this.attributeAt(next, 'deviceOrdinal') === undefined) return next - address;
    }
    return end - address;
  }
}
