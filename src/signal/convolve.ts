// Convolution through the Fourier transform: in overlapping blocks along one axis, and whole along the others.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { astype, conj, mul } from '../array/operations.js';
import { flip, slidingWindow } from '../array/views.js';
import { checkArgumentCount, checkChoice, checkOptions } from '../core/arguments.js';
import { isComplex, type DType } from '../core/dtype.js';
import type { DeviceArray } from '../device/device-array.js';
import { filter } from '../fft/filter.js';
import { convolveInOnePass } from '../fft/fir.js';
import { fftn, ifftn, irfftn, rfftn } from '../fft/transforms.js';
import { fuse } from '../fuse/fuse.js';
import { promote } from '../kernel/promotion.js';
import { inBlocks } from './blocks.js';
import { asOneCall, checkArrays, transformedAs } from './call.js';
import { MODES, planConvolution, type Convolution, type Mode } from './convolution-plan.js';
import { extended, narrowed, type Stretch } from './extend.js';
import { within } from './pieces.js';

export interface ConvolveOptions {
  /** Wherever the two overlap, by default; the `same` shape as the first; or only where one covers the other. */
  mode?: Mode;
  /** All by default. Along the others, the two are broadcast. */
  axes?: number | readonly number[];
}

interface Product extends Pick<Convolution, 'frame' | 'step' | 'axes' | 'lengths'> {
  readonly dtype: DType;
  /** Which of the two a correlation conjugates. */
  readonly conjugates: 'signal' | 'kernel' | undefined;
}

const blocksOf = fuse((signal: DeviceArray, stretch: Stretch, kernel: DeviceArray, product: Product) => {
  const { frame, step, axes, lengths, dtype, conjugates } = product;
  const { axis } = stretch;
  const frames = slidingWindow(extended(signal, stretch, dtype), frame, { axis, step });
  const taps = slidingWindow(astype(kernel, dtype), kernel.shape[axis]!, { axis });
  const [forward, backward] = isComplex(dtype) ? [fftn, ifftn] : [rfftn, irfftn];
  const along = { axes, shape: lengths };
  const response = forward(conjugates === 'kernel' ? conj(taps) : taps, along);
  const values = conjugates === 'signal' ? conj(frames) : frames;
  const isOneFilter = axes.length === 1 && frame === lengths[0] && response.size === response.shape.at(-1);
  return isOneFilter ? filter(values, response.reshape(-1)) : backward(mul(forward(values, along), response), along);
});

const productOf = fuse((a: DeviceArray, b: DeviceArray, dtype: DType, conjugates: boolean) =>
  mul(astype(a, dtype), astype(conjugates ? conj(b) : b, dtype)),
);

function convolved(call: string, a: DeviceArray, given: DeviceArray, options: ConvolveOptions): DeviceArray {
  checkArrays(call, a, given);
  checkOptions(call, options, ['mode', 'axes']);
  const mode = checkChoice('mode', options.mode ?? 'full', MODES);
  const { chosen, used, shape, convolution } = planConvolution(call, a.shape, given.shape, mode, options.axes);
  const dtype = promote(transformedAs(a.dtype), transformedAs(given.dtype));
  const conjugates = call === 'correlate' && isComplex(given.dtype);
  return asOneCall(call, a, () => {
    const b = within(call === 'correlate' ? flip(given, { axis: chosen }) : given, used);
    if (!convolution) return productOf(a, b, dtype, conjugates);
    const { axis, swapped, first, frame, step, axes, lengths, kept } = convolution;
    const [signal, kernel, second] = swapped ? ([b, a, 'signal'] as const) : ([a, b, 'kernel'] as const);
    const isOneFilter = axes.length === 1 && kernel.size === kernel.shape[axis];
    if (isOneFilter && !(conjugates && swapped)) {
      const taps = (conjugates ? conj(kernel) : kernel).reshape(-1);
      const part = { axis, first: first + kept.at(-1)!.start, length: shape[axis]!, dtype };
      const result = convolveInOnePass(call, signal, taps, part);
      if (result) return result;
    }
    const product = { frame, step, axes, lengths, dtype, conjugates: conjugates ? second : undefined };
    return inBlocks({
      formula: blocksOf,
      result: { shape, dtype },
      extent: shape.map((length, each) => (axes.includes(each) ? 1 : length)),
      axis,
      step,
      trim: (piece) => within(piece, kept),
      argumentsFor({ start, count }, box): Parameters<typeof blocksOf> {
        const stretch = {
          axis,
          start: first + start * step,
          count: (count - 1) * step + frame,
          mode: 'constant',
        } as const;
        return [...narrowed(within(signal, box, axis), stretch), within(kernel, box, axis), product];
      },
    });
  });
}

/** The convolution of two arrays with the same number of axes, as SciPy's `oaconvolve` gives it. */
export function convolve(a: DeviceArray, b: DeviceArray, options: ConvolveOptions = {}): DeviceArray {
  checkArgumentCount('convolve', arguments, 3, "Options go in one object, as in convolve(a, b, { mode: 'same' }).");
  return convolved('convolve', a, b, options);
}

/** The cross-correlation: `convolve` with `b` reversed and conjugated. */
export function correlate(a: DeviceArray, b: DeviceArray, options: ConvolveOptions = {}): DeviceArray {
  checkArgumentCount('correlate', arguments, 3, "Options go in one object, as in correlate(a, b, { mode: 'same' }).");
  return convolved('correlate', a, b, options);
}
