// Gets arrays back that were dropped without `dispose`. V8 does not know what they weigh, so it would take its time.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { getHeapStatistics } from 'node:v8';
import { MiB } from '../core/size.js';

/** Less than this is not worth a collection, which takes some milliseconds. */
const LEAST_GARBAGE = 64 * MiB;
/** A collection takes longer on a larger JavaScript heap, so it has to win more. */
const GARBAGE_OVER_HEAP = 4;
/** A few large arrays are an ordinary program, and should not pay for a collection. */
const LEAST_NEW_ARRAYS = 4;

/** How many arrays, and how many bytes of them, a device must have before it looks for dropped ones. */
export interface Threshold {
  readonly arrays: number;
  readonly bytes: number;
}

/** It doubles, so a program that drops nothing meets it only a few times. */
export function thresholdAbove(arrays: number, bytes: number): Threshold {
  const forHeap = GARBAGE_OVER_HEAP * getHeapStatistics().used_heap_size;
  return { arrays: arrays + LEAST_NEW_ARRAYS, bytes: Math.max(2 * bytes, LEAST_GARBAGE, forHeap) };
}

let turnIsOwed = false;
let comingTurn: Promise<void> | undefined;

/** Call it after making or reading a `WeakRef`, which holds its target until the event loop has turned. */
export function oweTurn(): void {
  turnIsOwed = true;
}

/** Awaits `work`, and meanwhile a turn that is owed. A loop over work that ends at once would never take one. */
export function withOwedTurn<Result>(work: Promise<Result>): Promise<Result> {
  if (!turnIsOwed) return work;
  const turn = (comingTurn ??= nextTurn().then(() => {
    turnIsOwed = false;
    comingTurn = undefined;
  }));
  return work.then((result) => turn.then(() => result));
}
