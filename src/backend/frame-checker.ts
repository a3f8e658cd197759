import { availableParallelism } from 'node:os';
import { MiB } from '../core/size.js';
import type { CheckRequest, CheckSetup, FrameCheck } from './cpu/utvideo/check-worker.js';
import { largestValidFrame } from './cpu/utvideo/decoder.js';
import { Thread } from './cpu/utvideo/thread.js';
import type { FrameFormat } from './utvideo.js';

export type { FrameCheck };

const WORKER = new URL('./cpu/utvideo/check-worker.js', import.meta.url);
/** A thread decodes about this much in the time that another takes to start. */
const BYTES_PER_THREAD = 8 * MiB;

/** Decodes the frames of a file on all cores. */
export class FrameChecker {
  private readonly threads: Thread<CheckRequest, FrameCheck>[];
  private checked = 0;

  constructor(
    path: string,
    private readonly format: FrameFormat,
    expectedBytes: number,
  ) {
    const setup: CheckSetup = { path, format };
    const length = Math.min(availableParallelism(), Math.ceil(expectedBytes / BYTES_PER_THREAD));
    this.threads = Array.from({ length }, () => new Thread(WORKER, setup));
  }

  /** How many checks at once keep every thread busy. */
  get depth(): number {
    return 4 * this.threads.length;
  }

  /** Checks the frame in this range of the file. */
  check({ position, bytes }: CheckRequest): Promise<FrameCheck> {
    if (bytes > largestValidFrame(this.format))
      return Promise.resolve({ fault: 'it is larger than any frame of this size' });
    const check = this.threads[this.checked++ % this.threads.length]!.call({ position, bytes });
    // Its turn to be awaited may come later, or never.
    check.catch(() => undefined);
    return check;
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.stop()));
  }
}
