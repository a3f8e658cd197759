// Strided views. The element at `index` lies at `offset + Σ index[axis] * strides[axis]`, counted in elements.
import { checkShape, contiguousStrides, elementCount, type Shape } from './shape.js';

export interface Strided {
  readonly shape: Shape;
  readonly strides: readonly number[];
  readonly offset: number;
}

/** Makes one view from another, or gives undefined where no strides can express it. */
export type Restride = (view: Strided) => Strided | undefined;

export function inCOrder(shape: Shape): Strided {
  return { shape, strides: contiguousStrides(shape), offset: 0 };
}

/** Whether the elements follow each other in C order, with no gaps. */
export function isContiguous({ shape, strides }: Omit<Strided, 'offset'>): boolean {
  let expected = 1;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    if (shape[axis] !== 1 && strides[axis] !== expected) return shape.includes(0);
    expected *= shape[axis]!;
  }
  return true;
}

/** The elements from the lowest to the highest, counted from the one at index 0. */
export function extentOf({ shape, strides }: Omit<Strided, 'offset'>): { first: number; count: number } {
  if (shape.includes(0)) return { first: 0, count: 0 };
  let [first, count] = [0, 1];
  shape.forEach((length, axis) => {
    const reach = (length - 1) * strides[axis]!;
    first += Math.min(0, reach);
    count += Math.abs(reach);
  });
  return { first, count };
}

/** False only if each axis steps over all that the finer ones reach, which proves that no element comes twice. */
export function mayRepeat({ shape, strides }: Omit<Strided, 'offset'>): boolean {
  if (shape.includes(0)) return false;
  const axes = shape.flatMap((length, axis) => (length > 1 ? [{ length, step: Math.abs(strides[axis]!) }] : []));
  let reach = 0;
  for (const { length, step } of axes.sort((a, b) => a.step - b.step)) {
    if (step <= reach) return true;
    reach += (length - 1) * step;
  }
  return false;
}

/** Index i of `axis` is `start + i * step`. A step of 0 repeats one element. */
export function sliced(view: Strided, axis: number, start: number, count: number, step = 1): Strided {
  const stride = view.strides[axis]!;
  return {
    shape: view.shape.with(axis, count),
    strides: view.strides.with(axis, stride * step || 0),
    offset: view.offset + start * stride,
  };
}

/** Axis i is `axes[i]`. An axis that is left out stays at index 0, and an undefined one is new, of length 1. */
export function rearranged({ shape, strides, offset }: Strided, axes: readonly (number | undefined)[]): Strided {
  return {
    shape: axes.map((axis) => (axis === undefined ? 1 : shape[axis]!)),
    strides: axes.map((axis) => (axis === undefined ? 0 : strides[axis]!)),
    offset,
  };
}

/** Repeats axes of length 1, and adds axes in front. */
export function broadcast(view: Strided, shape: Shape): Strided {
  const added = shape.length - view.shape.length;
  const strides = shape.map((length, axis) => (view.shape[axis - added] === length ? view.strides[axis - added]! : 0));
  return { shape, strides, offset: view.offset };
}

/** Element [i, …, j] is element `i * step + j` of `axis`: j is a new last axis. */
export function windowed(view: Strided, axis: number, size: number, step: number): Strided {
  const starts = sliced(view, axis, 0, Math.floor((view.shape[axis]! - size) / step) + 1, step);
  return {
    shape: checkShape([...starts.shape, size]),
    strides: [...starts.strides, view.strides[axis]!],
    offset: view.offset,
  };
}

/** The same elements in C order under another shape. Axes can be joined only where they are stepped through as one. */
export function reshaped(view: Strided, shape: Shape): Strided | undefined {
  if (isContiguous(view)) return { ...inCOrder(shape), offset: view.offset };
  const runs: { length: number; stride: number }[] = [];
  view.shape.forEach((length, axis) => {
    if (length === 1) return;
    const stride = view.strides[axis]!;
    const outer = runs.at(-1)?.stride === stride * length ? runs.pop()!.length : 1;
    runs.push({ length: outer * length, stride });
  });
  const strides: number[] = [];
  let run = { length: 1, stride: 1 };
  for (const length of shape.toReversed()) {
    if (run.length === 1 && length > 1) run = runs.pop()!;
    if (run.length % length !== 0) return undefined;
    strides.unshift(run.stride);
    run = { length: run.length / length, stride: run.stride * length };
  }
  return { shape, strides, offset: view.offset };
}

/** A rectangular part of an array. */
export interface Box {
  readonly start: readonly number[];
  readonly lengths: Shape;
}

export function indexOf(element: number, shape: Shape): number[] {
  return contiguousStrides(shape).map((stride, axis) => Math.floor(element / stride) % shape[axis]!);
}

export function offsetOf(index: readonly number[], strides: readonly number[]): number {
  return index.reduce((sum, at, axis) => sum + at * strides[axis]!, 0);
}

/** The largest box that is a range of at most `most` elements from `first` on, in C order. */
export function leadingBox(shape: Shape, first: number, most: number): Box {
  const start = indexOf(first, shape);
  const strides = contiguousStrides(shape);
  const outer = strides.findIndex((stride) => first % stride === 0 && stride <= most);
  const lengths = shape.map((length, axis) => {
    if (axis !== outer) return axis < outer ? 1 : length;
    return Math.min(length - start[axis]!, Math.floor(most / strides[axis]!));
  });
  return { start, lengths };
}

/** Covers `count` elements from `first` on, in C order. */
export function* boxesOf(shape: Shape, first: number, count: number): Generator<Box> {
  for (let done = 0; done < count;) {
    const box = leadingBox(shape, first + done, count - done);
    done += elementCount(box.lengths);
    yield box;
  }
}
