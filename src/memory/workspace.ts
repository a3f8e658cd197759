import type { Fence } from '../backend/fence.js';
import type { Block } from './block.js';
import type { Cache } from './budget.js';
import type { Pool } from './pool.js';

/** The one scratch block that a device's operations share. They run in order, so they never need it at once. */
export class Workspace implements Cache {
  private block: Block | undefined;
  private borrowed = false;

  constructor(private readonly pool: Pool) {
    pool.budget.register(this);
  }

  /** A block of at least `bytes`, safe from being dropped until `giveBack`. */
  borrow(bytes: number): Block | undefined {
    if (!this.block || this.block.size < bytes) {
      this.drop();
      this.block = this.pool.allocate(bytes, 'workspace');
    }
    this.borrowed = this.block !== undefined;
    return this.block;
  }

  giveBack(): void {
    this.borrowed = false;
  }

  droppable(): number {
    return this.borrowed ? 0 : (this.block?.size ?? 0);
  }

  pending(): Fence[] {
    return this.block?.usage.pending() ?? [];
  }

  /** The pool takes it back as it is, queued work and all. */
  drop(): void {
    if (!this.block || this.borrowed) return;
    this.pool.release(this.block);
    this.block = undefined;
  }
}
