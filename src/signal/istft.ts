// The inverse of stft: each segment is transformed back and windowed, and those that overlap are summed.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { astype, div, greater, greaterEqual, less, logicalAnd, mul, square, where } from '../array/operations.js';
import { pad } from '../array/pad.js';
import { sum } from '../array/reductions.js';
import { transpose } from '../array/views.js';
import { checkArgumentCount, checkBoolean, checkChoice, checkInteger, checkOptions } from '../core/arguments.js';
import { partDType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { formatShape } from '../core/shape.js';
import { clamp } from '../core/size.js';
import { computeView } from '../device/compute.js';
import { arrayOf, operandOf, type DeviceArray } from '../device/device-array.js';
import { restride, type Term } from '../device/terms/term.js';
import { tabulate } from '../fft/frequencies.js';
import { ifft, irfft } from '../fft/transforms.js';
import { fuse } from '../fuse/fuse.js';
import { promote } from '../kernel/promotion.js';
import { inBlocks } from './blocks.js';
import { alongAxis, asOneCall, checkArrays, checkSignalAxis, inMemory, transformedAs } from './call.js';
import { within } from './pieces.js';
import { checkRate, checkStep, checkWindowLength, checkWindowOption, SEGMENT_OPTIONS } from './segments.js';
import type { SegmentOptions } from './segments.js';
import { windowGain } from './short-time.js';
import { windowValues, type Window } from './windows.js';

/** They must be those of the `stft` that is inverted. By default `nperseg` follows from the number of frequencies. */
export interface IstftOptions extends SegmentOptions {
  /** Whether the negative frequencies are left out, as they are by default. The result is then real. */
  inputOnesided?: boolean;
  /** Whether `stft` added half a segment at each end, as it does by default. */
  boundary?: boolean;
  /** The last by default. */
  timeAxis?: number;
  /** The one before the last by default. */
  freqAxis?: number;
  scaling?: 'spectrum' | 'psd';
}

export interface Signal {
  times: Float64Array;
  values: DeviceArray;
}

/** Where the squares of the windows sum to less, they have lost the signal, and it is not divided by them. */
const LEAST_COVER = 1e-10;

/** Zeros before and after a segment make it a whole number of blocks, in step with those of the result. */
interface Synthesis {
  readonly axis: number;
  readonly nperseg: number;
  readonly step: number;
  readonly nfft: number;
  readonly onesided: boolean;
  readonly margins: readonly [number, number];
}

const tablesOf = fuse((a: DeviceArray, window: Window | DeviceArray, densityAt: number | undefined, how: Synthesis) => {
  const values = inMemory(windowValues(a, window, how.nperseg));
  const dtype = partDType(transformedAs(a.dtype));
  const scaled = astype(mul(values, windowGain(values, densityAt)), dtype);
  return { window: scaled, squares: pad(astype(square(values), dtype), how.margins) };
});

/** For each block of the result, the blocks of segments that fall on it, along a new last axis. */
function overlapping(term: Term, [axis, step]: readonly [number, number]): Term {
  const depth = term.shape.at(-1)! / step;
  return restride(term, ({ shape, strides, offset }) => ({
    shape: [...shape.with(axis, shape[axis]! - depth + 1).with(-1, step), depth],
    strides: [...strides, step * strides.at(-1)! - strides[axis]!],
    offset: offset + (depth - 1) * strides[axis]!,
  }));
}

function overlapAdded(segments: DeviceArray, { axis, step }: Synthesis): DeviceArray {
  const view = computeView('overlap', operandOf('istft', segments), [axis, step] as const, overlapping);
  return sum(arrayOf(view), { axis: -1 });
}

/** `missing` counts the segments before and after these that the blocks would need, and the signal does not have. */
const signalOf = fuse(
  (spectra: DeviceArray, tables: ReturnType<typeof tablesOf>, how: Synthesis, missing: [number, number]) => {
    const { axis, nperseg, nfft, onesided, margins } = how;
    const segments = (onesided ? irfft : ifft)(spectra, { n: nfft }).slice(0, nperseg, { axis: -1 });
    const widths = segments.shape.map((): readonly number[] => [0, 0]);
    const padded = pad(mul(segments, inMemory(tables.window)), widths.with(axis, missing).with(-1, margins));
    const count = spectra.shape[axis]!;
    const index = spectra.device.arange(0 - missing[0], count + missing[1]);
    const exists = alongAxis(logicalAnd(greaterEqual(index, 0), less(index, count)), axis, spectra.ndim);
    const squares = mul(exists, tables.squares);
    const cover = overlapAdded(squares, { ...how, axis: 0 });
    return div(overlapAdded(padded, how), where(greater(cover, LEAST_COVER), cover, 1));
  },
);

/** The signal whose `stft` is closest to these values. The times take the place of their two axes. */
export function istft(values: DeviceArray, options: IstftOptions = {}): Signal {
  checkArgumentCount('istft', arguments, 2, 'Options go in one object, as in istft(values, { fs: 48000 }).');
  checkArrays('istft', values);
  checkOptions('istft', options, [...SEGMENT_OPTIONS, 'inputOnesided', 'boundary', 'timeAxis', 'freqAxis', 'scaling']);
  const timeAxis = checkSignalAxis('istft', values, options.timeAxis ?? -1);
  const freqAxis = values.ndim > 1 ? checkSignalAxis('istft', values, options.freqAxis ?? -2) : timeAxis;
  if (timeAxis === freqAxis) {
    const found = `axis ${timeAxis} of ${formatShape(values.shape)}`;
    throw invalidArgument(`istft needs one axis of times and another of frequencies, and both are ${found}.`);
  }
  const onesided = checkBoolean('inputOnesided', options.inputOnesided ?? true);
  const [bins, count] = [values.shape[freqAxis]!, values.shape[timeAxis]!];
  const implied = onesided ? 2 * (bins - 1) : bins;
  const nperseg = checkInteger('nperseg', options.nperseg ?? implied, 1);
  const nfft = checkInteger('nfft', options.nfft ?? (onesided && nperseg === implied + 1 ? nperseg : implied), nperseg);
  const step = checkStep(nperseg, options.noverlap ?? Math.floor(nperseg / 2));
  const cut = checkBoolean('boundary', options.boundary ?? true) ? Math.floor(nperseg / 2) : 0;
  const fs = checkRate(options.fs ?? 1);
  const densityAt =
    checkChoice('scaling', options.scaling ?? 'spectrum', ['spectrum', 'psd']) === 'psd' ? fs : undefined;

  const skipped = Math.ceil(cut / step);
  const before = skipped * step - cut;
  const depth = Math.ceil((before + nperseg) / step);
  const axis = timeAxis - Number(freqAxis < timeAxis);
  const how: Synthesis = { axis, nperseg, step, nfft, onesided, margins: [before, depth * step - before - nperseg] };
  const length = nperseg + (count - 1) * step - 2 * cut;
  const spectral = promote(transformedAs(values.dtype), 'complex64');
  return asOneCall('istft', values, () => {
    const window = checkWindowOption('istft', options.window ?? 'hann', values);
    checkWindowLength('istft', window, nperseg);
    const tables = tablesOf(values, window, densityAt, how);
    const spectra = transpose(values, [...[...values.shape.keys()].toSpliced(freqAxis, 1), freqAxis]);
    const signal = inBlocks({
      formula: signalOf,
      result: {
        shape: spectra.shape.slice(0, -1).with(axis, length),
        dtype: onesided ? partDType(spectral) : spectral,
      },
      axis,
      step,
      argumentsFor(blocks, box): Parameters<typeof signalOf> {
        const [first, end] = [skipped + blocks.start - depth + 1, skipped + blocks.start + blocks.count];
        const [from, to] = [clamp(first, 0, count), clamp(end, 0, count)];
        return [within(spectra, box, axis).slice(from, to, { axis }), tables, how, [from - first, end - to]];
      },
    });
    return { times: tabulate(length, (index) => index / fs), values: signal };
  });
}
