// The convolution of an array's lines with one short filter, where the device can do that in one pass.
import { astype } from '../array/operations.js';
import type { FirProblem } from '../backend/fft.js';
import { isComplex, partDType, type DType } from '../core/dtype.js';
import { byteLengthOf, elementCount, type ArrayType } from '../core/shape.js';
import { operandOf, type DeviceArray } from '../device/device-array.js';
import { kernelsFor } from '../device/kernel-pass.js';
import { isTraced } from '../device/tracing.js';
import { runTransform, type Transformer } from './prepared.js';
import { fft } from './transforms.js';

/** Which part of the full convolution is wanted. */
export interface Part {
  /** Not negative. */
  readonly axis: number;
  readonly first: number;
  readonly length: number;
  /** A real or complex float, which is complex if an operand is. */
  readonly dtype: DType;
}

type Details = readonly [axis: number, first: number, length: number, dtype: DType, taps: number];

function problemOf({ shape, dtype: sourceDType }: ArrayType, [axis, first, length, dtype, taps]: Details): FirProblem {
  const [outer, inner] = [elementCount(shape.slice(0, axis)), elementCount(shape.slice(axis + 1))];
  return { outer, inner, sourceLength: shape[axis]!, sourceDType, taps, first, length, dtype };
}

const BLOCKS: Transformer<Details> = {
  result: (_, [signal], [axis, , length, dtype]) => ({ shape: signal!.shape.with(axis, length), dtype }),
  passes(call, operands, details) {
    const [{ engine, view }, spectrum] = [operands[0]!, operands[1]!.view.address];
    const { plan, sourceOffset, targetOffset } = engine.backend.planFir(problemOf(view, details))!;
    const run = (source: number, target: number): void => {
      const addresses = { inputs: [source + sourceOffset, spectrum], targets: [target + targetOffset] };
      plan.run(engine.kernels.load(plan.recipe), { ...addresses, scalars: [], scratch: 0 });
    };
    const targetBytes = byteLengthOf(BLOCKS.result(call, [view], details));
    return () => [{ targetBytes, scratchBytes: 0, resource: kernelsFor(engine, () => [plan]), run }];
  },
};

/**
 * `taps` has one axis, and neither array is empty. Undefined where the device has no kernel for it, or the signal
 * would have to be copied first.
 */
export function convolveInOnePass(
  call: string,
  signal: DeviceArray,
  taps: DeviceArray,
  { axis, first, length, dtype }: Part,
): DeviceArray | undefined {
  const operand = operandOf(call, signal);
  if (!isTraced(operand) && !operand.view.contiguous) return undefined;
  const { engine } = isTraced(operand) ? operand.tracing.home : operand;
  const details = [axis, first, length, dtype, taps.size] as const;
  const blocks = engine.backend.planFir(problemOf(signal, details));
  if (!blocks) return undefined;
  return signal.device.scope(() => {
    const converted = astype(taps, isComplex(taps.dtype) ? dtype : partDType(dtype));
    const spectrum = fft(converted, { n: blocks.n, norm: 'forward' });
    return runTransform(call, BLOCKS, [operand, operandOf(call, spectrum)], details);
  });
}
