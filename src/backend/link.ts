import type { Address } from './address.js';
import type { Queue } from './fence.js';
import type { Pages } from './os.js';

export type Direction = 'upload' | 'download';

/** A stream with two events, through which one thread at a time can copy. Plain data, so that it reaches a worker. */
export interface LaneHandle {
  readonly library: string;
  readonly context: number;
  readonly stream: number;
  readonly events: readonly [number, number];
}

/** A lane while a thread uses it. */
export interface Lane {
  copy(direction: Direction, target: Address, source: Address, bytes: number): void;
  /** Marks the end of what was queued so far under `slot`, 0 or 1. */
  mark(slot: number): void;
  waitFor(slot: number): void;
}

/** What a probe found between two GPUs. `corrupt` means that peer access is reported but delivers wrong bytes. */
export type PeerStatus = 'works' | 'none' | 'corrupt';

/** A GPU's connection to the host and to other GPUs. */
export interface Link {
  /** The same for every device that is open on one card. */
  readonly card: object;
  /** Whether a kernel can read and write host memory that is not pinned. */
  readonly addressesOrdinaryMemory: boolean;
  /** One for each direction, so that both overlap each other and the compute queue. */
  readonly queues: Readonly<Record<Direction, Queue>>;

  /** Queues a copy by the copy engine on that direction's queue. The host side lies in one pinned region. */
  engineCopy(direction: Direction, target: Address, source: Address, bytes: number): void;
  /** Queues a copy by a kernel on that direction's queue, between addresses that the GPU can reach. */
  kernelCopy(direction: Direction, target: Address, source: Address, bytes: number): void;
  /** The address at which kernels reach pinned host memory. */
  mappedAddress(host: Address): Address;

  /** Probes on first use. */
  peerStatus(source: Link): PeerStatus;
  /** Queues a copy from `from`'s memory into this device's, on the upload queue. */
  peerCopy(target: Address, from: Link, source: Address, bytes: number): void;

  /** Page-locks whole pages for every GPU. Returns how to undo that, or why it was refused. */
  lock(address: Address, bytes: number): (() => void) | string;
  /** Page-locked memory that is fast to upload and very slow for the CPU to read; or why it was refused. */
  allocateWriteCombined(bytes: number): Pages | string;

  /** Lane `index`, made on first use and kept until the device closes. */
  lane(index: number): LaneHandle;
  /** The error for a failure that a lane reported from any thread. */
  laneError(status: number): Error;
}
