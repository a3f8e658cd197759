// How one operand's part of a tile gets from its array to its plane, or back: in runs of bytes, which are rearranged
// inside the arena if need be.
import type { Strides } from '../description.js';
import { RAW_BYTES } from './arena.js';
import { axesByStride, product } from './schedule.js';

/** Reading this many unwanted bytes costs less than the call that it saves. */
const CHEAP_GAP_BYTES = 128;

/** An axis, with its step on the side of the array and on the side of the plane. */
export interface Loop {
  readonly count: number;
  readonly outer: number;
  readonly inner: number;
}

/** All in bytes. */
export interface Route {
  readonly runBytes: number;
  /** From the tile's first position back to the start of its run. */
  readonly lead: number;
  /** Over the runs, from the array to where they lie end to end. */
  readonly runs: readonly Loop[];
  /** Over the elements, from those runs to the plane. None where the runs are the plane. */
  readonly moves: readonly Loop[] | undefined;
}

const ONCE: Loop = { count: 1, outer: 0, inner: 0 };

function denseSteps(shape: readonly number[], size: number): number[] {
  return shape.map((_, axis) => size * product(shape.slice(axis + 1)));
}

function loopsOver(shape: readonly number[], outer: readonly number[], size: number): Loop[] {
  const loops: Loop[] = [];
  denseSteps(shape, size).forEach((inner, axis) => {
    const [count, step, last] = [shape[axis]!, outer[axis]!, loops.at(-1)];
    if (count === 1) return;
    loops.push({ count: last?.outer === step * count ? loops.pop()!.count * count : count, outer: step, inner });
  });
  return loops;
}

/** At least two. One call takes the last two, so they are the plane's innermost and the best partner for it. */
export function elementLoops(shape: readonly number[], outer: readonly number[], size: number): Loop[] {
  const loops = loopsOver(shape, outer, size);
  const columns = loops.pop() ?? ONCE;
  const worth = ({ count, outer }: Loop): number => (outer === size ? 4 * count : count);
  return [ONCE, ...loops.sort((a, b) => worth(a) - worth(b)), columns];
}

/** A route that writes touches the operand's own elements only. One that reads also takes small gaps between them. */
export function routeOf(tile: readonly number[], strides: Strides, size: number, writes: boolean): Route {
  const shape = writes ? tile.map((length, axis) => (strides[axis] === 0 ? 1 : length)) : tile;
  const steps = strides.map((stride) => stride * size);
  const runCounts = shape.map((length, axis) => (steps[axis] === 0 ? 1 : length));
  let [runBytes, lead] = [size, 0];
  for (const axis of axesByStride(strides, shape)) {
    const step = Math.abs(steps[axis]!);
    const reach = step * (shape[axis]! - 1);
    const fits = ((runBytes + reach) * product(runCounts)) / shape[axis]! <= RAW_BYTES;
    if (writes ? step !== runBytes : step > runBytes + CHEAP_GAP_BYTES || !fits) break;
    runBytes += reach;
    if (steps[axis]! < 0) lead += reach;
    runCounts[axis] = 1;
  }
  const rawSteps = denseSteps(runCounts, runBytes).map((step, axis) => (runCounts[axis]! > 1 ? step : steps[axis]!));
  const isDense = denseSteps(shape, size).every((step, axis) => shape[axis] === 1 || step === rawSteps[axis]);
  const moves = isDense ? undefined : elementLoops(shape, rawSteps, size);
  return { runBytes, lead, runs: loopsOver(runCounts, steps, runBytes), moves };
}
