import assert from 'node:assert/strict';
import { test } from 'node:test';
import { convolve, open, spectrogram, welch } from 'pinlane';
import { assertLedgerAddsUp, MiB, randomArray } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';
import { checkAgainstScipy, needsScipy, type Case } from './against-scipy.js';

const signal = (...shape: number[]) => randomArray(shape, 'float32');
const [MEAN, EACH] = [
  ['frequencies', 'values'],
  ['frequencies', 'times', 'values'],
];

/** Each has an input and a result of under 1 MB together, and would take several more at once. */
function largeCases(): Case[] {
  const long = 30001;
  const line = { nperseg: 64, noverlap: 60 };
  const spectra = randomArray([2, 33, 1000], 'complex64');
  const convolution = (a, b, mode): Case => ({
    call: 'convolve',
    operands: [a, b],
    options: { mode },
    scipy: `oaconvolve(a, b, '${mode}')`,
  });
  return [
    { call: 'welch', operands: [signal(2, 2 * long)], options: line, fields: MEAN },
    convolution(signal(3, long), signal(1, 31), 'full'),
    { call: 'welch', operands: [signal(long, 3)], options: { ...line, axis: 0 }, fields: MEAN },
    { call: 'spectrogram', operands: [signal(3 * long)], options: { nperseg: 64 }, fields: EACH },
    { call: 'stft', operands: [signal(long, 2)], options: { axis: 0, nperseg: 64, boundary: 'odd' }, fields: EACH },
    {
      call: 'istft',
      operands: [spectra],
      options: { noverlap: 47 },
      scipy: '(np.arange(16983.0), istft(a, noverlap=47)[1])',
      fields: ['times', 'values'],
    },
    convolution(signal(9), signal(3 * long), 'valid'),
    convolution(signal(900, 100), signal(5, 7), 'same'),
    { call: 'dct', operands: [signal(100, 1000)], options: { axis: 0, type: 3 } },
    { call: 'resample', operands: [signal(120, 1000)], numbers: [50] },
    { call: 'resamplePoly', operands: [signal(4 * long)], numbers: [2, 3], options: { padtype: 'mean' } },
    { call: 'resamplePoly', operands: [signal(2 * long, 2)], numbers: [1, 4], options: { padtype: 'reflect' } },
  ];
}

onEveryBackend('Signal functions under a budget', (backend) => {
  test("work in pieces, with SciPy's results", needsScipy, () => {
    if (backend.id === 'cpu') return checkAgainstScipy(backend, largeCases(), { budget: 1.5 * MiB });
    // A GPU's blocks come in steps of 2 MiB.
    return checkAgainstScipy(backend, largeCases().slice(0, 2), { budget: 8 * MiB });
  });

  test('name the call whose result does not fit, and leave nothing', async () => {
    const device = await backend.open({ budget: 8 * MiB });
    const a = device.zeros(2 ** 18);
    assert.throws(() => spectrogram(a, { noverlap: 255 }), {
      code: 'OUT_OF_MEMORY',
      message: /^Out of memory on \S+: spectrogram needs 13\d MB/,
    });
    assert.equal(device.whos().length, 1);
    assertLedgerAddsUp(device);
  });
});

test('without a budget, a call holds about 64 MiB besides its input and result', async () => {
  const calls = [
    (a) => welch(a, { nperseg: 1024, noverlap: 768 }).values,
    (a) => convolve(a, a.slice(0, 1).slice(0, 255, { axis: 1 })),
  ];
  for (const call of calls) {
    await using cpu = await open('cpu');
    const a = cpu.ones([3, 2 ** 22]);
    const result = call(a);
    const extra = cpu.memory().peak - a.byteLength - result.byteLength;
    assert.ok(extra < 72 * MiB, `${call} held ${extra / MiB} MiB`);
  }
});
