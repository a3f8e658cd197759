import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { fftFile, load, save, type DType, type FftFileOptions, type FileProgress, type HostArray } from 'pinlane';
import { elementCount } from '#lib/core/shape.js';
import { transformFile } from '#lib/jobs/fft-file.js';
import { MiB, randomArray, relativeError } from '../support/arrays.js';
import { hasGpu, onEveryBackend } from '../support/backends.js';
import { useDriverDouble, withoutDriverDouble } from '../support/driver-double.js';
import { scratchFolder } from '../support/environment.js';
import { evaluateWithNumpy } from '../support/numpy.js';
import { runPython, withoutPython } from '../support/python.js';
import { budgetNeeded, saveAs } from './support.js';

/** Makes small files take the paths of large ones. */
const SMALL_SCALE = { chunkBytes: 2 ** 14, directFromBytes: 0, directFromRequestBytes: 0 };

const PREPARED = `
from scipy.signal import get_window
def prepared(a, window, axes, n, single):
    if single: a = a.astype(np.complex64 if a.dtype.kind == 'c' else np.float32)
    elif a.dtype.kind == 'i': a = a.astype(np.float64)
    if n: a = a.take(range(min(n, a.shape[axes[-1]])), axes[-1])
    for axis in axes:
        values = get_window(window if isinstance(window, str) else tuple(window), a.shape[axis])
        a = (a.swapaxes(axis, -1) * values).swapaxes(axis, -1).astype(a.dtype)
    return a
`;

function scipyCall({ inverse, real, axes, n, norm = 'backward' }: FftFileOptions) {
  const lengths = n ? `, s=[${axes!.map(() => -1).with(-1, n)}]` : '';
  return `fft.${inverse ? 'i' : ''}${real ? 'r' : ''}fftn(a, axes=[${axes}], norm="${norm}"${lengths})`;
}

function assertClose(actual: HostArray, expected: HostArray, what: string) {
  assert.deepEqual([actual.shape, actual.dtype], [expected.shape, expected.dtype], what);
  const error = relativeError(actual.data, expected.data);
  assert.ok(error < (expected.data instanceof Float32Array ? 2e-6 : 1e-14), `${what}: error ${error}`);
}

function jobsOf(shapes: number[][]) {
  return fc.constantFrom(...shapes).chain((shape) =>
    fc.record({
      shape: fc.constant(shape),
      dtype: fc.constantFrom<DType>('float32', 'complex64', 'float64', 'complex128', 'int16'),
      from: fc.constantFrom('c.npy', 'fortran.npy', ...(shape.length > 1 ? ['in.mat'] : [])),
      to: fc.constantFrom('out.npy', 'out.bin', ...(shape.length > 1 ? ['out.mat'] : [])),
      axes: fc.shuffledSubarray(
        [...shape.keys()].filter((axis) => shape[axis] > 1),
        { minLength: 1 },
      ),
      inverse: fc.boolean(),
      real: fc.boolean(),
      stretch: fc.constantFrom(0, 0, 0, 0.75, 1.25),
      norm: fc.constantFrom('backward', 'ortho', 'forward'),
      slack: fc.constantFrom(0.25, 0.5, 1, 4),
      deviceCount: fc.constantFrom(1, 2, 3),
    }),
  );
}

onEveryBackend('fftFile', (backend) => {
  test('matches SciPy whatever the budget, the devices and the formats', { skip: withoutPython }, async () => {
    const shapes = backend.double
      ? [[1024], [945], [256, 2], [31, 24], [6, 1, 20, 5]]
      : [[2 ** 15], [15015], [9001], [8192, 2], [3, 8192], [127, 300], [64, 512], [12, 1, 50, 21], [2, 3000, 3]];
    const jobs = fc.sample(jobsOf(shapes), { seed: 5, numRuns: backend.double ? 60 : 40 }).map((job, seed) => {
      const { shape, dtype, axes, inverse, norm, stretch } = job;
      const real = job.real && (inverse || !dtype.startsWith('complex'));
      const n = Math.round(stretch * shape[axes.at(-1)!]) || undefined;
      return {
        ...job,
        array: randomArray(shape, dtype, seed),
        options: { axes, inverse, real, norm, n, hostBudget: seed % 3 === 0 ? '1GB' : 0 },
      };
    });
    const expected = evaluateWithNumpy(
      jobs.map(({ options, array }) => ({ expression: scipyCall(options), arrays: [array] })),
    );
    const methods = new Set<string>();
    for (const [index, { array, options, ...job }] of jobs.entries()) {
      const folder = scratchFolder();
      const [input, output] = [join(folder, job.from), join(folder, job.to)];
      await saveAs(input, array);
      const least = await budgetNeeded(fftFile, input, output, { ...options, device: backend.id });
      const budget = least + Math.ceil(job.slack * 16 * elementCount(array.shape));
      const devices = await Promise.all(Array.from({ length: job.deviceCount }, () => backend.open({ budget })));
      const team = { devices, budget, [Symbol.asyncDispose]: async () => {} };
      const { shape, dtype, passes, memory } = await transformFile(input, output, team, options, SMALL_SCALE);
      for (const { method } of passes) methods.add(method.replace(/ \d+ x \d+/, ''));
      const written = await load(output, job.to === 'out.bin' ? { shape, dtype } : {});
      assertClose(written, expected[index], JSON.stringify({ job, options, passes }));
      assert.deepEqual([memory.live, readdirSync(folder).length], [0, 2]);
      await Promise.all(devices.map((device) => device.close()));
    }
    for (const method of ['whole lines', 'four-step, first half', 'whole lines, change of order']) {
      assert.ok(methods.has(method), `${method} is not among ${[...methods]}`);
    }
  });

  test('windows, single precision and real outputs match SciPy', { skip: withoutPython }, async () => {
    const shapes = backend.double ? [[1024], [31, 24]] : [[2 ** 14], [15015], [4096, 2], [127, 100], [6, 50, 21]];
    const extras = fc.record({
      window: fc.constantFrom(undefined, 'hamming', ['kaiser', 4]),
      single: fc.boolean(),
      outputAs: fc.constantFrom(undefined, 'magnitude', 'power', 'db'),
    });
    const drawn = fc.sample(fc.tuple(jobsOf(shapes), extras), { seed: 6, numRuns: backend.double ? 12 : 20 });
    const jobs = drawn.map(([job, { window, single, outputAs }], seed) => {
      const { shape, dtype, axes, norm, stretch } = job;
      const real = job.real && !dtype.startsWith('complex');
      const n = Math.round(stretch * shape[axes.at(-1)!]) || undefined;
      const options = { axes, inverse: job.inverse && !real, real, norm, n, window, single, outputAs };
      return { ...job, array: randomArray(shape, dtype, seed), options };
    });
    const expected = evaluateWithNumpy(
      jobs.map(({ options, array }) => {
        const { window, axes, n, single, outputAs } = options;
        const prepared = `prepared(a, ${JSON.stringify(window ?? 'boxcar')}, [${axes}], ${n ?? 0}, ${Number(single)})`;
        const bins = `(lambda a: ${scipyCall(options)})(${prepared})`;
        return { expression: outputAs ? `abs(${bins}) ** ${outputAs === 'power' ? 2 : 1}` : bins, arrays: [array] };
      }),
      PREPARED,
    );
    const methods = new Set<string>();
    for (const [index, { array, options, ...job }] of jobs.entries()) {
      const folder = scratchFolder();
      const [input, output] = [join(folder, job.from), join(folder, job.to)];
      await saveAs(input, array);
      const least = await budgetNeeded(fftFile, input, output, { ...options, device: backend.id });
      const budget = least + Math.ceil(job.slack * 8 * elementCount(array.shape));
      const { shape, dtype, passes, memory } = await fftFile(input, output, { ...options, device: backend.id, budget });
      for (const { method } of passes) methods.add(`${method.split(' ')[0]} ${Boolean(options.window)}`);
      const written = await load(output, job.to === 'out.bin' ? { shape, dtype } : {});
      if (options.outputAs === 'db') written.data = written.data.map((level) => 10 ** (level / 20));
      assertClose(written, expected[index], JSON.stringify({ job, options, passes }));
      assert.equal(memory.live, 0);
    }
    assert.ok(methods.has('whole true') && methods.has('four-step true'), [...methods].join());
  });

  test('a prime line gets an error with a budget that is enough, and little more', async () => {
    const folder = scratchFolder();
    const [input, output] = [join(folder, 'in.npy'), join(folder, 'out.npy')];
    await save(input, randomArray([backend.double ? 1009 : 100003], 'complex64'));
    const budget = await budgetNeeded(fftFile, input, output, { device: backend.id });
    assert.deepEqual(readdirSync(folder), ['in.npy']);
    const { memory } = await fftFile(input, output, { device: backend.id, budget });
    assert.ok(memory.peak <= budget && memory.peak > budget / 2, `${memory.peak} of ${budget}`);
  });

  test("the values between passes stay in the host's memory where it allows that", async () => {
    const folder = scratchFolder();
    const [input, output] = [join(folder, 'in.npy'), join(folder, 'out.npy')];
    await save(input, randomArray([16384, 2], 'complex64'));
    const run = async (hostBudget?: number) => {
      const options = { device: backend.id, axis: 0, budget: '120KiB', force: true, hostBudget };
      const { passes } = await fftFile(input, output, options);
      const held = passes.flatMap(({ reads, writes }) => [reads.inMemory, writes.inMemory]);
      return { held, data: (await load(output)).data };
    };
    const [onDisk, inMemory] = [await run(2 ** 18 - 1), await run(2 ** 18)];
    assert.deepEqual(onDisk.held, [false, false, false, false]);
    assert.deepEqual(inMemory, { held: [false, true, true, false], data: onDisk.data });
    assert.deepEqual(await run(), backend.id === 'cpu' ? onDisk : inMemory);
  });

  test('a small file takes one piece and pins little', async () => {
    const folder = scratchFolder();
    await save(join(folder, 'in.npy'), randomArray([8, 64], 'float32'));
    const device = await backend.open();
    const { passes, memory } = await fftFile(join(folder, 'in.npy'), join(folder, 'out.npy'), { device });
    assert.deepEqual(
      passes.map(({ pieces }) => pieces),
      [[1]],
    );
    assert.ok(memory.pinned > 0 && memory.pinned < MiB / 8);
    assert.equal(device.memory().live, 0);
  });

  test('an array with no values gives zeros, or none', async () => {
    const folder = scratchFolder();
    const [input, output] = [join(folder, 'in.npy'), join(folder, 'out.npy')];
    await save(input, randomArray([0, 2, 16], 'float32'));
    assert.deepEqual((await fftFile(input, output, { device: backend.id, real: true })).shape, [0, 2, 9]);
    await fftFile(input, output, { device: backend.id, axis: 0, n: 3, force: true });
    assert.deepEqual((await load(output)).data, new Float32Array(2 * 3 * 2 * 16));
  });

  const large = { skip: withoutPython || (backend.double && 'too slow on the double') };
  test("NumPy's own file goes out of core along each axis, on two devices", large, async () => {
    const folder = scratchFolder();
    const [input, output] = [join(folder, 'in.npy'), join(folder, 'out.npy')];
    const cases = [
      { shape: [1024, 1024], axes: [1], budget: 4 * MiB, methods: /^whole lines$/ },
      { shape: [1024, 1024], axes: [0], budget: 4 * MiB, methods: /^four-step.*four-step/ },
      { shape: [2 ** 20], axes: [0], budget: 8 * MiB, methods: /^four-step.*four-step/ },
      { shape: [8191, 256], axes: [0], budget: 2 * MiB, methods: /^transpose.*whole lines.*transpose back$/ },
    ];
    for (const { shape, axes, budget, methods } of cases) {
      const array = randomArray(shape, 'complex64');
      await save(input, array);
      runPython('import sys, numpy as np; np.save(sys.argv[1], np.load(sys.argv[1]))', input);
      assert.equal(statSync(input).size - array.data.byteLength, 128);
      const devices = [await backend.open({ budget }), await backend.open({ budget })];
      const team = { devices, budget, [Symbol.asyncDispose]: async () => {} };
      const tuning = { ...SMALL_SCALE, chunkBytes: MiB / 2 };
      const { passes } = await transformFile(input, output, team, { axes, force: true }, tuning);
      if (backend.id === 'cpu') assert.match(passes.map(({ method }) => method).join(), methods);
      assert.ok(passes.every(({ pieces }) => pieces.length === 2 && Math.min(...pieces) > 0));
      const [expected] = evaluateWithNumpy([{ expression: scipyCall({ axes }), arrays: [array] }]);
      assertClose(await load(output), expected, JSON.stringify(passes));
    }
  });
});

test('a device that is slower takes fewer pieces', { skip: hasGpu || withoutDriverDouble }, async () => {
  const double = useDriverDouble();
  const folder = scratchFolder();
  await save(join(folder, 'in.npy'), randomArray([1024, 256], 'complex64'));
  let written = 0;
  // The card's work stays unfinished until the CPU has done most of the file.
  const onProgress = ({ done, total }: FileProgress) => {
    if (done === 0) double.hold();
    else if ((written = done / total) > 0.7) double.release();
  };
  const options = { device: 'cuda,cpu', budget: '256KiB', onProgress };
  const { passes } = await fftFile(join(folder, 'in.npy'), join(folder, 'out.npy'), options);
  const [onCard, onCpu] = passes[0].pieces;
  assert.ok(written === 1 && onCard > 0 && onCpu > 2 * onCard, `${onCard} and ${onCpu}`);
});
