// The same positions, walked along fewer or other axes.
import type { Strides, Walk } from './description.js';

function everyStrides({ inputs, counters, targets }: Walk): Strides[] {
  return [...inputs, ...counters, ...targets];
}

/** Keeps these axes, in this order. */
export function pickAxes(walk: Walk, axes: readonly number[]): Walk {
  const pick = (values: Strides): Strides => axes.map((axis) => values[axis]!);
  const { shape, inputs, counters, targets, axis } = walk;
  return {
    shape: pick(shape),
    inputs: inputs.map(pick),
    counters: counters.map(pick),
    targets: targets.map(pick),
    axis: axis === undefined ? undefined : axes.indexOf(axis),
  };
}

/** Outermost first, by the size of `strides`. Axes that tie keep their order. */
export function sortAxes(walk: Walk, strides: Strides): Walk {
  const axes = walk.shape.map((_, axis) => axis);
  return pickAxes(
    walk,
    axes.sort((a, b) => Math.abs(strides[b]!) - Math.abs(strides[a]!)),
  );
}

/** Drops axes of length 1, and joins neighbours that every operand steps through as one. A scan's axis stays as it is. */
export function mergeAxes(walk: Walk): Walk {
  const all = everyStrides(walk);
  const kept: number[] = [];
  const shape: number[] = [];
  walk.shape.forEach((length, axis) => {
    if (length === 1 && axis !== walk.axis) return;
    const outer = kept.at(-1);
    const continues =
      outer !== undefined &&
      outer !== walk.axis &&
      axis !== walk.axis &&
      all.every((strides) => strides[outer] === strides[axis]! * length);
    if (continues) kept.pop();
    kept.push(axis);
    shape.push(continues ? shape.pop()! * length : length);
  });
  return { ...pickAxes(walk, kept), shape };
}
