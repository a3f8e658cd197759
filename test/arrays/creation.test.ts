import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { astype, broadcastTo, flip, hasDType, open, transpose } from 'pinlane';
import { DTYPES } from '#lib/core/dtype.js';
import { assertSameBytes, randomArray } from '../support/arrays.js';
import { onCuda, onEveryBackend } from '../support/backends.js';
import { checkAgainstNumpy, needsNumpy, numpyResults, python } from './against-numpy.js';
import { counting, dice, FLOATS, listed, strided } from './samples.js';

const made = (numpy: string, run, ulps = 0) => ({ numpy, operands: [], run, ulps, ofLargest: true });
const averageOf = (values: Float64Array, term) =>
  values.reduce((total, value, i) => total + term(value, i), 0) / values.length;

/** Within five standard errors, for terms of this variance. */
function assertAverage(values: Float64Array, term, expected: number, variance: number) {
  const average = averageOf(values, term);
  assert.ok(Math.abs(average - expected) < 5 * Math.sqrt(variance / values.length), `${term} averages ${average}`);
}

onEveryBackend('Creation', (backend) => {
  test('ones and full fill every dtype, and float32 by default', needsNumpy, async () => {
    await checkAgainstNumpy(backend, [
      ...DTYPES.map((dtype) => made(`np.ones((3, 7), '${dtype}')`, (gpu) => gpu.ones([3, 7], dtype))),
      ...[[], [0, 2], [5]].map((shape) => made(`np.ones(${python(shape)}, 'float32')`, (gpu) => gpu.ones(shape))),
      made("np.full(5, 0.1, 'float32')", (gpu) => gpu.full([5], 0.1)),
      ...[
        [-0, 'float64'],
        [NaN, 'float32'],
        [-128, 'int8'],
        [2n ** 64n - 1n, 'uint64'],
        [true, 'bool'],
        [{ re: 1, im: -2 }, 'complex64'],
      ].map(([value, dtype]) =>
        made(`np.full(21, ${python(value)}, '${dtype}')`, (gpu) => gpu.full([21], value, dtype)),
      ),
    ]);
  });

  test('arange has the length, dtype and values of NumPy', needsNumpy, async () => {
    const ranges = [
      [5],
      [0],
      [-3],
      [2, 9],
      [9, 2],
      [9, 2, -3],
      [-4, 1000, 7],
      [2.5],
      [0, 1, 0.1],
      [1, 1.3, 0.1],
      [1, -1, -0.25],
      [2 ** 53 - 4, 2 ** 53 - 1],
    ];
    await checkAgainstNumpy(backend, [
      ...ranges.map((bounds) => made(`np.arange(${bounds})`, (gpu) => gpu.arange(...bounds), 2)),
      ...['uint8', 'int32', 'float32'].map((dtype) =>
        made(`np.arange(3, 200, 2, '${dtype}')`, (gpu) => gpu.arange(3, 200, 2, { dtype })),
      ),
    ]);
  });

  test('linspace agrees with NumPy, and ends exactly', needsNumpy, async () => {
    const spans = [
      [0, 1],
      [2, 3, 5],
      [1, -1, 1001],
      [0.1, 0.7, 7],
      [4, 9, 1],
      [4, 9, 0],
      [3, 3, 4],
    ];
    await checkAgainstNumpy(backend, [
      ...spans.map((span) => made(`np.linspace(${span})`, (gpu) => gpu.linspace(...span), 2)),
      made('np.linspace(0, 1, 8, endpoint=False)', (gpu) => gpu.linspace(0, 1, 8, { endpoint: false })),
      made("np.linspace(0, 7, 99, dtype='float32')", (gpu) => gpu.linspace(0, 7, 99, { dtype: 'float32' }), 1),
      made("np.linspace(-5, 5, 5, dtype='int32')", (gpu) => gpu.linspace(-5, 5, 5, { dtype: 'int32' })),
      made('np.array([1.0])', (gpu) => gpu.linspace(0, 1, 50).slice(-1)),
    ]);
  });

  test('random values have the moments of their kind, and neighbours are unrelated', async () => {
    const gpu = await backend.open();
    for (const dtype of FLOATS) {
      const draw = (kind) => gpu.random([250, 200], { kind, seed: 1, dtype }).values('float64');
      const [uniform, normal] = [await draw('uniform'), await draw('normal')];
      assert.ok(uniform.every((value) => value >= 0 && value < 1));
      assertAverage(uniform, (x) => x, 1 / 2, 1 / 12);
      assertAverage(uniform, (x) => x ** 2, 1 / 3, 4 / 45);
      assertAverage(normal, (x) => x, 0, 1);
      assertAverage(normal, (x) => x ** 2, 1, 2);
      assertAverage(normal, (x) => x ** 3, 0, 15);
      assertAverage(normal, (x) => x ** 4, 3, 96);
      for (const lag of [1, 2, 4, 200]) {
        assertAverage(uniform, (x, i) => (x - 0.5) * (uniform.at(i - lag) - 0.5), 0, 1 / 144);
        assertAverage(normal, (x, i) => x * normal.at(i - lag), 0, 1);
      }
    }
  });

  test('a seed repeats its values, and no two other draws share any', async () => {
    const gpu = await backend.open();
    const draw = (seed) => gpu.random([100], { kind: 'uniform', seed, dtype: 'float64' }).values('float64');
    assertSameBytes(await draw(7), await draw(7));
    const draws = await Promise.all([0, 1, 2, 2 ** 32, undefined, undefined].map(draw));
    assert.equal(new Set(draws.flatMap((values) => [...values])).size, 600);
    assert.equal(gpu.random([0, 3], { kind: 'normal' }).dtype, 'float32');
  });
});

onCuda('Random values', (backend) => {
  test('a seed gives the uniform bits of the CPU, and its normal values but for rounding', async () => {
    await using cpu = await open('cpu');
    const gpu = await backend.open();
    for (const dtype of FLOATS) {
      const draw = (kind) =>
        Promise.all([cpu, gpu].map((on) => on.random([3, 337], { kind, seed: 5, dtype }).values(dtype)));
      assertSameBytes(...(await draw('uniform')));
      const [onCpu, onGpu] = await draw('normal');
      assert.ok(onCpu.every((value, i) => Math.abs(value - onGpu[i]) < (dtype === 'float32' ? 1e-5 : 1e-13)));
    }
  });
});

onEveryBackend('Reading', (backend) => {
  test('item gives a number, a bigint, a boolean or a complex pair', async () => {
    const gpu = await backend.open();
    const itemOf = async (dtype, ...parts) => (await gpu.upload(listed(dtype, parts))).item();
    assert.equal(await itemOf('float32', 0.1), Math.fround(0.1));
    assert.equal(await itemOf('float64', -0), -0);
    assert.equal(await itemOf('uint32', -1), 2 ** 32 - 1);
    assert.equal(await itemOf('int64', -(2n ** 63n)), -(2n ** 63n));
    assert.equal(await itemOf('bool', 1), true);
    assert.deepEqual(await itemOf('complex64', 1, -2), { re: 1, im: -2 });
    assert.equal(
      await flip(await gpu.upload(counting([5], 'int8')))
        .slice(1, 2)
        .reshape([])
        .item(),
      4,
    );
    for (const shape of [[2], [0]])
      await assert.rejects(gpu.zeros(shape).item(), { code: 'INVALID_ARGUMENT', message: /one element/ });
  });

  test('values converts a view to the typed array that is asked for, and keeps no memory', async () => {
    const gpu = await backend.open();
    const a = await gpu.upload(counting([2, 2], 'int16'));
    const columns = transpose(a);
    const { live } = gpu.memory();
    assert.deepEqual(await a.values('int16'), Int16Array.of(1, 2, 3, 4));
    assert.deepEqual(await columns.values('float32'), Float32Array.of(1, 3, 2, 4));
    assert.deepEqual(await columns.values('int64'), BigInt64Array.of(1n, 3n, 2n, 4n));
    assert.deepEqual(await a.values('complex128'), Float64Array.of(1, 0, 2, 0, 3, 0, 4, 0));
    assert.equal(gpu.memory().live, live);
  });

  test('hasDType goes by the dtype, not by the typed array', async () => {
    const host = await astype((await backend.open()).ones([2]), 'complex64').download();
    assert.deepEqual([hasDType(host, 'complex64'), hasDType(host, 'float32')], [true, false]);
  });

  test('preview prints any view as NumPy does', needsNumpy, async () => {
    const gpu = await backend.open();
    const random = dice(1);
    const layouts = [
      [[], 'float64'],
      [[0, 3], 'int8'],
      [[2, 3], 'complex128'],
      [[5000], 'float64'],
      [[40, 50], 'int16'],
      [[7, 2, 8, 20], 'bool'],
    ];
    const operands = layouts.map(([shape, dtype]) =>
      strided(shape, dtype, random, (shape, dtype) => randomArray(shape, dtype)),
    );
    const texts = numpyResults(
      operands.map((operand) => ({ numpy: "np.frombuffer(str(a).encode(), 'uint8')", operands: [operand] })),
    );
    for (const [index, { view, ...host }] of operands.entries()) {
      const a = await gpu.upload(host);
      assert.equal(await (view?.apply(a) ?? a).preview(), new TextDecoder().decode(texts[index].data));
    }
  });

  test('preview reads only what it shows', async () => {
    const gpu = await backend.open({ budget: '4MiB' });
    const row = '[1. 1. 1. ... 1. 1. 1.]';
    const text = `[${[row, row, row, '...', row, row, row].join('\n ')}]`;
    assert.equal(await broadcastTo(gpu.ones([]), [1e6, 1e6]).preview(), text);
  });

  test('an array is no number, and shows its shape, dtype and name', async () => {
    const a = (await backend.open()).zeros([2, 3], 'int16', { name: 'counts' });
    for (const misuse of [() => a + 1, () => a * 2, () => a > 0, () => Math.sqrt(a)]) {
      assert.throws(misuse, { name: 'PinlaneError', message: /item\(\)/ });
    }
    assert.match(inspect(a), /counts.*int16.*2x3/);
  });
});
