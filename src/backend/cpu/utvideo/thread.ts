import { PinlaneError } from '../../../core/errors.js';
import { WorkerQueue } from '../../../core/worker-queue.js';

/** A worker of the Ut Video encoder or decoder. */
export class Thread<Request, Reply> extends WorkerQueue<Request, Reply> {
  constructor(script: URL, workerData: unknown) {
    super(script, {
      workerData,
      writesOurMemory: true,
      crashed(cause) {
        const code = cause instanceof RangeError ? 'OUT_OF_MEMORY' : 'DRIVER';
        return new PinlaneError(code, `A Ut Video thread stopped: ${cause.message}`, { cause });
      },
      stopped: () => new PinlaneError('DISPOSED', 'The Ut Video threads were stopped.'),
    });
  }
}
