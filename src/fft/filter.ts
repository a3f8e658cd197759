/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import type { FilterResponse } from '../backend/fft.js';
import { checkArgumentCount, checkOptions } from '../core/arguments.js';
import { isComplex, itemSize } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { checkAxis, formatShape } from '../core/shape.js';
import { collapse } from '../device/broadcast.js';
import { liveArray, type DeviceArray } from '../device/device-array.js';
import { elementwisePass, type ElementwisePlan } from '../device/elementwise-pass.js';
import type { Engine } from '../device/engine.js';
import type { ConsumeOptions, Pass } from '../device/operation.js';
import { onePassFilter, passesOf } from './passes.js';
import { runPrepared, type Prepared } from './prepared.js';
import { binCount, planSteps, type ArrayType, type Step } from './steps.js';

export interface FilterOptions extends ConsumeOptions {
  /** The last by default. */
  axis?: number;
}

/** Multiplies the result of `forward` by one gain for each bin. */
function productPlan({ outer, inner, target: { length, dtype } }: Step, response: FilterResponse): ElementwisePlan {
  const { shape, strides } = collapse(
    [outer, length, inner],
    [
      [length * inner, inner, 1],
      [0, 1, 0],
    ],
  );
  return {
    operation: 'mul',
    compute: dtype,
    shape,
    dtype,
    operands: (address) => [
      { address, dtype, strides: strides[0]! },
      { address: response.address, dtype: response.dtype, strides: strides[1]! },
    ],
    unit: { results: 1, inputBytes: itemSize(dtype) },
  };
}

function prepare(engine: Engine, signal: ArrayType, gains: ArrayType & FilterResponse, axis: number): Prepared {
  const n = signal.shape[axis]!;
  const real = !isComplex(signal.dtype) && gains.shape[0] === binCount(n);
  const request = { call: 'filter', real, axes: [axis], norm: undefined };
  const there = planSteps({ ...request, inverse: false, lengths: undefined }, signal);
  if (gains.shape.length !== 1 || (!real && gains.shape[0] !== n)) {
    const wanted = isComplex(signal.dtype) ? `${n}, as fftfreq gives` : `${binCount(n)}, as rfftfreq gives, or ${n}`;
    throw invalidArgument(
      `filter needs a response with one axis of length ${wanted}, not the shape ${formatShape(gains.shape)}.`,
    );
  }
  const back = planSteps({ ...request, inverse: true, lengths: [n] }, there.result);
  const [forward, backward] = [there.steps[0]!, back.steps[0]!];
  function passes(inPlace: boolean, limit: number): Pass[] {
    const single = onePassFilter(engine, forward, gains, limit);
    if (single) return [single];
    const product = elementwisePass(engine.backend, productPlan(forward, gains), true, limit);
    return [...passesOf(engine, forward, inPlace, limit), product, ...passesOf(engine, backward, true, limit)];
  }
  return { ...back.result, passes };
}

/**
 * Transforms along an axis of length n, multiplies each bin by its gain in `response`, and transforms back. Real values
 * with floor(n / 2) + 1 gains give `irfft(rfft(a) * response, n)`; n gains give `ifft(fft(a) * response)`. The result
 * has the precision of `a`, whatever the dtype of `response`.
 */
export function filter(a: DeviceArray, response: DeviceArray, options: FilterOptions = {}): DeviceArray {
  checkArgumentCount('filter', arguments, 3);
  const call = 'filter';
  const input = liveArray(call, a);
  const { view: gains, device } = liveArray(call, response);
  checkOptions(call, options, ['axis', 'consume']);
  if (device !== input.device)
    throw invalidArgument('filter needs both arrays on one open device. Copy one over first.');
  const { engine, view } = input;
  const axis = checkAxis(options.axis ?? -1, view.shape);
  const key = `filter ${view.dtype} ${view.shape.join()} ${axis} ${gains.dtype} ${gains.shape.join()} ${gains.address}`;
  const obstacle = gains.storage === view.storage ? 'it is the response as well' : undefined;
  const operation = { call, input, others: [gains], consume: options.consume, obstacle };
  return runPrepared(operation, key, () => prepare(engine, view, gains, axis));
}
