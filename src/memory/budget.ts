import type { MemorySource } from '../backend/backend.js';
import type { Fence } from '../backend/fence.js';
import type { BlockCache } from './block-cache.js';
import type { Ledger } from './ledger.js';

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

/** Keeps what a device holds within its cap and its card, by dropping caches before it refuses. */
export class Budget {
  private readonly caches: Cache[] = [];

  constructor(
    private readonly source: MemorySource,
    private readonly ledger: Ledger,
    private readonly blocks: BlockCache,
  ) {}

  /** Caches are dropped in the order of their registration. */
  register(cache: Cache): void {
    this.caches.push(cache);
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

  /** The queued work that keeps `dropCaches(false)` from dropping everything. */
  pending(): Fence[] {
    return [...this.blocks.pending(), ...this.caches.flatMap((cache) => cache.pending())];
  }

  /** Gives back every cache; without `wait`, only what no queued work uses. */
  dropCaches(wait: boolean): void {
    for (const cache of this.caches) cache.drop(wait);
    this.blocks.drop(Infinity, wait);
  }

  /** Takes new memory. The driver can refuse what it reported as free, and then the caches go and it is asked again. */
  obtain<Taken>(bytes: number, take: () => Taken | undefined): Taken | undefined {
    if (!this.makeRoom(bytes)) return undefined;
    const taken = take();
    if (taken !== undefined) return taken;
    this.dropCaches(true);
    return take();
  }

  /** Drops as little as it can, and waits for queued work last, until `bytes` more fit the budget and the card. */
  makeRoom(bytes: number): boolean {
    const missing = (): number => bytes - Math.min(this.ledger.room, this.source.status().obtainable);
    let short = missing();
    if (short <= 0) return true;
    if (short > this.reclaimable()) return false;
    const heldBefore = this.ledger.held;
    const needed = short;
    for (const wait of [false, true]) {
      for (const cache of [undefined, ...this.caches]) {
        cache?.drop(wait);
        this.blocks.drop(short, wait);
        if ((short = missing()) <= 0) return true;
      }
    }
    // Small blocks share the driver's pages, so freeing them may not show as free. The driver has the last word.
    return heldBefore - this.ledger.held >= needed;
  }
}
