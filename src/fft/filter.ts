/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import type { FilterResponse } from '../backend/fft.js';
import { checkArgumentCount, checkOptions } from '../core/arguments.js';
import { isComplex, itemSize } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { checkAxis, formatShape, type ArrayType } from '../core/shape.js';
import { inCOrder } from '../core/strides.js';
import { operandOf, type DeviceArray } from '../device/device-array.js';
import type { ConsumeOptions } from '../device/operation.js';
import { cast, operate } from '../device/terms/operate.js';
import { argumentTerm } from '../device/terms/term.js';
import { mapPass, OTHER, SOURCE, type MapPlan } from './map-pass.js';
import { onePassFilter, passesOf } from './passes.js';
import { runTransform, type Transformer } from './prepared.js';
import { binCount, planSteps, type Step } from './steps.js';

export interface FilterOptions extends ConsumeOptions {
  /** The last by default. */
  axis?: number;
}

/** Multiplies the result of `forward` by one gain for each bin. */
function productPlan({ outer, inner, target: { length, dtype } }: Step, response: FilterResponse): MapPlan {
  const { shape, strides } = inCOrder([outer, length, inner]);
  const spectrum = argumentTerm(SOURCE, { shape, dtype }, strides);
  const gains = argumentTerm(OTHER, { shape, dtype: response.dtype }, [0, 1, 0]);
  const term = operate('mul', [spectrum, cast(gains, dtype)]);
  return { term, unit: { results: 1, sourceBytes: itemSize(dtype) }, other: response.address };
}

function roundTrip(
  signal: ArrayType,
  gains: ArrayType,
  along: unknown,
): { forward: Step; backward: Step; result: ArrayType } {
  const axis = checkAxis(along, signal.shape);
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
  return { forward: there.steps[0]!, backward: back.steps[0]!, result: back.result };
}

const FILTER: Transformer<readonly [axis: unknown]> = {
  result: (_, [signal, gains], [axis]) => roundTrip(signal!, gains!, axis).result,
  passes(_, operands, [axis]) {
    const [{ engine, view }, gains] = [operands[0]!, operands[1]!.view];
    const { forward, backward } = roundTrip(view, gains, axis);
    return (inPlace, limit) => {
      const single = onePassFilter(engine, forward, gains, limit);
      if (single) return [single];
      const product = mapPass(engine, productPlan(forward, gains), true, limit);
      return [...passesOf(engine, forward, inPlace, limit), product, ...passesOf(engine, backward, true, limit)];
    };
  },
};

/**
 * Transforms along an axis of length n, multiplies each bin by its gain in `response`, and transforms back. Real values
 * with floor(n / 2) + 1 gains give `irfft(rfft(a) * response, n)`; n gains give `ifft(fft(a) * response)`. The result
 * has the precision of `a`, whatever the dtype of `response`.
 */
export function filter(a: DeviceArray, response: DeviceArray, options: FilterOptions = {}): DeviceArray {
  checkArgumentCount('filter', arguments, 3);
  const operands = [operandOf('filter', a), operandOf('filter', response)];
  checkOptions('filter', options, ['axis', 'consume']);
  return runTransform('filter', FILTER, operands, [options.axis ?? -1], options.consume);
}
