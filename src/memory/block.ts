import type { Address } from '../backend/address.js';
import type { VirtualMemory } from '../backend/backend.js';
import { clamp, MiB, roundUp } from '../core/size.js';
import { Usage } from './usage.js';

/** Each chunk costs a few driver calls, and a block that shrinks can give back only whole chunks. */
const CHUNKS_PER_STRETCH = 16;
const LARGEST_CHUNK = 128 * MiB;

/** Memory with one owner at a time. Queued work stays on record when it changes hands, so reuse needs no waiting. */
export class Block {
  readonly usage = new Usage();
  /** What the owner has; 0 while the block is cached. The rest of `capacity` is slack, booked as cached. */
  size = 0;
  line: 'live' | 'workspace' = 'live';

  constructor(
    readonly address: Address,
    /** Bytes with memory behind them. */
    public capacity: number,
  ) {}
}

/** A block with an address range of its own and chunks of memory behind it: it grows in place and never fragments. */
export class MappedBlock extends Block {
  /** Where each chunk ends, ascending. */
  private readonly ends: number[] = [];

  constructor(
    private readonly memory: VirtualMemory,
    address: Address,
    readonly reserved: number,
  ) {
    super(address, 0);
  }

  /** The first end of a chunk at or after `bytes`. */
  endFrom(bytes: number): number | undefined {
    return this.ends.find((end) => end >= bytes);
  }

  /** The last end of a chunk before `bytes`. */
  private endBefore(bytes: number): number {
    return this.ends.findLast((end) => end < bytes) ?? 0;
  }

  private sizesBetween(start: number, ends: readonly number[]): number[] {
    return ends.map((end, index) => end - (ends[index - 1] ?? start));
  }

  /** Adds memory up to `capacity`; false when there is none. */
  extend(capacity: number): boolean {
    const { granule } = this.memory;
    const chunk = roundUp(clamp(capacity / CHUNKS_PER_STRETCH, granule, LARGEST_CHUNK), granule);
    const ends: number[] = [];
    for (let end = this.capacity; end < capacity;) ends.push((end = Math.min(capacity, end + chunk)));
    if (!this.memory.map(this.address + this.capacity, this.sizesBetween(this.capacity, ends))) return false;
    this.ends.push(...ends);
    this.capacity = capacity;
    return true;
  }

  /** Gives back the chunks after `capacity`, which is 0 or the end of one. No queued work may touch them. */
  truncate(capacity: number): void {
    const dropped = this.ends.splice(this.ends.indexOf(capacity) + 1);
    if (dropped.length > 0) this.memory.unmap(this.address + capacity, this.sizesBetween(capacity, dropped));
    this.capacity = capacity;
  }

  /**
   * Replaces the chunk around `bytes` with two that meet there, so that an owner of that size holds no more than it.
   * Its contents are lost. When that fails, the block ends before that chunk.
   */
  splitAt(bytes: number): boolean {
    const [start, end] = [this.endBefore(bytes), this.endFrom(bytes)!];
    const index = this.ends.indexOf(end);
    this.memory.unmap(this.address + start, [end - start]);
    let mapped = false;
    try {
      mapped = this.memory.map(this.address + start, [bytes - start, end - bytes]);
      return mapped;
    } finally {
      if (mapped) {
        this.ends.splice(index, 0, bytes);
      } else {
        this.truncate(end);
        this.ends.pop();
        this.capacity = start;
      }
    }
  }
}
