// How reductions and scans share out a walk. It has outer axes, whose positions are independent lines, and inner axes,
// which each line is combined along. Several threads, its lanes, share a line; several blocks, one for each segment, may too.
import { itemSize } from '../../core/dtype.js';
import { elementCount } from '../../core/shape.js';
import type { Strides, Walk } from '../description.js';
import { mergeAxes, pickAxes } from '../walk.js';
import type { Settings } from './arguments.js';
import { WARP } from './builder.js';
import { layOut, stepSettings, withUnitAxis, type Layout } from './layout.js';
import { range } from './lists.js';
import { ceilPowerOfTwo, choosePacking, packedShape, type Packing, type Swept } from './packing.js';
import type { Launch } from './program.js';
import type { Workload } from './workload.js';

export const THREADS = 256;
/** Enough to fill the largest card several times. It is the same on all, so that the order of a sum is too. */
const WANTED_BLOCKS = 4096;
/** Neighbouring threads that stay on neighbouring lines, where memory runs across the lines. */
const LEAST_NEIGHBOURS = 32;
/** Packs of one line that lie together. With fewer, memory counts as running across the lines. */
const LEAST_STRETCH = 8;
/** Packs for each thread, below which a further segment does not pay. */
const LEAST_SHARE = 16;

export interface SweepForm {
  readonly layout: Layout;
  /** Its axis is the last outer one, so that a pack holds several lines, or the last inner one. */
  readonly packing: Packing;
  readonly outerRank: number;
}

/** Both are powers of two. A thread's number is made of, from the lowest bits: a neighbour, a lane, and further lines. */
interface Seating {
  readonly neighbours: number;
  readonly lanes: number;
}

export interface Sweep {
  readonly form: SweepForm;
  readonly settings: Settings;
  /** These three count packs. */
  readonly lines: number;
  /** Side by side in memory. */
  readonly adjacentLines: number;
  /** Along one line. */
  readonly positions: number;
}

export function linesInPack({ packing, outerRank }: SweepForm): number {
  return packing.axis < outerRank ? packing.width : 1;
}

/** The size of each step through the array that has the most bytes. Axes that it is broadcast along count as slowest. */
function leadingSteps({ shape }: Walk, arrays: readonly Swept[]): Strides {
  const bytesOf = ({ dtype, strides }: Swept): number =>
    itemSize(dtype) * elementCount(shape.filter((_, axis) => strides[axis] !== 0));
  const largest = arrays.toSorted((a, b) => bytesOf(b) - bytesOf(a))[0];
  return shape.map((_, axis) => Math.abs(largest?.strides[axis] ?? 0) || Number.MAX_SAFE_INTEGER);
}

/** Outer axes and then inner ones, at least one of each, merged and in the order of memory. */
export function orderAxes(
  walk: Walk,
  isInner: (walk: Walk, axis: number) => boolean,
  arrays: readonly Swept[],
): { walk: Walk; outerRank: number } {
  const steps = leadingSteps(walk, arrays);
  const order = (a: number, b: number): number =>
    Number(isInner(walk, a)) - Number(isInner(walk, b)) || steps[b]! - steps[a]!;
  let merged = mergeAxes(pickAxes(walk, range(walk.shape.length).sort(order)));
  const outerRank = merged.shape.filter((_, axis) => !isInner(merged, axis)).length;
  if (outerRank === merged.shape.length) merged = withUnitAxis(merged, outerRank, 0);
  return outerRank > 0 ? { walk: merged, outerRank } : { walk: withUnitAxis(merged, 0, 0), outerRank: 1 };
}

/** `arrays` are those that move in packs. */
export function sweepOf(
  workload: Workload,
  walk: Walk,
  outerRank: number,
  arrays: readonly Swept[],
  mostPacks = Infinity,
): Sweep {
  const steps = leadingSteps(walk, arrays);
  const [lastOuter, lastInner] = [outerRank - 1, walk.shape.length - 1];
  const chosen = choosePacking(workload, arrays, steps[lastOuter]! < steps[lastInner]! ? lastOuter : lastInner);
  const packing = { ...chosen, packs: Math.min(chosen.packs, mostPacks) };
  const { layout, settings } = layOut(walk);
  const packed = packedShape(walk, packing);
  const lines = elementCount(packed.slice(0, outerRank));
  const positions = elementCount(packed.slice(outerRank));
  const stretch = elementCount(packed.filter((_, axis) => axis >= outerRank && steps[axis]! < steps[lastOuter]!));
  return {
    form: { layout, packing, outerRank },
    settings: { ...settings, ...stepSettings(layout, packed), lines, positions },
    lines,
    adjacentLines: stretch < Math.min(positions, LEAST_STRETCH) ? packed[lastOuter]! : 1,
    positions,
  };
}

function blocksFor(lines: number, lanes: number): number {
  return Math.ceil((lines * lanes) / THREADS);
}

/** As few lanes as read whole stretches of memory and make `wantedBlocks`. */
function seat({ form, lines, adjacentLines, positions }: Sweep, wantedBlocks: number): Seating {
  const neighbours = Math.min(ceilPowerOfTwo(adjacentLines), THREADS);
  const most = Math.min(
    ceilPowerOfTwo(positions / form.packing.packs),
    THREADS / Math.min(neighbours, LEAST_NEIGHBOURS),
  );
  let lanes = Math.min(most, Math.max(1, WARP / neighbours));
  while (lanes < most && blocksFor(lines, lanes) < wantedBlocks) lanes *= 2;
  return { neighbours: Math.min(neighbours, THREADS / lanes), lanes };
}

function seatingSettings({ neighbours, lanes }: Seating): Settings {
  return { neighbourBits: Math.log2(neighbours), laneBits: Math.log2(lanes) };
}

/** Blocks along y take the segments. Lines are cut only where they make fewer than `enoughBlocks` when whole. */
export function launchOver(sweep: Sweep, enoughBlocks: number, mostSegments: number): Omit<Launch, 'entry'> {
  const { form, lines, positions } = sweep;
  const seating = seat(sweep, 2 * enoughBlocks);
  const blocks = blocksFor(lines, seating.lanes);
  const wanted = blocks < enoughBlocks ? Math.ceil(WANTED_BLOCKS / blocks) : 1;
  const cuts = Math.max(1, Math.floor(Math.min(wanted, mostSegments, positions / (seating.lanes * LEAST_SHARE))));
  const batch = seating.lanes * form.packing.packs;
  const batches = Math.ceil(positions / cuts / batch);
  const segments = Math.ceil(positions / (batches * batch));
  // Sums of sums, each of about this many terms, keep the rounding error as low as two levels can.
  const run = Math.ceil(Math.sqrt(batches)) * batch;
  return {
    blocks: [blocks, segments],
    settings: {
      ...sweep.settings,
      ...seatingSettings(seating),
      segments,
      segmentLength: batches * batch,
      runLength: run,
    },
  };
}

/** For a pass whose positions are the segments of another. */
export function launchOverSegments(sweep: Sweep, segments: number): Omit<Launch, 'entry'> {
  const lanes = Math.min(THREADS, ceilPowerOfTwo(segments / 2));
  return {
    blocks: [blocksFor(sweep.lines, lanes), 1],
    settings: { ...sweep.settings, ...seatingSettings({ neighbours: 1, lanes }), segments },
  };
}
