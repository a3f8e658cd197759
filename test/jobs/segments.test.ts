import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { load, save, spectrogramFile, welchFile } from 'pinlane';
import { elementCount } from '#lib/core/shape.js';
import { FIELD } from '#lib/jobs/spectrogram-picture.js';
import { randomArray, relativeError } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';
import { pinlane } from '../support/command.js';
import { scratchFolder, withoutFfmpeg } from '../support/environment.js';
import { evaluateWithNumpy } from '../support/numpy.js';
import { decodePng } from '../support/png.js';
import { withoutPython } from '../support/python.js';
import { budgetNeeded, saveAs } from './support.js';

const DEFINITIONS = `
import json, scipy.signal
def values(call, a, text):
    options = json.loads(text)
    if options.pop('single', False): a = a.astype(np.complex64 if a.dtype.kind == 'c' else np.float32)
    if isinstance(options.get('window'), list): options['window'] = tuple(options['window'])
    return getattr(scipy.signal, call)(a, options.pop('rate', 1), **options)[-1]
def means(a, most):
    group = -(-len(a) // most)
    cells = np.array([a[first:first + group].mean(0) for first in range(0, len(a), group)])
    return cells[((np.arange(most) + 0.5) / most * len(a) // group).astype(int)]
def field(a, text, width, height):
    power = values('spectrogram', a, text).astype(float).mean(1)
    if a.dtype.kind == 'c': power = np.fft.fftshift(power, 0)
    return 10 * np.log10(means(means(power.T, width).T, height)[::-1])
`;

function scipy(call: string, array, options: object) {
  return { expression: `values('${call}', a, '${JSON.stringify(options)}')`, arrays: [array] };
}

/** Each is a shape and an axis. */
function jobsOf(signals: [number[], number][]) {
  return fc.record({
    call: fc.constantFrom('spectrogram', 'welch'),
    signal: fc.constantFrom(...signals),
    dtype: fc.constantFrom('float32', 'complex64', 'float64', 'complex128', 'int16', 'int32'),
    from: fc.constantFrom('c.npy', 'fortran.npy', 'in.mat'),
    to: fc.constantFrom('out.npy', 'out.mat'),
    segments: fc.constantFrom({ nperseg: 64 }, { nperseg: 45, noverlap: 40, nfft: 63 }, { nperseg: 32, noverlap: 0 }),
    window: fc.constantFrom(undefined, 'hamming', ['kaiser', 6]),
    detrend: fc.constantFrom(undefined, 'linear', false),
    scaling: fc.constantFrom(undefined, 'spectrum'),
    rate: fc.constantFrom(undefined, 44100),
    single: fc.constantFrom(false, false, true),
    slack: fc.constantFrom(0, 2, 8, 1000),
    deviceCount: fc.constantFrom(1, 2),
  });
}

onEveryBackend('spectrogramFile and welchFile', (backend) => {
  test('match SciPy whatever the budget, the devices and the formats', { skip: withoutPython }, async () => {
    const signals = backend.double
      ? [
          [[1, 300], 1],
          [[200, 2], 0],
          [[2, 100, 2], 1],
        ]
      : [
          [[1, 1501], 1],
          [[700, 2], 0],
          [[3, 500], 1],
          [[21, 100], 1],
          [[100, 13], 0],
          [[3, 130, 5], 1],
        ];
    const jobs = fc.sample(jobsOf(signals), { seed: 7, numRuns: backend.double ? 8 : 24 }).map((job, seed) => {
      const { signal, segments, window, detrend, scaling, rate, single } = job;
      const options = { axis: signal[1], ...segments, window, detrend, scaling, rate, single };
      return { ...job, options, array: randomArray(signal[0], job.dtype, seed) };
    });
    const expected = evaluateWithNumpy(
      jobs.map(({ call, array, options }) => scipy(call, array, options)),
      DEFINITIONS,
    );
    let cut = 0;
    for (const [index, { array, options, ...job }] of jobs.entries()) {
      const run = job.call === 'welch' ? welchFile : spectrogramFile;
      const folder = scratchFolder();
      const [input, output] = [join(folder, job.from), join(folder, job.to)];
      await saveAs(input, array);
      const least = await budgetNeeded(run, input, output, { ...options, device: backend.id });
      const budget = least + job.slack * 8 * elementCount(array.shape);
      const device = Array(job.deviceCount).fill(backend.id);
      let progress;
      const { passes, memory, shape } = await run(input, output, {
        ...options,
        device,
        budget,
        onProgress: (now) => (progress = now),
      });
      const [written, wanted, what] = [await load(output), expected[index], JSON.stringify({ job, passes })];
      assert.deepEqual([written.shape, shape, written.dtype], [wanted.shape, wanted.shape, wanted.dtype], what);
      const error = relativeError(written.data, wanted.data);
      assert.ok(error < (wanted.dtype === 'float32' ? 3e-6 : 1e-13), `${what}: error ${error}`);
      assert.deepEqual([memory.live, readdirSync(folder).length, progress.done], [0, 2, array.data.byteLength]);
      if (passes[0].pieces[0] > 2) cut++;
    }
    assert.ok(cut >= jobs.length / 3, `${cut} jobs went in pieces`);
  });

  const drawing = { skip: withoutPython || withoutFfmpeg };
  test("each pixel of a picture is the mean of SciPy's values there", drawing, async () => {
    const cases = [
      {
        shape: [backend.double ? 4600 : 30000, 2],
        dtype: 'float32',
        nperseg: backend.double ? 4 : 8,
        budget: '256KiB',
      },
      { shape: [backend.double ? 3000 : 20000, 1], dtype: 'complex64', nperseg: 1125, budget: '1MiB' },
      ...(backend.double ? [] : [{ shape: [9000, 1], dtype: 'float64', nperseg: 4, noverlap: 1 }]),
    ];
    for (const { shape, dtype, budget, ...segments } of cases) {
      const [input, output] = ['in.npy', 'out.png'].map((name) => join(scratchFolder(), name));
      const array = randomArray(shape, dtype);
      await save(input, array);
      const options = { axis: 0, window: 'hamming', ...segments };
      await spectrogramFile(input, output, {
        ...options,
        device: backend.id,
        budget,
        colormap: 'gray',
        range: [-24, 8],
      });
      const expression = `field(a, '${JSON.stringify(options)}', ${FIELD.width}, ${FIELD.height})`;
      const [{ data }] = evaluateWithNumpy([{ expression, arrays: [array] }], DEFINITIONS);
      const { rgba, width } = decodePng(output);
      const wrong = data.findIndex((decibels, at) => {
        const place = (FIELD.top + Math.floor(at / FIELD.width)) * width + FIELD.left + (at % FIELD.width);
        return !(Math.abs(rgba[4 * place] + 0.5 - Math.min(256, Math.max(0, 8 * (decibels + 24)))) < 0.51);
      });
      assert.equal(wrong, -1, `${dtype}: ${data[wrong]} dB`);
    }
  });
});

function command(args: string[], status = 0) {
  const result = pinlane([...args, '--device', 'cpu', '--json']);
  assert.equal(result.status, status, result.stderr);
  return { ...(result.stdout && JSON.parse(result.stdout)), stderr: result.stderr };
}

/** Tones of 1 kHz on the left, and of 3 kHz and half as high on the right. */
async function stereoFile(name: string) {
  const folder = scratchFolder();
  const data = Float32Array.from({ length: 16000 }, (_, at) => {
    const turn = (2 * Math.PI * Math.floor(at / 2)) / 8;
    return at % 2 === 0 ? Math.sin(turn) : Math.sin(3 * turn) / 2;
  });
  const array = { data, shape: [8000, 2], dtype: 'float32' };
  await save(join(folder, name), array, { rate: 8000 });
  return { folder, input: join(folder, name), array };
}

test(
  "welch takes a WAV file's rate, and writes a table and a curve for each channel",
  { skip: withoutPython },
  async () => {
    const { folder, input, array } = await stereoFile('<b>&.wav');
    const [table, plot] = [join(folder, 'power.csv'), join(folder, 'power.svg')];
    const { rate, segments, frequencyStep } = command([
      'welch',
      input,
      '-o',
      table,
      '--nperseg',
      '200',
      '--detrend',
      'none',
    ]);
    assert.deepEqual([rate, segments, frequencyStep], [8000, 79, 40]);
    const { expression } = scipy('welch', array, { axis: 0, rate: 8000, nperseg: 200, detrend: false });
    const [wanted] = evaluateWithNumpy(
      [{ expression: `np.c_[np.arange(101) * 40, ${expression} * 1e6]`, arrays: [array] }],
      DEFINITIONS,
    );
    const scaled = (await load(table)).data.map((value, at) => (at % 3 === 0 ? value : value * 1e6));
    assert.ok(relativeError(scaled, wanted.data) < 1e-6);
    assert.match(readFileSync(table, 'utf8'), /^frequency,power_1,power_2\n0,/);
    command(['welch', input, '-o', plot]);
    const svg = readFileSync(plot, 'utf8');
    assert.match(svg, /&#60;b&#62;&#38;\.wav[^]*Highest at 1 kHz[^]*channel 2[^]*Frequency \(kHz\)[^]*dB\/Hz/);
    assert.equal(svg.match(/<polyline/g).length, 2);
  },
);

test('spectrogram reports its times, keeps an existing output, and fills a folder', async () => {
  const { folder, input } = await stereoFile('ü.wav');
  const picture = join(folder, 'a.png');
  writeFileSync(picture, 'earlier');
  assert.match(command(['spectrogram', input, '-o', picture], 1).error.message, /--force/);
  const { shape, timeStart, timeStep } = command(['spectrogram', input, '-o', picture, '--force', '--range', '-90,0']);
  assert.deepEqual([shape, timeStart, timeStep], [[129, 2, 35], 128 / 8000, 224 / 8000]);
  assert.ok(readFileSync(picture).includes('Spectrogram of ü.wav'));
  for (const flags of [
    ['--range', '0,-90'],
    ['--nperseg', '0'],
    ['--window', 'none'],
    ['--detrend', 'x'],
  ]) {
    command(['spectrogram', input, '-o', picture, ...flags], 2);
  }
  assert.match(command(['spectrogram', input, '-o', join(folder, 'b.svg')], 1).stderr, /one of \.png, \.npy/);
  assert.match(
    command(['spectrogram', input, '-o', join(folder, 'b.png'), '--noverlap', '256'], 1).stderr,
    /less than/,
  );
  const { written, failed } = command(['spectrogram', input, picture, '-o', join(folder, 'all')], 1);
  assert.deepEqual([written, failed, readdirSync(join(folder, 'all'))], [1, 1, ['ü.png']]);
  assert.deepEqual(readdirSync(folder), ['a.png', 'all', 'ü.wav']);
});

test('a job that is stopped, or whose input is empty, leaves nothing', async () => {
  const { folder, input } = await stereoFile('in.wav');
  await save(join(folder, 'empty.npy'), randomArray([3, 0], 'float32'));
  for (const [run, name] of [
    [spectrogramFile, 'a.png'],
    [spectrogramFile, 'a.npy'],
    [welchFile, 'a.csv'],
    [welchFile, 'a.mat'],
  ]) {
    const controller = new AbortController();
    const onProgress = ({ done }) => done > 0 && controller.abort();
    const options = { device: 'cpu', budget: '128KiB', signal: controller.signal, onProgress };
    await assert.rejects(run(input, join(folder, name), options), { name: 'AbortError' });
    await assert.rejects(run(join(folder, 'empty.npy'), join(folder, name), { device: 'cpu' }), /needs samples/);
  }
  assert.deepEqual(readdirSync(folder), ['empty.npy', 'in.wav']);
});
