// Permutes the axes of a piece on its device, and multiplies it by a four-step transform's twiddles on the way.
import type { Address } from '../backend/address.js';
import type { Backend } from '../backend/backend.js';
import type { ElementwiseJob } from '../backend/elementwise.js';
import { bufferAt, detachBuffer } from '../backend/os.js';
import { itemSize } from '../core/dtype.js';
import { MAX_HOST_BYTES, typedView } from '../core/host-array.js';
import { contiguousStrides } from '../core/shape.js';
import { broadcastStrides, collapse } from '../device/broadcast.js';
import { liveArray, type DeviceArray } from '../device/device-array.js';
import { elementwisePass, type ElementwisePlan } from '../device/elementwise-pass.js';
import { runOperation, type Pass } from '../device/operation.js';
import type { View } from '../device/views.js';
import { copyReordered } from '../formats/transpose.js';

type Floats = Float32Array | Float64Array;

interface Reordering {
  readonly view: View;
  readonly order: readonly number[];
  /** Of the result. */
  readonly shape: readonly number[];
  /** One factor for each place along the result's two middle axes. */
  readonly table: View | undefined;
}

function kernelPass(backend: Backend, { view, order, shape, table }: Reordering): Pass {
  const { dtype } = view;
  const strides = contiguousStrides(view.shape);
  const walk = collapse(shape, [
    order.map((axis) => strides[axis]!),
    broadcastStrides(table ? [...table.shape, 1] : [], shape),
  ]);
  function operands(address: Address): ElementwiseJob['operands'] {
    const first = { address, dtype, strides: walk.strides[0]! };
    return table ? [first, { address: table.address, dtype, strides: walk.strides[1]! }] : [first];
  }
  const unit = { results: 1, inputBytes: itemSize(dtype) };
  const plan: ElementwisePlan = {
    operation: table ? 'mul' : 'copy',
    compute: dtype,
    shape: walk.shape,
    dtype,
    operands,
    unit,
  };
  return elementwisePass(backend, plan, false, 0);
}

/** Multiplies each run of `inner` complex values by the next of the factors, which repeat. */
function multiplyRuns(values: Floats, factors: Floats, inner: number): void {
  for (let at = 0, factor = 0; at < values.length; factor = factor + 2 === factors.length ? 0 : factor + 2) {
    const re = factors[factor]!;
    const im = factors[factor + 1]!;
    for (const end = at + 2 * inner; at < end; at += 2) {
      const real = values[at]!;
      values[at] = real * re - values[at + 1]! * im;
      values[at + 1] = real * im + values[at + 1]! * re;
    }
  }
}

/** The CPU's elementwise code fetches strided values one by one, and a tiled loop over its memory is far faster. */
function hostPass({ view, order, shape, table }: Reordering): Pass {
  function run(source: Address, target: Address): void {
    const [from, to] = [bufferAt(source, view.bytes), bufferAt(target, view.bytes)];
    const factors = table && bufferAt(table.address, table.bytes);
    const copying = copyReordered(new Uint8Array(from), new Uint8Array(to), view, order);
    while (!copying.next().done);
    if (factors)
      multiplyRuns(typedView(view.dtype, to) as Floats, typedView(view.dtype, factors) as Floats, shape.at(-1)!);
    for (const buffer of factors ? [from, to, factors] : [from, to]) detachBuffer(buffer);
  }
  return { targetBytes: view.bytes, scratchBytes: 0, run };
}

/** A new array whose axis i is axis `order[i]` of `values`. */
export function reorder(values: DeviceArray, order: readonly number[], twiddles: DeviceArray | undefined): DeviceArray {
  const call = 'fftFile';
  const input = liveArray(call, values);
  const { view, engine } = input;
  const table = twiddles && liveArray(call, twiddles).view;
  const shape = order.map((axis) => view.shape[axis]!);
  const reordering = { view, order, shape, table };
  const onHost = engine.backend.kind === 'cpu' && view.bytes <= MAX_HOST_BYTES;
  const passes = (): Pass[] => [onHost ? hostPass(reordering) : kernelPass(engine.backend, reordering)];
  return runOperation({ call, input, others: table ? [table] : [], consume: false, shape, dtype: view.dtype, passes });
}
