// What only the driver test double can show: several cards, limits and late work.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { add, copy, devices, explain, fft, gather, ifft, open, rfft, scatter } from 'pinlane';
import { assertLedgerAddsUp, assertSameBytes, MiB, patternBytes, valuesOf, warningsOf } from './support/arrays.js';
import { useCards } from './support/cards.js';
import { withoutDriverDouble } from './support/driver-double.js';

describe('The CUDA back end on the driver double', { skip: withoutDriverDouble }, () => {
  const { double, openCards, closeAndCheck } = useCards();

  test('cards are listed without a context, and a missing one is an error', async () => {
    double.configure({ devices: 2, memory: 8e9 });
    assert.deepEqual(
      (await devices()).map(({ id }) => id),
      ['cuda:0', 'cuda:1', 'cpu'],
    );
    assert.equal(double.callCount('cuDevicePrimaryCtxRetain'), 0);
    await assert.rejects(open('cuda:2'), { code: 'NO_DEVICE', message: /cuda:0, cuda:1, cpu/ });
    double.configure({ driverVersion: 11080 });
    await assert.rejects(open('cuda'), { code: 'UNSUPPORTED', message: /driver 525 or later/ });
  });

  test('the ledger tells our context from other processes, and agrees with the driver', async () => {
    const [device] = await openCards({ contextCost: 200 * MiB, otherProcess: 1500 * MiB });
    const { context, other, free } = assertLedgerAddsUp(device);
    assert.deepEqual([context, other], [200 * MiB, 1500 * MiB]);
    const array = device.empty([100 * MiB], 'uint8');
    assert.deepEqual([free - device.memory().free, device.memory().other], [100 * MiB, other]);
    fft(device.zeros([100], 'complex64'), { consume: true }).dispose();
    assert.ok(Math.abs(device.memory().other - other) <= 2 * MiB, "a kernel's memory is ours, not another's");
    array.dispose();
    await device.trim();
    const modules = device.memory().context - context;
    assert.ok(modules >= 0 && modules < MiB, 'of what was loaded, only kernels may stay');
    assert.equal(device.memory().free, free - modules);
  });

  test('a steady loop makes no driver allocation', async () => {
    const [device] = await openCards();
    const round = () => {
      ifft(fft(device.zeros([300, 1024]), { consume: true }), { consume: true }).dispose();
      rfft(device.zeros([7, 100]), { consume: true }).dispose();
    };
    device.empty([100]).dispose();
    const allocations = () =>
      ['cuMemAlloc', 'cuMemCreate', 'cuMemMap', 'cuModuleLoadData'].map((call) => double.callCount(call));
    round();
    const before = allocations();
    for (let count = 0; count < 3; count++) round();
    const calls = double.callCount();
    for (let count = 0; count < 100; count++) for (const size of [100, MiB]) device.empty([size]).dispose();
    assert.deepEqual([allocations(), double.callCount()], [before, calls]);
  });

  test('a small card gives up its caches before it fails, and largest is exact', async () => {
    const [device] = await openCards({ memory: 1000 * MiB, contextCost: 100 * MiB });
    for (const size of [300, 500]) device.zeros([size * MiB], 'uint8').dispose();
    fft(device.zeros([102]), { consume: true }).dispose();
    device.empty([device.memory().largest], 'uint8').dispose();
    // The first refusal also unloads the kernels, whose code `available` does not count on.
    for (const excess of [4 * MiB, 1])
      assert.throws(() => device.empty([device.memory().available + excess], 'uint8'), { code: 'OUT_OF_MEMORY' });
    await device.trim();
    double.configure({ otherProcess: 800 * MiB });
    assert.throws(() => device.empty([100 * MiB], 'uint8'), { code: 'OUT_OF_MEMORY', message: /other 839 MB/ });
  });

  test('memory that the driver refuses although it is free is asked for again without caches', async () => {
    const [device] = await openCards();
    device.empty([1000]).dispose();
    double.failCall('cuMemCreate', 2, 2);
    const array = device.empty([8 * MiB], 'uint8');
    assert.equal(device.memory().held, array.byteLength);
  });

  test('without virtual memory a block that would grow is replaced, with a warning', async () => {
    const [device] = await openCards({ virtualMemory: false });
    const warnings = await warningsOf(async () => {
      const spectrum = fft(add(device.zeros([300, 1024]), 1, { consume: true }), { consume: true });
      assert.deepEqual((await valuesOf(spectrum)).slice(-2048, -2045), [1024, 0, 0]);
    });
    assert.match(warnings.join(), /cannot grow without virtual memory/);
    assert.equal(double.callCount('cuMemCreate'), 0);
  });

  test('calls queue and promises wait without blocking while the GPU is busy', async () => {
    const [device] = await openCards();
    using pinned = device.allocHost([64]);
    const array = await device.upload(new Float32Array(64).fill(1));
    fft(add(array, 0)).dispose();
    await device.synchronize();
    const waits = () =>
      ['cuStreamSynchronize', 'cuEventSynchronize', 'cuMemFree'].map((call) => double.callCount(call));
    const before = waits();
    double.hold();
    let settled = 0;
    const sum = add(array, 1);
    const pending = [sum.download(pinned), fft(sum).download(), device.trim(), device.synchronize()];
    for (const promise of pending) void promise.then(() => settled++);
    await sleep(20);
    assert.deepEqual([settled, waits()], [0, before]);
    double.release();
    await Promise.all(pending);
    assert.equal(pinned.data[63], 2);
  });

  test('a copy that is aborted while it waits rejects at once, and never runs', async () => {
    const [device] = await openCards();
    const controller = new AbortController();
    const host = new Float32Array(MiB).fill(9);
    double.hold();
    const array = device.zeros([MiB]);
    const aborted = copy(array, host, { signal: controller.signal });
    const later = array.download();
    controller.abort();
    await assert.rejects(aborted, { name: 'AbortError' });
    double.release();
    assertSameBytes((await later).data, new Float32Array(MiB));
  });

  test('a resizable buffer that shrinks while its copy waits is an error', async () => {
    const [device] = await openCards();
    const buffer = new ArrayBuffer(MiB, { maxByteLength: MiB });
    double.hold();
    const download = copy(new Uint8Array(buffer), device.zeros([MiB], 'uint8'));
    buffer.resize(1);
    double.release();
    await assert.rejects(download, { code: 'INVALID_ARGUMENT', message: /shrank/ });
  });

  test('a pinned copy does not wait for compute on other data', async () => {
    const [device] = await openCards();
    using pinned = device.allocHost([64]);
    const array = device.empty([2, 64]);
    add(array.slice(0, 1), 1);
    const waits = double.callCount('cuStreamWaitEvent');
    await copy(array.slice(1), pinned);
    assert.equal(double.callCount('cuStreamWaitEvent'), waits);
    await copy(array.slice(0, 1), pinned);
    assert.equal(double.callCount('cuStreamWaitEvent'), waits + 1);
  });

  test('with pinned memory capped at 500 MB, 1 GiB uploads staged', async () => {
    const [device] = await openCards({ pinnedCap: 500e6 });
    using host = device.allocHost([1024 * MiB], 'uint8');
    assert.equal(host.pinned, false);
    assert.match(host.reason, /the driver or the OS refused/);
    host.data.set([7, 8], 1024 * MiB - 2);
    const array = device.empty(host.shape, 'uint8');
    assert.equal((await copy(array, host)).policy, 'staged');
    assert.deepEqual(await valuesOf(array.slice(-3)), [0, 7, 8]);
  });

  test('the ring shrinks to what the driver pins, down to none, and is not asked for again and again', async () => {
    for (const [pinnedCap, policy, reason] of [
      [300_000, 'staged', /smaller ring: the driver/],
      [1000, 'engine', /no pinned chunks: the driver/],
    ] as const) {
      const [device] = await openCards({ pinnedCap });
      const [array, bytes] = [device.empty([5 * MiB], 'uint8'), patternBytes(5 * MiB)];
      const done = await copy(array, bytes);
      assert.equal(done.policy, policy);
      assert.match(done.reason, reason);
      assert.deepEqual(explain(array, bytes), { policy, reason: done.reason });
      const attempts = double.callCount('cuMemHostRegister');
      assertSameBytes((await array.download()).data, bytes);
      assert.equal(double.callCount('cuMemHostRegister'), attempts);
      await closeAndCheck();
    }
  });

  test('a kernel copy reaches ordinary memory only where the GPU can address it', async () => {
    const [device] = await openCards({ pageableAccess: false });
    const refused = { code: 'INVALID_ARGUMENT', message: /cannot address ordinary host memory/ };
    await assert.rejects(copy(new Float32Array(4), device.zeros([4]), { policy: 'kernel' }), refused);
    await closeAndCheck();
    const [able] = await openCards({ pageableAccess: true });
    const array = await able.upload(patternBytes(1001), { policy: 'kernel' });
    assertSameBytes((await array.download(undefined, { policy: 'kernel' })).data, patternBytes(1001));
  });

  const peers = [
    ['works', 'peer', /probe showed/],
    ['none', 'staged', /no peer access/],
    ['zeros', 'staged', /delivered wrong bytes/],
  ] as const;
  for (const [peer, policy, reason] of peers) {
    for (const pinnedBudget of [null, '1MiB', 0]) {
      test(`between two cards, with peer access '${peer}' and pinnedBudget ${pinnedBudget}, the copy is ${policy}`, async () => {
        const [first, second] = await openCards({ devices: 2, peer }, { pinnedBudget });
        for (const length of [0, 1000, 35 * MiB + 1]) {
          const source = first.empty([length], 'uint8');
          const target = second.empty([length], 'uint8');
          const copies = [copy(source, patternBytes(length)), copy(target, source)];
          source.dispose();
          assertSameBytes((await target.download()).data, patternBytes(length));
          const [, done] = await Promise.all(copies);
          assert.equal(done.policy, policy);
          assert.match(done.reason, reason);
        }
        if (peer !== 'works')
          assert.throws(() => explain(second.empty([1]), first.empty([1]), { policy: 'peer' }), reason);
      });
    }
  }

  test('memory that one card pinned serves all of them at once, and outlives that card', async () => {
    const cards = await openCards({ devices: 4 });
    using host = cards[0].allocHost([10, 1000], 'uint8');
    host.data.set(patternBytes(10_000));
    double.hold();
    const scattered = scatter(host, cards);
    assert.equal(double.callCount('cuMemcpyHtoDAsync'), 4);
    double.release();
    const parts = await scattered;
    const back = new Uint8Array(10_000);
    const pins = [cards[0].pin(back), cards[1].pin(back)];
    assertSameBytes((await gather(parts, back)).data, host.data);
    await cards[0].close();
    assert.deepEqual(
      pins.map(({ pinned }) => pinned),
      [false, true],
    );
    assert.equal((await copy(back.fill(0).subarray(0, 3000), parts[1])).reason, 'the host memory is pinned');
    assertSameBytes(back.subarray(0, 3000), host.data.subarray(3000, 6000));
  });
});
