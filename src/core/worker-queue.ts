import { parentPort } from 'node:worker_threads';
import { PinlaneError } from './errors.js';
import { announceStart, GuardedWorker } from './guarded-worker.js';

export interface WorkerSetup {
  readonly workerData?: unknown;
  /** Keeps what the worker prints on standard error from being shown. */
  readonly quiet?: boolean;
  /** Whether calls may write at addresses that this thread owns. */
  readonly writesOurMemory?: boolean;
  /** The error that requests get once the worker has thrown `cause`. */
  crashed(cause: Error): Error;
  /** The error that they get once it has ended otherwise. By default it is `DISPOSED`. */
  stopped?(): Error;
}

let writingCalls = 0;

/** Whether any worker of this thread may still be writing to its memory for a `call`. */
export function workersMayWrite(): boolean {
  return writingCalls > 0;
}

/** A worker that takes requests in order. It keeps the process alive only while it owes replies. */
export class WorkerQueue<Request, Reply> {
  private readonly worker: GuardedWorker;
  private readonly waiting: { resolve(reply: Reply): void; reject(error: Error): void }[] = [];
  private failure: Error | undefined;

  constructor(
    script: URL,
    private readonly setup: WorkerSetup,
  ) {
    // Flags of this process, such as --input-type, would otherwise be inherited and kill the worker.
    this.worker = new GuardedWorker(script, { workerData: setup.workerData, execArgv: [], stderr: setup.quiet });
    this.worker.on('message', (reply: Reply) => {
      this.waiting.shift()?.resolve(reply);
      if (this.waiting.length === 0) this.worker.unref();
    });
    this.worker.on('error', (cause) => (this.failure ??= setup.crashed(cause)));
    this.worker.on('exit', () => {
      this.failure ??= setup.stopped?.() ?? new PinlaneError('DISPOSED', 'The worker thread was stopped.');
      for (const request of this.waiting.splice(0)) request.reject(this.failure);
    });
    this.worker.unref();
  }

  get hasStarted(): boolean {
    return this.worker.hasStarted;
  }

  /** It rejects only once the thread is gone, so the caller may then free memory that the request named. */
  call(request: Request): Promise<Reply> {
    if (this.failure) return Promise.reject(this.failure);
    const reply = new Promise<Reply>((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      this.worker.ref();
      this.worker.postMessage(request);
    });
    if (!this.setup.writesOurMemory) return reply;
    writingCalls++;
    return reply.finally(() => writingCalls--);
  }

  /** A request that gets no reply. */
  send(request: Request): void {
    this.worker.postMessage(request);
  }

  /** Ends the thread. Requests that wait, and later ones, get `reason` if there is one. */
  async stop(reason?: Error): Promise<void> {
    this.failure ??= reason;
    // A late reply must not let the process end before the thread has.
    this.worker.removeAllListeners('message');
    await this.worker.terminate();
  }
}

/** The worker's side of `call`. The buffers that `moved` names are handed over instead of copied. */
export function serve<Reply>(answer: (request: unknown) => Reply, moved?: (reply: Reply) => ArrayBuffer[]): void {
  parentPort!.on('message', (request) => {
    const reply = answer(request);
    parentPort!.postMessage(reply, moved?.(reply));
  });
  announceStart();
}
