// Cuts a stored signal into pieces of whole segments. Nothing here touches a file or a device.
import { complexDType } from '../backend/fft.js';
import { itemSize, partDType } from '../core/dtype.js';
import { elementCount, type Shape } from '../core/shape.js';
import { MiB, pieceSize, roundDown } from '../core/size.js';
import { binCount } from '../fft/steps.js';
import type { Segments } from '../signal/segments.js';
import { MOST_SEATS, SCRATCH_SHARE, type Limits } from './cost.js';
import { boxesOf, cutAxis, pieceCount, runLength, type Box } from './pieces.js';
import type { AxisTransform, Side } from './sweep.js';

/** A stored signal. Its axes, and that of `segments`, are in storage order. */
export interface Segmented {
  readonly source: Side;
  readonly segments: Segments;
  /** The source's shape, with segments in place of samples. Boxes and extents here count in it. */
  readonly grid: Shape;
}

/** How the spectra of a piece are used, which decides how it is best cut. */
export interface Use {
  /** This many segments in a row are summed. A piece has whole such groups, or a part of one. */
  readonly group: number;
  /** Where each segment's spectrum is written: the order of the other axes in that file, after time. */
  readonly order?: readonly number[];
}

export interface SegmentPlan {
  readonly extent: Shape;
  readonly seats: number;
  readonly pieceBytes: number;
}

/** A piece costs the host about a millisecond, whatever its size. */
const AMPLE_SAMPLE_BYTES = 32 * MiB;
/** Overlap and padding make a piece's segments larger than its samples. */
const AMPLE_FRAME_BYTES = 80 * MiB;
/** The samples in another dtype, the segments, their transforms and their powers. */
const ARRAYS_ON_THE_WAY = 4;
/** The window in two precisions, and the weights of the bins. */
const TABLES = 3;

export function binsOf({ onesided, nfft }: Segments): number {
  return onesided ? binCount(nfft) : nfft;
}

export function samplesIn({ axis, nperseg, step }: Segments, { start, extent }: Box): Box {
  return {
    start: start.with(axis, start[axis]! * step),
    extent: extent.with(axis, (extent[axis]! - 1) * step + nperseg),
  };
}

export function segmentsIn({ axis, nperseg, step }: Segments, { start, extent }: Box): Box {
  return {
    start: start.with(axis, start[axis]! / step),
    extent: extent.with(axis, (extent[axis]! - nperseg) / step + 1),
  };
}

export function sampleExtent(segments: Segments, extent: Shape): Shape {
  return samplesIn(segments, { start: extent.map(() => 0), extent }).extent;
}

/** The first of at most `most` segments, and their number. */
function* spansOf(count: number, most: number, group: number): Generator<[number, number]> {
  for (let first = 0; first < count;) {
    const whole = first % group === 0 ? roundDown(Math.min(most, count - first), group) : 0;
    const length = whole || pieceSize(Math.min(group - (first % group), count - first), most);
    yield [first, length];
    first += length;
  }
}

/** The samples of each piece. Some lines are taken from their start to their end before any others. */
export function* sampleBoxes({ segments, grid }: Segmented, { group }: Use, extent: Shape): Generator<Box> {
  const { axis } = segments;
  for (const lines of boxesOf(grid, extent.with(axis, grid[axis]!))) {
    for (const [first, count] of spansOf(grid[axis]!, extent[axis]!, group)) {
      yield samplesIn(segments, { start: lines.start.with(axis, first), extent: lines.extent.with(axis, count) });
    }
  }
}

/** From one segment to all, each time doubling the shorter of the runs that are read and written. */
function* growingExtents({ source, segments, grid }: Segmented, { order }: Use): Generator<Shape> {
  const { axis } = segments;
  const asWritten = (lengths: Shape): Shape => [
    lengths[axis]!,
    ...order!.map((each) => (each === axis ? binsOf(segments) : lengths[each]!)),
  ];
  for (let extent = grid.map(() => 1); ;) {
    yield extent;
    let cut = cutAxis(grid, extent);
    if (cut < 0) return;
    const read = runLength(source.shape, sampleExtent(segments, extent));
    if (order && runLength(asWritten(grid), asWritten(extent)) < read) {
      cut = [axis, ...order][cutAxis(asWritten(grid), asWritten(extent))]!;
    }
    extent = extent.with(cut, Math.min(2 * extent[cut]!, grid[cut]!));
  }
}

function transformOf(segments: Segments): AxisTransform {
  const { axis, nperseg, nfft, onesided, dtype } = segments;
  const precision = partDType(dtype) === 'float32' ? 'single' : 'double';
  const target = { length: binsOf(segments), dtype: complexDType(precision) };
  const kind = onesided ? 'fromReal' : 'complex';
  return { axis, kind, precision, n: nfft, inverse: false, sourceDType: dtype, sourceLength: nperseg, target };
}

/** The largest pieces that are of use and leave room for several at once; nothing where not even a segment fits. */
export function planSegments(signal: Segmented, use: Use, limits: Limits): SegmentPlan | undefined {
  const { source, segments, grid } = signal;
  const transform = transformOf(segments);
  const tables = TABLES * limits.blockSize(segments.nfft * itemSize('float64'));
  const room = limits.room - limits.planBytes(transform) - tables;
  let best: SegmentPlan | undefined;
  for (const extent of growingExtents(signal, use)) {
    const count = elementCount(extent);
    const samples = elementCount(sampleExtent(segments, extent));
    const frames = count * transform.target.length * itemSize(transform.target.dtype);
    const pieceBytes = Math.max(samples * itemSize(source.dtype), frames / 2);
    const onTheWay = ARRAYS_ON_THE_WAY * limits.blockSize(Math.max(frames, samples * itemSize(segments.dtype)));
    const fitting = Math.floor(((best ? 1 - SCRATCH_SHARE : 1) * room - onTheWay) / limits.blockSize(pieceBytes));
    const wanted = Math.min(MOST_SEATS, pieceCount(grid, extent));
    const isAmple = count * segments.step * itemSize(source.dtype) > AMPLE_SAMPLE_BYTES || frames > AMPLE_FRAME_BYTES;
    if (best ? fitting < wanted || isAmple : fitting < 1) break;
    best = { extent, seats: Math.min(fitting, wanted), pieceBytes };
  }
  return best;
}
