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
/** An event costs half as much as a launch. Whoever waits for the first of these waits some microseconds longer. */
const MOST_BRIEF_WORK_FOR_AN_EVENT = 32;

export function createStream(card: Card): number {
  return card.read('cuStreamCreate', STREAM_NON_BLOCKING);
}

export function createEvent(card: Card): number {
  return card.read('cuEventCreate', EVENT_DISABLE_TIMING);
}

class StreamFence implements Fence {
  error: Error | undefined;
  /** From when it is recorded until it has ended. */
  recorded: number | undefined;

  constructor(
    readonly queue: Stream,
    readonly timing?: Timing,
  ) {}

  get event(): number | undefined {
    this.queue.close(this);
    return this.recorded;
  }

  poll(): boolean {
    if (this.event !== undefined) this.queue.observe(this, 'cuEventQuery');
    return this.recorded === undefined;
  }

  wait(): void {
    if (this.event !== undefined) this.queue.observe(this, 'cuEventSynchronize');
  }
}

/** A CUDA stream, with an event after each piece of work, or after several brief ones. */
export class Stream implements Queue {
  readonly handle: number;
  /** Oldest first. */
  private readonly pending = new Set<StreamFence>();
  private readonly spareEvents: number[] = [];
  /** The fence of the latest brief work, while nobody has asked for its event. */
  private open: { readonly fence: StreamFence; pieces: number } | undefined;
  private stopwatch: Stopwatch | undefined;

  constructor(readonly card: Card) {
    this.handle = createStream(card);
  }

  submit(blockers: readonly Fence[], work: () => void, isBrief = false): Fence {
    if (!isBrief || tracer || this.open?.pieces === MOST_BRIEF_WORK_FOR_AN_EVENT) this.close();
    try {
      for (const blocker of blockers) {
        if (blocker.queue === this) continue;
        const { event } = blocker;
        if (event === undefined) {
          blocker.wait();
        } else {
          this.close();
          this.card.call('cuStreamWaitEvent', this.handle, event, 0);
        }
      }
      if (tracer) {
        const timing = (this.stopwatch ??= Stopwatch.retain(this.card)).time(this.handle, work);
        return this.record(new StreamFence(this, timing));
      }
      work();
      if (!isBrief) return this.record(new StreamFence(this));
      this.open ??= { fence: new StreamFence(this), pieces: 0 };
      this.open.pieces++;
      return this.open.fence;
    } catch (error) {
      this.card.undo('cuStreamSynchronize', this.handle);
      throw error;
    }
  }

  private record(fence: StreamFence): Fence {
    if (this.spareEvents.length === 0 && this.pending.size >= RECYCLE_FROM) {
      for (const earlier of this.pending) if (!earlier.poll()) break;
    }
    if (this.spareEvents.length === 0) this.spareEvents.push(createEvent(this.card));
    this.card.call('cuEventRecord', this.spareEvents.at(-1), this.handle);
    fence.recorded = this.spareEvents.pop();
    this.pending.add(fence);
    return fence;
  }

  /** Records the event of the open fence, if that is `fence`. Without an event, its work is waited for here. */
  close(fence = this.open?.fence): void {
    if (!fence || fence !== this.open?.fence) return;
    this.open = undefined;
    try {
      this.record(fence);
    } catch (error) {
      fence.error = toError(error);
      this.card.undo('cuStreamSynchronize', this.handle);
    }
  }

  /** Asks the driver about a fence. When it has ended, so have all before it. */
  observe(fence: StreamFence, call: 'cuEventQuery' | 'cuEventSynchronize'): void {
    let failure: Error | undefined;
    try {
      const status = this.card.attempt(call, fence.recorded);
      if (status === STATUS.notReady) return;
      if (status !== STATUS.success) throw this.card.error(call, status);
    } catch (error) {
      failure = toError(error);
      this.card.undo('cuStreamSynchronize', this.handle);
    }
    for (const earlier of this.pending) {
      this.pending.delete(earlier);
      this.spareEvents.push(earlier.recorded!);
      earlier.recorded = undefined;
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
    this.close();
    [...this.pending].at(-1)?.wait();
  }

  destroy(): void {
    this.drain();
    this.stopwatch?.release();
    for (const event of this.spareEvents.splice(0)) this.card.undo('cuEventDestroy_v2', event);
    this.card.undo('cuStreamDestroy_v2', this.handle);
  }
}
