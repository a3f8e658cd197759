// Resampling of a periodic signal, by cutting or padding its spectrum.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { add, astype, equal, less, mul, sub, where } from '../array/operations.js';
import { roll } from '../array/pad.js';
import { flip } from '../array/views.js';
import { checkArgumentCount, checkChoice, checkInteger, checkOptions } from '../core/arguments.js';
import { isComplex, partDType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { DeviceArray } from '../device/device-array.js';
import { fftshift } from '../fft/frequencies.js';
import { binCount } from '../fft/steps.js';
import { fft, ifft, irfft, rfft } from '../fft/transforms.js';
import { fuse } from '../fuse/fuse.js';
import { promote } from '../kernel/promotion.js';
import { alongAxis, asOneCall, checkArrays, checkSignalAxis, transformedAs, type Values } from './call.js';
import { extended } from './extend.js';
import { lineByLine } from './pieces.js';
import { checkWindowOption } from './segments.js';
import { windowValues, type Window, type WindowName } from './windows.js';

export interface ResampleOptions {
  /** The first by default, as in SciPy. */
  axis?: number;
  /** Tapers the spectrum: what `getWindow` takes, or one gain for each bin of `fft`. */
  window?: WindowName | Values;
  /** With `freq`, the input is the spectrum already. */
  domain?: 'time' | 'freq';
}

interface Resampling {
  readonly axis: number;
  readonly from: number;
  readonly to: number;
  readonly inTime: boolean;
  readonly onesided: boolean;
}

/** 1 for the bins that both lengths have, and 0 beyond. An even length ends in one bin that stands for two. */
function passBand(bins: DeviceArray, { from, to }: Resampling, atEdge: number): DeviceArray {
  const edge = Math.min(from, to) / 2;
  return mul(where(equal(bins, edge), atEdge, less(bins, edge)), to / from);
}

/** One gain for each bin of the input. */
const taperOf = fuse((a: DeviceArray, window: Window | DeviceArray, { from, onesided }: Resampling) => {
  const values = windowValues(a, window, from);
  const gains = window instanceof DeviceArray ? values : fftshift(values);
  const folded = onesided ? mul(add(gains, roll(flip(gains), 1)), 0.5).slice(0, binCount(from)) : gains;
  return astype(folded, partDType(transformedAs(a.dtype)));
});

const resampledOf = fuse((a: DeviceArray, taper: DeviceArray | undefined, how: Resampling) => {
  const { axis, from, to, inTime, onesided } = how;
  const dtype = transformedAs(a.dtype);
  const times = (spectrum: DeviceArray, gains: DeviceArray): DeviceArray =>
    mul(spectrum, alongAxis(astype(gains, partDType(dtype)), axis, a.ndim));
  const whole = inTime ? (onesided ? rfft : fft)(a, { axis }) : a;
  const spectrum = taper ? times(whole, taper) : whole;
  if (onesided) {
    const band = passBand(a.device.arange(binCount(from)), how, 2 ** Math.sign(from - to));
    return irfft(times(spectrum, band), { axis, n: to });
  }
  const bins = a.device.arange(to);
  const half = (start: number, away: DeviceArray): DeviceArray =>
    times(
      extended(spectrum, { axis, start, count: to, mode: 'constant' }, promote(dtype, 'complex64')),
      passBand(away, how, to < from ? 1 : 0.5),
    );
  return ifft(add(half(0, bins), half(from - to, sub(to, bins))), { axis });
});

/** `num` samples in place of those along an axis, by the Fourier method, which takes the signal to be periodic. */
export function resample(a: DeviceArray, num: number, options: ResampleOptions = {}): DeviceArray {
  checkArgumentCount('resample', arguments, 3);
  checkArrays('resample', a);
  checkOptions('resample', options, ['axis', 'window', 'domain']);
  const axis = checkSignalAxis('resample', a, options.axis ?? 0);
  const [from, to] = [a.shape[axis]!, checkInteger('The number of samples', num, 1)];
  const inTime = checkChoice('domain', options.domain ?? 'time', ['time', 'freq']) === 'time';
  const how = { axis, from, to, inTime, onesided: inTime && !isComplex(a.dtype) };
  const dtype = promote(transformedAs(a.dtype), how.onesided ? 'float32' : 'complex64');
  return asOneCall('resample', a, () => {
    const given = options.window ?? undefined;
    const window = given === undefined ? undefined : checkWindowOption('resample', given, a);
    if (window instanceof DeviceArray && window.size !== from) {
      throw invalidArgument(`resample needs a window of ${from} gains, one for each bin, and got ${window.size}.`);
    }
    return lineByLine(resampledOf, [a, window && taperOf(a, window, how), how], { axis, length: to, dtype });
  });
}
