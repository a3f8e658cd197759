// The transforms of scipy.fft in two dimensions, which differ from those in any number by their default axes.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { named } from '../array/elementwise.js';
import { checkArgumentCount, checkOptions } from '../core/arguments.js';
import type { DeviceArray } from '../device/device-array.js';
import { transform, type FftnOptions } from './transforms.js';

const LAST_TWO = [-2, -1];

type PlaneTransform = (a: DeviceArray, options?: FftnOptions) => DeviceArray;

function inPlanes(call: string, inverse: boolean, real: boolean): PlaneTransform {
  return named(call, function (a: DeviceArray, options: FftnOptions = {}) {
    checkArgumentCount(call, arguments, 2, `Options go in one object, as in ${call}(a, { shape: [8, 8] }).`);
    checkOptions(call, options, ['axes', 'shape', 'norm', 'consume']);
    const { axes = LAST_TWO, shape, norm, consume } = options;
    return transform(a, { call, inverse, real, axes, lengths: shape, norm }, consume);
  });
}

/** `fftn`, by default along the last two axes. */
export const fft2 = inPlanes('fft2', false, false);
/** The inverse of `fft2`. */
export const ifft2 = inPlanes('ifft2', true, false);
/** `rfftn`, by default along the last two axes. */
export const rfft2 = inPlanes('rfft2', false, true);
/** The inverse of `rfft2`. */
export const irfft2 = inPlanes('irfft2', true, true);
