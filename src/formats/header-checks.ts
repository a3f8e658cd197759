// Checks that every format makes of what a header says.
import { show } from '../core/arguments.js';
import { elementCount, MAX_RANK, type Shape } from '../core/shape.js';
import { MiB } from '../core/size.js';
import { badFile, damaged } from './file-errors.js';

export const MAX_HEADER_BYTES = MiB;

export function checkStoredShape(name: string, shape: Shape): Shape {
  if (shape.length > MAX_RANK) throw badFile(name, `it has ${shape.length} axes, and the limit is ${MAX_RANK}.`);
  const isCount = (value: number): boolean => Number.isSafeInteger(value) && value >= 0;
  if (shape.every(isCount) && isCount(elementCount(shape))) return shape;
  throw damaged(name, `no array has the shape ${show(shape)}`);
}

export function lastAxis(shape: Shape): number {
  return Math.max(0, shape.length - 1);
}

/** The first axis whose length is not 1, as MATLAB chooses it. */
export function firstLongAxis(shape: Shape): number {
  const axis = shape.findIndex((length) => length !== 1);
  return Math.max(0, axis);
}
