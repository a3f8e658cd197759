import type { MemorySource, VirtualMemory } from '../backend/backend.js';
import type { Fence } from '../backend/fence.js';
import { MiB, roundDown, roundUp } from '../core/size.js';
import { Block, MappedBlock } from './block.js';
import { Ledger, type MemoryReport } from './ledger.js';

/** Blocks up to this size come from the driver's own allocator, which packs them into its pages. */
const LARGEST_SMALL = MiB;
const SMALLEST = 512;
/** Large blocks where there is no virtual memory: what the driver rounds to. */
const PLAIN_GRANULE = 2 * MiB;
/** Address space for a block to grow into: from one byte an element to complex128. */
const GROWTH_ROOM = 16;

/** Something above the pool that holds memory it can do without. */
export interface Cache {
  /** The bytes that `drop` would give back once its queued work has ended. */
  droppable(): number;
  /** The queued work that keeps some of that from going now. */
  pending(): Fence[];
  /** Gives back what is not in use; with `wait`, also what queued work still uses. */
  drop(wait: boolean): void;
}

export interface Charge {
  readonly plans: number;
  readonly workspace: number;
}

/** Eight sizes to each doubling, so that blocks get reused and waste at most an eighth. */
function sizeClass(bytes: number): number {
  return roundUp(bytes, Math.max(SMALLEST, 1 << (28 - Math.clz32(bytes | 8))));
}

/**
 * A device's memory: blocks kept for reuse, a hard budget, and a ledger of both. It is the same on every back end.
 * A lack of memory is an undefined or false result, after which nothing has changed for any owner.
 */
export class Pool {
  readonly ledger: Ledger;
  private readonly virtual: VirtualMemory | undefined;
  private readonly granule: number;
  private readonly total: number;
  private readonly caches: Cache[] = [];
  /** Cached blocks that cannot change size, by capacity. */
  private readonly spareFixed = new Map<number, Block[]>();
  /** Oldest first, since those are the likeliest to be free of queued work. */
  private readonly spareMapped: MappedBlock[] = [];
  private readonly withSlack = new Set<MappedBlock>();

  constructor(
    private readonly source: MemorySource,
    budget: number | null,
  ) {
    this.ledger = new Ledger(budget);
    this.virtual = source.virtual;
    this.granule = this.virtual?.granule ?? PLAIN_GRANULE;
    this.total = source.status().total;
  }

  /** Caches are dropped in the order of their registration. */
  register(cache: Cache): void {
    this.caches.push(cache);
  }

  /** The size of the block that serves `bytes`. */
  blockSize(bytes: number): number {
    return bytes <= LARGEST_SMALL ? sizeClass(bytes) : roundUp(bytes, this.granule);
  }

  allocate(bytes: number, line: Block['line'] = 'live'): Block | undefined {
    const size = this.blockSize(bytes);
    const virtual = size > LARGEST_SMALL ? this.virtual : undefined;
    const block = virtual ? this.takeMapped(virtual, size) : this.takeFixed(size);
    if (!block) return undefined;
    block.line = line;
    this.assign(block, size);
    return block;
  }

  /** Keeps the block for reuse. Queued work may still use it: the next owner's work goes after that. */
  release(block: Block): void {
    this.assign(block, 0);
    if (block instanceof MappedBlock) {
      this.spareMapped.push(block);
    } else {
      const spares = this.spareFixed.get(block.capacity);
      if (spares) spares.push(block);
      else this.spareFixed.set(block.capacity, [block]);
    }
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
      this.assign(block, block.endFrom(size)!);
      return true;
    }
    // Its own slack is no source of room, so it is claimed before anything is dropped.
    const before = block.size;
    this.assign(block, block.capacity);
    let grown = false;
    try {
      grown = this.extend(block, size);
      return grown;
    } finally {
      this.assign(block, grown ? size : before);
    }
  }

  /** Turns the chunks past `bytes` into slack, which the block can have again for nothing. */
  shrink(block: Block, bytes: number): void {
    if (block instanceof MappedBlock) this.assign(block, block.endFrom(bytes)!);
  }

  /** Books memory that its holder allocates by itself. `refund` undoes it. */
  charge({ plans, workspace }: Charge): boolean {
    if (plans + workspace > 0 && !this.makeRoom(plans + workspace)) return false;
    this.ledger.add('plans', plans);
    this.ledger.add('workspace', workspace);
    return true;
  }

  refund({ plans, workspace }: Charge): void {
    this.ledger.add('plans', -plans);
    this.ledger.add('workspace', -workspace);
  }

  /** The bytes that dropping every cache would give back. */
  reclaimable(): number {
    return this.caches.reduce((bytes, cache) => bytes + cache.droppable(), this.ledger.lines.cached);
  }

  /** The queued work that keeps `drop(false)` from dropping everything. */
  pending(): Fence[] {
    const blocks = [...this.spareMapped, ...this.withSlack, ...[...this.spareFixed.values()].flat()];
    const ofBlocks = blocks.flatMap((block) => block.usage.pending(block.address + block.size));
    return [...ofBlocks, ...this.caches.flatMap((cache) => cache.pending())];
  }

  /** Gives back every cache; without `wait`, only what no queued work uses. */
  drop(wait: boolean): void {
    for (const cache of this.caches) cache.drop(wait);
    this.dropBlocks(Infinity, wait);
  }

  report(pinned: number): MemoryReport {
    const { total, free, context, obtainable } = this.source.status();
    const { lines, held, peak, budget, room } = this.ledger;
    const reclaimable = this.reclaimable();
    const available = Math.min(room, obtainable) + reclaimable;
    const steady = Math.max(0, Math.min(room, obtainable - this.source.drift) + reclaimable);
    const other = total - free - held - context;
    return {
      total,
      free,
      held,
      ...lines,
      context,
      other,
      available,
      largest: this.largestWithin(steady),
      peak,
      budget,
      pinned,
    };
  }

  private largestWithin(bytes: number): number {
    const large = roundDown(bytes, this.granule);
    if (large > LARGEST_SMALL) return large;
    let small = roundDown(Math.min(bytes, LARGEST_SMALL), SMALLEST);
    while (sizeClass(small) > small) small -= SMALLEST;
    return small;
  }

  /** Sets how much of a block its owner has, and books the rest as cached. */
  private assign(block: Block, size: number): void {
    this.ledger.move('cached', block.line, size - block.size);
    block.size = size;
    if (!(block instanceof MappedBlock)) return;
    if (size > 0 && size < block.capacity) this.withSlack.add(block);
    else this.withSlack.delete(block);
  }

  private takeFixed(size: number): Block | undefined {
    const spare = this.spareFixed.get(size)?.pop();
    if (spare) return spare;
    // Without virtual memory a large block serves its own size only, so stale ones would pile up.
    if (size > LARGEST_SMALL && this.ledger.lines.cached > 2 * size + this.ledger.lines.live)
      this.dropBlocks(size, false);
    const address = this.obtain(size, () => this.source.allocate(size));
    if (address === undefined) return undefined;
    this.ledger.add('cached', size);
    return new Block(address, size);
  }

  private takeMapped(virtual: VirtualMemory, size: number): MappedBlock | undefined {
    let best: MappedBlock | undefined;
    for (const block of this.spareMapped) {
      if (block.capacity < (best?.capacity ?? Infinity) && block.endFrom(size) === size) best = block;
    }
    if (best) return this.unlist(best);
    // Slack that stayed while new memory was taken would raise the peak for nothing.
    for (const block of this.withSlack) this.dropSlack(block, false);
    return this.recut(size) ?? this.create(virtual, size);
  }

  private unlist(block: MappedBlock): MappedBlock {
    const index = this.spareMapped.indexOf(block);
    if (index === this.spareMapped.length - 1) this.spareMapped.pop();
    else this.spareMapped.splice(index, 1);
    return block;
  }

  /** Fits the nearest cached block to a new size, so that a program of many sizes does not collect a block for each. */
  private recut(size: number): MappedBlock | undefined {
    const roomy = this.spareMapped.filter((block) => block.reserved >= this.reservationFor(size) / 4);
    const bySize = roomy.sort((a, b) => a.capacity - b.capacity);
    const nearest =
      bySize.find((block) => block.capacity > size && block.usage.isIdle()) ??
      bySize.findLast((block) => block.capacity < size && block.reserved >= size);
    if (!nearest) return undefined;
    const block = this.unlist(nearest);
    return this.finish(block, () => (block.capacity < size ? this.extend(block, size) : this.split(block, size)));
  }

  private reservationFor(size: number): number {
    return roundUp(Math.max(size, Math.min(GROWTH_ROOM * size, this.total)), this.granule);
  }

  private create(virtual: VirtualMemory, size: number): MappedBlock | undefined {
    if (!this.makeRoom(size)) return undefined;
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
      if (!fitted) this.destroy(block);
    }
  }

  private extend(block: MappedBlock, capacity: number): boolean {
    const added = capacity - block.capacity;
    const extended = this.obtain(added, () => block.extend(capacity) || undefined) ?? false;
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

  /** Takes new memory. The driver can refuse what it reported as free, and then the caches go and it is asked again. */
  private obtain<Taken>(bytes: number, take: () => Taken | undefined): Taken | undefined {
    if (!this.makeRoom(bytes)) return undefined;
    const taken = take();
    if (taken !== undefined) return taken;
    this.drop(true);
    return take();
  }

  /** Drops as little as it can, and waits for queued work last, until `bytes` more fit the budget and the card. */
  private makeRoom(bytes: number): boolean {
    const missing = (): number => bytes - Math.min(this.ledger.room, this.source.status().obtainable);
    let short = missing();
    if (short <= 0) return true;
    const reclaimable = this.reclaimable();
    if (short > reclaimable) return false;
    const heldBefore = this.ledger.held;
    const needed = short;
    for (const wait of [false, true]) {
      for (const cache of [undefined, ...this.caches]) {
        cache?.drop(wait);
        this.dropBlocks(short, wait);
        if ((short = missing()) <= 0) return true;
      }
    }
    // Small blocks share the driver's pages, so freeing them may not show as free. The driver has the last word.
    return heldBefore - this.ledger.held >= needed;
  }

  private dropBlocks(bytes: number, wait: boolean): void {
    const goal = this.ledger.held - bytes;
    const goes = (block: Block): boolean => this.ledger.held > goal && (wait || block.usage.isIdle());
    for (const block of [...this.spareMapped]) if (goes(block)) this.destroy(this.unlist(block));
    for (const block of this.withSlack) if (this.ledger.held > goal) this.dropSlack(block, wait);
    for (const [capacity, spares] of this.spareFixed) {
      const kept: Block[] = [];
      for (const block of spares) {
        if (goes(block)) this.destroy(block);
        else kept.push(block);
      }
      if (kept.length > 0) this.spareFixed.set(capacity, kept);
      else this.spareFixed.delete(capacity);
    }
  }

  private dropSlack(block: MappedBlock, wait: boolean): void {
    if (!wait && !block.usage.isIdle(block.address + block.size)) return;
    this.truncate(block, block.size);
    this.withSlack.delete(block);
  }

  private truncate(block: MappedBlock, capacity: number): void {
    block.usage.wait(block.address + capacity);
    this.ledger.add('cached', capacity - block.capacity);
    block.truncate(capacity);
  }

  private destroy(block: Block): void {
    if (block instanceof MappedBlock) {
      this.truncate(block, 0);
      this.virtual!.unreserve(block.address, block.reserved);
    } else {
      block.usage.wait();
      this.ledger.add('cached', -block.capacity);
      this.source.free(block.address);
    }
  }
}
