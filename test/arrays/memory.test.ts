import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import { abs, add, astype, broadcastTo, flip, fuse, mul, sub, sum, transpose, where } from 'pinlane';
import { assertLedgerAddsUp, MiB, randomArray, valuesOf, warningsOf } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';
import { assertRefused, assertSameValues } from './against-numpy.js';
import { range } from './samples.js';

/** Calls that make a new array as large as the square `a`, or nearly. */
const LARGE_RESULTS = {
  exp: (a) => pinlane.exp(a),
  where: (a) => where(a, a, 0),
  clip: (a) => pinlane.clip(a, 0, 1),
  cumsum: (a) => pinlane.cumsum(a, { axis: 0 }),
  concatenate: (a) => pinlane.concatenate([a, a]),
  stack: (a) => pinlane.stack([a, a]),
  pad: (a) => pinlane.pad(a, 2, { mode: 'reflect' }),
  roll: (a) => pinlane.roll(a, [1, 2], { axis: [0, 1] }),
  take: (a) => pinlane.take(a, range(a.shape[0]), { axis: 1 }),
  ones: (a) => a.device.ones(a.shape),
  arange: (a) => a.device.arange(a.size),
  random: (a) => a.device.random(a.shape, { kind: 'normal' }),
  fused: fuse((a) => sub(a, pinlane.mean(a, { axis: 0 }))),
};

const SMALL_RESULTS = {
  sum: (a) => sum(a),
  std: (a) => pinlane.std(a, { axis: 0 }),
  argmax: (a) => pinlane.argmax(a, { axis: 1 }),
};

onEveryBackend('Scopes', (backend) => {
  test('all that is made inside is freed, but for the result', async () => {
    const gpu = await backend.open();
    const outside = gpu.ones([3]);
    let inner;
    const result = gpu.scope(() => {
      inner = add(outside, gpu.full([3], 2));
      return flip(mul(inner, transpose(inner)));
    });
    assert.throws(() => add(inner, 1), { code: 'DISPOSED', message: /scope/ });
    assert.deepEqual(
      [await valuesOf(result), await valuesOf(outside)],
      [
        [9, 9, 9],
        [1, 1, 1],
      ],
    );
    assert.equal(gpu.whos().length, 2);
  });

  test('a list or an object of results is kept, and belongs to the scope around', async () => {
    const gpu = await backend.open();
    const { total, count } = gpu.scope(() => {
      const [a, b] = gpu.scope(() => [gpu.ones([2]), add(gpu.ones([2]), 1)]);
      assert.equal(gpu.whos().length, 2);
      return { total: add(a, b), count: 2 };
    });
    assert.deepEqual([await valuesOf(total), count, gpu.whos().length], [[3, 3], 2, 1]);
  });

  test('an error frees everything', async () => {
    const gpu = await backend.open();
    assert.throws(() => gpu.scope(() => add(gpu.ones([2]), gpu.ones([3]))), /cannot broadcast/);
    await assert.rejects(
      gpu.scope(async () => add(await gpu.upload(Int8Array.of(1)), 300)),
      /does not fit/,
    );
    assertRefused(() => gpu.scope(1 as never), /function/);
    assert.equal(gpu.memory().live, 0);
  });

  test('an asynchronous function keeps its scope across await, and takes no array of other code', async () => {
    const gpu = await backend.open();
    const scaled = (factor) =>
      gpu.scope(async () => {
        const a = await gpu.upload(Float32Array.of(1, 2));
        return mul(a, factor * (await sum(a).item()));
      });
    const running = [scaled(1), scaled(10)];
    const meanwhile = gpu.ones([1]);
    const results = [...(await Promise.all(running)), meanwhile];
    assert.deepEqual(await Promise.all(results.map(valuesOf)), [[3, 6], [30, 60], [1]]);
    assert.equal(gpu.whos().length, 3);
  });

  test('a time step runs on and on within a small budget', async () => {
    const gpu = await backend.open({ budget: '64KiB' });
    let u = gpu.ones([1024]);
    for (let step = 0; step < 100; step++) {
      using previous = u;
      u = gpu.scope(() => add(previous, mul(sub(flip(previous), sub(previous, 2)), 0.5)));
    }
    assert.deepEqual([new Set(await valuesOf(u)), gpu.whos().length], [new Set([101]), 1]);
  });
});

onEveryBackend('Consuming', (backend) => {
  test('either operand can give its memory to the result', async () => {
    const gpu = await backend.open();
    const choices = [
      [(a, b) => sub(a, b, { consume: true }), 0, [4, 6]],
      [(a, b) => sub(a, b, { consume: a }), 0, [4, 6]],
      [(a, b) => sub(a, b, { consume: b }), 1, [4, 6]],
      [(_, b) => sub(10, b, { consume: true }), 1, [9, 8]],
      [(a) => mul(a, a, { consume: true }), 0, [25, 64]],
      [(a, b) => where(a, b, 0, { consume: b }), 1, [1, 2]],
      [(a) => pinlane.clip(a, 6, 7, { consume: true }), 0, [6, 7]],
      [(a) => pinlane.greater(a, 6, { consume: true }), 0, [0, 1]],
    ] as const;
    for (const [call, taken, values] of choices) {
      const operands = [await gpu.upload(Float32Array.of(5, 8)), await gpu.upload(Float32Array.of(1, 2))];
      const { address } = operands[taken];
      const result = call(...operands);
      assert.deepEqual([result.address, await valuesOf(result)], [address, values], `${call}`);
      assert.throws(() => operands[taken].address, { code: 'DISPOSED', message: /consumed/ });
      assert.deepEqual(await valuesOf(operands[1 - taken]), taken ? [5, 8] : [1, 2]);
    }
  });

  test('large arrays change their element size in their own memory', async () => {
    const gpu = await backend.open();
    const [reals, response] = [randomArray([300, 1001], 'float32'), await gpu.upload(randomArray([1001], 'complex64'))];
    const expected = mul(response, await gpu.upload(reals));
    const array = await gpu.upload(reals);
    const { address } = array;
    const product = mul(response, array, { consume: array });
    await assertSameValues(product, expected);
    const magnitude = abs(product, { consume: true });
    await assertSameValues(magnitude, abs(expected));
    assert.equal(magnitude.address, address);
  });

  test('a view, or an array that the other operand shares, is consumed with the right result', async () => {
    const gpu = await backend.open();
    const host = randomArray([150, 150], 'float32');
    const jobs = [
      (a, options) => sub(a, transpose(a), options),
      (a, options) => sub(a, a.slice(0, 1), options),
      ...[
        transpose,
        flip,
        (a) => a.slice(0, 99, { axis: 1, step: 2 }),
        (a) => broadcastTo(a.reshape([150, 1, 150]), [150, 2, 150]),
      ].map((viewOf) => (a, options) => {
        const view = gpu.scope(() => viewOf(a));
        a.dispose();
        return astype(view, 'float64', options);
      }),
    ];
    await warningsOf(async () => {
      for (const job of jobs)
        await assertSameValues(job(await gpu.upload(host), { consume: true }), job(await gpu.upload(host), {}));
    });
  });

  test('an array that the other operand wraps is not overwritten while it is read', async () => {
    const gpu = await backend.open();
    const ramp = gpu.arange(100_000);
    const mirror = flip(gpu.wrap(ramp.address, ramp.shape, ramp.dtype));
    const sums = await add(ramp, mirror, { consume: true }).values('float64');
    assert.deepEqual(new Set(sums), new Set([99_999]));
  });

  test('an operand that is broadcast goes out of place, with one warning', async () => {
    const gpu = await backend.open();
    const results = [];
    const warnings = await warningsOf(() =>
      range(2).map(() => results.push(add(gpu.ones([2]), gpu.ones([2, 1]), { consume: true }))),
    );
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /broadcast to a larger shape/);
    assert.deepEqual(await valuesOf(results[1]), [2, 2, 2, 2]);
  });

  test('a call that is refused consumes nothing', async () => {
    const gpu = await backend.open();
    const [a, b, other] = [gpu.ones([2]), gpu.ones([3]), gpu.ones([2])];
    assertRefused(() => add(a, b, { consume: b }), /cannot broadcast/);
    assertRefused(() => add(a, a, { consume: other }), /consume.*operand/);
    assertRefused(() => add(a, a, { consume: 1 as never }), /consume/);
    assert.deepEqual(await Promise.all([a, b, other].map(valuesOf)), [
      [1, 1],
      [1, 1, 1],
      [1, 1],
    ]);
  });
});

onEveryBackend('The ledger of array calls', (backend) => {
  test('each call leaves its result and nothing else, and all goes back', async () => {
    const gpu = await backend.open();
    const whole = await gpu.upload(randomArray([40, 40], 'float32'));
    const a = transpose(whole);
    const { live } = gpu.memory();
    for (const [name, call] of Object.entries({ ...LARGE_RESULTS, ...SMALL_RESULTS })) {
      const result = call(a);
      const rows = gpu.whos().map(({ bytes }) => bytes);
      assert.deepEqual(rows.sort(), [whole.byteLength, result.byteLength].sort(), name);
      result.dispose();
      assert.equal(assertLedgerAddsUp(gpu).live, live, name);
    }
    for (const array of [whole, a]) array.dispose();
    await gpu.trim();
    assert.equal(assertLedgerAddsUp(gpu).held, 0);
  });

  test('a result past the budget fails at its call, and the device goes on', async () => {
    const gpu = await backend.open({ budget: MiB / 2 });
    const a = gpu.ones([300, 300]);
    const { live } = gpu.memory();
    for (const [name, call] of Object.entries(LARGE_RESULTS)) {
      const message = name === 'fused' ? /budget/ : new RegExp(`${name} needs .* budget`);
      assert.throws(() => call(a), { code: 'OUT_OF_MEMORY', message }, name);
      assert.equal(assertLedgerAddsUp(gpu).live, live, name);
    }
    assert.equal(await sum(add(a, 1, { consume: true })).item(), 180_000);
  });

  test('reductions need no array as large as their operand', async () => {
    const gpu = await backend.open({ budget: MiB / 2 });
    const a = flip(gpu.ones([300, 300]));
    const results = Object.values(SMALL_RESULTS).map((call) => call(a));
    assert.deepEqual(await Promise.all(results.map(async (result) => [...new Set(await valuesOf(result))])), [
      [90_000],
      [0],
      [0],
    ]);
    assert.equal(await fuse((x) => sum(mul(add(x, x), x)))(a).item(), 180_000);
    assertLedgerAddsUp(gpu);
  });

  test('a view that is larger than the budget can be downloaded', async () => {
    const gpu = await backend.open({ budget: MiB / 2 });
    const host = randomArray([300, 300], 'int32');
    assert.deepEqual((await flip(await gpu.upload(host)).download()).data, host.data.toReversed());
    assertLedgerAddsUp(gpu);
  });
});
