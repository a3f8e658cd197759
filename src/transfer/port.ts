import type { Address } from '../backend/address.js';
import type { Backend } from '../backend/backend.js';
import type { Fence } from '../backend/fence.js';
import type { Link } from '../backend/link.js';
import { addressOf } from '../backend/os.js';
import type { Usage } from '../memory/usage.js';
import { hostUsage } from './host-usage.js';
import { PinnedPool } from './pinned-pool.js';
import { Staging } from './staging.js';

/** What one device keeps for its copies. */
export class Port {
  readonly pinned: PinnedPool;
  /** Undefined on the CPU, whose arrays are host memory. */
  readonly gpu: { readonly link: Link; readonly staging: Staging } | undefined;
  /** The copies to and from this device that have not ended. */
  readonly copies = new Set<Fence>();

  constructor(
    readonly backend: Backend,
    pinnedBudget: number | null,
  ) {
    const { link } = backend;
    this.pinned = new PinnedPool(link, pinnedBudget);
    this.gpu = link && { link, staging: new Staging(link, this.pinned) };
  }

  /** Gives back the pinned memory that nothing uses. */
  trim(): void {
    this.gpu?.staging.drop();
    this.pinned.dropSpare();
  }
}

/** One side of a copy. */
export interface CopyEnd {
  readonly address: Address;
  readonly usage: Usage;
  /** The device whose memory this is. */
  readonly port?: Port;
  /** The user's typed array, referenced so that it outlives the copy. */
  readonly data?: ArrayBufferView;
}

export function hostEnd(data: ArrayBufferView): CopyEnd {
  return { address: addressOf(data), usage: hostUsage, data };
}

export function offsetEnd(end: CopyEnd, bytes: number): CopyEnd {
  return { ...end, address: end.address + bytes };
}
