import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import { convolve, correlate, dct, fuse, getWindow, hfft, hilbert, ihfft, istft, nextFastLen, open } from 'pinlane';
import { resample, resamplePoly, spectrogram, stft, welch, type WindowName } from 'pinlane';
import { assertRefused, python } from '../arrays/against-numpy.js';
import { range } from '../arrays/samples.js';
import { randomArray, relativeError, valuesOf, warningsOf } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';
import { runPython } from '../support/python.js';
import { checkAgainstScipy, needsScipy } from './against-scipy.js';
import { MAKERS } from './cases.js';

const WINDOWS: WindowName[] = [
  ...['boxcar', 'triang', 'bartlett', 'hann', 'hamming', 'blackman', 'blackmanharris', 'nuttall', 'flattop', 'cosine'],
  ...[0, 0.25, 1, 2].map((alpha) => ['tukey', alpha] as const),
  ...[0, 5, 14, 38, 600].map((beta) => ['kaiser', beta] as const),
  ['gaussian', 2.5],
  'tukey',
  8.6,
];

const fromPython = (expression: string) =>
  JSON.parse(runPython(`import json, scipy.fft, scipy.signal; print(json.dumps(${expression}))`));

test("getWindow gives SciPy's windows", needsScipy, () => {
  const cases = WINDOWS.flatMap((window) =>
    [1, 2, 3, 16, 101].flatMap((length) => [true, false].map((fftbins) => [window, length, fftbins] as const)),
  );
  const expected = fromPython(`[scipy.signal.get_window(*case).tolist() for case in ${python(cases)}]`);
  for (const [index, [window, length, fftbins]] of cases.entries()) {
    const found = getWindow(window, length, { fftbins });
    assert.equal(found.length, length);
    assert.ok(
      found.every((value, at) => Math.abs(value - expected[index][at]) < 1e-12),
      `${cases[index]}`,
    );
  }
  assert.deepEqual(getWindow('hann_symmetric', 5), getWindow('hann', 5, { fftbins: false }));
});

test("nextFastLen gives SciPy's lengths", needsScipy, () => {
  const targets = [...range(600), 93059, 2 ** 31 + 1, 10 ** 12 + 1];
  for (const real of [false, true]) {
    const expected = fromPython(`[scipy.fft.next_fast_len(n, ${python(real)}) for n in ${python(targets)}]`);
    assert.deepEqual(
      targets.map((target) => nextFastLen(target, { real })),
      expected,
    );
  }
});

onEveryBackend('Signal functions', (backend) => {
  test('make every window on the device as SciPy does', needsScipy, () => {
    const operands = [randomArray([50], 'float64')];
    const cases = WINDOWS.filter((window) => typeof window !== 'number').map((window) => ({
      call: 'welch',
      operands,
      options: { window, nperseg: 21 },
      fields: ['frequencies', 'values'],
    }));
    return checkAgainstScipy(backend, cases, { mostOnCuda: 2 });
  });

  test('take the defaults of SciPy, and give its angles and phases', needsScipy, () => {
    const operands = [randomArray([2, 900], 'complex128')];
    const fields = ['frequencies', 'times', 'values'];
    const cases = [
      { call: 'welch', operands, fields: ['frequencies', 'values'] },
      { call: 'stft', operands, fields },
      ...['psd', 'angle', 'phase'].map((mode) => ({ call: 'spectrogram', operands, options: { mode }, fields })),
    ];
    return checkAgainstScipy(backend, cases, { mostOnCuda: 1 });
  });

  test('istft undoes stft, with a window that is on the device', async () => {
    const device = await backend.open();
    const signal = randomArray([1024], 'float32');
    const window = await device.upload(getWindow('hamming', 64));
    const { values } = istft(stft(await device.upload(signal), { window }).values, { window });
    assert.ok(relativeError(await values.values(), signal.data) < 1e-6);
  });
});

test('hfft and ihfft consume on request', async () => {
  await using cpu = await open('cpu');
  const spectrum = hfft(ihfft(cpu.arange(4), { consume: true }), { consume: true });
  assert.deepEqual(await valuesOf(spectrum), [0, 1, 2, 3]);
  assert.equal(cpu.whos().length, 1);
});

test('a short signal shortens the segments, with a warning', async () => {
  await using cpu = await open('cpu');
  const warnings = await warningsOf(() => assert.deepEqual(welch(cpu.ones(10)).values.shape, [6]));
  assert.match(warnings.join(), /welch got a signal of 10 values.* uses nperseg = 10/);
});

test('no lines give no results, and scalars multiply', async () => {
  await using cpu = await open('cpu');
  const none = cpu.zeros([0, 300]);
  assert.deepEqual(spectrogram(none).values.shape, [0, 129, 1]);
  assert.deepEqual(convolve(none, cpu.ones([1, 3]), { axes: 1 }).shape, [0, 302]);
  assert.deepEqual([dct(none).shape, hilbert(none).shape], [none.shape, none.shape]);
  assert.equal(await correlate(cpu.full([], 2), cpu.full([], 3)).item(), 6);
});

test('each call refuses what is no live array, unknown options and extra arguments, by its own name', async () => {
  await using cpu = await open('cpu');
  const [a, dead] = [cpu.ones([4, 300]), cpu.ones([4, 300])];
  dead.dispose();
  const between = { convolve: [a], correlate: [a], resample: [3], resamplePoly: [2, 3] };
  for (const name of Object.keys(MAKERS)) {
    const call = (first, ...last) => pinlane[name](first, ...(between[name] ?? []), ...last);
    assertRefused(() => call([1, 2]), new RegExp(`^${name} takes a DeviceArray`));
    assertRefused(() => call(a, { overwrite: true }), new RegExp(`^${name} has no option 'overwrite'`));
    assertRefused(() => call(a, 8), new RegExp(`^${name} takes its options as an object`));
    assertRefused(() => call(a, {}, 8), new RegExp(`^${name} takes . arguments at most`));
    assert.throws(() => call(dead), { code: 'DISPOSED', message: new RegExp(`^${name} cannot use`) });
  }
  assert.equal(cpu.whos().length, 1);
});

test('a refusal names its cause, and leaves nothing', async () => {
  await using cpu = await open('cpu');
  await using other = await open('cpu');
  const [a, line, waves, empty] = [cpu.ones([4, 300]), cpu.ones(300), cpu.ones(8, 'complex64'), cpu.ones(0)];
  const [tall, foreign] = [cpu.ones([5, 2]), other.ones(3)];
  const refusals: [() => unknown, RegExp][] = [
    [() => getWindow('hanning', 8), /no window 'hanning'.*hann, hamming/],
    [() => getWindow('kaiser', 8), /takes one number, as in \['kaiser', 8.6\]/],
    [() => getWindow(['hann', 1], 8), /takes no parameter/],
    [() => getWindow(['kaiser', 1e9], 8), /700 at most/],
    [() => getWindow('hann', 0), /at least 1/],
    [() => nextFastLen(-1), /at least 0/],
    [() => welch(a, { nperseg: 8, noverlap: 8 }), /noverlap must be less than nperseg = 8/],
    [() => welch(a, { nperseg: 8, nfft: 4 }), /nfft must be a whole number of at least 8/],
    [() => welch(a, { window: [1, 2, 3], nperseg: 4 }), /window of nperseg = 4 values, and got 3/],
    [() => welch(a, { window: new Float32Array(301) }), /shorter than its window/],
    [() => welch(a, { window: waves }), /real values along one axis/],
    [() => welch(a, { window: foreign }), /welch needs its arrays on one open device/],
    [() => welch(a, { fs: 0 }), /fs must be/],
    [() => welch(a, { average: 'median' as never }), /average must be one of mean/],
    [() => welch(empty), /welch needs at least one value along axis 0/],
    [() => fuse((x) => welch(x, { window: [1, 2] }).values)(a), /cannot upload its window/],
    [() => stft(a, { boundary: 'mirror' as never }), /boundary/],
    [() => istft(line), /one axis of times and another of frequencies/],
    [() => hilbert(waves), /hilbert takes real values/],
    [() => ihfft(waves), /ihfft takes real values/],
    [() => dct(a, { type: 4 as never }), /the types 2 and 3, not 4/],
    [() => convolve(a, line), /same number of axes.*reshape/],
    [() => convolve(a, tall, { mode: 'valid' }), /one array to cover the other/],
    [() => correlate(a, tall, { axes: 1 }), /correlate needs equal lengths/],
    [() => convolve(line, empty), /values along its axes/],
    [() => resample(line, 0), /at least 1/],
    [() => resample(line, 5, { window: [1, 2] }), /window of 300 gains/],
    [() => resamplePoly(line, 1.5, 2), /up must be a whole number/],
    [() => resamplePoly(line, 1, 2, { padtype: 'edge', cval: 1 }), /cval has no use/],
  ];
  for (const [action, message] of refusals) assertRefused(action, message);
  assert.equal(cpu.whos().length, 5);
});
