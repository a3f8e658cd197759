// What arrays are underneath: views of storage, which goes back to the pool with its last view.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { Address } from '../backend/address.js';
import type { DType } from '../core/dtype.js';
import { formatShape, type Shape } from '../core/shape.js';
import { traceClock, tracer, UNASKED_FREES } from '../core/trace.js';
import type { Block } from '../memory/block.js';
import type { Pool } from '../memory/pool.js';
import type { Usage } from '../memory/usage.js';

export interface Storage {
  /** Undefined for an empty array and for wrapped memory. */
  readonly block: Block | undefined;
  readonly usage: Usage;
  /** Of the array that it was made for. */
  readonly bytes: number;
  views: number;
}

export interface View {
  readonly storage: Storage;
  readonly address: Address;
  readonly shape: Shape;
  readonly dtype: DType;
  readonly bytes: number;
  readonly name: string | undefined;
  /** How it ended, such as `disposed`; undefined while it lives. */
  fate: string | undefined;
}

/** A row of `whos`. */
export interface ArrayInfo {
  name: string | undefined;
  shape: number[];
  dtype: DType;
  /** What it keeps from being freed. For a slice that has outlived its array, that is the whole array. */
  bytes: number;
}

export function describeArray({ name, dtype, shape }: Pick<View, 'name' | 'dtype' | 'shape'>): string {
  return `${name ?? 'an unnamed array'} (${dtype}, ${formatShape(shape)})`;
}

let collect: (() => void) | undefined;

export function collectGarbage(): void {
  if (!collect) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc') as () => void;
  }
  collect();
}

const DROPPED = UNASKED_FREES.dropped;

/** One for all devices: once a registry with pending work is itself collected, V8 runs no finalizer ever again. */
const droppedArrays = new FinalizationRegistry<[Views, View]>(([views, view]) => views.end(view, DROPPED));

/** A device's live views. It frees those whose arrays were dropped without `dispose`. */
export class Views {
  /** An array is held strongly for the rest of its turn, as a `WeakRef` would hold it too, at far greater cost. */
  private readonly owners = new Map<View, object>();
  private young: View[] = [];

  /** `device` is what a trace knows the device by. */
  constructor(
    private readonly pool: Pool,
    private readonly device: object,
  ) {}

  add(view: View, owner: object): void {
    view.storage.views++;
    this.owners.set(view, owner);
    if (this.young.push(view) === 1) queueMicrotask(() => this.weaken());
  }

  private weaken(): void {
    for (const view of this.young.splice(0)) {
      const owner = this.owners.get(view);
      if (!owner) continue;
      this.owners.set(view, new WeakRef(owner));
      droppedArrays.register(owner, [this, view]);
    }
  }

  /** With `keepBlock`, the caller takes the block over. */
  end(view: View, fate: string, keepBlock = false): void {
    if (view.fate !== undefined) return;
    view.fate = fate;
    this.owners.delete(view);
    if (this.young.length > 1 && this.young.at(-1) === view) this.young.pop();
    const { storage } = view;
    if (--storage.views > 0 || !storage.block || keepBlock) return;
    const startedAt = traceClock();
    this.pool.release(storage.block);
    const { device } = this;
    tracer?.record({
      kind: 'free',
      call: 'free',
      device,
      startedAt,
      bytes: storage.bytes,
      blocks: [storage.usage],
      reason: fate,
    });
  }

  endAll(fate: string): void {
    for (const view of this.owners.keys()) this.end(view, fate);
  }

  /** Frees the arrays dropped in earlier turns of the event loop now, and says whether there were any. */
  sweep(): boolean {
    const before = this.owners.size;
    if (before > 0) collectGarbage();
    for (const [view, owner] of this.owners) if (owner instanceof WeakRef && !owner.deref()) this.end(view, DROPPED);
    return this.owners.size < before;
  }

  /** The record of queued work for an address that lies in one of our blocks. */
  usageAt(address: Address): Usage | undefined {
    for (const { storage } of this.owners.keys()) {
      const { block } = storage;
      if (block && address >= block.address && address < block.address + block.size) return block.usage;
    }
    return undefined;
  }

  /** Largest first. Views that share memory are one row, and wrapped memory, which is not ours, is none. */
  list(): ArrayInfo[] {
    const rows = new Map<Storage, ArrayInfo>();
    for (const { storage, name, shape, dtype } of this.owners.keys()) {
      const wrapped = !storage.block && storage.bytes > 0;
      if (!wrapped && !rows.has(storage)) rows.set(storage, { name, shape: [...shape], dtype, bytes: storage.bytes });
    }
    return [...rows.values()].sort((a, b) => b.bytes - a.bytes);
  }
}
