// Chooses the size of a sweep's pieces, from what they take of a device and what their requests cost a disk.
import { complexDType } from '../backend/fft.js';
import { itemSize, partDType } from '../core/dtype.js';
import { elementCount, type Shape } from '../core/shape.js';
import { clamp, MiB } from '../core/size.js';
import { cutAxis, isAligned, pieceCount, runLength, storedCount, targetExtent } from './pieces.js';
import { hasExtraSteps, isReordered, isTransformed, type AxisTransform, type Side, type Sweep } from './sweep.js';

/** What the planner knows of the devices. */
export interface Limits {
  /** The bytes that a job may hold on each. */
  readonly room: number;
  /** The bytes that an array of this size takes. */
  blockSize(bytes: number): number;
  /** The least that a transform takes besides its arrays; infinite where a device cannot do it. */
  planBytes(transform: AxisTransform): number;
}

export interface SizedSweep extends Sweep {
  /** Of a piece, along the source's axes. */
  readonly extent: Shape;
  /** How many pieces a device holds at once. */
  readonly seats: number;
  /** An estimate, for comparing plans. */
  readonly seconds: number;
}

/** The most that one request moves, and the size of a host buffer. */
export const CHUNK_BYTES = 8 * MiB;

// A modest disk. Only the ratios matter: a request costs as much as moving 150 kB.
const BYTES_A_SECOND = 1.5e9;
const REQUEST_SECONDS = 100e-6;
/** Runs that are not aligned go through the page cache. */
const UNALIGNED_PENALTY = 1.3;
/** With one piece at a time, reading waits for writing. */
const ONE_SEAT_PENALTY = 1.4;

/** Pieces grow to this whatever it gains, and further only while that gains more than `WORTHWHILE`. */
const AMPLE_PIECE_BYTES = 16 * MiB;
const WORTHWHILE = 1.04;
export const MOST_SEATS = 4;
/** Left free where there is a choice, since transforms run faster with more than the least scratch. */
export const SCRATCH_SHARE = 1 / 8;

export function storedBytes(side: Side): number {
  return storedCount(side) * itemSize(side.dtype);
}

export function requestBytes({ shape, dtype }: Side, extent: Shape): number {
  return Math.min(CHUNK_BYTES, runLength(shape, extent) * itemSize(dtype));
}

/** The time to read or write a side in one request. */
export function leastSeconds(side: Side): number {
  return storedBytes(side) / BYTES_A_SECOND + REQUEST_SECONDS;
}

function sideSeconds(side: Side, extent: Shape): number {
  const bytes = storedBytes(side);
  const requests = Math.ceil(bytes / requestBytes(side, extent));
  return (bytes / BYTES_A_SECOND) * (isAligned(side, extent) ? 1 : UNALIGNED_PENALTY) + requests * REQUEST_SECONDS;
}

/** The bytes of a piece as it arrives, before and after each transform, and as it leaves. */
export function stageBytes(sweep: Sweep, extent: Shape): number[] {
  let shape = extent;
  const transformed = sweep.transforms.flatMap(({ axis, precision, sourceDType, target, measure }) => {
    const before = elementCount(shape) * itemSize(sourceDType);
    shape = shape.with(axis, target.length);
    return [before, elementCount(shape) * itemSize(measure ? complexDType(precision) : target.dtype)];
  });
  const { source, target } = sweep;
  return [elementCount(extent) * itemSize(source.dtype), ...transformed, elementCount(shape) * itemSize(target.dtype)];
}

function windowBytes({ transforms }: Sweep, limits: Limits): number {
  return transforms
    .filter(({ window }) => window)
    .reduce((sum, each) => sum + limits.blockSize(each.sourceLength * itemSize(partDType(each.sourceDType))), 0);
}

/** How many pieces of this extent fit at once in `share` of the room that plans leave. */
function seatsIn(share: number, sweep: Sweep, extent: Shape, limits: Limits): number {
  const stages = stageBytes(sweep, extent);
  const block = limits.blockSize(Math.max(...stages));
  if (block > limits.room) return 0;
  const { twiddle, transforms, target } = sweep;
  const table = twiddle ? limits.blockSize(extent[1]! * extent[2]! * itemSize(target.dtype)) : 0;
  const tables = table * (twiddle?.halfSpectrum || twiddle?.window ? 2 : 1) + windowBytes(sweep, limits);
  // Only one piece is being computed at any time, so the pieces share the blocks for results that need their own.
  const needsResult = isReordered(sweep) || stages.some((bytes) => bytes !== stages[0]);
  const results = block * (hasExtraSteps(sweep) ? 2 : Number(needsResult));
  const plans = Math.max(0, ...transforms.map((transform) => limits.planBytes(transform)));
  return Math.max(0, Math.floor((share * (limits.room - plans) - results) / (block + tables)));
}

/** From the smallest piece to the whole array, each time doubling the shorter of the runs that are read and written. */
function* growingExtents(sweep: Sweep): Generator<Shape> {
  const { source, target, order } = sweep;
  let extent = source.shape.map((length, axis) => (isTransformed(sweep, axis) ? length : 1));
  for (;;) {
    yield extent;
    const readCut = cutAxis(source.shape, extent);
    if (readCut < 0) return;
    const written = targetExtent(sweep, extent);
    const readsAreShorter = runLength(source.shape, extent) <= runLength(target.shape, written);
    const axis = readsAreShorter ? readCut : order[cutAxis(target.shape, written)]!;
    extent = extent.with(axis, Math.min(2 * extent[axis]!, source.shape[axis]!));
  }
}

/** The sweep with the smallest pieces that are about as fast as any; nothing where no piece fits. */
export function sizeSweep(sweep: Sweep, limits: Limits): SizedSweep | undefined {
  const choices: (SizedSweep & { bytes: number })[] = [];
  for (const extent of growingExtents(sweep)) {
    const fitting = seatsIn(choices.length > 0 ? 1 - SCRATCH_SHARE : 1, sweep, extent, limits);
    if (fitting === 0) break;
    const bytes = Math.max(...stageBytes(sweep, extent));
    const pieces = pieceCount(sweep.source.shape, extent);
    const useful = clamp(Math.floor((MOST_SEATS * AMPLE_PIECE_BYTES) / bytes), 2, MOST_SEATS);
    const seats = Math.min(fitting, pieces, useful);
    const disk = sideSeconds(sweep.source, extent) + sideSeconds(sweep.target, targetExtent(sweep, extent));
    choices.push({
      ...sweep,
      extent,
      seats,
      bytes,
      seconds: disk * (seats > 1 || pieces === 1 ? 1 : ONE_SEAT_PENALTY),
    });
  }
  const least = Math.min(...choices.map(({ seconds }) => seconds));
  const good = choices.filter(({ seconds }) => seconds <= least * WORTHWHILE);
  return good.findLast(({ bytes }) => bytes <= AMPLE_PIECE_BYTES) ?? good[0];
}
