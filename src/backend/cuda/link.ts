import type { Address } from '../address.js';
import type { Direction, LaneHandle, Link, PeerStatus } from '../link.js';
import type { Pages } from '../os.js';
import { Card } from './card.js';
import { STATUS } from './driver.js';
import { COPY_CALL } from './lane.js';
import type { CudaMemory } from './memory.js';
import { probePeers } from './peer.js';
import { createEvent, createStream, type Stream } from './stream.js';

const PORTABLE_AND_MAPPED = 3;
const WRITE_COMBINED = 4;

const COPY_THREADS = 256;
/** The bytes that one block moves in one sweep (`kernels/cuda/copy.cu`). */
const COPY_BLOCK_BYTES = COPY_THREADS * 4 * 16;

export class CudaLink implements Link {
  readonly addressesOrdinaryMemory: boolean;
  private readonly copyBlocks: number;
  private readonly lanes: LaneHandle[] = [];
  private readonly laneStreams: number[] = [];
  private readonly laneEvents: number[] = [];

  constructor(
    readonly card: Card,
    private readonly memory: CudaMemory,
    readonly queues: Readonly<Record<Direction, Stream>>,
  ) {
    this.addressesOrdinaryMemory = card.attribute('pageableMemoryAccess') !== 0;
    this.copyBlocks = 4 * card.attribute('multiprocessors');
  }

  engineCopy(direction: Direction, target: Address, source: Address, bytes: number): void {
    this.card.call(COPY_CALL[direction], target, source, bytes, this.queues[direction].handle);
  }

  kernelCopy(direction: Direction, target: Address, source: Address, bytes: number): void {
    const blocks = Math.min(this.copyBlocks, Math.ceil(bytes / COPY_BLOCK_BYTES));
    const kernel = this.card.kernel('copy', 'copy_bytes');
    this.queues[direction].launch(kernel, blocks, COPY_THREADS, { target, source, bytes });
  }

  mappedAddress(host: Address): Address {
    return this.card.read('cuMemHostGetDevicePointer_v2', host, 0);
  }

  peerStatus(source: CudaLink): PeerStatus {
    return probePeers(this.card, source.card);
  }

  peerCopy(target: Address, from: CudaLink, source: Address, bytes: number): void {
    if (from.card !== this.card) {
      from.memory.virtual?.share(source, bytes, this.card);
      this.memory.virtual?.share(target, bytes, from.card);
    }
    const stream = this.queues.upload.handle;
    this.card.call('cuMemcpyPeerAsync', target, this.card.context, source, from.card.context, bytes, stream);
  }

  private refusal(status: number): string {
    if (status === STATUS.alreadyRegistered) return 'another library has already pinned part of this memory';
    return `the driver or the OS refused to pin more memory: ${this.card.driver.statusName(status)}`;
  }

  /** Pinned memory belongs to a context and can outlive its device, so it holds the card. */
  private heldUntil(giveBack: () => void): () => void {
    const card = Card.retain(this.card.ordinal);
    return () => {
      giveBack();
      card.release();
    };
  }

  lock(address: Address, bytes: number): (() => void) | string {
    const status = this.card.attempt('cuMemHostRegister_v2', address, bytes, PORTABLE_AND_MAPPED);
    if (status !== STATUS.success) return this.refusal(status);
    return this.heldUntil(() => this.card.undo('cuMemHostUnregister', address));
  }

  allocateWriteCombined(bytes: number): Pages | string {
    const result = new BigUint64Array(1);
    const status = this.card.attempt('cuMemHostAlloc', result, bytes, PORTABLE_AND_MAPPED | WRITE_COMBINED);
    if (status !== STATUS.success) return this.refusal(status);
    const address = Number(result[0]);
    return { address, bytes, free: this.heldUntil(() => this.card.undo('cuMemFreeHost', address)) };
  }

  lane(index: number): LaneHandle {
    const { card } = this;
    const kept = (list: number[], handle: number): number => list[list.push(handle) - 1]!;
    return (this.lanes[index] ??= card.measured(() => ({
      library: card.driver.library.path,
      context: card.context,
      stream: kept(this.laneStreams, createStream(card)),
      events: [kept(this.laneEvents, createEvent(card)), kept(this.laneEvents, createEvent(card))],
    })));
  }

  laneError(status: number): Error {
    return this.card.error('A copy', status);
  }

  destroy(): void {
    for (const event of this.laneEvents) this.card.undo('cuEventDestroy_v2', event);
    for (const stream of this.laneStreams) this.card.undo('cuStreamDestroy_v2', stream);
  }
}
