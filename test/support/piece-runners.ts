// Parallel tasks that tell which thread ran what.
import { threadId } from 'node:worker_threads';
import { PinlaneError } from '#lib/core/errors.js';
import { ParallelTask } from '#lib/backend/cpu/parallel.js';

export const sharedInts = (length) => new Int32Array(new SharedArrayBuffer(4 * length));
export const nap = (ms) => Atomics.wait(sharedInts(1), 0, 0, ms);

export function startMarker({ home, live, refuses }) {
  if (refuses && threadId !== home) throw new RangeError('no room');
  Atomics.add(live, 0, 1);
  return {
    run({ runs, owners, inside, failsAway }, piece) {
      if (failsAway && threadId !== home && Atomics.add(inside, 1, 1) === 1) {
        throw new PinlaneError('OUT_OF_MEMORY', 'a piece failed');
      }
      Atomics.add(inside, 0, 1);
      nap(failsAway && threadId !== home ? 100 : 1);
      Atomics.add(runs, piece, 1);
      owners[piece] = threadId;
      Atomics.sub(inside, 0, 1);
    },
    release: () => Atomics.sub(live, 0, 1),
  };
}

export function markerTask(refuses = false) {
  const live = sharedInts(1);
  return { live, task: new ParallelTask(import.meta.url, startMarker, { home: threadId, live, refuses }) };
}

export function markerJob(count, failsAway = false) {
  return { runs: sharedInts(count), owners: sharedInts(count), inside: sharedInts(2), failsAway };
}

/** Runs jobs, without letting the event loop turn, until `wanted` threads share one. Returns how many did. */
export function runUntilShared(task, wanted, rounds = 1000) {
  let seen = 0;
  for (let round = 0; round < rounds && seen < wanted; round++) {
    const job = markerJob(40);
    task.run(job, 40);
    if (job.runs.some((runs) => runs !== 1)) throw new Error(`Pieces ran ${job.runs.join()} times.`);
    seen = new Set(job.owners).size;
  }
  return seen;
}
