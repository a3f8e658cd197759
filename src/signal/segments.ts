// SciPy's rules for cutting a signal into windowed segments, as pure checks of a call's options.
import { checkBoolean, checkChoice, checkInteger, show } from '../core/arguments.js';
import { isComplex, type DType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import type { ArrayType } from '../core/shape.js';
import { warnOnce } from '../core/warning.js';
import { DeviceArray } from '../device/device-array.js';
import { promote } from '../kernel/promotion.js';
import { besideArray, checkSignalAxis, isValues, type Values } from './call.js';
import { checkWindow, type Window, type WindowName } from './windows.js';

export interface SegmentOptions {
  /** Samples a second; 1 by default. */
  fs?: number;
  /** What `getWindow` takes, or the window's own values. */
  window?: WindowName | Values;
  /** The length of a segment: 256 by default, or that of the window's values. */
  nperseg?: number;
  /** The samples that two segments share: half a segment by default, and an eighth in `spectrogram`. */
  noverlap?: number;
  /** The length of the transform, to which each segment is padded with zeros. */
  nfft?: number;
}

export interface SpectrumOptions extends SegmentOptions {
  /** What is taken from each segment: its mean by default, and nothing in `stft`. */
  detrend?: 'constant' | 'linear' | false;
  /** Real values give no negative frequencies, unless this is `false`. */
  returnOnesided?: boolean;
  /** The last by default. */
  axis?: number;
}

export const SEGMENT_OPTIONS = ['fs', 'window', 'nperseg', 'noverlap', 'nfft'] as const;
export const SPECTRUM_OPTIONS = [...SEGMENT_OPTIONS, 'detrend', 'returnOnesided', 'scaling', 'axis'] as const;

const DEFAULT_LENGTH = 256;

export interface Segments {
  readonly axis: number;
  readonly nperseg: number;
  /** From the start of one segment to that of the next. */
  readonly step: number;
  readonly nfft: number;
  readonly detrend: 'constant' | 'linear' | false;
  readonly onesided: boolean;
  /** That of the samples as they are transformed. */
  readonly dtype: DType;
}

/** What differs between the calls. */
export interface Defaults {
  readonly window: WindowName;
  readonly overlap: number;
  readonly detrend: Segments['detrend'];
}

export function checkRate(fs: unknown): number {
  if (typeof fs === 'number' && Number.isFinite(fs) && fs > 0) return fs;
  throw invalidArgument(`fs must be a number of samples a second above 0, not ${show(fs)}.`);
}

export function checkWindowOption(call: string, given: unknown, a: DeviceArray): Window | DeviceArray {
  return isValues(given) ? besideArray(call, 'window', given, a) : checkWindow(call, given);
}

export function checkWindowLength(call: string, window: Window | DeviceArray, nperseg: number): void {
  if (!(window instanceof DeviceArray) || window.size === nperseg) return;
  throw invalidArgument(`${call} needs a window of nperseg = ${nperseg} values, and got ${window.size}.`);
}

export function checkStep(nperseg: number, noverlap: unknown): number {
  const step = nperseg - checkInteger('noverlap', noverlap);
  if (step > 0) return step;
  throw invalidArgument(`noverlap must be less than nperseg = ${nperseg}, not ${show(noverlap)}.`);
}

function segmentLength(call: string, window: Window | DeviceArray, given: unknown, length: number): number {
  const hasValues = window instanceof DeviceArray;
  const nperseg = checkInteger('nperseg', given ?? (hasValues ? window.size : DEFAULT_LENGTH), 1);
  checkWindowLength(call, window, nperseg);
  if (nperseg <= length) return nperseg;
  const found = `${call} got a signal of ${length} values, which is shorter than`;
  if (hasValues) throw invalidArgument(`${found} its window of ${nperseg}. Use a shorter window.`);
  warnOnce(`nperseg of ${call}`, `${found} nperseg = ${nperseg}, and uses nperseg = ${length}.`);
  return length;
}

export function segmentCount({ nperseg, step }: Segments, length: number): number {
  return Math.floor((length - nperseg) / step) + 1;
}

export function segmentsOf(
  call: string,
  a: ArrayType,
  window: Window | DeviceArray,
  options: SpectrumOptions,
  defaults: Defaults,
): Segments {
  const axis = checkSignalAxis(call, a, options.axis ?? -1);
  const nperseg = segmentLength(call, window, options.nperseg, a.shape[axis]!);
  const detrend = options.detrend ?? defaults.detrend;
  return {
    axis,
    nperseg,
    step: checkStep(nperseg, options.noverlap ?? Math.floor(nperseg * defaults.overlap)),
    nfft: checkInteger('nfft', options.nfft ?? nperseg, nperseg),
    detrend: detrend !== false && checkChoice('detrend, unless it is false,', detrend, ['constant', 'linear'] as const),
    onesided: checkBoolean('returnOnesided', options.returnOnesided ?? true) && !isComplex(a.dtype),
    dtype: promote(a.dtype, 'float32'),
  };
}

export function checkSegments(
  call: string,
  a: DeviceArray,
  options: SpectrumOptions,
  defaults: Defaults,
): { segments: Segments; window: Window | DeviceArray; fs: number } {
  const window = checkWindowOption(call, options.window ?? defaults.window, a);
  return { segments: segmentsOf(call, a, window, options, defaults), window, fs: checkRate(options.fs ?? 1) };
}
