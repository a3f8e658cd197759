// Runs a fused formula whole where it holds little besides its result, and else piece by piece.
import { add } from '../array/operations.js';
import { hasCode } from '../core/errors.js';
import { byteLengthOf, elementCount, type ArrayType, type Shape } from '../core/shape.js';
import { MiB } from '../core/size.js';
import type { DeviceArray } from '../device/device-array.js';
import { Tracing } from '../device/tracing.js';
import type { Fused } from '../fuse/fuse.js';

/** For all the arrays of one piece. A transform's scratch comes on top. */
const MOST_BYTES = 48 * MiB;
/** Asking the device what it has takes longer than trying this much. */
const FEW_BYTES = 4 * MiB;

/** A part of one axis. An axis that is not cut has none. */
export type Range = { readonly start: number; readonly count: number } | undefined;
export type Box = readonly Range[];

export interface Job<Args extends [DeviceArray, ...unknown[]]> {
  readonly formula: Fused<Args, DeviceArray>;
  /** How many independent parts the work has along each of the first axes of the result. */
  readonly extent: Shape;
  /** Where it has length 1 and the extent has more, the pieces are summed. */
  readonly result: ArrayType;
  argumentsFor(box: Box): Args;
  /** For a formula whose values have yet to be cut to size: how a piece gets into the result. */
  readonly put?: (result: DeviceArray, piece: DeviceArray, box: Box) => void;
  /** The same for all of them at once, in a form that can be traced. */
  readonly finish?: (whole: DeviceArray) => DeviceArray;
}

/** The part of an array in a box. An axis of length 1 serves all parts, and the axis `but` stays whole. */
export function within(a: DeviceArray, box: Box, but?: number): DeviceArray {
  return box.reduce(
    (part, range, axis) =>
      range && axis !== but && a.shape[axis] !== 1
        ? part.slice(range.start, range.start + range.count, { axis })
        : part,
    a,
  );
}

function putOrAdd(result: DeviceArray, piece: DeviceArray, box: Box): void {
  const place = within(result, box);
  const adds = box.some((range, axis) => range && range.start > 0 && result.shape[axis] === 1);
  place.set(adds ? add(piece, place, { consume: true }) : piece);
}

/** The lengths of a piece that is at most `share` of the whole, or else the least one. Outer axes are cut first. */
function pieceShape(extent: Shape, share: number): Shape {
  return extent.map((length, axis) => {
    const most = Math.max(1, Math.floor(share * elementCount(extent.slice(0, axis + 1))));
    return Math.ceil(length / Math.ceil(length / most));
  });
}

function* boxesOf(extent: Shape, piece: Shape, outer: Box = []): Generator<Box, void, void> {
  const [length, most] = [extent[outer.length], piece[outer.length]!];
  if (length === undefined) return yield outer;
  for (let start = 0; start < length; start += most) {
    const range = most < length ? { start, count: Math.min(most, length - start) } : undefined;
    yield* boxesOf(extent, piece, [...outer, range]);
  }
}

export function inPieces<Args extends [DeviceArray, ...unknown[]]>(job: Job<Args>): DeviceArray {
  const { formula, extent, put = putOrAdd, finish } = job;
  const all = job.argumentsFor([]);
  if (Tracing.current) return finish ? finish(formula(...all)) : formula(...all);
  const { device } = all[0];
  if (elementCount(job.result.shape) === 0) return device.empty(job.result.shape, job.result.dtype);

  const made = formula.explain(...all).flatMap(({ results }) => results.map(byteLengthOf));
  const allBytes = made.reduce((sum, bytes) => sum + bytes, 0);
  const extraBytes = finish ? allBytes : allBytes - (made.at(-1) ?? 0);
  function run(piece: Shape): DeviceArray {
    if (elementCount(piece) === elementCount(extent) && !finish) return formula(...all);
    const result = device.empty(job.result.shape, job.result.dtype, { name: all[0].name });
    for (const box of boxesOf(extent, piece)) device.scope(() => put(result, formula(...job.argumentsFor(box)), box));
    return result;
  }

  const spare = extraBytes <= FEW_BYTES ? Infinity : device.memory().available - byteLengthOf(job.result);
  for (let room = Math.min(MOST_BYTES, spare / 2); ; room = Math.min(room, extraBytes) / 4) {
    const piece = extraBytes <= room ? extent : pieceShape(extent, room / allBytes);
    try {
      return device.scope(() => run(piece));
    } catch (error) {
      // Blocks are rounded up and plans take memory, so a piece that should fit may not.
      if (!hasCode(error, 'OUT_OF_MEMORY') || extraBytes === 0 || elementCount(piece) === 1) throw error;
    }
  }
}

/** For a formula that takes each line along `axis` to one line of the result. */
export function lineByLine<Rest extends unknown[]>(
  formula: Fused<[DeviceArray, ...Rest], DeviceArray>,
  [a, ...rest]: [DeviceArray, ...Rest],
  { axis, length, dtype }: { axis: number; length: number; dtype: ArrayType['dtype'] },
): DeviceArray {
  return inPieces<[DeviceArray, ...Rest]>({
    formula,
    extent: a.shape.with(axis, 1),
    result: { shape: a.shape.with(axis, length), dtype },
    argumentsFor: (box) => [within(a, box), ...rest],
  });
}
