import type { Address } from '../backend/address.js';
import { allEnded, type Fence } from '../backend/fence.js';
import type { Link } from '../backend/link.js';
import { allocatePages, hostMemory, pageBytes, populatePages, type Pages } from '../backend/os.js';
import { PinlaneError } from '../core/errors.js';
import { formatSize, MiB, roundUp } from '../core/size.js';
import { hostUsage } from './host-usage.js';
import { heldRegions, lockedRegions, type Region, type RegionMap } from './regions.js';

/** Cached blocks stay while they hold no more than this, plus twice the size that is asked for. */
const SPARE_ALLOWANCE = 64 * MiB;
/** A cached block serves a request that is this much smaller at most. */
const REUSE_WASTE = 1.02;

/** Runs `action` once no copy uses a range of host memory: now, if none does. */
export function whenIdle(address: Address, bytes: number, action: () => void): void {
  const pending = hostUsage.pending(address, bytes);
  if (pending.length === 0) action();
  else void allEnded(pending).then(() => whenIdle(address, bytes, action));
}

/** Page-aligned host memory, pinned unless there is a `refusal`. */
export class HostBlock implements Region {
  readonly address: Address;
  readonly bytes: number;
  refusal: string | undefined;
  /** Undoes the pinning and its booking. */
  unpin: (() => void) | undefined;

  constructor(
    readonly pages: Pages,
    readonly writeCombined: boolean,
  ) {
    this.address = pages.address;
    this.bytes = pages.bytes;
  }

  get isIdle(): boolean {
    return hostUsage.isIdle(this.address, this.bytes);
  }
}

/** A device's pinned host memory: blocks kept for reuse, and the budget that they share with `pin` and the ring. */
export class PinnedPool {
  /** The ledger's `pinned`. */
  bytes = 0;
  readonly regions: RegionMap;
  /** Rises whenever pinned memory is given back, after which something that was refused may be worth asking for. */
  releases = 0;
  /** Gives back pinned memory that is held above the pool, if it is not in use. */
  dropRing: () => void = () => undefined;
  private spare: HostBlock[] = [];
  private readonly inUse = new Set<HostBlock>();
  private closed = false;

  constructor(
    private readonly link: Link | undefined,
    readonly budget: number | null,
  ) {
    this.regions = link ? lockedRegions : heldRegions;
  }

  /** What the budget allows once cached blocks are dropped. */
  get room(): number {
    return this.spare.reduce((room, block) => room + block.bytes, (this.budget ?? Infinity) - this.bytes);
  }

  describeBudget(): string {
    return `the pinnedBudget of ${formatSize(this.budget ?? Infinity)} leaves ${formatSize(this.room)}`;
  }

  /** Tries `attempt`, which returns a reason when it is refused, and again after each cache is dropped. */
  private withinLimits<Won>(bytes: number, attempt: () => Won | string): Won | string {
    const budgeted = (): Won | string =>
      this.bytes + bytes > (this.budget ?? Infinity) ? this.describeBudget() : attempt();
    let outcome = budgeted();
    for (const drop of [() => this.dropSpare(), this.dropRing]) {
      if (typeof outcome !== 'string' || bytes > (this.budget ?? Infinity)) break;
      const before = this.bytes;
      drop();
      if (this.bytes < before) outcome = budgeted();
    }
    return outcome;
  }

  private book(region: Region, undo?: () => void): () => void {
    this.regions.add(region);
    this.bytes += region.bytes;
    return () => {
      this.regions.delete(region);
      this.bytes -= region.bytes;
      this.releases++;
      undo?.();
    };
  }

  /** Pins whole pages that no region covers. Returns how to undo that, or why it was refused. */
  pinRegion(region: Region, prepare?: () => void): (() => void) | string {
    return this.withinLimits(region.bytes, () => {
      if (!this.link) return this.book(region);
      prepare?.();
      const unlock = this.link.lock(region.address, region.bytes);
      return typeof unlock === 'string' ? unlock : this.book(region, unlock);
    });
  }

  /** Past a limit on pinning the block is ordinary memory, with the reason in its `refusal`. */
  allocate(bytes: number, writeCombined = false): HostBlock {
    const block = this.take(bytes, writeCombined);
    if (block) return block;
    throw outOfHostMemory(bytes);
  }

  /** A pinned block, or why there is none: for work that can do with less. */
  allocatePinned(bytes: number): HostBlock | string {
    const block = this.take(bytes, false);
    if (!block) return `the host has only ${formatSize(hostMemory().free)} free`;
    if (!block.refusal) return block;
    this.discard(block);
    return block.refusal;
  }

  /** Undefined when the host has no memory for it. */
  private take(bytes: number, writeCombined: boolean): HostBlock | undefined {
    const size = roundUp(Math.max(bytes, 1), pageBytes());
    const fits = (block: HostBlock): boolean =>
      block.writeCombined === writeCombined && block.bytes >= size && block.bytes <= size * REUSE_WASTE && block.isIdle;
    const index = this.spare.findLastIndex(fits);
    const block = index >= 0 ? this.spare.splice(index, 1)[0]! : this.create(size, writeCombined);
    if (block) this.inUse.add(block);
    return block;
  }

  private create(size: number, writeCombined: boolean): HostBlock | undefined {
    // A program of many sizes would otherwise collect a block for each, in memory that the OS cannot page out.
    const spareBytes = this.spare.reduce((sum, block) => sum + block.bytes, 0);
    if (spareBytes > SPARE_ALLOWANCE + 2 * size || size > hostMemory().free) this.dropSpare();
    if (size > hostMemory().free) return undefined;
    const { link } = this;
    if (!writeCombined || !link) return this.createPinned(size, writeCombined);
    const pages = this.withinLimits(size, () => link.allocateWriteCombined(size));
    if (typeof pages === 'string') return ordinaryBlock(size, pages);
    const block = new HostBlock(pages, true);
    block.unpin = this.book(block);
    return block;
  }

  private createPinned(size: number, writeCombined: boolean): HostBlock | undefined {
    const pages = allocatePages(size);
    if (!pages) return undefined;
    const block = new HostBlock(pages, writeCombined);
    try {
      const outcome = this.pinRegion(block, () => populatePages(block.address, block.bytes));
      if (typeof outcome === 'string') block.refusal = outcome;
      else block.unpin = outcome;
      return block;
    } catch (error) {
      block.pages.free();
      throw error;
    }
  }

  /** Copies may still use the block. It is not reused or freed before they end. */
  release(block: HostBlock): void {
    this.inUse.delete(block);
    if (block.unpin && !this.closed) this.spare.push(block);
    else this.discard(block);
  }

  /** Like `release`, for a block that is not worth keeping. */
  discard(block: HostBlock): void {
    this.inUse.delete(block);
    whenIdle(block.address, block.bytes, () => {
      block.unpin?.();
      block.unpin = undefined;
      block.pages.free();
    });
  }

  pending(): Fence[] {
    return this.spare.flatMap((block) => hostUsage.pending(block.address, block.bytes));
  }

  /** Frees the cached blocks that no copy uses. */
  dropSpare(): void {
    const idle = new Set(this.spare.filter((block) => block.isIdle));
    this.spare = this.spare.filter((block) => !idle.has(block));
    for (const block of idle) this.discard(block);
  }

  /** Blocks that users still have become ordinary memory, so that their values stay; write-combined ones cannot. */
  close(): void {
    this.closed = true;
    for (const block of this.spare.splice(0)) this.discard(block);
    for (const block of this.inUse) {
      if (block.writeCombined) continue;
      block.refusal ??= 'its device was closed';
      whenIdle(block.address, block.bytes, () => {
        block.unpin?.();
        block.unpin = undefined;
      });
    }
  }
}

export function outOfHostMemory(bytes: number): PinlaneError {
  const sizes = `${formatSize(bytes)} was asked for, and ${formatSize(hostMemory().free)} is free`;
  return new PinlaneError('OUT_OF_MEMORY', `Out of host memory: ${sizes}. Work in smaller pieces.`);
}

/** A block that is not pinned, for the reason `refusal`. */
export function ordinaryBlock(bytes: number, refusal: string): HostBlock {
  const pages = allocatePages(bytes);
  if (!pages) throw outOfHostMemory(bytes);
  return Object.assign(new HostBlock(pages, false), { refusal });
}
