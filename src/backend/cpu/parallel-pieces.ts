// What the threads of a parallel task share: their messages, and the counters from which they claim pieces.
import type { ErrorCode } from '../../core/errors.js';

/** What one thread keeps of a task between jobs. */
export interface PieceRunner<Job> {
  /** Pieces run in any order and at the same time, so none may write what another reads or writes. */
  run(job: Job, piece: number): void;
  /** Gives memory back at once. Never throws. */
  release?(): void;
}

export type Order =
  | { readonly kind: 'learn'; readonly task: number; readonly url: string; readonly name: string; setup: unknown }
  | { readonly kind: 'run'; readonly task: number; readonly job: unknown; readonly counters: Int32Array }
  | { readonly kind: 'forget'; readonly task: number }
  | { readonly kind: 'end' };

/** An error's own fields do not survive cloning. */
export interface Failure {
  readonly error: Error;
  readonly code: ErrorCode | undefined;
}

const TOTAL = 0;
const THREADS = 1;
const NEXT = 2;
const ENDED = 3;
const FAILED = 4;

/** The pieces of one job. Every job has counters of its own, so a thread that comes late finds nothing to claim. */
export class Pieces {
  private readonly total: number;

  constructor(readonly counters: Int32Array) {
    this.total = counters[TOTAL]!;
  }

  static of(total: number, threads: number): Pieces {
    const counters = new Int32Array(new SharedArrayBuffer(4 * (FAILED + 1)));
    counters[TOTAL] = total;
    counters[THREADS] = threads;
    return new Pieces(counters);
  }

  get unclaimed(): number {
    return Math.max(0, this.total - Atomics.load(this.counters, NEXT));
  }

  get failed(): boolean {
    return Atomics.load(this.counters, FAILED) !== 0;
  }

  /** Runs pieces until none is left. One that throws is reported before it counts as ended, and cancels the rest. */
  work(run: (piece: number) => void, report: (thrown: unknown) => void): void {
    const { counters, total } = this;
    for (let turn; (turn = Atomics.add(counters, NEXT, 1)) < total;) {
      let ended = 1;
      try {
        run(this.pieceAt(turn));
      } catch (thrown) {
        ended += Math.max(0, total - Atomics.exchange(counters, NEXT, total));
        Atomics.store(counters, FAILED, 1);
        report(thrown);
      } finally {
        if (Atomics.add(counters, ENDED, ended) + ended === total) Atomics.notify(counters, ENDED);
      }
    }
  }

  /** Blocks until no thread is in a piece, or ever will be. */
  wait(): void {
    for (let ended; (ended = Atomics.load(this.counters, ENDED)) < this.total;) {
      Atomics.wait(this.counters, ENDED, ended);
    }
  }

  /** Pieces that run at the same time lie far apart, or several threads would each zero the same fresh huge page. */
  private pieceAt(turn: number): number {
    const threads = this.counters[THREADS]!;
    const stretch = turn % threads;
    const start = stretch * Math.floor(this.total / threads) + Math.min(stretch, this.total % threads);
    return start + Math.floor(turn / threads);
  }
}
