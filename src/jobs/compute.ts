// What happens to a piece on its device.
import { contiguous } from '../array/join.js';
import { abs, add, astype, imag, log10, mul, real, square } from '../array/operations.js';
import { expandDims, transpose } from '../array/views.js';
import { itemSize, type DType } from '../core/dtype.js';
import type { DeviceArray } from '../device/device-array.js';
import type { Norm, Request } from '../fft/steps.js';
import { transform } from '../fft/transforms.js';
import { fuse } from '../fuse/fuse.js';
import type { Piece } from './pipeline.js';
import { isReordered, type AxisTransform, type Measure, type Sweep } from './sweep.js';

const MEASURED: Record<Measure, (bins: DeviceArray) => DeviceArray> = {
  magnitude: (bins) => abs(bins),
  power: (bins) => add(square(real(bins)), square(imag(bins))),
  db: (bins) => mul(log10(abs(bins)), 20),
};

const fusedTransform = fuse(function fftFile(
  values: DeviceArray,
  weights: readonly DeviceArray[],
  dtype: DType,
  request: Request,
  measure: Measure | undefined,
) {
  const converted = values.dtype === dtype ? values : astype(values, dtype);
  const weighted = weights.reduce((product, weight) => mul(product, weight), converted);
  const bins = transform(weighted, request, false);
  return measure ? MEASURED[measure](bins) : bins;
});

/** Permutes the axes, and multiplies by a four-step transform's twiddles, one for each place of the two middle axes. */
const reorder = fuse(function reorder(
  values: DeviceArray,
  order: readonly number[],
  twiddles: DeviceArray | undefined,
) {
  const permuted = transpose(values, order);
  return twiddles ? mul(permuted, expandDims(twiddles, -1)) : contiguous(permuted);
});

function alongAxis(
  values: DeviceArray,
  weights: readonly DeviceArray[],
  along: AxisTransform,
  norm: Norm,
): DeviceArray {
  const { axis, kind, n, inverse, sourceDType, target, measure } = along;
  const request = { call: 'fftFile', inverse, real: kind !== 'complex', axes: [axis], lengths: [n], norm };
  if (weights.length > 0 || values.dtype !== sourceDType || measure) {
    return fusedTransform(values, weights, sourceDType, request, measure);
  }
  const keepsSize = values.shape[axis]! * itemSize(values.dtype) === target.length * itemSize(target.dtype);
  return transform(values, request, keepsSize);
}

/** Queues all of a sweep's work on one piece. */
export function computePiece(sweep: Sweep, piece: Piece, norm: Norm): void {
  function advance(result: DeviceArray): void {
    piece.values.dispose();
    piece.values = result;
  }
  for (const [index, along] of sweep.transforms.entries()) {
    advance(alongAxis(piece.values, index === 0 ? piece.weights : [], along, norm));
  }
  if (isReordered(sweep)) advance(reorder(piece.values, sweep.order, piece.twiddles));
  if (piece.values.dtype !== sweep.target.dtype) advance(real(piece.values));
}
