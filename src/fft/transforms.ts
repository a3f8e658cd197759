// The transforms of scipy.fft, with its results and dtypes.
import { checkInteger, checkOptions } from '../core/arguments.js';
import { elementCount, type Shape } from '../core/shape.js';
import { byteLengthOf, openArray, type DeviceArray } from '../device/device-array.js';
import { elementwisePass, unaryPlan } from '../device/elementwise-pass.js';
import { runOperation, type ConsumeOptions, type Pass } from '../device/operation.js';
import { passesOf } from './passes.js';
import { planSteps, type Norm, type Request } from './steps.js';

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

export function transform(array: DeviceArray, request: Request, consume: unknown): DeviceArray {
  const input = openArray(request.call, array);
  const { engine, view } = input;
  const { steps, result } = planSteps(request, view);
  function passes(inPlace: boolean, limit: number): Pass[] {
    if (view.bytes === 0) {
      const bytes = byteLengthOf(result);
      return [{ targetBytes: bytes, scratchBytes: 0, run: (_, target) => engine.backend.zero(target, bytes) }];
    }
    if (steps.length > 0) return steps.flatMap((step, index) => passesOf(engine, step, inPlace || index > 0, limit));
    const unchanged = unaryPlan('copy', elementCount(view.shape), view.dtype, view.dtype);
    return [elementwisePass(engine.backend, unchanged, inPlace, limit)];
  }
  return runOperation({ call: request.call, input, consume, ...result, passes });
}

type Kind = Pick<Request, 'call' | 'inverse' | 'real'>;

function alongOneAxis(kind: Kind, array: DeviceArray, options: FftOptions): DeviceArray {
  checkOptions(kind.call, options, ['axis', 'n', 'norm', 'consume']);
  const n = options.n ?? undefined;
  const lengths = n === undefined ? undefined : [checkInteger('n', n, 1)];
  return transform(array, { ...kind, axes: [options.axis ?? -1], lengths, norm: options.norm }, options.consume);
}

function alongAxes(kind: Kind, array: DeviceArray, options: FftnOptions): DeviceArray {
  checkOptions(kind.call, options, ['axes', 'shape', 'norm', 'consume']);
  return transform(array, { ...kind, axes: options.axes, lengths: options.shape, norm: options.norm }, options.consume);
}

/** The discrete Fourier transform. float32 and complex64 give complex64; every other dtype gives complex128. */
export function fft(a: DeviceArray, options: FftOptions = {}): DeviceArray {
  return alongOneAxis({ call: 'fft', inverse: false, real: false }, a, options);
}

/** The inverse of `fft`. */
export function ifft(a: DeviceArray, options: FftOptions = {}): DeviceArray {
  return alongOneAxis({ call: 'ifft', inverse: true, real: false }, a, options);
}

/** The first floor(n / 2) + 1 bins of the transform of real values. */
export function rfft(a: DeviceArray, options: FftOptions = {}): DeviceArray {
  return alongOneAxis({ call: 'rfft', inverse: false, real: true }, a, options);
}

/** The inverse of `rfft`. `n` is 2 * (bins - 1) by default, so pass it for an odd length. */
export function irfft(a: DeviceArray, options: FftOptions = {}): DeviceArray {
  return alongOneAxis({ call: 'irfft', inverse: true, real: true }, a, options);
}

/** `fft` along several axes. */
export function fftn(a: DeviceArray, options: FftnOptions = {}): DeviceArray {
  return alongAxes({ call: 'fftn', inverse: false, real: false }, a, options);
}

/** The inverse of `fftn`. */
export function ifftn(a: DeviceArray, options: FftnOptions = {}): DeviceArray {
  return alongAxes({ call: 'ifftn', inverse: true, real: false }, a, options);
}

/** `rfft` along the last of the axes, and `fft` along the others. */
export function rfftn(a: DeviceArray, options: FftnOptions = {}): DeviceArray {
  return alongAxes({ call: 'rfftn', inverse: false, real: true }, a, options);
}

/** The inverse of `rfftn`. */
export function irfftn(a: DeviceArray, options: FftnOptions = {}): DeviceArray {
  return alongAxes({ call: 'irfftn', inverse: true, real: true }, a, options);
}
