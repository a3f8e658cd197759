// Seeded calls of each signal function, over dtypes, axes, views and options.
import type { DType } from 'pinlane';
import { python } from '../arrays/against-numpy.js';
import { dice, range, type Dice } from '../arrays/samples.js';
import { keywords, signalOf, type Case } from './against-scipy.js';

const REAL: DType[] = ['float32', 'float32', 'float64', 'int16', 'uint8', 'int32'];
const ANY: DType[] = [...REAL, 'complex64', 'complex128'];
const NORMS = [undefined, 'backward', 'ortho', 'forward'];
const WINDOWS = [undefined, 'hamming', 'boxcar', 'blackman', ['tukey', 0.3], ['kaiser', 6], ['gaussian', 9]];

/** A shape of up to three axes, with `length` along one of them, which is counted from either end. */
function around(length: number, { between, pick }: Dice) {
  const rank = between(1, 3);
  const position = between(0, rank - 1);
  const shape = range(rank).map((axis) => (axis === position ? length : between(1, 4)));
  return { shape, position, axis: pick([position, position - rank]) };
}

const ramp = (length: number) => Float64Array.from(range(length), (index) => 1 + Math.sin(index) / 2);

function segmented(d: Dice) {
  const nperseg = d.pick([7, 16, 16, 20, 33]);
  const { shape, axis } = around(d.between(40, 150), d);
  const options = {
    axis,
    nperseg,
    fs: d.pick([undefined, 48000, 0.5]),
    window: d.pick([...WINDOWS, ramp(nperseg)]),
    noverlap: d.pick([undefined, 0, 3, nperseg - 1]),
    nfft: d.pick([undefined, undefined, nperseg + 1, 64]),
    detrend: d.pick([undefined, false, 'constant', 'linear']),
    returnOnesided: d.pick([undefined, undefined, false]),
  };
  return { operands: [signalOf(shape, d.pick(ANY), d)], options };
}

function planes(call: string, dtypes: DType[]) {
  return (d: Dice): Case => {
    const shape = range(d.between(2, 3)).map(() => d.between(2, 9));
    const options = { axes: d.pick([undefined, [1, 0]]), shape: d.pick([undefined, [4, 7]]), norm: d.pick(NORMS) };
    const scipy = `${call}(a, ${keywords(options).replace('shape=', 's=')})`;
    return { call, operands: [signalOf(shape, d.pick(dtypes), d)], options, scipy };
  };
}

function lines(call: string, dtypes: DType[], more: (d: Dice, dtype: DType) => object) {
  return (d: Dice): Case => {
    const { shape, axis } = around(d.between(2, 33), d);
    const dtype = d.pick(dtypes);
    const options = { axis, n: d.pick([undefined, undefined, 1, 2, 9, 16, 40]), ...more(d, dtype) };
    const scipy = call === 'hilbert' ? `hilbert(a, ${python(options.n)}, ${axis})` : undefined;
    return { call, operands: [signalOf(shape, dtype, d)], options, scipy };
  };
}

const normed = (d: Dice) => ({ norm: d.pick(NORMS) });
const cosine = (d: Dice, dtype: DType) => ({
  ...normed(d),
  type: d.pick([undefined, 2, 3]),
  // SciPy drops this option for complex values.
  orthogonalize: /complex/.test(dtype) ? undefined : d.pick([undefined, undefined, true, false]),
});

function convolution(call: string) {
  return (d: Dice): Case => {
    const { shape, position } = around(d.pick([2, 9, 31, 64, 150, 700]), d);
    const axes = d.pick([undefined, [position]]);
    const mode = d.pick([undefined, 'full', 'same', 'valid']);
    const other = shape.map((length, axis) => {
      if (axis === position) return d.between(2, Math.min(length, 12));
      return axes ? d.pick([1, length]) : d.between(1, length);
    });
    const operands = d.shuffled([shape, other]).map((each) => signalOf(each, d.pick(ANY), d));
    const second = call === 'correlate' ? `np.flip(b, ${python(axes)}).conj()` : 'b';
    // SciPy transforms each in its own precision, even where the result has more.
    const both = `[x.astype(np.result_type(fft(a.flat[:1]).real, fft(b.flat[:1]).real, x)) for x in (a, ${second})]`;
    return { call, operands, options: { mode, axes }, scipy: `oaconvolve(*${both}, ${keywords({ mode, axes })})` };
  };
}

export const MAKERS: Record<string, (d: Dice) => Case> = {
  fft2: planes('fft2', ANY),
  ifft2: planes('ifft2', ANY),
  rfft2: planes('rfft2', REAL),
  irfft2: planes('irfft2', ANY),
  hfft: lines('hfft', ANY, normed),
  ihfft: lines('ihfft', REAL, normed),
  dct: lines('dct', ANY, cosine),
  idct: lines('idct', ANY, cosine),
  hilbert: lines('hilbert', REAL, () => ({})),
  convolve: convolution('convolve'),
  correlate: convolution('correlate'),
  welch(d) {
    const { operands, options } = segmented(d);
    const scaling = d.pick([undefined, 'density', 'spectrum']);
    return { call: 'welch', operands, options: { ...options, scaling }, fields: ['frequencies', 'values'] };
  },
  spectrogram(d) {
    const { operands, options } = segmented(d);
    const more = { scaling: d.pick([undefined, 'spectrum']), mode: d.pick([undefined, 'psd', 'complex', 'magnitude']) };
    return {
      call: 'spectrogram',
      operands,
      options: { ...options, ...more },
      fields: ['frequencies', 'times', 'values'],
    };
  },
  stft(d) {
    const { operands, options } = segmented(d);
    // SciPy mirrors integers in their own dtype, which overflows.
    const boundaries = [
      undefined,
      null,
      'zeros',
      'even',
      'constant',
      ...(/int/.test(operands[0].dtype) ? [] : ['odd']),
    ];
    const more = {
      scaling: d.pick([undefined, 'psd']),
      boundary: d.pick(boundaries),
      padded: d.pick([undefined, false]),
    };
    return { call: 'stft', operands, options: { ...options, ...more }, fields: ['frequencies', 'times', 'values'] };
  },
  istft(d) {
    const [nperseg, inputOnesided] = [d.pick([7, 16, 20]), d.pick([undefined, false])];
    const nfft = d.pick([undefined, 32]);
    const bins = inputOnesided === false ? (nfft ?? nperseg) : Math.floor((nfft ?? nperseg) / 2) + 1;
    const rank = d.between(2, 3);
    const [timeAxis, freqAxis] = d.shuffled(range(rank));
    const shape = range(rank).map((axis) => (axis === freqAxis ? bins : d.between(2, axis === timeAxis ? 12 : 3)));
    const options = {
      ...{ nperseg, nfft, inputOnesided, timeAxis, freqAxis },
      fs: d.pick([undefined, 100]),
      window: d.pick([undefined, 'hamming', ['kaiser', 3], ramp(nperseg)]),
      noverlap: d.pick([undefined, 0, 3, nperseg - 1]),
      boundary: d.pick([undefined, false]),
      scaling: d.pick([undefined, 'psd']),
    };
    const operands = [signalOf(shape, d.pick(['complex64', 'complex128', 'float32']), d)];
    // SciPy's times count the first axis, whichever has them.
    const position = timeAxis - Number(freqAxis < timeAxis);
    const scipy = `[(np.arange(x.shape[${position}]) / ${options.fs ?? 1}, x) for x in [istft(a, ${keywords(options)})[1]]][0]`;
    return { call: 'istft', operands, options, scipy, fields: ['times', 'values'], slack: 10 };
  },
  resample(d) {
    const length = d.between(2, 24);
    const { shape, axis } = around(length, d);
    const [dtype, domain] = [d.pick(ANY), d.pick([undefined, undefined, 'freq'])];
    // With a window SciPy widens a spectrum of both signs to double precision.
    const widens = dtype === 'complex64' || (dtype === 'float32' && domain);
    const window = widens ? undefined : d.pick([undefined, 'hamming', ['kaiser', 4], ramp(length)]);
    const operands = [signalOf(shape, domain && /int/.test(dtype) ? 'float64' : dtype, d)];
    return {
      call: 'resample',
      operands,
      numbers: [d.pick([length, 1, 2, 6, 15, 32])],
      options: { axis, window, domain },
    };
  },
  resamplePoly(d) {
    const { shape, axis } = around(d.between(5, 90), d);
    const dtype = d.pick(ANY);
    const extremes = /float/.test(dtype) ? ['minimum', 'maximum'] : [];
    const padtype = d.pick([undefined, 'constant', 'edge', 'reflect', 'symmetric', 'wrap', 'mean', ...extremes]);
    // SciPy would take a background off in single precision, though these taps make the result double.
    const isMixed = /float32|complex64/.test(dtype) && /^m/.test(padtype);
    const window = d.pick([undefined, 'hann', isMixed ? undefined : ramp(d.between(1, 14))]);
    const options = { axis, padtype, window, cval: padtype === 'constant' ? 2.5 : undefined };
    const numbers = d.pick([
      [1, 2],
      [3, 1],
      [2, 3],
      [10, 4],
      [160, 147],
      [1, 7],
      [2, 2],
    ]);
    return { call: 'resamplePoly', operands: [signalOf(shape, dtype, d)], numbers, options, slack: 3 };
  },
};

export function casesOf(call: string, count: number, seed = 0): Case[] {
  const d = dice(seed + Object.keys(MAKERS).indexOf(call) + 1);
  return range(count).map(() => MAKERS[call](d));
}
