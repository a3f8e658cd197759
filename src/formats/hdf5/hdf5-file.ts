import { PinlaneError, toError } from '../../core/errors.js';
import { WorkerQueue } from '../../core/worker-queue.js';
import type { Operations, Reply, Request } from './worker.js';

function cannotRun(cause: Error): PinlaneError {
  return new PinlaneError('UNSUPPORTED', `The HDF5 library (h5wasm) cannot run: ${cause.message}`, { cause });
}

/** One file in one instance of the HDF5 library, which is loaded only now. After a failure every call fails. */
export class Hdf5File {
  // The library's own warnings stay unread.
  readonly #worker = new WorkerQueue<Request, Reply>(new URL('./worker.js', import.meta.url), {
    quiet: true,
    crashed: cannotRun,
    stopped: () => this.explain('it gave up'),
  });
  readonly #onAbort = (): void => void this.#worker.stop(toError(this.signal?.reason));

  /** `explain` turns what the library reports into the error that callers get. */
  constructor(
    private readonly explain: (symptom: string) => PinlaneError,
    private readonly signal?: AbortSignal,
  ) {
    signal?.addEventListener('abort', this.#onAbort);
  }

  async call<Name extends keyof Operations>(
    operation: Name,
    ...args: Parameters<Operations[Name]>
  ): Promise<ReturnType<Operations[Name]>> {
    this.signal?.throwIfAborted();
    const reply = await this.#worker.call({ operation, args });
    if ('result' in reply) return reply.result as ReturnType<Operations[Name]>;
    const failure = this.explain(reply.failure);
    void this.#worker.stop(failure);
    throw failure;
  }

  /** Ends the thread, which closes its file and frees its memory. */
  close(): Promise<void> {
    this.signal?.removeEventListener('abort', this.#onAbort);
    return this.#worker.stop(new PinlaneError('DISPOSED', 'The file was closed while it was being read.'));
  }
}
