// The jobs of `npm run bench -- signal`, each with a direct sum for its result. `bench/peers/signal_jobs.py` has the peers'.
import { abs, add, astype, complex, convolve, fft, fuse, imag, log10, mean, mul, real, rfft } from 'pinlane';
import { spectrogram, square, sub, welch, type DeviceArray } from 'pinlane';
import type { Input, Job } from './array-jobs.js';

const SEGMENTS = { window: 'hann', nperseg: 1024, noverlap: 512, detrend: false } as const;
const TAPS = 255;

const floats = (...shape: number[]): Input => ({ shape, dtype: 'float32' });

/** What each value of a line is multiplied by for one bin, as real and imaginary parts. */
function waves(window: ArrayLike<number>, bin: number): [Float64Array, Float64Array] {
  const angle = (index: number): number => (-2 * Math.PI * bin * index) / window.length;
  const part = (wave: (angle: number) => number): Float64Array =>
    Float64Array.from(window, (weight, index) => weight * wave(angle(index)));
  return [part(Math.cos), part(Math.sin)];
}

function dot(weights: ArrayLike<number>, values: ArrayLike<number>, first: number, step = 1): number {
  let total = 0;
  for (let index = 0; index < weights.length; index++) total += weights[index]! * values[first + index * step]!;
  return total;
}

export function octJob(planes: number, lines: number, pixels: number): Job {
  const bins = pixels / 2 + 1;
  return {
    title: `OCT, ${planes}x${lines}x${pixels} int16`,
    name: 'oct',
    inputs: [{ shape: [planes, lines, pixels], dtype: 'int16' }, floats(pixels), floats(pixels)],
    call: fuse((raw: DeviceArray, background: DeviceArray, window: DeviceArray) =>
      mul(log10(abs(rfft(mul(sub(astype(raw, 'float32'), background), window)))), 20),
    ),
    expected(at, raw, background, window) {
      const first = Math.floor(at / bins) * pixels;
      const parts = waves(window, at % bins).map((wave) => dot(wave, raw, first) - dot(wave, background, 0));
      return 20 * Math.log10(Math.hypot(...parts));
    },
  };
}

export function rangeDopplerJob(frames: number, chirps: number, samples: number): Job {
  return {
    title: `range-Doppler, ${frames}x${chirps}x${samples} int16 pairs`,
    name: 'rangeDoppler',
    inputs: [{ shape: [frames, chirps, 2 * samples], dtype: 'int16' }, floats(samples), floats(chirps, 1)],
    call: fuse((pairs: DeviceArray, rangeWindow: DeviceArray, dopplerWindow: DeviceArray) => {
      const part = (start: number): DeviceArray =>
        astype(pairs.slice(start, undefined, { axis: 2, step: 2 }), 'float32');
      const speeds = fft(mul(fft(mul(complex(part(0), part(1)), rangeWindow)), dopplerWindow), { axis: 1 });
      return mul(log10(mean(add(square(real(speeds)), square(imag(speeds))), { axis: 0 })), 10);
    }),
    samples: 2,
    expected(at, pairs, rangeWindow, dopplerWindow) {
      const [rangeRe, rangeIm] = waves(rangeWindow, at % samples);
      const [speedRe, speedIm] = waves(dopplerWindow, Math.floor(at / samples));
      let power = 0;
      for (let frame = 0; frame < frames; frame++) {
        const starts = Array.from({ length: chirps }, (_, chirp) => 2 * samples * (frame * chirps + chirp));
        const re = starts.map((first) => dot(rangeRe, pairs, first, 2) - dot(rangeIm, pairs, first + 1, 2));
        const im = starts.map((first) => dot(rangeIm, pairs, first, 2) + dot(rangeRe, pairs, first + 1, 2));
        power += (dot(speedRe, re, 0) - dot(speedIm, im, 0)) ** 2 + (dot(speedIm, re, 0) + dot(speedRe, im, 0)) ** 2;
      }
      return 10 * Math.log10(power / frames);
    },
  };
}

/** The one-sided power density in a bin of the segment that starts at a place. */
function densityIn(bin: number, signal: ArrayLike<number>): (first: number) => number {
  const { nperseg } = SEGMENTS;
  const hann = Array.from({ length: nperseg }, (_, index) => Math.sin((Math.PI * index) / nperseg) ** 2);
  const [re, im] = waves(hann, bin);
  const scale = (bin % (nperseg / 2) === 0 ? 1 : 2) / dot(hann, hann, 0);
  return (first) => scale * (dot(re, signal, first) ** 2 + dot(im, signal, first) ** 2);
}

export function spectralJobs(channels: number, length: number): Job[] {
  const [bins, step] = [SEGMENTS.nperseg / 2 + 1, SEGMENTS.nperseg - SEGMENTS.noverlap];
  const count = Math.floor((length - SEGMENTS.noverlap) / step);
  const inputs = [floats(channels, length)];
  return [
    {
      title: `Welch, ${channels}x${length}`,
      name: 'welch',
      inputs,
      call: (a) => welch(a, SEGMENTS).values,
      samples: 10,
      expected(at, a) {
        const density = densityIn(at % bins, a);
        let total = 0;
        for (let segment = 0; segment < count; segment++)
          total += density(Math.floor(at / bins) * length + segment * step);
        return total / count;
      },
    },
    {
      title: `spectrogram, ${channels}x${length}`,
      name: 'spectrogram',
      inputs,
      call: (a) => spectrogram(a, SEGMENTS).values,
      expected(at, a) {
        const [channel, bin] = [Math.floor(at / count / bins), Math.floor(at / count) % bins];
        return densityIn(bin, a)(channel * length + (at % count) * step);
      },
    },
  ];
}

export function firJob(channels: number, length: number): Job {
  const full = length + TAPS - 1;
  return {
    title: `FIR, ${channels}x${length} with ${TAPS} taps`,
    name: 'fir',
    inputs: [floats(channels, length), floats(1, TAPS)],
    call: (a, taps) => convolve(a, taps),
    expected(at, a, taps) {
      const [first, place] = [Math.floor(at / full) * length, at % full];
      let total = 0;
      for (let tap = Math.max(0, place - length + 1); tap <= Math.min(TAPS - 1, place); tap++) {
        total += taps[tap]! * a[first + place - tap]!;
      }
      return total;
    },
  };
}
