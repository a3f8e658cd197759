import { checkInteger, show } from './arguments.js';
import { itemSize, type DType } from './dtype.js';
import { invalidArgument } from './errors.js';

export type Shape = readonly number[];

export interface ArrayType {
  readonly shape: Shape;
  readonly dtype: DType;
}

/** NumPy's limit too. */
export const MAX_RANK = 64;

export function elementCount(shape: Shape): number {
  let count = 1;
  for (const length of shape) count *= length;
  return count;
}

export function byteLengthOf({ shape, dtype }: ArrayType): number {
  return elementCount(shape) * itemSize(dtype);
}

/** A private copy of a user's shape. A bare number is a shape of one axis. */
export function checkShape(value: unknown): number[] {
  const lengths: unknown = typeof value === 'number' ? [value] : value;
  if (!Array.isArray(lengths) || lengths.length > MAX_RANK) {
    throw invalidArgument(`A shape is a list of at most ${MAX_RANK} lengths, such as [2, 3], not ${show(value)}.`);
  }
  const shape: number[] = [];
  for (const length of lengths) shape.push(checkInteger('Each length of a shape', length, 0));
  if (!Number.isSafeInteger(elementCount(shape))) {
    throw invalidArgument(`The shape ${formatShape(shape)} has more elements than can be counted.`);
  }
  return shape;
}

/** The position of an axis, where negative ones count from the end. */
export function checkAxis(value: unknown, shape: Shape): number {
  const axis = checkInteger('An axis', value);
  const rank = shape.length;
  if (axis >= -rank && axis < rank) return (axis + rank) % rank;
  const choices = rank === 0 ? 'a scalar has no axes' : `use ${-rank} to ${rank - 1}`;
  throw invalidArgument(`Axis ${axis} is out of range for the shape ${formatShape(shape)}: ${choices}.`);
}

/** One axis or a list of different ones. */
export function checkAxes(value: unknown, shape: Shape): number[] {
  const axes = (Array.isArray(value) ? Array.from(value as unknown[]) : [value]).map((axis) => checkAxis(axis, shape));
  if (new Set(axes).size < axes.length) throw invalidArgument(`The axes ${show(value)} name one axis twice.`);
  return axes;
}

export function sameShape(a: Shape, b: Shape): boolean {
  return a.length === b.length && a.every((length, axis) => length === b[axis]);
}

/** Steps, in elements, along each axis of an array in C order. */
export function contiguousStrides(shape: Shape): number[] {
  const strides = shape.map(() => 1);
  for (let axis = shape.length - 1; axis > 0; axis--) strides[axis - 1] = strides[axis]! * shape[axis]!;
  return strides;
}

export function formatShape(shape: Shape): string {
  return shape.length === 0 ? 'scalar' : shape.join('x');
}
