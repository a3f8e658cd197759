import { availableParallelism } from 'node:os';
import type { Timing } from '../core/trace.js';
import { needFineTimers } from './windows/timers.js';

/** The end of some queued work. Nothing here throws: work that failed has ended too, and has an `error`. */
export interface Fence {
  /** Whether the work has ended. Never blocks. */
  poll(): boolean;
  /** Blocks until the work has ended, without help from the event loop. */
  wait(): void;
  readonly error?: Error | undefined;
  /** A driver event that a GPU queue can wait for by itself, while there is one. */
  readonly event?: number | undefined;
  /** Fences with the same `queue` end in the order in which they were made. */
  readonly queue?: object;
  /** When the work ran, while the process is being profiled. */
  readonly timing?: Timing | undefined;
}

/** Work that runs in the order in which it was submitted. */
export interface Queue {
  /**
   * Calls `work`, which queues its steps here, so that they run after `blockers`. It waits on the calling thread for
   * a blocker that the device cannot wait for. When it throws, nothing that `work` queued is still running.
   * Work that `isBrief` takes microseconds, and may share its fence with more of its kind.
   */
  submit(blockers: readonly Fence[], work: () => void, isBrief?: boolean): Fence;
  /** Blocks until all that was submitted has ended. */
  drain(): void;
}

export function endedFence(error?: Error): Fence {
  return { poll: () => true, wait: () => undefined, error };
}

export const ENDED = endedFence();

/** A timer is up to 1 ms late, so short waits spin through the event loop instead, if there is a core to spare. */
const SPIN_MS = availableParallelism() > 2 ? 50 : 0.3;

const waiters = new Map<() => void, Fence>();
let lastActivity = 0;
let timer: NodeJS.Timeout | undefined;
let spinning = false;

function soon(action: () => void): NodeJS.Timeout {
  needFineTimers();
  return setTimeout(action, 1);
}

function pollWaiters(): void {
  spinning = false;
  timer = undefined;
  for (const [wake, fence] of waiters) {
    if (!fence.poll()) continue;
    waiters.delete(wake);
    lastActivity = performance.now();
    wake();
  }
  if (waiters.size > 0) schedulePoll();
}

function schedulePoll(): void {
  if (spinning) return;
  clearTimeout(timer);
  spinning = performance.now() - lastActivity < SPIN_MS;
  if (spinning) setImmediate(pollWaiters);
  else timer = soon(pollWaiters);
}

/** Resolves when the work has ended, well or badly. It leaves the event loop free and keeps the process alive. */
export function ended(fence: Fence): Promise<void> {
  if (fence.poll()) return Promise.resolve();
  return new Promise((resolve) => {
    waiters.set(resolve, fence);
    lastActivity = performance.now();
    schedulePoll();
  });
}

export async function allEnded(fences: Iterable<Fence>): Promise<void> {
  await Promise.all(Array.from(fences, ended));
}

/** Like `ended`, but rejects when the work failed. */
export async function succeeded(fence: Fence): Promise<void> {
  await ended(fence);
  if (fence.error) throw fence.error;
}
