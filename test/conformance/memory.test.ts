import assert from 'node:assert/strict';
import { constants } from 'node:buffer';
import { freemem } from 'node:os';
import { test } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { abs, add, astype, copy, fft, ifft, irfft, mul, rfft, sub, type DeviceArray } from 'pinlane';
import { threadCount } from '#lib/backend/cpu/parallel.js';
import { engineOf } from '#lib/device/device.js';
import { MAX_PLAN_BYTES, MAX_PLANS, PlanCache } from '#lib/fft/plan-cache.js';
import {
  assertLedgerAddsUp,
  assertSameBytes,
  everyNth,
  MiB,
  patternBytes,
  randomArray,
  relativeError,
  valuesOf,
  warningsOf,
} from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';

const outOfMemory = { code: 'OUT_OF_MEMORY' };

const anyCommand = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      do: fc.constant('allocate'),
      rows: fc.oneof(fc.nat(40), fc.integer({ min: 4000, max: 40000 })),
    }),
  },
  { weight: 3, arbitrary: fc.record({ do: fc.constant('free'), which: fc.nat() }) },
  {
    weight: 3,
    arbitrary: fc.record({ do: fc.constant('transform'), which: fc.nat(), call: fc.nat(4), consume: fc.boolean() }),
  },
  fc.record({ do: fc.constantFrom('view', 'trim', 'largest'), which: fc.nat() }),
);

onEveryBackend('Memory', (backend) => {
  test('after dispose and trim nothing is held, not even plans', async () => {
    const device = await backend.open();
    const input = await device.upload(new Float64Array(1009));
    const result = fft(input);
    assert.ok(device.memory().plans > 0);
    input.dispose();
    result.dispose();
    await device.trim();
    assert.equal(assertLedgerAddsUp(device).held, 0);
  });

  test('trim leaves arrays alone, and nothing else', async () => {
    const device = await backend.open();
    device.empty([8 * MiB], 'uint8').dispose();
    const hosts = [patternBytes(3 * MiB + 1), patternBytes(77)];
    const arrays = await Promise.all(hosts.map((host) => device.upload(host)));
    fft(arrays[1]).dispose();
    await device.trim();
    const { cached, plans, workspace, live } = assertLedgerAddsUp(device);
    assert.deepEqual([cached, plans, workspace], [0, 0, 0]);
    assert.ok(live <= 4 * MiB + 512);
    for (const [index, array] of arrays.entries()) assertSameBytes((await array.download()).data, hosts[index]);
  });

  test('a consuming round trip holds the complex array and next to nothing more', async () => {
    const device = await backend.open();
    const shape = [backend.double ? 256 : 4096, 2048];
    const host = randomArray(shape, 'float32');
    for (let round = 0; round < 2; round++) {
      using result = ifft(fft(await device.upload(host), { consume: true }), { consume: true });
      const { data } = await result.download();
      assert.ok(relativeError(everyNth(data, 2), host.data) < 1e-6);
      assert.equal(device.memory().live, 2 * host.data.byteLength);
    }
    // Each further thread of the CPU has scratch for a few lines, in each of the two plans.
    const forThreads = backend.id === 'cpu' ? (threadCount() - 1) * 0.35 * MiB : 0;
    assert.ok(device.memory().peak <= 2 * host.data.byteLength + 2 * MiB + forThreads);
  });

  test('plans of many lengths stay within the bounds of their cache', async () => {
    const device = await backend.open();
    const cache = PlanCache.of(engineOf('test', device));
    using input = device.zeros([4]);
    for (let n = 1; n <= 500; n++) {
      fft(input, { n }).dispose();
      assert.ok(cache.size <= MAX_PLANS && device.memory().plans <= MAX_PLAN_BYTES);
    }
    assert.equal(cache.size, MAX_PLANS);
    assert.ok(assertLedgerAddsUp(device).held < 32 * MiB);
  });

  for (const [n, rows, budget] of [
    [2 ** 20, 4, 68 * MiB],
    [100003, 24, 32 * MiB],
  ]) {
    test(`the work area for length ${n} is under workspace, within the budget`, async () => {
      const device = await backend.open({ budget });
      const impulse = new Float32Array(2 * rows * n).fill(3, 0, 1);
      const spectrum = fft(await device.upload(impulse, { shape: [rows, n], dtype: 'complex64' }), { consume: true });
      const { workspace, peak } = assertLedgerAddsUp(device);
      assert.ok(workspace > 0 && peak <= budget);
      const { data } = await spectrum.download();
      assert.ok(Math.abs(Number(data[2 * (n - 1)]) - 3) < 1e-5 && data[2 * n] === 0);
    });
  }

  test('freed large blocks do not fragment the budget', async () => {
    const device = await backend.open({ budget: '64MiB' });
    device.empty([60 * MiB], 'uint8').dispose();
    const small = device.empty([2 * MiB], 'uint8');
    const large = device.empty([60 * MiB], 'uint8');
    assert.equal(assertLedgerAddsUp(device).live, small.byteLength + large.byteLength);
  });

  test('blocks of many sizes do not pile up in the cache', async () => {
    const device = await backend.open();
    for (const size of [40, 12, 64, 30, 50, 6, 62, 20]) device.empty([size * MiB], 'uint8').dispose();
    assert.equal(device.memory().peak, 64 * MiB);
  });

  test('largest can be had, more than available cannot, and the error says who holds what', async () => {
    const device = await backend.open({ budget: '50MB' });
    const kept = await device.upload(new Float32Array(MiB), { name: 'weights', shape: [1024, 1024] });
    fft(device.zeros([3, 100]), { consume: true }).dispose();
    device.empty([device.memory().largest], 'uint8').dispose();
    assert.throws(() => device.empty([device.memory().available + 1], 'uint8'), {
      ...outOfMemory,
      message:
        /empty needs .* available within the 50.0 MB budget.\nLedger: live 4.19 MB.*\n.*weights \(float32, 1024x1024\) 4.19 MB/,
    });
    using sum = add(kept, 1);
    assert.equal((await sum.download()).data[5], 1);
  });

  test('without a budget, largest can be had too', async () => {
    const device = await backend.open();
    const { largest, total } = device.memory();
    assert.throws(() => device.empty([total], 'uint8'), outOfMemory);
    // Other tests share the machine, so a little is left for them.
    device.empty([Math.floor(largest * 0.7)], 'uint8').dispose();
    await device.trim();
    assert.equal(device.memory().held, 0);
  });

  test('after OUT_OF_MEMORY the input of a consuming call is alive and unchanged', async () => {
    const device = await backend.open({ budget: '7MiB' });
    const host = randomArray([512, 2048], 'float32');
    const array = await device.upload(host, { name: 'A' });
    assert.throws(() => fft(array), { ...outOfMemory, message: /consume: true \} to reuse the memory of A/ });
    assert.throws(() => fft(array, { consume: true }), outOfMemory);
    assert.equal(assertLedgerAddsUp(device).live, 4 * MiB);
    assertSameBytes((await array.download()).data, host.data);
  });

  test('messages tell a result from its source, and advise consume only where it helps', async () => {
    const device = await backend.open({ budget: '10MiB' });
    const window = device.zeros([1024], 'float32', { name: 'window' });
    const cube = device.zeros([1024, 1024], 'float32', { name: 'cube' });
    const product = mul(window, cube);
    assert.deepEqual([product.name, device.whos().map(({ name }) => name)], ['window', ['cube', 'window', 'window']]);
    const fails = (call, message) => assert.throws(call, { ...outOfMemory, message });
    fails(
      () => abs(product),
      /the mul result derived from window \(float32, 1024x1024\) 4.19 MB, window \(float32, 1024\)/,
    );
    fails(() => abs(product), /\nPass { consume: true } to reuse the memory of the mul result derived from window\./);
    fails(() => mul(window, cube), /\nPass cube itself as the option consume/);
    fails(() => sub(window, cube), /\nPass cube itself as the option consume/);
    const column = device.zeros([1024, 1]);
    fails(() => sub(window, column), /\nThe memory of window cannot be reused: it is broadcast/);
    using row = product.slice(0, 1);
    fails(() => abs(product, { consume: true }), /\nThe memory of the mul .* cannot be reused: another view/);
    row.dispose();
    assert.throws(() => abs(row), { code: 'DISPOSED', message: /cannot use the mul result derived from window/ });
  });

  test('arrays dropped in earlier turns are collected before an allocation fails', async () => {
    const device = await backend.open({ budget: '16MiB' });
    device.empty([12 * MiB], 'uint8');
    assert.throws(() => device.empty([12 * MiB], 'uint8'), { ...outOfMemory, message: /`using`/ });
    await nextTurn();
    assert.equal(device.empty([12 * MiB], 'uint8').byteLength, device.memory().live);
  });

  test('queued work keeps its input through dispose, reuse and trim', async () => {
    const device = await backend.open();
    for (const length of [1000, 300_000]) {
      for (const then of [
        () => device.zeros([length]),
        () => device.upload(new Float32Array(length)),
        () => device.trim(),
      ]) {
        const input = await device.upload(new Float32Array(length).fill(2));
        using result = add(input, 1);
        input.dispose();
        const next = await then();
        assertSameBytes((await result.download()).data, new Float32Array(length).fill(3));
        if (next) next.dispose();
      }
    }
  });

  test('the ledger adds up through random allocations, frees, transforms and trims', async () => {
    const calls = [
      fft,
      ifft,
      (a, options) => (a.dtype === 'complex64' ? irfft : rfft)(a, options),
      abs,
      (a, options) => astype(a, 'float32', options),
    ];
    const play = async (commands, budget) => {
      const device = await backend.open({ budget });
      const arrays: DeviceArray[] = [];
      for (const command of commands) {
        const index = command.which % arrays.length;
        const array = arrays[index];
        try {
          if (command.do === 'allocate') arrays.push(device.empty([command.rows, 48]));
          else if (command.do === 'trim') await device.trim();
          else if (command.do === 'free') arrays.splice(index, 1)[0]?.dispose();
          else if (command.do === 'view' && array) arrays.push(array.slice(1));
          else if (command.do === 'transform' && array && (!backend.double || array.byteLength < MiB)) {
            arrays.push(calls[command.call](array, { consume: command.consume }));
            if (command.consume) arrays.splice(index, 1);
          }
        } catch (error) {
          assert.equal(error.code, 'OUT_OF_MEMORY', error.message);
        }
        if (command.do === 'largest' && budget) device.empty([device.memory().largest], 'uint8').dispose();
        const { cached, plans, workspace } = assertLedgerAddsUp(device);
        if (command.do === 'trim') assert.equal(cached + plans + workspace, 0);
        // Views here always reach the end of their array, so each end is one block.
        const ends = arrays
          .filter(({ byteLength }) => byteLength > 0)
          .map(({ address, byteLength }) => address + BigInt(byteLength));
        assert.ok(new Set(ends).size <= device.whos().length, 'each live block has a row in whos');
      }
      for (const array of arrays) array.dispose();
      assert.equal(device.memory().live, 0);
      await device.trim();
      assert.equal(device.memory().held, 0);
      await device.close();
    };
    const budgets = fc.constantFrom(null, 9 * MiB, 20e6);
    const property = fc.asyncProperty(fc.array(anyCommand, { minLength: 30, maxLength: 60 }), budgets, play);
    await warningsOf(() => fc.assert(property, { seed: 11, numRuns: 15 }));
  });

  const tooLarge = backend.double ? 'the double computes too slowly' : freemem() < 8e9 && 'needs 8 GB of free memory';
  test('an array of more than 2^31 elements and 4 GiB is right to its last one', { skip: tooLarge }, async () => {
    const device = await backend.open();
    const rows = 2 ** 19 + 3;
    const row = randomArray([4096], 'int16');
    const array = add(device.zeros([rows, 4096], 'int16'), await device.upload(row), { consume: true });
    for (const index of [0, 2 ** 18, 2 ** 19, rows - 1]) {
      assertSameBytes((await array.slice(index, index + 1).download()).data, row.data);
    }
    if (array.byteLength > constants.MAX_LENGTH) {
      await assert.rejects(array.download(), { code: 'UNSUPPORTED', message: /too large for one typed array/ });
    }
  });

  test('a transform past 4 GiB is right in its last row', { skip: tooLarge }, async () => {
    const device = await backend.open();
    const rows = 2 ** 19 + 5;
    const array = device.zeros([rows, 1024]);
    using last = array.slice(-1);
    await copy(last, new Float32Array(1024).fill(0.5));
    last.dispose();
    const spectrum = fft(array, { consume: true });
    assert.deepEqual(
      await valuesOf(spectrum.slice(-2)),
      Array.from({ length: 4096 }, (_, index) => (index === 2048 ? 512 : 0)),
    );
    assert.ok(device.memory().peak < 1.01 * spectrum.byteLength);
  });
});
