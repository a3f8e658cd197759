// Copies and clears memory, on all cores where there is enough of it.
import { MiB } from '../../core/size.js';
import type { Address } from '../address.js';
import { fillBytes, moveBytes } from '../os.js';
import { ParallelTask, type PieceRunner } from './parallel.js';

const PIECE_BYTES = 2 * MiB;
/** Less than this is over before a thread has woken. */
const LEAST_SHARED_BYTES = 8 * MiB;

interface Move {
  readonly target: Address;
  /** Undefined for zeros. */
  readonly source: Address | undefined;
  readonly bytes: number;
}

export function startMoving(): PieceRunner<Move> {
  return {
    run({ target, source, bytes }, piece) {
      const skipped = piece * PIECE_BYTES;
      const count = Math.min(PIECE_BYTES, bytes - skipped);
      if (source === undefined) fillBytes(target + skipped, 0, count);
      else moveBytes(target + skipped, source + skipped, count);
    },
  };
}

const task = new ParallelTask(import.meta.url, startMoving, undefined);

function move(job: Move): void {
  task.run(job, Math.ceil(job.bytes / PIECE_BYTES), job.bytes < LEAST_SHARED_BYTES ? 1 : Infinity);
}

/** The ranges do not overlap. */
export function copyOnAllCores(target: Address, source: Address, bytes: number): void {
  move({ target, source, bytes });
}

export function zeroOnAllCores(target: Address, bytes: number): void {
  move({ target, source: undefined, bytes });
}
