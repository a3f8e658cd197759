import { availableParallelism } from 'node:os';
import type { Fence } from '../backend/fence.js';
import { PinlaneError, toError } from '../core/errors.js';
import { warnOnce } from '../core/warning.js';
import { WorkerQueue } from '../core/worker-queue.js';
import { napOn, STATE, unitCount, workOn, type Job } from './job.js';

/** More threads than this gain nothing: the host's memory is then the limit. */
const MOST_THREADS = 12;

const cores = availableParallelism();

/** One core stays with the event loop where there are enough. */
export const CREW_SIZE = Math.min(MOST_THREADS, cores > 2 ? cores - 1 : cores);

/** The calling thread prefers the lane of the last worker, which small jobs do not wake. */
const CALLER = CREW_SIZE - 1;

const workers: WorkerQueue<Job, never>[] = [];
let cannotHire = false;

function giveUpHiring(cause: Error): Error {
  cannotHire = true;
  warnOnce('no workers', `Copies run on the main thread, because a worker could not start: ${cause.message}`);
  return cause;
}

function hire(): void {
  try {
    const workerData = { index: workers.length };
    workers.push(new WorkerQueue(new URL('./crew-worker.js', import.meta.url), { workerData, crashed: giveUpHiring }));
  } catch (error) {
    giveUpHiring(toError(error));
  }
}

/** A job on the crew: threads that start on first need and never keep the process alive. */
export class CrewRun implements Fence {
  private readonly job: Job;
  private readonly units: number;

  /** With no `threads`, the calling thread does all of it now. */
  constructor(
    work: Omit<Job, 'state'>,
    private readonly threads: number,
    private readonly explain = (status: number): Error => new PinlaneError('DRIVER', `A copy failed (${status}).`),
  ) {
    const bytes = 4 * STATE.length;
    this.job = { ...work, state: new Int32Array(threads > 0 ? new SharedArrayBuffer(bytes) : new ArrayBuffer(bytes)) };
    this.units = unitCount(this.job);
    if (threads === 0) {
      while (workOn(this.job, CALLER) !== 'exhausted');
      return;
    }
    const wanted = Math.min(threads, this.units, CREW_SIZE);
    for (let index = 0; index < wanted; index++) {
      if (index === workers.length && !cannotHire) hire();
      workers[index]?.send(this.job);
    }
  }

  get error(): Error | undefined {
    const status = Atomics.load(this.job.state, STATE.failure);
    return status === 0 ? undefined : this.explain(status);
  }

  private get done(): boolean {
    return Atomics.load(this.job.state, STATE.done) >= this.units;
  }

  poll(): boolean {
    // Until a worker is up, and for good if none ever is, the job moves on by a unit each time it is looked at.
    if (this.threads > 0 && !this.done && !workers[0]?.hasStarted) workOn(this.job, CALLER);
    return this.done;
  }

  /** Works on the calling thread until no unit is left to take. */
  help(): this {
    while (workOn(this.job, CALLER) === 'worked');
    return this;
  }

  wait(): void {
    while (!this.help().done) napOn(this.job, 0.2);
  }

  /** Units that have begun still finish. */
  cancel(): void {
    Atomics.store(this.job.state, STATE.cancelled, 1);
  }
}
