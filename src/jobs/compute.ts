// What happens to a piece on its device.
import { itemSize } from '../core/dtype.js';
import type { DeviceArray } from '../device/device-array.js';
import { mul, real } from '../device/elementwise.js';
import type { Norm } from '../fft/steps.js';
import { transform } from '../fft/transforms.js';
import { reorder } from './reorder.js';
import { isReordered, type AxisTransform, type Sweep } from './sweep.js';

export interface Piece {
  /** Replaced by each result. */
  values: DeviceArray;
  weights?: DeviceArray;
  twiddles?: DeviceArray;
}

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
