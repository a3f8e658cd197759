// Filters, Bluestein's method and blocks of long signals against SciPy, also on cards with less shared memory.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import type { CudaBackend } from '#lib/backend/cuda/backend.js';
import { cudaFirPlanner } from '#lib/backend/cuda/fft/fir.js';
import { cudaFftPlanner } from '#lib/backend/cuda/fft/planner.js';
import { chipOf } from '#lib/backend/cuda/transforms.js';
import { KiB } from '#lib/core/size.js';
import { engineOf } from '#lib/device/device.js';
import { convolveInOnePass } from '#lib/fft/fir.js';
import { PlanCache } from '#lib/fft/plan-cache.js';
import { randomArray, relativeError } from './support/arrays.js';
import { onCuda } from './support/backends.js';
import { evaluateWithNumpy } from './support/numpy.js';
import { withoutPython } from './support/python.js';

const needsPython = { skip: withoutPython };
const isSingle = (dtype: string) => dtype === 'float32' || dtype === 'complex64';
const along = (name: string, rank: number, axis: number) => `wide(${name}).reshape([-1] + [1] * ${rank - 1 - axis})`;

function filtered(shape, axis, dtype, responseDType) {
  const [n, real] = [shape[axis], dtype.startsWith('float')];
  const [there, back] = real ? ['rfft', 'irfft'] : ['fft', 'ifft'];
  return {
    operands: [
      [shape, dtype],
      [[real ? (n >> 1) + 1 : n], responseDType],
    ],
    expression: `fft.${back}(fft.${there}(wide(a), axis=${axis}) * ${along('b', shape.length, axis)}, ${n}, ${axis})`,
    run: (a, response) => pinlane.filter(a, response, { axis, consume: true }),
  };
}

function transformed(call, shape, axis, dtype, n = shape[axis]) {
  return {
    operands: [[shape, dtype]],
    expression: `fft.${call}(wide(a), ${n}, ${axis})`,
    run: (a) => pinlane[call](a, { n, axis, consume: true }),
  };
}

function convolved(shape, axis, sourceDType, taps, tapsDType, dtype, first = 0, length = shape[axis] + taps - 1) {
  return {
    operands: [
      [shape, sourceDType],
      [[taps], tapsDType],
    ],
    expression: `np.apply_along_axis(lambda line: np.convolve(line, wide(b))[${first}:${first + length}], ${axis}, wide(a))`,
    run: (a, b) => convolveInOnePass('convolve', a, b, { axis, first, length, dtype }),
  };
}

onCuda('Generated convolutions', (backend) => {
  async function openWith(sharedBytes = Infinity, scratchLimit = Infinity) {
    const device = await backend.open();
    const engine = engineOf('test', device);
    const cuda = engine.backend as CudaBackend;
    const whole = chipOf(cuda.card);
    const chip = { ...whole, sharedBytes: Math.min(whole.sharedBytes, sharedBytes) };
    const planFft = cudaFftPlanner(cuda.compute, cuda.link, chip);
    Object.assign(cuda, {
      planFft: (problem, limit) => planFft(problem, Math.min(limit, scratchLimit)),
      planFir: cudaFirPlanner(cuda.compute, chip),
    });
    return { device, paths: PlanCache.of(engine).pathsTaken };
  }

  async function check(cases, path?: string, sharedBytes?: number, scratchLimit?: number) {
    const { device, paths } = await openWith(sharedBytes, scratchLimit);
    const hosts = cases.map(({ operands }) => operands.map(([shape, dtype], seed) => randomArray(shape, dtype, seed)));
    const expected = evaluateWithNumpy(cases.map(({ expression }, index) => ({ expression, arrays: hosts[index] })));
    for (const [index, { operands, expression, run }] of cases.entries()) {
      const title = `${expression} of ${JSON.stringify(operands)}`;
      using result = run(...(await Promise.all(hosts[index].map((host) => device.upload(host)))));
      assert.deepEqual(result.shape, expected[index].shape, title);
      const error = relativeError((await result.download()).data, expected[index].data);
      assert.ok(error < (isSingle(result.dtype) ? 4e-7 : 1.2e-15), `error ${error} in ${title}`);
      if (path) assert.deepEqual([...paths], [path], title);
    }
  }

  test('a filter takes one pass for any length with small factors', needsPython, async () => {
    const cases = [
      ...[1, 2, 3, 16, 64, 100, 315, 512, 1000, 1920, 2048].map((n) => filtered([5, n], 1, 'float32', 'complex64')),
      ...[7, 48, 1000].map((n) => filtered([131, n], 1, 'complex64', 'float64')),
      filtered([3, 4096], 1, 'float64', 'int16'),
      filtered([3, 512], 1, 'float64', 'complex128'),
      filtered([3, 360], 1, 'complex128', 'complex64'),
      filtered([2, 240, 35], 1, 'float32', 'bool'),
      filtered([143, 3], 0, 'complex64', 'complex128'),
    ];
    await check(cases, 'one-pass filter kernel');
  });

  test("Bluestein's method takes one pass for each kind, axis and dtype", needsPython, async () => {
    const cases = [
      ...[37, 74, 257, 1009].map((n) => transformed('fft', [37, n], 1, 'complex64')),
      transformed('ifft', [3, 521], 1, 'complex128'),
      transformed('ifft', [3, 131], 1, 'float32'),
      transformed('fft', [2, 67, 35], 1, 'int16'),
      transformed('fft', [3, 20], 1, 'complex64', 101),
      transformed('fft', [3, 1], 1, 'complex64', 41),
      transformed('rfft', [5, 200], 1, 'float32', 178),
      transformed('rfft', [211, 9], 0, 'float64'),
      transformed('irfft', [5, 90], 1, 'complex64', 178),
      transformed('irfft', [106, 9], 0, 'complex128', 211),
      transformed('irfft', [3, 10], 1, 'float32', 86),
    ];
    await check(cases, 'one-pass Bluestein kernel');
  });

  test('lines too long for the chip go piece by piece through scratch memory', needsPython, async () => {
    const cases = [
      transformed('fft', [5, 8209], 1, 'complex64'),
      transformed('ifft', [1, 65537], 1, 'float32'),
      transformed('rfft', [3, 2 * 4099], 1, 'float64'),
      transformed('irfft', [3, 5004], 1, 'complex64', 10007),
      transformed('fft', [2, 2053, 11], 1, 'complex64'),
      transformed('rfft', [4099, 11], 0, 'float32'),
      transformed('irfft', [2054, 11], 0, 'complex64', 2 * 2053),
    ];
    await check(cases, 'Bluestein relay', 48 * KiB, 128 * KiB);
  });

  test('rows of a grid that are too long are grids again', needsPython, async () => {
    await check([transformed('fft', [131101, 2], 0, 'complex64')], 'Bluestein relay');
  });

  test('blocks give any stretch of a convolution', needsPython, async () => {
    await check([
      convolved([3, 9001], 1, 'float32', 255, 'float32', 'float32'),
      convolved([3, 9001], 1, 'float32', 255, 'float64', 'float32', 127, 9001),
      convolved([2, 3000], 1, 'int16', 33, 'float32', 'float64', 32, 2968),
      convolved([5], 0, 'float64', 1, 'float64', 'float64'),
      convolved([3], 0, 'float32', 100, 'float32', 'float32'),
      convolved([2, 2500], 1, 'float32', 64, 'complex64', 'complex64'),
      convolved([2, 700, 5], 1, 'complex128', 20, 'float32', 'complex128'),
      convolved([900, 33], 0, 'float32', 9, 'float32', 'float32', 4, 900),
    ]);
  });

  test('there are no blocks for a filter longer than the chip holds', async () => {
    const { device } = await openWith(48 * KiB);
    const [signal, taps] = [device.zeros([50000], 'float32'), device.zeros([9000], 'float32')];
    const stretch = { axis: 0, first: 0, length: 50000, dtype: 'float32' } as const;
    assert.equal(convolveInOnePass('convolve', signal, taps, stretch), undefined);
  });

  for (const kibibytes of [48, 64]) {
    test(`the longest lines of a card with ${kibibytes} KiB agree with SciPy`, needsPython, async () => {
      const cases = [filtered([2, 320 * kibibytes], 1, 'float32', 'complex64')];
      await check(cases, 'one-pass filter kernel', kibibytes * KiB);
      await check([transformed('fft', [2, 4093], 1, 'complex64')], 'one-pass Bluestein kernel', kibibytes * KiB);
      await check([convolved([20000], 0, 'float32', 3000, 'float32', 'float32')], undefined, kibibytes * KiB);
    });
  }
});
