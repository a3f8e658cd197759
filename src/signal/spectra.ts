// welch, spectrogram and stft, with the results of scipy.signal.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { contiguous } from '../array/join.js';
import { squeeze, transpose } from '../array/views.js';
import { checkArgumentCount, checkBoolean, checkChoice, checkOptions } from '../core/arguments.js';
import type { DeviceArray } from '../device/device-array.js';
import { fftfreq, rfftfreq, tabulate } from '../fft/frequencies.js';
import { asOneCall, checkArrays } from './call.js';
import { checkSegments, segmentCount, SPECTRUM_OPTIONS, type Segments, type SpectrumOptions } from './segments.js';
import { shortTimeSpectra } from './short-time.js';

export const WELCH_DEFAULTS = { window: 'hann', overlap: 1 / 2, detrend: 'constant' } as const;
export const SPECTROGRAM_DEFAULTS = { window: ['tukey', 0.25], overlap: 1 / 8, detrend: 'constant' } as const;
export const SCALINGS = ['density', 'spectrum'] as const;
const MODES = ['psd', 'complex', 'magnitude', 'angle', 'phase'] as const;
const BOUNDARIES = { zeros: 'constant', constant: 'edge', even: 'reflect', odd: 'antireflect' } as const;
type Boundary = keyof typeof BOUNDARIES;

export interface WelchOptions extends SpectrumOptions {
  /** Power for each hertz, by default, or the power of a tone. */
  scaling?: (typeof SCALINGS)[number];
  average?: 'mean';
}

export interface SpectrogramOptions extends Omit<WelchOptions, 'average'> {
  /** `psd` by default. `phase` is the angle, unwrapped along the frequencies. */
  mode?: (typeof MODES)[number];
}

export interface StftOptions extends SpectrumOptions {
  /** How the signal goes on for half a segment at each end: with `zeros` by default, and not at all with `null`. */
  boundary?: Boundary | null;
  /** Whether zeros fill the last segment, as they do by default. */
  padded?: boolean;
  /** The amplitude of a tone, by default, or the root of a density. */
  scaling?: 'spectrum' | 'psd';
}

export interface Spectrum {
  frequencies: Float64Array;
  /** The frequencies take the place of the signal's axis. */
  values: DeviceArray;
}

/** `values` has a last axis for the times. As in SciPy it is a transposed view, in which each spectrum lies together. */
export interface Spectra extends Spectrum {
  /** The middle of each segment. */
  times: Float64Array;
}

const NO_MARGIN = { start: 0, mode: 'constant' } as const;

function frequenciesOf({ onesided, nfft }: Segments, fs: number): Float64Array {
  return (onesided ? rfftfreq : fftfreq)(nfft, 1 / fs);
}

function swappedWithLast(a: DeviceArray, axis: number): DeviceArray {
  const last = a.ndim - 1;
  return transpose(a, [...Array(a.ndim).keys()].with(axis, last).with(last, axis));
}

/** The power spectrum by Welch's method: the mean over overlapping segments. */
export function welch(a: DeviceArray, options: WelchOptions = {}): Spectrum {
  checkArgumentCount('welch', arguments, 2, 'Options go in one object, as in welch(a, { fs: 48000 }).');
  checkArrays('welch', a);
  checkOptions('welch', options, [...SPECTRUM_OPTIONS, 'average']);
  checkChoice('average', options.average ?? 'mean', ['mean']);
  const isDensity = checkChoice('scaling', options.scaling ?? 'density', SCALINGS) === 'density';
  return asOneCall('welch', a, () => {
    const { segments, window, fs } = checkSegments('welch', a, options, WELCH_DEFAULTS);
    const { axis } = segments;
    const count = segmentCount(segments, a.shape[axis]!);
    const densityAt = isDensity ? fs : undefined;
    const power = shortTimeSpectra(a, { segments, window, densityAt, output: 'meanPsd', ends: NO_MARGIN, count });
    const values = squeeze(swappedWithLast(power, axis), { axis: -1 });
    return { frequencies: frequenciesOf(segments, fs), values: axis === a.ndim - 1 ? values : contiguous(values) };
  });
}

/** The spectrum of each segment, by default as a power density. */
export function spectrogram(a: DeviceArray, options: SpectrogramOptions = {}): Spectra {
  checkArgumentCount('spectrogram', arguments, 2, 'Options go in one object, as in spectrogram(a, { fs: 48000 }).');
  checkArrays('spectrogram', a);
  checkOptions('spectrogram', options, [...SPECTRUM_OPTIONS, 'mode']);
  const output = checkChoice('mode', options.mode ?? 'psd', MODES);
  const isDensity = checkChoice('scaling', options.scaling ?? 'density', SCALINGS) === 'density';
  return asOneCall('spectrogram', a, () => {
    const { segments, window, fs } = checkSegments('spectrogram', a, options, SPECTROGRAM_DEFAULTS);
    const { axis, nperseg, step } = segments;
    const count = segmentCount(segments, a.shape[axis]!);
    const densityAt = isDensity ? fs : undefined;
    const spectra = shortTimeSpectra(a, { segments, window, densityAt, output, ends: NO_MARGIN, count });
    const times = tabulate(count, (index) => (nperseg / 2 + index * step) / fs);
    return { frequencies: frequenciesOf(segments, fs), times, values: swappedWithLast(spectra, axis) };
  });
}

/** The short-time Fourier transform, which `istft` inverts. */
export function stft(a: DeviceArray, options: StftOptions = {}): Spectra {
  checkArgumentCount('stft', arguments, 2, 'Options go in one object, as in stft(a, { fs: 48000 }).');
  checkArrays('stft', a);
  checkOptions('stft', options, [...SPECTRUM_OPTIONS, 'boundary', 'padded']);
  const { boundary = 'zeros' } = options;
  if (boundary !== null) checkChoice('boundary, unless it is null,', boundary, Object.keys(BOUNDARIES));
  const padded = checkBoolean('padded', options.padded ?? true);
  const isDensity = checkChoice('scaling', options.scaling ?? 'spectrum', ['spectrum', 'psd']) === 'psd';
  return asOneCall('stft', a, () => {
    const defaults = { window: 'hann', overlap: 1 / 2, detrend: false } as const;
    const { segments, window, fs } = checkSegments('stft', a, options, defaults);
    const { axis, nperseg, step } = segments;
    const margin = boundary === null ? 0 : Math.floor(nperseg / 2);
    const length = a.shape[axis]! + 2 * margin;
    const padding = padded ? (step - 1 - ((length - nperseg + step - 1) % step)) % nperseg : 0;
    const count = segmentCount(segments, length + padding);
    const mode = BOUNDARIES[boundary ?? 'zeros'];
    const ends = { start: 0 - margin, mode, zerosFrom: mode === 'constant' ? Infinity : length - margin };
    const densityAt = isDensity ? fs : undefined;
    const spectra = shortTimeSpectra(a, { segments, window, densityAt, output: 'complex', ends, count });
    const times = tabulate(count, (index) => ((boundary === null ? nperseg / 2 : 0) + index * step) / fs);
    return { frequencies: frequenciesOf(segments, fs), times, values: swappedWithLast(spectra, axis) };
  });
}
