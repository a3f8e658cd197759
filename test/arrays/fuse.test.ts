import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import {
  abs,
  add,
  astype,
  div,
  exp,
  fft,
  flip,
  fuse,
  irfft,
  log10,
  max,
  mean,
  mul,
  rfft,
  slidingWindow,
  sqrt,
  square,
  sub,
  sum,
  transpose,
  where,
} from 'pinlane';
import { DTYPES } from '#lib/core/dtype.js';
import { assertLedgerAddsUp, randomArray, valuesOf, warningsOf } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';
import { affordable, assertRefused, assertSameValues, checkAgainstNumpy, needsNumpy } from './against-numpy.js';
import { dice, range, smallValues, type Dice } from './samples.js';

const SIDE = 12;
const SHAPES = [[SIDE, SIDE], [SIDE, SIDE], [SIDE], [SIDE, 1], [2, SIDE, SIDE], []];

const calls = (names: string) => names.split(' ').map((name) => ({ name, run: (a) => pinlane[name](a) }));
const callsOfTwo = (names: string) => names.split(' ').map((name) => ({ name, run: (a, b) => pinlane[name](a, b) }));
const written = (...runs) => runs.map((run) => ({ name: `(${run})`, run }));

const VIEWS = [
  ...calls('transpose flip squeeze'),
  ...written(
    (a) => a.slice(undefined, undefined, { axis: -1, step: -1 }),
    (a) => a.slice(3, 4),
    (a) => a.slice(1, undefined, { step: 2 }),
    (a) => pinlane.expandDims(a, -1),
    (a) => pinlane.broadcastTo(a, [2, SIDE, SIDE]),
    (a) => slidingWindow(a, 3, { step: 2 }),
  ),
];

const ELEMENTWISE = [
  ...calls('negative square sqrt abs exp sin log1p tanh floor conj real isnan'),
  ...callsOfTwo('add add sub sub mul mul mul div mod maximum hypot less equal complex'),
  ...written(
    (a) => mul(a, 0.1),
    (a) => sub(3, a),
    (a) => div(a, 3),
    (a, b) => add(mul(a, b), a),
    (a, b) => where(pinlane.greater(a, 0), a, b),
    (a) => pinlane.clip(a, 1, 50),
    (a) => astype(a, 'float32'),
    (a) => astype(a, 'int8'),
  ),
];

/** None of these makes much of a rounding error. */
const ACROSS_ELEMENTS = [
  ...calls('abs conj fft ifft rfft'),
  ...callsOfTwo('add mul'),
  ...written(
    (a) => mul(a, 0.1),
    (a) => a.reshape(-1),
    (a) => sum(abs(a), { axis: -1 }),
    (a) => mean(abs(a), { axis: 0, keepdims: true }),
    (a) => div(a, add(max(abs(a)), 1)),
    (a) => pinlane.cumsum(a, { axis: 0 }),
    (a) => fft(a, { axis: 0, n: 16 }),
  ),
];

/** A function of `inputs` with up to three results. Steps that plain calls refuse are drawn again. */
function randomFunction(inputs, choices, { between, pick }: Dice) {
  const steps = [];
  inputs[0].device.scope(() => {
    const values = [...inputs];
    while (steps.length < 6) {
      const step = {
        ...pick(choices),
        from: [between(values.length - 2, values.length - 1), between(0, values.length - 1)],
      };
      try {
        const value = step.run(...step.from.map((index) => values[index]));
        if (value.size === 0 || value.size > 5000) continue;
        values.push(value);
        steps.push(step);
      } catch (error) {
        if (error.code !== 'INVALID_ARGUMENT') throw error;
      }
    }
  });
  const results = between(1, 3);
  const described = steps.map(({ name, from }, index) => `v${inputs.length + index} = ${name}(v${from.join(', v')})`);
  return {
    label: `the last ${results} of ${inputs.map(({ dtype, shape }) => `${dtype}[${shape}]`)}; ${described.join('; ')}`,
    run(...values) {
      for (const { run, from } of steps) values.push(run(...from.map((index) => values[index])));
      return values.slice(-results);
    },
  };
}

/** Calls `check` with the fused and the plain results of a random function for each seed. */
async function compareRandom(device, seeds: number[], dtypes, choices, check) {
  for (const seed of seeds) {
    const random = dice(seed);
    const hosts = range(3).map((index) => randomArray(random.pick(SHAPES), random.pick(dtypes), seed + index));
    const inputs = await Promise.all(hosts.map((host) => device.upload(host)));
    const { label, run } = randomFunction(inputs, choices, random);
    const plain = device.scope(() => run(...inputs));
    await device.trim();
    const fused = fuse(run)(...inputs);
    assert.equal(fused.length, plain.length);
    await check(fused, plain, label);
    for (const array of [...inputs, ...plain, ...fused]) array.dispose();
    assert.equal(assertLedgerAddsUp(device).live, 0, label);
  }
}

const toDecibels = (raw, background, window) =>
  mul(log10(abs(rfft(mul(sub(astype(raw, 'float32'), background), window)))), 20);

onEveryBackend('Fused functions', (backend) => {
  test('elementwise work and views give the bits of plain calls, and allocate only results', async () => {
    const device = await backend.open();
    const dtypes = [...DTYPES, 'float32', 'float32', 'float32', 'float64'];
    await compareRandom(
      device,
      affordable(backend, range(120), 12),
      dtypes,
      [...ELEMENTWISE, ...VIEWS],
      async (fused, plain, label) => {
        assert.equal(device.memory().cached, 0, `${label} made a temporary array`);
        for (const [index, result] of fused.entries()) await assertSameValues(result, plain[index], label);
      },
    );
  });

  test('with reductions and transforms they agree with plain calls', async () => {
    const device = await backend.open();
    const tolerance = { ulps: 64, ofLargest: true, eitherZero: true };
    const choices = [...ACROSS_ELEMENTS, ...ACROSS_ELEMENTS, ...VIEWS];
    await compareRandom(
      device,
      affordable(backend, range(60), 5),
      ['float32', 'complex64'],
      choices,
      async (fused, plain, label) => {
        for (const [index, result] of fused.entries()) await assertSameValues(result, plain[index], label, tolerance);
      },
    );
  });

  test('ordinary jobs agree with NumPy', needsNumpy, async () => {
    const [image, line, window] = [[20, 64], [2000], [64]].map((shape, seed) => randomArray(shape, 'float32', seed));
    const jobs = [
      [
        "20 * np.log10(abs(fft.rfft((a.astype('float32') - b) * c)))",
        [randomArray([20, 64], 'uint16'), window, window],
        toDecibels,
      ],
      [
        'abs(fft.rfft(windows(a, 64, 0, 16) * b)) ** 2',
        [line, window],
        (a, b) => square(abs(rfft(mul(slidingWindow(a, 64, { step: 16 }), b)))),
      ],
      [
        'fft.irfft(fft.rfft(a) * fft.rfft(b).conj())',
        [image, window],
        (a, b) => irfft(mul(rfft(a), pinlane.conj(rfft(b)))),
      ],
      ['np.sqrt(((a - b) ** 2).mean(0))', [image, window], (a, b) => sqrt(mean(square(sub(a, b)), { axis: 0 }))],
      ['(a[2:] + a[:-2]) / 2 - a[1:-1]', [image], (a) => sub(div(add(a.slice(2), a.slice(0, -2)), 2), a.slice(1, -1))],
      ['(a * b).argmax(1)', [image, window], (a, b) => pinlane.argmax(mul(a, b), { axis: 1 })],
      ['(a - a.mean(0)) / a.std(0)', [image], (a) => div(sub(a, mean(a, { axis: 0 })), pinlane.std(a, { axis: 0 }))],
      [
        '(lambda e: e / e.sum(1, keepdims=True))(np.exp(a - a.max(1, keepdims=True)))',
        [image],
        (a) => {
          const weights = exp(sub(a, max(a, { axis: 1, keepdims: true })));
          return div(weights, sum(weights, { axis: 1, keepdims: true }));
        },
      ],
    ];
    const cases = jobs.map(([numpy, operands, job]) => ({
      numpy,
      operands,
      run: (...arrays) => fuse(job)(...arrays.slice(0, -1)),
      ulps: 64,
      ofLargest: true,
    }));
    await checkAgainstNumpy(backend, cases);
  });

  test('explain lists one pass for a chain, also into a reduction, and computes nothing', async () => {
    const device = await backend.open();
    const a = device.ones([20, 64]);
    const { held } = device.memory();
    const chain = (x) => add(mul(exp(div(square(x), -2)), pinlane.sin(mul(transpose(flip(transpose(x))), 3))), 1);
    const kindsOf = (job) =>
      fuse(job)
        .explain(a)
        .map(({ kind }) => kind);
    assert.deepEqual(kindsOf(chain), ['elementwise']);
    assert.deepEqual(
      kindsOf((x) => [chain(x), abs(x)]),
      ['elementwise'],
    );
    assert.deepEqual(
      kindsOf((x) => sqrt(mean(chain(x), { axis: 0 }))),
      ['reduction'],
    );
    assert.equal(device.memory().held, held);
  });

  test('a function is traced once for each set of dtypes and ranks', async () => {
    const device = await backend.open();
    let traces = 0;
    const plain = (a, b) => sum(mul(flip(a.slice(1)), b), { axis: 0 });
    const fused = fuse((a, b) => (traces++, plain(a, b)));
    const random = dice(1);
    const rounds = [
      [[4, 3], [3], 'float32', 1],
      [[9, 70], [70], 'float32', 1],
      [[2, 5], [1], 'float32', 1],
      [[1, 5], [5], 'float32', 1],
      [[4, 3], [3], 'int16', 2],
      [[4], [3], 'float32', 3],
      [[6, 2], [2], 'float32', 3],
    ] as const;
    for (const [first, second, dtype, expected] of rounds) {
      const [a, b] = await Promise.all(
        [first, second].map((shape) => device.upload(smallValues([...shape], dtype, random))),
      );
      await assertSameValues(fused(a, b), plain(a, b), `${first} with ${second}`, { eitherZero: true });
      assert.equal(traces, expected);
    }
    const turned = transpose(await device.upload(smallValues([3, 4], 'float32', random)));
    await assertSameValues(fused(turned, device.ones([3])), plain(turned, device.ones([3])), 'a view', {
      eitherZero: true,
    });
    assert.equal(traces, 3);
  });

  test('numbers that are passed, and arrays that are closed over, are read at each call', async () => {
    const device = await backend.open();
    const [a, gains] = [await device.upload(Float32Array.of(1, 2)), await device.upload(Float32Array.of(10, 100))];
    const fused = fuse((x, offset) => add(mul(x, gains), offset));
    assert.deepEqual(await valuesOf(fused(a, 1)), [11, 201]);
    assert.deepEqual(await valuesOf(fused(a, 2)), [12, 202]);
    gains.set(1);
    assert.deepEqual(await valuesOf(fused(a, 0.5)), [1.5, 2.5]);
  });

  test('one fused function can call another, and return an argument', async () => {
    const a = await (await backend.open()).upload(Float32Array.of(1, 2));
    const twice = fuse((x) => add(x, x));
    const [same, fourfold] = fuse((x) => [x, twice(twice(x))])(a);
    assert.deepEqual(
      [await valuesOf(same), await valuesOf(fourfold)],
      [
        [1, 2],
        [4, 8],
      ],
    );
    same.dispose();
    assert.deepEqual(await valuesOf(a), [1, 2]);
  });

  test('consume reuses the first argument, and is right where that is read out of order', async () => {
    const device = await backend.open();
    const host = randomArray([200, 200], 'float32');
    const other = await device.upload(host);
    const a = await device.upload(host);
    const { address } = a;
    assert.equal(fuse((x, y) => add(mul(x, x), y), { consume: true })(a, other).address, address);
    assert.throws(() => add(a, 1), { code: 'DISPOSED' });
    for (const job of [(x) => add(x, transpose(x)), (x) => sub(flip(x), x.slice(0, 1)), (x) => div(x, max(x))]) {
      const consuming = fuse(job, { consume: true });
      await warningsOf(async () => assertSameValues(consuming(await device.upload(host)), job(other), `${job}`));
    }
  });

  test('mistakes are refused, and leave nothing behind', async () => {
    const device = await backend.open();
    const [a, b] = [device.ones([2, 3]), device.ones([4])];
    const { live } = device.memory();
    let escaped;
    assertRefused(() => fuse(3 as never), /function/);
    assertRefused(() => fuse((x, y) => add(fft(x), y))(a, b), /cannot broadcast 2x3 with 4/);
    assertRefused(() => fuse(() => 1 as never)(a), /return/);
    assertRefused(() => fuse((async (x) => x) as never)(a), /async|promise/i);
    assert.throws(() => fuse(() => assert.fail('my own'))(a), /my own/);
    fuse((x) => (escaped = add(x, 1)))(a).dispose();
    assert.throws(() => add(escaped, a), { name: 'PinlaneError', message: /fuse/ });
    assert.equal(device.memory().live, live);
    assert.deepEqual(await valuesOf(add(b, 1)), [2, 2, 2, 2]);
  });
});
