// For formulas that make a line as blocks of one length, of which the last may run past its end.
import { transpose } from '../array/views.js';
import type { DeviceArray } from '../device/device-array.js';
import { inPieces, within, type Box, type Job, type Range } from './pieces.js';

export interface BlockJob<Args extends [DeviceArray, ...unknown[]]>
  extends Pick<Job<Args>, 'formula' | 'result'>, Partial<Pick<Job<Args>, 'extent'>> {
  /** In what the formula gives, this axis counts the blocks, and a last axis runs through each. */
  readonly axis: number;
  /** The length of a block. */
  readonly step: number;
  argumentsFor(blocks: NonNullable<Range>, box: Box): Args;
  /** A view without the values that the formula makes only on the way. */
  readonly trim?: (piece: DeviceArray) => DeviceArray;
}

export function inBlocks<Args extends [DeviceArray, ...unknown[]]>(job: BlockJob<Args>): DeviceArray {
  const { formula, result, axis, step, extent = result.shape, trim = (piece: DeviceArray): DeviceArray => piece } = job;
  const length = result.shape[axis]!;
  const all = { start: 0, count: Math.max(1, Math.ceil(length / step)) };
  const order = [...result.shape.keys()].toSpliced(axis + 1, 0, result.shape.length);
  const blocksOf = (piece: DeviceArray): DeviceArray => transpose(trim(piece), order);

  function put(whole: DeviceArray, piece: DeviceArray, box: Box): void {
    const { start, count } = box[axis] ?? all;
    const [lines, blocks] = [within(whole, box, axis), blocksOf(piece)];
    /** Some blocks from the `first` of the piece on, cut to `size`. */
    function write(first: number, many: number, size: number): void {
      if (many * size === 0) return;
      const from = (start + first) * step;
      const source = blocks.slice(first, first + many, { axis }).slice(0, size, { axis: axis + 1 });
      lines
        .slice(from, from + many * size, { axis })
        .reshape(source.shape)
        .set(source);
    }
    const wanted = Math.min(count * step, length - start * step);
    const complete = Math.floor(wanted / step);
    write(0, complete, step);
    write(complete, 1, wanted % step);
  }

  return inPieces({
    formula,
    result,
    extent: extent.with(axis, all.count),
    argumentsFor: (box) => job.argumentsFor(box[axis] ?? all, box),
    put,
    finish: (whole) =>
      blocksOf(whole)
        .reshape(result.shape.with(axis, all.count * step))
        .slice(0, length, { axis }),
  });
}
