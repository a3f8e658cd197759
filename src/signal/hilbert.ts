/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { add, astype, equal, mul, sign, sub, where } from '../array/operations.js';
import { checkArgumentCount, checkInteger, checkOptions } from '../core/arguments.js';
import { isComplex } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import type { DeviceArray } from '../device/device-array.js';
import { fft, ifft } from '../fft/transforms.js';
import { fuse } from '../fuse/fuse.js';
import { alongAxis, asOneCall, checkArrays, checkSignalAxis, transformedAs } from './call.js';

export interface HilbertOptions {
  /** The length of the transform, to which the input is cut or padded with zeros. */
  n?: number;
  /** The last by default. */
  axis?: number;
}

/** It needs no pieces, since all steps after the first work in the result's memory. */
const analyticOf = fuse((a: DeviceArray, n: number, axis: number) => {
  const twiceBin = a.device.arange(0, 2 * n, 2);
  const gains = where(equal(twiceBin, 0), 1, add(sign(sub(n, twiceBin)), 1));
  return ifft(mul(fft(a, { n, axis }), alongAxis(astype(gains, transformedAs(a.dtype)), axis, a.ndim)), { axis });
});

/** The analytic signal: its real part is `a`, its imaginary part the Hilbert transform, and its magnitude the envelope. */
export function hilbert(a: DeviceArray, options: HilbertOptions = {}): DeviceArray {
  checkArgumentCount('hilbert', arguments, 2, 'Options go in one object, as in hilbert(a, { n: 8, axis: 0 }).');
  checkArrays('hilbert', a);
  checkOptions('hilbert', options, ['n', 'axis']);
  if (isComplex(a.dtype)) throw invalidArgument(`hilbert takes real values, not ${a.dtype}. Use real() first.`);
  const axis = checkSignalAxis('hilbert', a, options.axis ?? -1);
  const n = checkInteger('n', options.n ?? a.shape[axis], 1);
  return asOneCall('hilbert', a, () => analyticOf(a, n, axis));
}
