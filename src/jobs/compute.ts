// What happens to a piece on its device.
import { itemSize } from '../core/dtype.js';
import { contiguousStrides } from '../core/shape.js';
import { broadcastStrides, collapse } from '../device/broadcast.js';
import { openArray, type DeviceArray } from '../device/device-array.js';
import { mul, real } from '../device/elementwise.js';
import { elementwisePass, type ElementwisePlan } from '../device/elementwise-pass.js';
import { runOperation } from '../device/operation.js';
import type { Norm } from '../fft/steps.js';
import { transform } from '../fft/transforms.js';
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

/** A copy with its axes in `order`, multiplied on the way by `factors` along all but its first and last axes. */
function reorder(values: DeviceArray, order: readonly number[], factors: DeviceArray | undefined): DeviceArray {
  const call = 'fftFile';
  const input = openArray(call, values);
  const { dtype } = values;
  const table = factors && openArray(call, factors).view;
  const strides = contiguousStrides(values.shape);
  const shape = order.map((axis) => input.view.shape[axis]!);
  const walk = collapse(shape, [
    order.map((axis) => strides[axis]!),
    broadcastStrides(table ? [...table.shape, 1] : [], shape),
  ]);
  const plan: ElementwisePlan = {
    operation: table ? 'mul' : 'copy',
    compute: dtype,
    shape: walk.shape,
    dtype,
    operands(address) {
      const first = { address, dtype, strides: walk.strides[0]! };
      return table ? [first, { address: table.address, dtype, strides: walk.strides[1]! }] : [first];
    },
    unit: { results: 1, inputBytes: itemSize(dtype) },
  };
  const passes = (): ReturnType<typeof elementwisePass>[] => [elementwisePass(input.engine.backend, plan, false, 0)];
  return runOperation({ call, input, others: table ? [table] : [], consume: false, shape, dtype, passes });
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
