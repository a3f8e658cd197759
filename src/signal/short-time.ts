// The spectra of a signal's segments, written so that all steps but the trend can join the transform's pass.
import { concatenate } from '../array/join.js';
import { abs, add, angle, astype, div, equal, imag, mod, mul, real, round } from '../array/operations.js';
import { sqrt, square, sub, where } from '../array/operations.js';
import { cumsum, mean, sum } from '../array/reductions.js';
import { slidingWindow } from '../array/views.js';
import { partDType, type DType } from '../core/dtype.js';
import type { DeviceArray } from '../device/device-array.js';
import { binCount } from '../fft/steps.js';
import { fft, rfft } from '../fft/transforms.js';
import { fuse } from '../fuse/fuse.js';
import { promote } from '../kernel/promotion.js';
import { inMemory } from './call.js';
import { extended, narrowed, type Stretch } from './extend.js';
import { inPieces, within } from './pieces.js';
import type { Segments } from './segments.js';
import { windowValues, type Window } from './windows.js';

/** What is kept of each bin. `meanPsd` is the mean of `psd` over the segments. */
export type Output = 'psd' | 'meanPsd' | 'complex' | 'magnitude' | 'angle' | 'phase';

export interface ShortTime {
  readonly segments: Segments;
  readonly window: Window | DeviceArray;
  /** The sample rate for a density, and undefined for a spectrum. */
  readonly densityAt: number | undefined;
  readonly output: Output;
  /** Where the first segment starts, and how the signal goes on past its ends. */
  readonly ends: Omit<Stretch, 'axis' | 'count'>;
  readonly count: number;
}

const EACH_SEGMENT = { axis: -1, keepdims: true };

/** What a window multiplies an amplitude by: that of a tone, or for a density that of noise. */
export function windowGain(window: DeviceArray, densityAt: number | undefined): DeviceArray {
  return densityAt === undefined ? sum(window) : sqrt(mul(sum(square(window)), densityAt));
}

/** The window with the scaling in it, and the weight of each bin's power where negative frequencies are left out. */
const tablesOf = fuse((a: DeviceArray, job: Pick<ShortTime, 'segments' | 'window' | 'densityAt' | 'output'>) => {
  const { nperseg, nfft, onesided, dtype } = job.segments;
  const values = inMemory(windowValues(a, job.window, nperseg));
  const window = inMemory(astype(div(values, windowGain(values, job.densityAt)), partDType(dtype)));
  if (!onesided || (job.output !== 'psd' && job.output !== 'meanPsd')) return { window };
  const isOwnMirror = equal(mod(a.device.arange(0, 2 * binCount(nfft), 2), nfft), 0);
  return { window, weights: inMemory(astype(where(isOwnMirror, 1, 2), window.dtype)) };
});

function detrended(frames: DeviceArray, { detrend, nperseg, dtype }: Segments): DeviceArray {
  if (!detrend) return frames;
  const level = sub(frames, inMemory(mean(frames, EACH_SEGMENT)));
  if (detrend === 'constant' || nperseg === 1) return level;
  const time = sub(frames.device.arange(nperseg, { dtype: partDType(dtype) }), (nperseg - 1) / 2);
  const slope = inMemory(div(sum(mul(level, time), EACH_SEGMENT), (nperseg ** 3 - nperseg) / 12));
  return sub(level, mul(slope, time));
}

/** Along the last axis, with no jump of more than half a turn. */
function unwrapped(angles: DeviceArray): DeviceArray {
  const part = (start: number, end?: number): DeviceArray => angles.slice(start, end, { axis: -1 });
  const turns = cumsum(round(div(sub(part(1), part(0, -1)), 2 * Math.PI)), { axis: -1 });
  return concatenate([part(0, 1), sub(part(1), mul(turns, 2 * Math.PI))], { axis: -1 });
}

type Tables = ReturnType<typeof tablesOf>;
type Reading = Pick<ShortTime, 'segments' | 'output' | 'count'>;

const spectraOf = fuse((a: DeviceArray, stretch: Stretch, { window, weights }: Tables, reading: Reading) => {
  const { segments, output, count } = reading;
  const { axis, nperseg, step, nfft, onesided, dtype } = segments;
  const frames = slidingWindow(extended(a, stretch, dtype), nperseg, { axis, step });
  const spectra = (onesided ? rfft : fft)(mul(detrended(frames, segments), window), { n: nfft });
  if (output === 'complex') return spectra;
  if (output === 'magnitude') return abs(spectra);
  if (output === 'angle' || output === 'phase') return output === 'angle' ? angle(spectra) : unwrapped(angle(spectra));
  const squares = add(square(real(spectra)), square(imag(spectra)));
  // The count is that of the whole signal, so the means of pieces add up.
  const power = output === 'psd' ? squares : div(sum(squares, { axis, keepdims: true }), count);
  return weights ? mul(power, weights) : power;
});

/** The signal's axis counts the segments, and a new last axis runs through the bins. */
export function shortTimeSpectra(a: DeviceArray, job: ShortTime): DeviceArray {
  const { segments, window, densityAt, output, ends, count } = job;
  const { axis, nperseg, step, nfft, onesided } = segments;
  const tables = tablesOf(a, { segments, window, densityAt, output });
  const dtype: DType = output === 'complex' ? promote(segments.dtype, 'complex64') : partDType(segments.dtype);
  const shape = [...a.shape.with(axis, output === 'meanPsd' ? 1 : count), onesided ? binCount(nfft) : nfft];
  return inPieces({
    formula: spectraOf,
    extent: a.shape.with(axis, count),
    result: { shape, dtype },
    argumentsFor(box): Parameters<typeof spectraOf> {
      const range = box[axis] ?? { start: 0, count };
      const stretch = {
        ...ends,
        axis,
        start: ends.start + range.start * step,
        count: (range.count - 1) * step + nperseg,
      };
      return [...narrowed(within(a, box, axis), stretch), tables, { segments, output, count }];
    },
  });
}
