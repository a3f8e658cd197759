import { toError } from '../../core/errors.js';
import { tracer, type Timing } from '../../core/trace.js';
import type { Fence, Queue } from '../fence.js';
import type { Card, ShippedKernel } from './card.js';
import { STATUS } from './driver.js';
import { Stopwatch } from './stopwatch.js';
import type { Fields } from './struct-arguments.js';

const STREAM_NON_BLOCKING = 1;
const EVENT_DISABLE_TIMING = 2;
/** Events of fences that nobody polls are taken back once this many are out. */
const RECYCLE_FROM = 32;

export function createStream(card: Card): number {
  return card.read('cuStreamCreate', STREAM_NON_BLOCKING);
}

export function createEvent(card: Card): number {
  return card.read('cuEventCreate', EVENT_DISABLE_TIMING);
}

class StreamFence implements Fence {
  error: Error | undefined;

  constructor(
    readonly queue: Stream,
    public event: number | undefined,
    readonly timing: Timing | undefined,
  ) {}

  poll(): boolean {
    if (this.event !== undefined) this.queue.observe(this, 'cuEventQuery');
    return this.event === undefined;
  }

  wait(): void {
    if (this.event !== undefined) this.queue.observe(this, 'cuEventSynchronize');
  }
}

/** A CUDA stream, with an event after each piece of work. */
export class Stream implements Queue {
  readonly handle: number;
  /** Oldest first. */
  private readonly pending = new Set<StreamFence>();
  private readonly spareEvents: number[] = [];
  private stopwatch: Stopwatch | undefined;

  constructor(readonly card: Card) {
    this.handle = createStream(card);
  }

  submit(blockers: readonly Fence[], work: () => void): Fence {
    try {
      for (const blocker of blockers) {
        if (blocker.queue === this) continue;
        if (blocker.event === undefined) blocker.wait();
        else this.card.call('cuStreamWaitEvent', this.handle, blocker.event, 0);
      }
      if (tracer) return this.mark((this.stopwatch ??= Stopwatch.retain(this.card)).time(this.handle, work));
      work();
      return this.mark();
    } catch (error) {
      this.card.undo('cuStreamSynchronize', this.handle);
      throw error;
    }
  }

  private mark(timing?: Timing): Fence {
    if (this.spareEvents.length === 0 && this.pending.size >= RECYCLE_FROM) {
      for (const fence of this.pending) if (!fence.poll()) break;
    }
    if (this.spareEvents.length === 0) this.spareEvents.push(createEvent(this.card));
    this.card.call('cuEventRecord', this.spareEvents.at(-1), this.handle);
    const fence = new StreamFence(this, this.spareEvents.pop(), timing);
    this.pending.add(fence);
    return fence;
  }

  /** Asks the driver about a fence. When it has ended, so have all before it. */
  observe(fence: StreamFence, call: 'cuEventQuery' | 'cuEventSynchronize'): void {
    let failure: Error | undefined;
    try {
      const status = this.card.attempt(call, fence.event);
      if (status === STATUS.notReady) return;
      if (status !== STATUS.success) throw this.card.error(call, status);
    } catch (error) {
      failure = toError(error);
      this.card.undo('cuStreamSynchronize', this.handle);
    }
    for (const earlier of this.pending) {
      this.pending.delete(earlier);
      this.spareEvents.push(earlier.event!);
      earlier.event = undefined;
      earlier.error = failure;
      if (earlier === fence) break;
    }
  }

  /** Launches one of our kernels. `fields` names every field of its one parameter, and nothing else. */
  launch({ handle, packed, pointers }: ShippedKernel, blocks: number, threads: number, fields: Fields): void {
    packed.assign(fields);
    this.card.call('cuLaunchKernel', handle, blocks, 1, 1, threads, 1, 1, 0, this.handle, pointers, null);
  }

  drain(): void {
    [...this.pending].at(-1)?.wait();
  }

  destroy(): void {
    this.drain();
    this.stopwatch?.release();
    for (const event of this.spareEvents.splice(0)) this.card.undo('cuEventDestroy_v2', event);
    this.card.undo('cuStreamDestroy_v2', this.handle);
  }
}
