// HDF5 reads rectangular boxes, and callers count elements in C order.
import { contiguousStrides, elementCount, type Shape } from '../../core/shape.js';
import { clamp } from '../../core/size.js';

export interface Box {
  readonly start: readonly number[];
  readonly lengths: Shape;
}

/** The library keeps a record for each chunk of a read, so tiny chunks need a bound of their own. */
const MAX_CHUNKS_IN_BOX = 4096;

function indexOf(element: number, shape: Shape): number[] {
  return contiguousStrides(shape).map((stride, axis) => Math.floor(element / stride) % shape[axis]!);
}

/** The largest box that is a range of at most `most` elements from `first` on. */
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

/** Covers an array with boxes of whole chunks, so that each chunk is unpacked once. Later axes grow first. */
export function* chunkBoxes(shape: Shape, chunk: Shape, mostElements: number): Generator<Box> {
  if (elementCount(shape) === 0) return;
  let room = clamp(Math.floor(mostElements / elementCount(chunk)), 1, MAX_CHUNKS_IN_BOX);
  const size = [...chunk];
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    const count = Math.min(room, Math.ceil(shape[axis]! / chunk[axis]!));
    size[axis]! *= count;
    room = Math.floor(room / count);
  }
  const grid = shape.map((length, axis) => Math.ceil(length / size[axis]!));
  for (let i = 0; i < elementCount(grid); i++) {
    const start = indexOf(i, grid).map((index, axis) => index * size[axis]!);
    yield { start, lengths: start.map((at, axis) => Math.min(size[axis]!, shape[axis]! - at)) };
  }
}

/** A box as equal ranges of the array: their length, and the first element of each, in the box's own order. */
export function rangesOf(shape: Shape, { start, lengths }: Box): { length: number; firsts: number[] } {
  const lastPartial = lengths.findLastIndex((length, axis) => length !== shape[axis]);
  const outerAxes = Math.max(0, lastPartial);
  const strides = contiguousStrides(shape);
  let firsts = [start.reduce((sum, index, axis) => sum + index * strides[axis]!, 0)];
  for (let axis = 0; axis < outerAxes; axis++) {
    firsts = firsts.flatMap((first) => Array.from({ length: lengths[axis]! }, (_, i) => first + i * strides[axis]!));
  }
  return { length: elementCount(lengths.slice(outerAxes)), firsts };
}
