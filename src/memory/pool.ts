import type { MemorySource, VirtualMemory } from '../backend/backend.js';
import { MiB, roundUp } from '../core/size.js';
import { BlockCache } from './block-cache.js';
import { blockSizeFor, LARGEST_SMALL } from './block-sizes.js';
import { Block, MappedBlock } from './block.js';
import { Budget } from './budget.js';
import { Ledger } from './ledger.js';

/** Large blocks where there is no virtual memory: what the driver rounds to. */
const PLAIN_GRANULE = 2 * MiB;
/** Address space for a block to grow into: from one byte an element to complex128. */
const GROWTH_ROOM = 16;

/**
 * Hands out a device's blocks, from the cache or newly made within the budget. It is the same on every back end.
 * A lack of memory is an undefined or false result, after which nothing has changed for any owner.
 */
export class Pool {
  readonly ledger: Ledger;
  readonly budget: Budget;
  readonly granule: number;
  private readonly cache: BlockCache;
  private readonly virtual: VirtualMemory | undefined;
  private readonly total: number;
  private readonly workspaceBlocks = new Set<Block>();

  constructor(
    private readonly source: MemorySource,
    budget: number | null,
  ) {
    this.ledger = new Ledger(budget);
    this.cache = new BlockCache(source, this.ledger);
    this.budget = new Budget(source, this.ledger, this.cache);
    this.virtual = source.virtual;
    this.granule = this.virtual?.granule ?? PLAIN_GRANULE;
    this.total = source.status().total;
  }

  /** The size of the block that serves `bytes`. */
  blockSize(bytes: number): number {
    return blockSizeFor(bytes, this.granule);
  }

  allocate(bytes: number, line: Block['line'] = 'live'): Block | undefined {
    const size = this.blockSize(bytes);
    const virtual = size > LARGEST_SMALL ? this.virtual : undefined;
    const block = virtual ? this.takeMapped(virtual, size) : this.takeFixed(size);
    if (!block) return undefined;
    block.line = line;
    if (line === 'workspace') this.workspaceBlocks.add(block);
    this.cache.assign(block, size);
    return block;
  }

  /** Keeps the block for reuse. Queued work may still use it: the next owner's work goes after that. */
  release(block: Block): void {
    if (block.line === 'workspace' && !this.workspaceBlocks.delete(block)) return;
    this.cache.keep(block);
  }

  /** Takes the workspace from owners that will never get to release it. */
  releaseWorkspace(): void {
    for (const block of this.workspaceBlocks) this.release(block);
  }

  canGrow(block: Block, bytes: number): boolean {
    return bytes <= (block instanceof MappedBlock ? block.reserved : block.size);
  }

  /** Makes a block that `canGrow` at least `bytes` large, at the same address and with its contents. */
  grow(block: Block, bytes: number): boolean {
    if (bytes <= block.size) return true;
    if (!(block instanceof MappedBlock)) return false;
    const size = roundUp(bytes, this.granule);
    if (block.capacity >= size) {
      this.cache.assign(block, block.endFrom(size)!);
      return true;
    }
    // Its own slack is no source of room, so it is claimed before anything is dropped.
    const before = block.size;
    this.cache.assign(block, block.capacity);
    let grown = false;
    try {
      grown = this.extend(block, size);
      return grown;
    } finally {
      this.cache.assign(block, grown ? size : before);
    }
  }

  /** Turns the chunks past `bytes` into slack, which the block can have again for nothing. */
  shrink(block: Block, bytes: number): void {
    if (block instanceof MappedBlock) this.cache.assign(block, block.endFrom(bytes)!);
  }

  private takeFixed(size: number): Block | undefined {
    const spare = this.cache.takeFixed(size);
    if (spare) return spare;
    // Without virtual memory a large block serves its own size only, so stale ones would pile up.
    if (size > LARGEST_SMALL && this.ledger.lines.cached > 2 * size + this.ledger.lines.live)
      this.cache.drop(size, false);
    const address = this.budget.obtain(size, () => this.source.allocate(size));
    if (address === undefined) return undefined;
    this.ledger.add('cached', size);
    return new Block(address, size);
  }

  private takeMapped(virtual: VirtualMemory, size: number): MappedBlock | undefined {
    const fitting = this.cache.takeFitting(size);
    if (fitting) return fitting;
    // Slack that stayed while new memory was taken would raise the peak for nothing.
    this.cache.dropIdleSlack();
    return this.recut(size) ?? this.create(virtual, size);
  }

  /** Fits the nearest cached block to a new size, so that a program of many sizes does not collect a block for each. */
  private recut(size: number): MappedBlock | undefined {
    const block = this.cache.takeNearest(size, this.reservationFor(size) / 4);
    if (!block) return undefined;
    return this.finish(block, () => (block.capacity < size ? this.extend(block, size) : this.split(block, size)));
  }

  private reservationFor(size: number): number {
    return roundUp(Math.max(size, Math.min(GROWTH_ROOM * size, this.total)), this.granule);
  }

  private create(virtual: VirtualMemory, size: number): MappedBlock | undefined {
    if (!this.budget.makeRoom(size)) return undefined;
    for (const reserved of [this.reservationFor(size), size]) {
      const address = virtual.reserve(reserved);
      if (address === undefined) continue;
      const block = new MappedBlock(virtual, address, reserved);
      return this.finish(block, () => this.extend(block, size));
    }
    return undefined;
  }

  /** The block if `fit` succeeds. Otherwise the block goes. */
  private finish(block: MappedBlock, fit: () => boolean): MappedBlock | undefined {
    let fitted = false;
    try {
      fitted = fit();
      return fitted ? block : undefined;
    } finally {
      if (!fitted) this.cache.destroy(block);
    }
  }

  private extend(block: MappedBlock, capacity: number): boolean {
    const added = capacity - block.capacity;
    const extended = this.budget.obtain(added, () => block.extend(capacity) || undefined) ?? false;
    if (extended) this.ledger.add('cached', added);
    return extended;
  }

  private split(block: MappedBlock, size: number): boolean {
    const before = block.capacity;
    try {
      return block.splitAt(size);
    } finally {
      this.ledger.add('cached', block.capacity - before);
    }
  }
}
