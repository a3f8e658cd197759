// The transforms of scipy.fft, with its results and dtypes.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkInteger, checkOptions } from '../core/arguments.js';
import { byteLengthOf, elementCount, type Shape } from '../core/shape.js';
import { operandOf, type DeviceArray } from '../device/device-array.js';
import type { ConsumeOptions } from '../device/operation.js';
import { conversion, mapPass } from './map-pass.js';
import { passesOf } from './passes.js';
import { runTransform, type Transformer } from './prepared.js';
import { planSteps, transformedAxes, type Norm, type Request } from './steps.js';

export interface FftOptions extends ConsumeOptions {
  /** The last by default. Negative ones count from the end. */
  axis?: number;
  /** The length of the transform, to which the input is cut or padded with zeros. For `irfft`, that of the result. */
  n?: number;
  norm?: Norm;
}

export interface FftnOptions extends ConsumeOptions {
  /** By default all axes, or the last ones that `shape` covers. The last of them is the real one. */
  axes?: readonly number[];
  /** The length of the transform along each of `axes`; -1 keeps that of the input. */
  shape?: Shape;
  norm?: Norm;
}

type Details = readonly [inverse: boolean, real: boolean, axes: unknown, lengths: unknown, norm: unknown];

function requestOf(call: string, [inverse, real, axes, lengths, norm]: Details): Request {
  return { call, inverse, real, axes, lengths, norm };
}

const FOURIER: Transformer<Details> = {
  result: (call, [input], details) => planSteps(requestOf(call, details), input!).result,
  axisByAxis(call, input, details) {
    const { steps } = planSteps(requestOf(call, details), input);
    if (elementCount(input.shape) === 0) return [];
    return steps.map(({ kind, n, inverse, axis, scale }) => ({
      details: [inverse, kind !== 'complex', [axis], [n], details[4]],
      lines: { transform: kind, n, inverse, axis, scale },
    }));
  },
  passes(call, operands, details) {
    const { engine, view } = operands[0]!;
    const { shape, dtype } = view;
    const { steps, result } = planSteps(requestOf(call, details), { shape, dtype });
    const count = elementCount(shape);
    return (inPlace, limit) => {
      if (count === 0) {
        const bytes = byteLengthOf(result);
        return [{ targetBytes: bytes, scratchBytes: 0, run: (_, target) => engine.backend.zero(target, bytes) }];
      }
      if (steps.length > 0) return steps.flatMap((step, index) => passesOf(engine, step, inPlace || index > 0, limit));
      return [mapPass(engine, conversion(count, dtype, dtype), inPlace, limit)];
    };
  },
};

export function transform(array: DeviceArray, request: Request, consume: unknown): DeviceArray {
  const { call, inverse, real, axes, lengths, norm } = request;
  return runTransform(call, FOURIER, [operandOf(call, array)], [inverse, real, axes, lengths, norm], consume);
}

type Kind = Pick<Request, 'call' | 'inverse' | 'real'>;

function alongOneAxis(
  { call, inverse, real }: Kind,
  array: DeviceArray,
  options: FftOptions,
  given: IArguments,
): DeviceArray {
  checkOptions(call, options, ['axis', 'n', 'norm', 'consume']);
  if (given.length > 2) {
    operandOf(call, array);
    const [axis, rank] = [options.axis ?? -1, array.ndim];
    const sameAxis = [axis, axis < 0 ? axis + rank : axis - rank];
    checkArgumentCount(call, given, 2, `Options go in one object, as in ${call}(a, { n: 8, axis: 0 }).`, sameAxis);
  }
  const n = options.n ?? undefined;
  const lengths = n === undefined ? undefined : [checkInteger('n', n, 1)];
  return transform(
    array,
    { call, inverse, real, axes: [options.axis ?? -1], lengths, norm: options.norm },
    options.consume,
  );
}

function alongAxes(
  { call, inverse, real }: Kind,
  array: DeviceArray,
  options: FftnOptions,
  given: IArguments,
): DeviceArray {
  checkOptions(call, options, ['axes', 'shape', 'norm', 'consume']);
  if (given.length > 2) {
    operandOf(call, array);
    const axes = transformedAxes(options.axes, array.shape, options.shape?.length);
    checkArgumentCount(call, given, 2, `Options go in one object, as in ${call}(a, { axes: [0, 1] }).`, [axes]);
  }
  return transform(
    array,
    { call, inverse, real, axes: options.axes, lengths: options.shape, norm: options.norm },
    options.consume,
  );
}

/** The discrete Fourier transform. float32 and complex64 give complex64; every other dtype gives complex128. */
export function fft(a: DeviceArray, options: FftOptions = {}): DeviceArray {
  return alongOneAxis({ call: 'fft', inverse: false, real: false }, a, options, arguments);
}

/** The inverse of `fft`. */
export function ifft(a: DeviceArray, options: FftOptions = {}): DeviceArray {
  return alongOneAxis({ call: 'ifft', inverse: true, real: false }, a, options, arguments);
}

/** The first floor(n / 2) + 1 bins of the transform of real values. */
export function rfft(a: DeviceArray, options: FftOptions = {}): DeviceArray {
  return alongOneAxis({ call: 'rfft', inverse: false, real: true }, a, options, arguments);
}

/** The inverse of `rfft`. `n` is 2 * (bins - 1) by default, so pass it for an odd length. */
export function irfft(a: DeviceArray, options: FftOptions = {}): DeviceArray {
  return alongOneAxis({ call: 'irfft', inverse: true, real: true }, a, options, arguments);
}

/** `fft` along several axes. */
export function fftn(a: DeviceArray, options: FftnOptions = {}): DeviceArray {
  return alongAxes({ call: 'fftn', inverse: false, real: false }, a, options, arguments);
}

/** The inverse of `fftn`. */
export function ifftn(a: DeviceArray, options: FftnOptions = {}): DeviceArray {
  return alongAxes({ call: 'ifftn', inverse: true, real: false }, a, options, arguments);
}

/** `rfft` along the last of the axes, and `fft` along the others. */
export function rfftn(a: DeviceArray, options: FftnOptions = {}): DeviceArray {
  return alongAxes({ call: 'rfftn', inverse: false, real: true }, a, options, arguments);
}

/** The inverse of `rfftn`. */
export function irfftn(a: DeviceArray, options: FftnOptions = {}): DeviceArray {
  return alongAxes({ call: 'irfftn', inverse: true, real: true }, a, options, arguments);
}
