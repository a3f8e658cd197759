import { MAX_ELEMENTWISE_RANK } from '../backend/elementwise.js';
import { invalidArgument, unsupported } from '../core/errors.js';
import { contiguousStrides, formatShape, type Shape } from '../core/shape.js';

function padded(shape: Shape, rank: number): number[] {
  return [...new Array<number>(rank - shape.length).fill(1), ...shape];
}

export function broadcastShapes(call: string, a: Shape, b: Shape): number[] {
  const rank = Math.max(a.length, b.length);
  const other = padded(b, rank);
  return padded(a, rank).map((length, axis) => {
    if (length === 1 || other[axis] === 1 || other[axis] === length) return length === 1 ? other[axis]! : length;
    throw invalidArgument(
      `${call} cannot broadcast ${formatShape(a)} with ${formatShape(b)}: counted from the end, ` +
        'each pair of lengths must be equal or have a 1. Reshape one of them.',
    );
  });
}

/** How to step through an array of `shape` along each axis of `result`. */
export function broadcastStrides(shape: Shape, result: Shape): number[] {
  const lengths = padded(shape, result.length);
  return contiguousStrides(lengths).map((stride, axis) => (lengths[axis] === 1 ? 0 : stride));
}

export interface Walk {
  readonly shape: number[];
  /** For each operand. */
  readonly strides: number[][];
  readonly shifts: number[];
}

/** The same walk with as few axes as possible, since each one costs a division for every element. */
export function collapse(shape: Shape, strides: readonly (readonly number[])[], shifts: readonly number[] = []): Walk {
  const walk: Walk = { shape: [], strides: strides.map(() => []), shifts: [] };
  shape.forEach((length, axis) => {
    if (length === 1) return;
    const shift = shifts[axis] ?? 0;
    const continues = strides.every((own, operand) => walk.strides[operand]!.at(-1) === own[axis]! * length);
    if (continues && shift === 0) {
      walk.shape.push(walk.shape.pop()! * length);
      walk.shifts.push(walk.shifts.pop()! * length);
      for (const list of walk.strides) list.pop();
    } else {
      walk.shape.push(length);
      walk.shifts.push(shift);
    }
    strides.forEach((own, operand) => walk.strides[operand]!.push(own[axis]!));
  });
  if (walk.shape.length === 0) return { shape: [1], strides: strides.map(() => [0]), shifts: [0] };
  if (walk.shape.length <= MAX_ELEMENTWISE_RANK) return walk;
  throw unsupported(
    `This needs ${walk.shape.length} separate axes, and the most is ${MAX_ELEMENTWISE_RANK}. Do it in two steps.`,
  );
}
