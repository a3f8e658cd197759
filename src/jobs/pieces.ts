// The geometry of pieces: boxes of an array, and the runs of a file in which they lie.
import { itemSize } from '../core/dtype.js';
import { contiguousStrides, elementCount, type Shape } from '../core/shape.js';
import { BLOCK_BYTES } from '../formats/direct-file.js';
import { isTransformed, type Crop, type Side, type Sweep } from './sweep.js';

export interface Box {
  readonly start: readonly number[];
  readonly extent: Shape;
}

/** `count` elements from position `at` of a piece. They lie from element `first` of the file, or nowhere. */
export interface Run {
  readonly at: number;
  readonly count: number;
  readonly first: number | undefined;
}

export function pieceCount(shape: Shape, extent: Shape): number {
  return elementCount(shape.map((length, axis) => Math.ceil(length / extent[axis]!)));
}

/** Covers the array with boxes of `extent`, smaller ones at its ends. */
export function* boxesOf(shape: Shape, extent: Shape): Generator<Box> {
  const counts = shape.map((length, axis) => Math.ceil(length / extent[axis]!));
  const strides = contiguousStrides(counts);
  for (let index = 0; index < elementCount(counts); index++) {
    const start = counts.map((count, axis) => (Math.floor(index / strides[axis]!) % count) * extent[axis]!);
    yield { start, extent: start.map((first, axis) => Math.min(extent[axis]!, shape[axis]! - first)) };
  }
}

export function targetExtent(sweep: Sweep, extent: Shape): Shape {
  return sweep.order.map((axis, at) => (isTransformed(sweep, axis) ? sweep.target.shape[at]! : extent[axis]!));
}

export function targetBox(sweep: Sweep, { start, extent }: Box): Box {
  return { start: sweep.order.map((axis) => start[axis]!), extent: targetExtent(sweep, extent) };
}

/** The innermost axis that a piece holds only part of, or -1. */
export function cutAxis(shape: Shape, extent: Shape): number {
  return extent.findLastIndex((length, axis) => length < shape[axis]!);
}

/** How many of a piece's elements follow one another in the array. */
export function runLength(shape: Shape, extent: Shape): number {
  return elementCount(extent.slice(Math.max(0, cutAxis(shape, extent))));
}

/** Whether all runs start on a block of the file's values. */
export function isAligned({ shape, dtype, crop }: Side, extent: Shape): boolean {
  const cut = cutAxis(shape, extent);
  const steps = contiguousStrides(shape).flatMap((stride, axis) => {
    if (axis > cut || shape[axis] === 1) return [];
    return axis === cut ? [stride * extent[axis]!] : [stride];
  });
  if (crop && crop.seen < elementCount(shape)) steps.push(crop.seen, crop.stored);
  return steps.every((step) => (step * itemSize(dtype)) % BLOCK_BYTES === 0);
}

function* cropped(at: number, count: number, first: number, { seen, stored, kept }: Crop): Generator<Run> {
  for (let done = 0; done < count;) {
    const within = (first + done) % seen;
    const slab = (first + done - within) / seen;
    const length = Math.min(count - done, (within < kept ? kept : seen) - within);
    yield { at: at + done, count: length, first: within < kept ? slab * stored + within : undefined };
    done += length;
  }
}

/** The runs that make up `count` elements of a box from its element `from` on. Their `at` counts from there. */
export function* runsOf({ shape, crop }: Side, { start, extent }: Box, from: number, count: number): Generator<Run> {
  const length = runLength(shape, extent);
  const strides = contiguousStrides(shape);
  const steps = contiguousStrides(extent);
  for (let at = 0; at < count;) {
    const position = from + at;
    let first = 0;
    for (let axis = 0; axis < shape.length; axis++) {
      first += (start[axis]! + (Math.floor(position / steps[axis]!) % extent[axis]!)) * strides[axis]!;
    }
    const taken = Math.min(count - at, length - (position % length));
    if (crop) yield* cropped(at, taken, first, crop);
    else yield { at, count: taken, first };
    at += taken;
  }
}

/** The elements in the file of a side. */
export function storedCount({ shape, crop }: Side): number {
  return crop ? (elementCount(shape) / crop.seen) * crop.stored : elementCount(shape);
}
