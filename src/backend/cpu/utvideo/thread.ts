import { parentPort, Worker } from 'node:worker_threads';
import { PinlaneError } from '../../../core/errors.js';

/** A worker that answers requests in order. It keeps the process alive only while it has some. */
export class Thread<Request, Reply> {
  private readonly worker: Worker;
  private readonly waiting: { resolve(reply: Reply): void; reject(error: Error): void }[] = [];
  private failure: Error | undefined;

  constructor(script: URL, workerData: unknown) {
    this.worker = new Worker(script, { workerData, execArgv: [] });
    this.worker.on('message', (reply: Reply) => {
      this.waiting.shift()?.resolve(reply);
      if (this.waiting.length === 0) this.worker.unref();
    });
    this.worker.on('error', (cause) => {
      const code = cause instanceof RangeError ? 'OUT_OF_MEMORY' : 'DRIVER';
      this.failure = new PinlaneError(code, `A Ut Video thread stopped: ${cause.message}`, { cause });
    });
    this.worker.on('exit', () => {
      this.failure ??= new PinlaneError('DISPOSED', 'The Ut Video threads were stopped.');
      for (const request of this.waiting.splice(0)) request.reject(this.failure);
    });
    this.worker.unref();
  }

  call(request: Request): Promise<Reply> {
    if (this.failure) return Promise.reject(this.failure);
    return new Promise((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      this.worker.ref();
      this.worker.postMessage(request);
    });
  }

  async stop(): Promise<void> {
    // A late reply must not let the process end before the thread has.
    this.worker.removeAllListeners('message');
    await this.worker.terminate();
  }
}

/** The worker's side of a `Thread`. */
export function serve(answer: (request: unknown) => unknown): void {
  parentPort!.on('message', (request) => parentPort!.postMessage(answer(request)));
}
