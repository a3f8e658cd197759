// How much a thread takes at once: enough to keep memory busy, and little enough for the driver to compile it quickly.
import { itemSize, type DType } from '../../core/dtype.js';
import type { Strides, Walk } from '../description.js';
import type { Workload } from './workload.js';

const WIDEST_ACCESS = 16;
const MOST_WIDTH = 4;
/** Of loads that a thread has in flight. */
const WANTED_BYTES = 64;
const MOST_ELEMENTS = 16;
const MOST_PACKS = 8;
/** Of inputs and targets together, which bounds both registers and code. */
const MOST_ACCESSES = 48;
/** Instructions up to which an expression is written out for several elements. */
const UNROLLED_CODE = 400;
/** A batch for a longer expression. Each turn of its loop moves all of them along. */
const LOOPED_ELEMENTS = 8;

/** A pack is neighbours along one axis that one instruction moves. A batch is the packs that a thread loads together. */
export interface Packing {
  readonly axis: number;
  /** Elements in a pack. */
  readonly width: number;
  /** Packs in a batch. */
  readonly packs: number;
}

export function floorPowerOfTwo(value: number): number {
  return 2 ** Math.floor(Math.log2(Math.max(1, value)));
}

export function ceilPowerOfTwo(value: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(1, value)));
}

/** An array that is read or written at every position. */
export interface Swept {
  readonly dtype: DType;
  readonly strides: Strides;
}

export function sweptInputs({ inputs }: Workload, walk: Walk): (Swept & { readonly slot: number })[] {
  return inputs.flatMap(({ dtype, gathered }, slot) =>
    gathered ? [] : [{ slot, dtype, strides: walk.inputs[slot]! }],
  );
}

export function sweptTargets({ targets }: Workload, walk: Walk): Swept[] {
  return targets.map((dtype, slot) => ({ dtype, strides: walk.targets[slot]! }));
}

/** Packs pay only where all are aligned if the first is. Otherwise neighbouring threads take neighbouring elements. */
function widthOf(arrays: readonly Swept[], axis: number): number {
  const moving = arrays.filter(({ strides }) => strides[axis] !== 0);
  if (moving.length === 0 || moving.some(({ strides }) => strides[axis] !== 1)) return 1;
  const widest = Math.max(...moving.map(({ dtype }) => itemSize(dtype)));
  const width = floorPowerOfTwo(Math.min(MOST_WIDTH, WIDEST_ACCESS / widest, MOST_ACCESSES / arrays.length));
  const aligned = moving.every(({ strides }) =>
    strides.every((stride, other) => other === axis || stride % width === 0),
  );
  return aligned ? width : 1;
}

/** How many elements share one turn of the loop over a batch. */
export function elementsPerTurn({ instructions }: Workload): number {
  return floorPowerOfTwo(UNROLLED_CODE / Math.max(1, instructions));
}

export function packsOf(workload: Workload, width: number): number {
  const { inputs, targets } = workload;
  const bytesRead = inputs.reduce((sum, { dtype }) => sum + itemSize(dtype), 0);
  const elements = Math.min(
    MOST_ELEMENTS,
    WANTED_BYTES / bytesRead,
    MOST_ACCESSES / (inputs.length + targets.length),
    Math.max(LOOPED_ELEMENTS, elementsPerTurn(workload)),
  );
  return floorPowerOfTwo(Math.min(MOST_PACKS, elements / width));
}

export function choosePacking(workload: Workload, arrays: readonly Swept[], axis: number): Packing {
  const width = widthOf(arrays, axis);
  return { axis, width, packs: packsOf(workload, width) };
}

/** The number of packs along each axis. */
export function packedShape({ shape }: Walk, { axis, width }: Packing): number[] {
  return shape.with(axis, Math.ceil(shape[axis]! / width));
}
