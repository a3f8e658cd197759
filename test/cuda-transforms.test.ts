// Generated transforms against SciPy, on the card as it is and as one with less shared memory.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import type { CudaBackend } from '#lib/backend/cuda/backend.js';
import { cudaFftPlanner } from '#lib/backend/cuda/fft/planner.js';
import { chipOf, cudaTransformPlanner } from '#lib/backend/cuda/transforms.js';
import { MOST_TRANSFORM_SCRATCH } from '#lib/backend/kernels.js';
import { itemSize } from '#lib/core/dtype.js';
import { KiB } from '#lib/core/size.js';
import { engineOf } from '#lib/device/device.js';
import { PlanCache } from '#lib/fft/plan-cache.js';
import { primeFactors } from '#lib/kernel/gpu/fft/factors.js';
import { range } from '#lib/kernel/gpu/lists.js';
import { slotsOf } from '#lib/kernel/slots.js';
import { DEFINITIONS, TRANSFORMS } from './kernel/transform-samples.js';
import { randomArray, randomSource, relativeError } from './support/arrays.js';
import { onCuda } from './support/backends.js';
import { evaluateWithNumpy } from './support/numpy.js';
import { withoutPython } from './support/python.js';

const needsPython = { skip: withoutPython };
const isSingle = (dtype: string) => dtype === 'float32' || dtype === 'complex64';

/** Lengths with small factors, spread evenly over the octaves. */
function seededLengths(count: number, seed: number): number[] {
  const random = randomSource(seed);
  return range(count).map(() => {
    let n = Math.floor(2 ** (5 + 7 * random()));
    while (!primeFactors(n)) n++;
    return n;
  });
}

/** Each kind along each axis, with one of each precision and direction. The last block is never full. */
function casesOf(n: number, turn: number) {
  const lines = n < 100 ? 301 : 3;
  return ['fft', 'rfft', 'irfft'].flatMap((kind, number) =>
    [0, 1].map((axis) => {
      const single = (turn + number + axis) % 3 > 0;
      const dtype = kind === 'rfft' ? (single ? 'float32' : 'float64') : single ? 'complex64' : 'complex128';
      const shape = [lines, lines].with(axis, kind === 'irfft' ? (n >> 1) + 1 : n);
      return { call: kind === 'fft' && turn % 2 ? 'ifft' : kind, shape, dtype, axis, n };
    }),
  );
}

onCuda('Generated transforms', (backend) => {
  async function openWith(sharedBytes = Infinity) {
    const device = await backend.open();
    const engine = engineOf('test', device);
    const cuda = engine.backend as CudaBackend;
    const whole = chipOf(cuda.card);
    const chip = { ...whole, sharedBytes: Math.min(whole.sharedBytes, sharedBytes) };
    Object.assign(cuda, { planFft: cudaFftPlanner(cuda.compute, cuda.link, chip) });
    return { device, cuda, chip, paths: PlanCache.of(engine).pathsTaken };
  }

  async function check(cases, path: string, sharedBytes?: number) {
    const { device, paths } = await openWith(sharedBytes);
    const inputs = cases.map(({ shape, dtype }, seed) => randomArray(shape, dtype, seed));
    const expected = evaluateWithNumpy(
      cases.map(({ call, n, axis }, index) => ({
        expression: `fft.${call}(wide(a), ${n}, ${axis})`,
        arrays: [inputs[index]],
      })),
    );
    for (const [index, { call, n, axis }] of cases.entries()) {
      using result = pinlane[call](await device.upload(inputs[index]), { n, axis, consume: true });
      const error = relativeError((await result.download()).data, expected[index].data);
      assert.ok(error < (isSingle(result.dtype) ? 3e-7 : 8e-16), `error ${error} in ${JSON.stringify(cases[index])}`);
      assert.deepEqual([...paths], [path], JSON.stringify(cases[index]));
    }
  }

  test('every radix agrees with SciPy', needsPython, async () => {
    const radices = range(33).filter((n) => n > 0 && primeFactors(n));
    await check(
      radices.map((n) => casesOf(n, 1)[n % 2]),
      'one-pass kernel',
    );
  });

  test('seeded lengths agree with SciPy, of each kind and along each axis', needsPython, async () => {
    await check([2, 7, ...seededLengths(10, 1)].flatMap(casesOf), 'one-pass kernel');
  });

  for (const kibibytes of [48, 64]) {
    test(`the longest lines of a card with ${kibibytes} KiB agree with SciPy`, needsPython, async () => {
      const cases = [
        ...casesOf(kibibytes === 48 ? 5880 : 8000, 0).map((each) => ({
          ...each,
          shape: each.shape.with(1 - each.axis, 2),
        })),
        { call: 'fft', shape: [2, 240 * kibibytes], dtype: 'complex64', axis: 1, n: 240 * kibibytes },
        { call: 'ifft', shape: [1000, 19], dtype: 'complex64', axis: 0, n: 1000 },
      ];
      await check(cases, 'one-pass kernel', kibibytes * KiB);
    });
  }

  test('integers, and lines that are cut or padded, take one pass too', needsPython, async () => {
    const cases = ['int16', 'bool', 'float32'].flatMap((dtype) =>
      ['fft', 'rfft', 'irfft'].map((call, axis) => ({ call, shape: [41, 70, 33], dtype, axis, n: 60 })),
    );
    await check(cases, 'one-pass kernel');
  });

  test('lines too long for the chip agree with SciPy', needsPython, async () => {
    const cases = [
      ...[16384, 48000, 3 ** 9].map((n, turn) => casesOf(n, turn)[1]),
      { call: 'fft', shape: [2, 6000, 9], dtype: 'complex64', axis: 1, n: 6000 },
      { call: 'ifft', shape: [7010, 5], dtype: 'int16', axis: 0, n: 7007 },
    ];
    await check(cases, 'relay kernel', 48 * KiB);
  });

  test(
    'long real lines grow and shrink in place, and pieces may be ragged or have three sides',
    needsPython,
    async () => {
      const cases = [
        { call: 'rfft', shape: [7, 30000], dtype: 'float32', axis: 1, n: 30000 },
        { call: 'irfft', shape: [7, 15001], dtype: 'complex64', axis: 1, n: 30000 },
        { call: 'rfft', shape: [3, 7 ** 5], dtype: 'float64', axis: 1, n: 7 ** 5 },
        { call: 'fft', shape: [4096, 37], dtype: 'complex64', axis: 0, n: 4096 },
        { call: 'ifft', shape: [1, 11 ** 5], dtype: 'complex64', axis: 1, n: 11 ** 5 },
      ];
      await check(cases, 'relay kernel', 48 * KiB);
    },
  );

  test('levels that ride on a store are right for zeros, and where squares overflow or vanish', async () => {
    const { device } = await openWith();
    const [n, heights] = [1024, [1, 0, 1e-30, 1e30, 1e-41, 100]];
    const impulses = new Float32Array(heights.length * n);
    heights.forEach((height, row) => (impulses[row * n] = height));
    const levelsOf = pinlane.fuse((a: pinlane.DeviceArray) => pinlane.log10(pinlane.abs(pinlane.rfft(a))));
    const input = await device.upload(impulses, { shape: [heights.length, n] });
    assert.equal(levelsOf.explain(input).length, 1);
    (await levelsOf(input).download()).data.forEach((level, index) => {
      const expected = Math.log10(heights[Math.floor(index / (n / 2 + 1))]);
      assert.ok(level === expected || Math.abs(level - expected) < 1e-3, `${level} at ${index}, not ${expected}`);
    });
  });

  test('expressions ride on loads and stores', needsPython, async () => {
    const { device, cuda, chip } = await openWith();
    const hosts = TRANSFORMS.map(({ inputs }) => inputs.map(([shape, dtype], seed) => randomArray(shape, dtype, seed)));
    const expected = evaluateWithNumpy(
      TRANSFORMS.map(({ numpy }, index) => ({ expression: numpy, arrays: hosts[index] })),
      DEFINITIONS,
    );
    // With few multiprocessors, each thread sums many lines.
    const planTransform = cudaTransformPlanner(cuda.compute, { ...chip, multiprocessors: 2 });
    for (const [index, { title, description, walk, skew = 0, scalars = [] }] of TRANSFORMS.entries()) {
      const plan = planTransform(description, walk);
      assert.ok(plan.scratchBytes <= (description.finish ? MOST_TRANSFORM_SCRATCH : 0), title);
      const inputs = await Promise.all(hosts[index].map((host) => device.upload(host)));
      using target = device.empty(expected[index].shape, slotsOf(description).targets[0]);
      using scratch = device.empty([plan.scratchBytes + 1], 'uint8');
      const values = {
        inputs: inputs.map(({ address, dtype }, slot) => Number(address) + (slot === 0 ? skew * itemSize(dtype) : 0)),
        targets: [Number(target.address)],
        scalars,
        scratch: Number(scratch.address),
      };
      const kernel = plan.recipe.load();
      cuda.compute.submit([], () => plan.run(kernel, values)).wait();
      kernel.unload();
      const error = relativeError((await target.download()).data, expected[index].data);
      assert.ok(error < (isSingle(target.dtype) ? 5e-7 : 1e-15), `error ${error} in ${title}`);
    }
  });

  test('there is no kernel for a large factor, or for a line beyond the chip', async () => {
    const { cuda } = await openWith();
    const { description, walk } = TRANSFORMS[0];
    for (const n of [74, 2 ** 17]) assert.equal(cuda.planTransform({ ...description, n }, walk), undefined);
  });
});
