// HDF5 reads rectangular boxes, and callers count elements in C order.
import { contiguousStrides, elementCount, type Shape } from '../../core/shape.js';
import { clamp } from '../../core/size.js';
import { indexOf, offsetOf, type Box } from '../../core/strides.js';

/** The library keeps a record for each chunk of a read, so tiny chunks need a bound of their own. */
const MAX_CHUNKS_IN_BOX = 4096;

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
  let firsts = [offsetOf(start, strides)];
  for (let axis = 0; axis < outerAxes; axis++) {
    firsts = firsts.flatMap((first) => Array.from({ length: lengths[axis]! }, (_, i) => first + i * strides[axis]!));
  }
  return { length: elementCount(lengths.slice(outerAxes)), firsts };
}
