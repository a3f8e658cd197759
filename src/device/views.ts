// What arrays are underneath: views of storage, which goes back to the pool with its last view.
import type { Address } from '../backend/address.js';
import type { DType } from '../core/dtype.js';
import { formatShape, type Shape } from '../core/shape.js';
import { traceClock, tracer, UNASKED_FREES } from '../core/trace.js';
import type { Block } from '../memory/block.js';
import type { Pool } from '../memory/pool.js';
import type { Usage } from '../memory/usage.js';
import { collectGarbage } from '../core/garbage.js';
import { oweTurn, thresholdAbove } from './collector.js';
import { Scopes, type Scope } from './scopes.js';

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
  /** In elements. */
  readonly strides: readonly number[];
  readonly dtype: DType;
  /** Of its elements. They are one run from `address` only if it is `contiguous`. */
  readonly bytes: number;
  readonly contiguous: boolean;
  readonly name: string | undefined;
  /** The call whose result this is, or is a view of. */
  readonly madeBy?: string | undefined;
  /** How it ended, such as `disposed`; undefined while it lives. */
  fate: string | undefined;
  scope: Scope<this> | undefined;
  /** Its layout as text, once a call has asked for that. */
  key: string | undefined;
}

/** The arrays that a call works on. They are seldom asked for, so the list is made only then. */
export type Operands = () => readonly View[];

/** A row of `whos`. */
export interface ArrayInfo {
  name: string | undefined;
  shape: number[];
  dtype: DType;
  /** What it keeps from being freed. For a slice that has outlived its array, that is the whole array. */
  bytes: number;
}

type Named = Pick<View, 'name' | 'madeBy'>;

/** What a message calls an array. A result has its source's name, and must not be taken for it. */
export function nameInMessage({ name, madeBy }: Named): string {
  if (madeBy === undefined) return name ?? 'an unnamed array';
  return `the ${madeBy} result${name === undefined ? '' : ` derived from ${name}`}`;
}

export function describeArray(array: Named & Pick<View, 'dtype' | 'shape'>): string {
  return `${nameInMessage(array)} (${array.dtype}, ${formatShape(array.shape)})`;
}

const DROPPED = UNASKED_FREES.dropped;

/** One for all devices: once a registry with pending work is itself collected, V8 runs no finalizer ever again. */
const droppedArrays = new FinalizationRegistry<[Views, View]>(([views, view]) => views.end(view, DROPPED));

/** A device's live views. It frees those whose arrays were dropped without `dispose`. */
export class Views {
  readonly scopes = new Scopes<View>();
  /** An array is held strongly for the rest of its turn, as a `WeakRef` would hold it too, at far greater cost. */
  private readonly owners = new Map<View, object>();
  private young: View[] = [];
  private threshold = thresholdAbove(0, 0);
  /** Young arrays cannot be collected, so only these count towards the threshold. */
  private countAtTurn = 0;

  /** `device` is what a trace knows the device by. */
  constructor(
    private readonly pool: Pool,
    private readonly device: object,
  ) {}

  add(view: View, owner: object): void {
    view.storage.views++;
    this.owners.set(view, owner);
    this.scopes.add(view);
    if (this.young.push(view) > 1) return;
    oweTurn();
    queueMicrotask(() => this.weaken());
  }

  private weaken(): void {
    for (const view of this.young.splice(0)) {
      const owner = this.owners.get(view);
      if (!owner) continue;
      this.owners.set(view, new WeakRef(owner));
      droppedArrays.register(owner, [this, view]);
    }
    this.countAtTurn = this.owners.size;
  }

  /** With `keepBlock`, the caller takes the block over. */
  end(view: View, fate: string, keepBlock = false): void {
    if (view.fate !== undefined) return;
    view.fate = fate;
    this.owners.delete(view);
    view.scope?.members.delete(view);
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

  /** Whether arrays have piled up since the last sweep, as they do in a program that drops them. */
  get needsSweep(): boolean {
    return this.countAtTurn >= this.threshold.arrays && this.pool.ledger.lines.live >= this.threshold.bytes;
  }

  /** For a program that has left its largest arrays behind. */
  lowerThreshold(): void {
    const { arrays, bytes } = thresholdAbove(this.owners.size, this.pool.ledger.lines.live);
    this.threshold = { arrays: Math.min(arrays, this.threshold.arrays), bytes: Math.min(bytes, this.threshold.bytes) };
  }

  /**
   * Frees the arrays dropped in earlier turns of the event loop now, and says whether there were any. The caller may
   * hold the last reference to its `operands`, so they stay.
   */
  sweep(operands?: Operands): boolean {
    const before = this.owners.size;
    const spared = operands?.() ?? [];
    if (before > 0) collectGarbage();
    for (const [view, owner] of this.owners) {
      if (owner instanceof WeakRef && !owner.deref() && !spared.includes(view)) this.end(view, DROPPED);
    }
    oweTurn();
    this.countAtTurn = this.owners.size;
    this.threshold = thresholdAbove(this.owners.size, this.pool.ledger.lines.live);
    return this.owners.size < before;
  }

  /** The storage whose block an address lies in, if it is one of ours. */
  storageAt(address: Address): Storage | undefined {
    for (const { storage } of this.owners.keys()) {
      const { block } = storage;
      if (block && address >= block.address && address < block.address + block.size) return storage;
    }
    return undefined;
  }

  /** The oldest view of each storage, largest storage first. Wrapped memory, which is not ours, has none. */
  holders(): View[] {
    const found = new Map<Storage, View>();
    for (const view of this.owners.keys()) {
      const { storage } = view;
      const wrapped = !storage.block && storage.bytes > 0;
      if (!wrapped && !found.has(storage)) found.set(storage, view);
    }
    return [...found.values()].sort((a, b) => b.storage.bytes - a.storage.bytes);
  }
}
