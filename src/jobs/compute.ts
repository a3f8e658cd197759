// What happens to a piece on its device.
import { contiguous } from '../array/join.js';
import { mul, real } from '../array/operations.js';
import { expandDims, transpose } from '../array/views.js';
import { itemSize } from '../core/dtype.js';
import type { DeviceArray } from '../device/device-array.js';
import type { Norm } from '../fft/steps.js';
import { transform } from '../fft/transforms.js';
import { fuse } from '../fuse/fuse.js';
import { isReordered, type AxisTransform, type Sweep } from './sweep.js';

export interface Piece {
  /** Replaced by each result. */
  values: DeviceArray;
  weights?: DeviceArray;
  twiddles?: DeviceArray;
}

/** Permutes the axes, and multiplies by a four-step transform's twiddles, one for each place of the two middle axes. */
const reorder = fuse(function reorder(
  values: DeviceArray,
  order: readonly number[],
  twiddles: DeviceArray | undefined,
) {
  const permuted = transpose(values, order);
  return twiddles ? mul(permuted, expandDims(twiddles, -1)) : contiguous(permuted);
});

function alongAxis(values: DeviceArray, { axis, kind, n, inverse, target }: AxisTransform, norm: Norm): DeviceArray {
  const keepsSize = values.shape[axis]! * itemSize(values.dtype) === target.length * itemSize(target.dtype);
  const request = { call: 'fftFile', inverse, real: kind !== 'complex', axes: [axis], lengths: [n], norm };
  return transform(values, request, keepsSize);
}

/** Queues all of a sweep's work on one piece. */
export function computePiece(sweep: Sweep, piece: Piece, norm: Norm): void {
  function advance(result: DeviceArray): void {
    piece.values.dispose();
    piece.values = result;
  }
  if (piece.weights) advance(mul(piece.values, piece.weights));
  for (const each of sweep.transforms) advance(alongAxis(piece.values, each, norm));
  if (isReordered(sweep)) advance(reorder(piece.values, sweep.order, piece.twiddles));
  if (piece.values.dtype !== sweep.target.dtype) advance(real(piece.values));
}
