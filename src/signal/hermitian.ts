// Transforms of signals with Hermitian symmetry, whose spectra are real.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { named } from '../array/elementwise.js';
import { conj } from '../array/operations.js';
import { checkArgumentCount, checkBoolean, checkChoice, checkInteger, checkOptions } from '../core/arguments.js';
import { checkAxis } from '../core/shape.js';
import type { DeviceArray } from '../device/device-array.js';
import { NORMS, type Norm, type Request } from '../fft/steps.js';
import { transform, type FftOptions } from '../fft/transforms.js';
import { fuse } from '../fuse/fuse.js';
import { checkArrays } from './call.js';

/** The norm that scales the other direction as this one is scaled. */
export const OPPOSITE_NORM: Record<Norm, Norm> = { backward: 'forward', ortho: 'ortho', forward: 'backward' };

type Formula = (a: DeviceArray, request: Request) => DeviceArray;

function define(
  call: string,
  toReal: boolean,
  formula: Formula,
): (a: DeviceArray, options?: FftOptions) => DeviceArray {
  named(call, formula);
  const [sparing, consuming] = [fuse(formula), fuse(formula, { consume: true })];
  return named(call, function (a: DeviceArray, options: FftOptions = {}) {
    checkArgumentCount(call, arguments, 2, `Options go in one object, as in ${call}(a, { n: 8, axis: 0 }).`);
    checkArrays(call, a);
    checkOptions(call, options, ['axis', 'n', 'norm', 'consume']);
    const n = options.n ?? undefined;
    const request = {
      call,
      inverse: toReal,
      real: true,
      axes: [checkAxis(options.axis ?? -1, a.shape)],
      lengths: n === undefined ? undefined : [checkInteger('n', n, 1)],
      norm: OPPOSITE_NORM[checkChoice('norm', options.norm ?? 'backward', NORMS)],
    };
    return (checkBoolean('consume', options.consume ?? false) ? consuming : sparing)(a, request);
  });
}

/** The real spectrum of a Hermitian signal, from its first half. `n` is 2 * (length - 1) by default. */
export const hfft = define('hfft', true, (a, request) => transform(conj(a), request, false));
/** The inverse of `hfft`. */
export const ihfft = define('ihfft', false, (a, request) => conj(transform(a, request, false)));
