// A sum over few lines would leave the card idle, so it is cut into segments, whose sums a reduction adds up.
import { itemSize } from '../../../core/dtype.js';
import { elementCount } from '../../../core/shape.js';
import { clamp } from '../../../core/size.js';
import type { ReduceKernel, TransformKernel, Walk } from '../../description.js';
import { range } from '../lists.js';
import type { Arranged } from './arrange.js';
import { resultLength, type BlockForm, type Chip } from './form.js';

/** Segments fill the card this many times, where scratch memory allows. */
const WAVES = 4;

/** The reduction that reads `bytes` of partial sums, and writes the results. */
export interface Closing {
  readonly description: ReduceKernel;
  readonly walk: Walk;
  readonly bytes: number;
}

/** How many terms a segment has. */
export function turnsOf(block: BlockForm, chip: Chip, kept: number, terms: number, mostSegments: number): number {
  const resident = chip.multiprocessors * block.residentBlocks * block.lines;
  const waves = clamp(Math.floor((mostSegments * kept) / resident), 1, WAVES);
  return Math.ceil(terms / clamp(Math.min(Math.floor((waves * resident) / kept), mostSegments), 1, terms));
}

export function closingOf(description: TransformKernel, walk: Arranged, segments: number): Closing {
  const { store, finish } = description;
  const { shape, keptRank, across } = walk;
  const sizes = [segments, ...shape.slice(0, keptRank), resultLength(description)];
  // Partial sums lie in the order in which threads hold them.
  const order = range(sizes.length);
  if (across.store) order.push(...order.splice(keptRank, 1));
  const strides = sizes.map((_, axis) =>
    elementCount(order.slice(order.indexOf(axis) + 1).map((later) => sizes[later]!)),
  );
  const target = walk.targets[0]!;
  const value = { kind: 'input', slot: 0, dtype: store.dtype } as const;
  return {
    description: { kind: 'reduce', reduction: 'sum', value, finish: finish! },
    walk: {
      shape: sizes,
      inputs: [strides],
      counters: [],
      targets: [[0, ...target.slice(0, keptRank), target.at(-1)!]],
    },
    bytes: elementCount(sizes) * itemSize(store.dtype),
  };
}
