import { Worker } from 'node:worker_threads';
import { PinlaneError, toError } from '../../core/errors.js';
import type { Operations, Reply, Request } from './worker.js';

/** One file in one instance of the HDF5 library, which is loaded only now. After a failure every call fails. */
export class Hdf5File {
  // The caller's flags, such as --input-type, may not suit a worker. The library's own warnings stay unread.
  readonly #worker = new Worker(new URL('./worker.js', import.meta.url), { execArgv: [], stderr: true });
  readonly #waiting: { resolve: (result: unknown) => void; reject: (error: Error) => void }[] = [];
  readonly #onAbort = (): void => this.#stop(toError(this.signal?.reason));
  #failure: Error | undefined;

  /** `explain` turns what the library reports into the error that callers get. */
  constructor(
    explain: (symptom: string) => PinlaneError,
    private readonly signal?: AbortSignal,
  ) {
    signal?.addEventListener('abort', this.#onAbort);
    this.#worker.on('message', (reply: Reply) => {
      if ('failure' in reply) this.#stop(explain(reply.failure));
      else this.#waiting.shift()?.resolve(reply.result);
      // A reader that is never closed does not keep the process alive.
      if (this.#waiting.length === 0 && !this.#failure) this.#worker.unref();
    });
    this.#worker.on('error', (cause) => {
      this.#stop(new PinlaneError('UNSUPPORTED', `The HDF5 library (h5wasm) cannot run: ${cause.message}`, { cause }));
    });
    this.#worker.on('exit', () => this.#stop(explain('it gave up')));
  }

  call<Name extends keyof Operations>(
    operation: Name,
    ...args: Parameters<Operations[Name]>
  ): Promise<ReturnType<Operations[Name]>> {
    return new Promise((resolve, reject) => {
      this.signal?.throwIfAborted();
      if (this.#failure) throw this.#failure;
      this.#waiting.push({ resolve: resolve as (result: unknown) => void, reject });
      this.#worker.ref();
      this.#worker.postMessage({ operation, args } satisfies Request);
    });
  }

  #stop(failure: Error): void {
    this.#failure ??= failure;
    for (const { reject } of this.#waiting.splice(0)) reject(this.#failure);
  }

  /** Ends the thread, which closes its file and frees its memory. */
  async close(): Promise<void> {
    this.signal?.removeEventListener('abort', this.#onAbort);
    this.#stop(new PinlaneError('DISPOSED', 'The file was closed while it was being read.'));
    await this.#worker.terminate();
  }
}
