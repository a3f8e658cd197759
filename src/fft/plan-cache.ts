import { ENDED, type Fence } from '../backend/fence.js';
import type { FftPlan, FftRecipe } from '../backend/fft.js';
import { hasCode } from '../core/errors.js';
import { MiB } from '../core/size.js';
import type { Engine } from '../device/engine.js';
import type { Resource } from '../device/operation.js';
import type { Budget, Cache } from '../memory/budget.js';

export const MAX_PLANS = 32;
/** Plans in use do not count against it, and the last transform's stay whatever their size. */
export const MAX_PLAN_BYTES = 256 * MiB;

interface Entry {
  readonly recipe: FftRecipe;
  readonly plan: FftPlan;
  users: number;
  lastUse: Fence;
}

export interface PlanLease extends Resource {
  /** Valid from `acquire` to `release`. */
  readonly plan: FftPlan;
}

function bytesOf({ held }: FftRecipe): number {
  return held.plans + held.workspace;
}

const caches = new WeakMap<Engine, PlanCache>();

/** A device's FFT plans, bounded in count and bytes, on the ledger, and dropped before an allocation fails. */
export class PlanCache implements Cache {
  /** The names of the code paths that have run, for people. */
  readonly pathsTaken = new Set<string>();
  /** Least recently used first. */
  private readonly entries = new Map<string, Entry>();

  static of(engine: Engine): PlanCache {
    let cache = caches.get(engine);
    if (!cache) caches.set(engine, (cache = new PlanCache(engine.pool.budget)));
    return cache;
  }

  private constructor(private readonly budget: Budget) {
    budget.register(this);
  }

  get size(): number {
    return this.entries.size;
  }

  lease(recipe: FftRecipe): PlanLease {
    let entry: Entry | undefined;
    return {
      bytes: bytesOf(recipe),
      get plan() {
        return entry!.plan;
      },
      acquire: () => (entry = this.acquire(recipe)) !== undefined,
      release: (fence) => {
        entry!.users--;
        if (fence) {
          entry!.lastUse = fence;
          this.pathsTaken.add(recipe.path);
        }
        entry = undefined;
      },
    };
  }

  private acquire(recipe: FftRecipe): Entry | undefined {
    const entry = this.entries.get(recipe.key) ?? this.create(recipe);
    if (!entry) return undefined;
    entry.users++;
    this.entries.delete(recipe.key);
    this.entries.set(recipe.key, entry);
    return entry;
  }

  private create(recipe: FftRecipe): Entry | undefined {
    for (const entry of this.unused()) {
      if (this.entries.size >= MAX_PLANS || this.droppable() + bytesOf(recipe) > MAX_PLAN_BYTES) this.evict(entry);
    }
    if (!this.budget.charge(recipe.held)) return undefined;
    let plan: FftPlan | undefined;
    try {
      plan = this.build(recipe);
      return plan && { recipe, plan, users: 0, lastUse: ENDED };
    } finally {
      if (!plan) this.budget.refund(recipe.held);
    }
  }

  /** A plan can need more from the driver than its recipe knows, so a refusal is worth a second try without caches. */
  private build(recipe: FftRecipe): FftPlan | undefined {
    for (let tries = 0; tries < 2; tries++) {
      try {
        return recipe.create();
      } catch (error) {
        if (!hasCode(error, 'OUT_OF_MEMORY')) throw error;
        this.budget.dropCaches(true);
      }
    }
    return undefined;
  }

  private unused(): Entry[] {
    return [...this.entries.values()].filter(({ users }) => users === 0);
  }

  private evict({ recipe, plan, lastUse }: Entry): void {
    lastUse.wait();
    this.entries.delete(recipe.key);
    plan.destroy();
    this.budget.refund(recipe.held);
  }

  droppable(): number {
    return this.unused().reduce((bytes, { recipe }) => bytes + bytesOf(recipe), 0);
  }

  pending(): Fence[] {
    return this.unused().map(({ lastUse }) => lastUse);
  }

  drop(wait: boolean): void {
    for (const entry of this.unused()) if (wait || entry.lastUse.poll()) this.evict(entry);
  }
}
