// Orders and merges the axes of a transform's walk.
import { itemSize } from '../../../core/dtype.js';
import { elementCount } from '../../../core/shape.js';
import type { Strides, TransformKernel, Walk } from '../../description.js';
import { nodesOf } from '../../slots.js';
import { mergeAxes, pickAxes } from '../../walk.js';
import { range } from '../lists.js';
import type { Across } from './form.js';

/** First the axes whose lines are kept, then those that are summed, and last the transformed one. */
export interface Arranged extends Walk {
  readonly keptRank: number;
  readonly across: Across;
}

/** Puts last among the kept axes the one that memory runs along, if it is not the transformed one. */
export function arrange(description: TransformKernel, walk: Walk): Arranged {
  const axis = walk.axis!;
  const target = walk.targets[0]!;
  const others = range(walk.shape.length).filter((other) => other !== axis && walk.shape[other]! > 1);
  const isSummed = (other: number): boolean => description.finish !== undefined && target[other] === 0;
  const volumeOf = (strides: Strides): number => elementCount(walk.shape.filter((_, index) => strides[index] !== 0));
  const [source] = nodesOf([description.load])
    .flatMap((node) => (node.kind === 'input' ? [{ strides: walk.inputs[node.slot]!, dtype: node.dtype }] : []))
    .sort((a, b) => volumeOf(b.strides) - volumeOf(a.strides));
  const leading = source?.strides ?? target;
  const falling = others.sort((a, b) => Math.abs(leading[b]!) - Math.abs(leading[a]!));
  const [kept, summed] = [falling.filter((other) => !isSummed(other)), falling.filter(isSummed)];
  const nearestIn = (strides: Strides): number | undefined =>
    kept
      .filter((other) => strides[other] !== 0 && Math.abs(strides[other]!) < Math.abs(strides[axis]!))
      .sort((a, b) => Math.abs(strides[a]!) - Math.abs(strides[b]!))[0];
  const [forLoad, forStore] = [nearestIn(leading), nearestIn(description.finish ? leading : target)];
  const inner = forLoad ?? forStore;
  const order = inner === undefined ? kept : [...kept.filter((other) => other !== inner), inner];
  const merged = mergeAxes(pickAxes(walk, [...order, ...summed, axis]));
  const summedRank = description.finish ? merged.targets[0]!.slice(0, -1).filter((stride) => stride === 0).length : 0;
  const across = {
    load: forLoad === undefined ? undefined : itemSize(source?.dtype ?? description.load.dtype),
    store: forStore === undefined || forStore !== inner ? undefined : itemSize(description.store.dtype),
  };
  return { ...merged, keptRank: merged.shape.length - 1 - summedRank, across };
}
