// Other tests compare the CPU's transforms with SciPy's. These compare them with themselves on one thread.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { fft, ifft, irfft, open, rfft } from 'pinlane';
import { copyOnAllCores } from '#lib/backend/cpu/bytes.js';
import { ParallelTask } from '#lib/backend/cpu/parallel.js';
import { addressOf } from '#lib/backend/os.js';
import { DTYPE_INFO, isComplex } from '#lib/core/dtype.js';
import { MiB } from '#lib/core/size.js';

const CASES = [
  [fft, 'complex64', [301, 1000], {}],
  [fft, 'float32', [300, 1024], {}],
  [ifft, 'complex128', [140, 1009], {}],
  [fft, 'complex64', [30_000, 12], {}],
  [rfft, 'int16', [301, 1001], { n: 1100 }],
  [rfft, 'float32', [301, 1024], {}],
  [irfft, 'complex64', [301, 513], {}],
  [irfft, 'complex64', [301, 500], { n: 999 }],
  // Other axes: wide rows, rows that batches share, and slabs too large to set aside.
  [fft, 'complex64', [512, 601], { axis: 0 }],
  [fft, 'complex64', [9, 1024, 150], { axis: 1 }],
  [rfft, 'float32', [5, 2048, 50], { axis: 1 }],
  [irfft, 'complex64', [8193, 40], { axis: 0 }],
  [rfft, 'float32', [2048, 4100], { axis: 0 }],
  // Long lines: many, one, and strided.
  [fft, 'complex64', [17, 20_000], {}],
  [fft, 'complex64', [9, 20_001, 3], { axis: 1 }],
  [fft, 'complex64', [2 ** 19], {}],
  [fft, 'float64', [300_000], {}],
  [ifft, 'complex64', [140_009], {}],
  [rfft, 'float32', [2 * 140_009], {}],
  [rfft, 'float32', [200_001], { n: 2 ** 19 }],
  [irfft, 'complex64', [2 ** 18 + 1], {}],
  [ifft, 'complex64', [100_000, 3], { axis: 0 }],
];

/** Noise. With `zeros`, zeros of either sign, whose signs every route must treat alike. */
function hostArray(dtype, shape, zeros = false) {
  const values = new Float64Array(shape.reduce((count, length) => count * length, isComplex(dtype) ? 2 : 1));
  for (let index = 0, state = 1; index < values.length; index++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    values[index] = state * (zeros ? 0 : 2 ** -17);
  }
  return { data: new DTYPE_INFO[dtype].Array(values), dtype, shape };
}

function openWith(threads, options = {}) {
  process.env['PINLANE_CPU_THREADS'] = String(threads);
  return open('cpu', options);
}

const hashOf = (data) => createHash('sha1').update(data).digest('hex');

async function hashOfResult(cpu, call, host, options) {
  using input = await cpu.upload(host);
  using result = call(input, options);
  return hashOf((await result.download()).data);
}

/** Counts the pieces of transforms that the calling thread left to the others. */
function watchPieces(t) {
  const { run } = ParallelTask.prototype;
  const seen = { elsewhere: 0 };
  t.mock.method(ParallelTask.prototype, 'run', function (job, count, most) {
    const here = t.mock.method(this.runner, 'run');
    run.call(this, job, count, most);
    if ('stage' in job) seen.elsewhere += count - here.mock.callCount();
    here.mock.restore();
  });
  return seen;
}

test('any number of threads gives the same bits, in place or not', async (t) => {
  const seen = watchPieces(t);
  const runs = CASES.flatMap(([call, dtype, shape, options]) => {
    const host = hostArray(dtype, shape);
    const variants = [false, true].map((consume) => ({ call, host, options: { ...options, consume } }));
    return host.data.byteLength > 32 * MiB
      ? variants.slice(1)
      : [...variants, { call, host: hostArray(dtype, shape, true), options }];
  });
  for (const threads of [1, 3, 8]) {
    await using cpu = await openWith(threads);
    for (const run of runs) {
      const { call, host, options } = run;
      const label = `${call.name} of ${host.dtype} ${host.shape} with ${JSON.stringify(options)} on ${threads} threads`;
      seen.elsewhere = 0;
      let tries = 0;
      do {
        assert.ok(tries++ < 1000, `No other thread took part in the ${label}`);
        const hash = await hashOfResult(cpu, call, host, options);
        assert.equal(hash, (run.hash ??= hash), label);
      } while (threads > 1 && seen.elsewhere === 0);
    }
  }
});

test("a budget takes threads away before it changes a result, and the ledger has each thread's scratch", async () => {
  const host = hostArray('complex64', [128, 8192]);
  const outcomes = [];
  for (const [threads, spare] of [
    [1, 64],
    [16, 64],
    [16, 8],
    [16, 1],
  ]) {
    const budget = host.data.byteLength + spare * MiB;
    await using cpu = await openWith(threads, { budget });
    const hash = await hashOfResult(cpu, fft, host, { consume: true });
    const { workspace, peak } = cpu.memory();
    assert.ok(peak <= budget);
    outcomes.push({ hash, workspace });
    await cpu.trim();
    assert.equal(cpu.memory().held, 0);
  }
  const [alone] = outcomes;
  assert.deepEqual(
    outcomes.map(({ workspace }) => workspace / alone.workspace),
    [1, 16, 14, 1],
  );
  for (const { hash } of outcomes) assert.equal(hash, alone.hash);
});

test('large copies and zeros reach every byte', async () => {
  await using cpu = await openWith(3);
  const host = hostArray('float32', [5 * MiB + 1]);
  const bytes = host.data.byteLength;
  const copied = new Float32Array(host.data.length + 1);
  copyOnAllCores(addressOf(copied), addressOf(host.data), bytes);
  assert.equal(hashOf(copied.subarray(0, -1)), hashOf(host.data));
  assert.equal(copied.at(-1), 0);
  (await cpu.upload(host)).dispose();
  const { data } = await cpu.zeros(host.shape, 'float32').download();
  assert.equal(hashOf(data), hashOf(new Uint8Array(bytes)));
});
