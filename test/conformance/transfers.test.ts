import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { add, copy, explain, gather, mul, open, scatter, type Policy } from 'pinlane';
import { addressOf, pageBytes } from '#lib/backend/os.js';
import { assertSameBytes, collectUntil, MiB, patternBytes, randomArray, valuesOf } from '../support/arrays.js';
import { onCuda, onEveryBackend } from '../support/backends.js';

const invalid = (message: RegExp) => ({ code: 'INVALID_ARGUMENT', message });
const POLICIES: Policy[] = ['auto', 'engine', 'staged', 'kernel', 'peer', 'host'];
/** Large enough for worker threads on every path. */
const LARGE = 9 * MiB + 13;

function validPolicies(target, source) {
  return POLICIES.filter((policy) => {
    try {
      return explain(target, source, { policy });
    } catch (error) {
      assert.match(error.message, /is refused: .+\. Use '/);
      return false;
    }
  });
}

onEveryBackend('Transfers', (backend) => {
  test('allocHost is page-aligned, not rounded up, reused, and released by trim', async () => {
    const device = await backend.open();
    const host = device.allocHost([65 * MiB], 'uint8');
    const address = addressOf(host.data);
    assert.deepEqual(
      [host.pinned, host.reason, address % pageBytes(), host.data.length],
      [true, undefined, 0, 65 * MiB],
    );
    assert.equal(device.memory().pinned, 65 * MiB);
    host.dispose();
    using again = device.allocHost([(65 * MiB) / 4]);
    assert.deepEqual([addressOf(again.data), again.dtype, device.memory().pinned], [address, 'float32', 65 * MiB]);
    again.dispose();
    await device.trim();
    assert.deepEqual([device.memory().pinned, device.memory().held], [0, 0]);
  });

  test('a disposed host array, and every view of it, reaches no memory', async () => {
    const device = await backend.open();
    const host = device.allocHost([1000]);
    const view = new Uint8Array(host.data.buffer, 8);
    host.dispose();
    host.dispose();
    await device.trim();
    assert.deepEqual([host.data.length, view.length, view[0], host.pinned], [0, 0, undefined, false]);
    await assert.rejects(device.upload(host), { code: 'DISPOSED' });
    await assert.rejects(copy(device.empty([0]), view), { code: 'DISPOSED' });
  });

  test('host memory lives while a typed array points there, also past close', async () => {
    const device = await backend.open();
    let data = device.allocHost([1000]).data.fill(5);
    const { data: kept } = device.allocHost([100]);
    kept.fill(7);
    const both = device.memory().pinned;
    let rounds = 0;
    await collectUntil(() => rounds++ > 2);
    await device.trim();
    assert.deepEqual([device.memory().pinned, data[999]], [both, 5]);
    data = undefined;
    await collectUntil(() => (void device.trim(), device.memory().pinned < both));
    assert.equal(device.memory().pinned, pageBytes());
    await device.close();
    assert.equal(kept[99], 7);
  });

  test('past pinnedBudget, memory is ordinary and says why, and copies still work', async () => {
    const device = await backend.open({ pinnedBudget: '2MiB' });
    using first = device.allocHost([2 * MiB], 'uint8');
    using second = device.allocHost([LARGE], 'uint8');
    const pin = device.pin(new Uint8Array(MiB));
    assert.deepEqual([first.pinned, second.pinned, pin.pinned], [true, false, false]);
    for (const { reason } of [second, pin]) assert.match(reason, /pinnedBudget of 2.10 MB leaves 0 B/);
    assert.equal(addressOf(second.data) % pageBytes(), 0);
    second.data.set(patternBytes(LARGE));
    assertSameBytes((await (await device.upload(second)).download()).data, patternBytes(LARGE));
    assert.equal(device.memory().pinned, 2 * MiB);
  });

  test('write-combined memory uploads, and is refused as a download target', async () => {
    const device = await backend.open();
    using host = device.allocHost([3], 'int32', { writeCombined: true });
    host.data.set([4, 5, 6]);
    const array = await device.upload(host);
    assert.deepEqual(await valuesOf(array), [4, 5, 6]);
    await assert.rejects(array.download(host), invalid(/for uploads only, because the CPU reads it very slowly/));
    assert.throws(() => explain(host.data.subarray(1), array.slice(1)), invalid(/uploads only/));
  });

  test('pins may be unaligned, overlap and repeat, and each lasts until its own dispose', async () => {
    const device = await backend.open();
    const bytes = patternBytes(200_000);
    const ranges = [
      [3, 50_001],
      [30_000, 120_007],
      [3, 50_001],
      [0, 200_000],
      [5, 5],
    ];
    const pins = ranges.map(([start, end]) => device.pin(bytes.subarray(start, end)));
    assert.ok(pins.every(({ pinned }) => pinned));
    assert.ok(device.memory().pinned >= 200_000 && device.memory().pinned <= 200_000 + 2 * pageBytes());
    for (const [index, pin] of pins.entries()) {
      const part = bytes.subarray(...ranges[index]);
      using array = device.empty([part.length], 'uint8');
      if (backend.id === 'cuda' && part.length > 0)
        assert.equal(explain(array, part).reason, 'the host memory is pinned');
      await copy(array, part);
      assertSameBytes((await array.download()).data, part);
      pin.dispose();
      pin.dispose();
    }
    assert.equal(device.memory().pinned, 0);
  });

  test('odd offsets and lengths come through every valid policy, however much is pinned', async () => {
    const device = await backend.open();
    for (const length of [1, 70_001, 700_003, LARGE]) {
      for (const pinnedShare of [0, 0.4, 1]) {
        const expected = patternBytes(length, length);
        const whole = new Uint8Array(length + 8);
        const host = whole.subarray(3, 3 + length);
        using pin = device.pin(host.subarray(length - Math.floor(pinnedShare * length)));
        using padded = device.zeros([length + 9], 'uint8');
        using array = padded.slice(7, -2);
        const policies = validPolicies(array, host).filter((policy) => policy !== 'kernel' || length < LARGE);
        assert.ok(pin.pinned && policies.length >= 2);
        for (const policy of policies) {
          const label = `${policy}, ${length} bytes, ${pinnedShare} pinned`;
          await copy(array, host.fill(0));
          host.set(expected);
          const announced = explain(array, host, { policy });
          const { seconds, ...done } = await copy(array, host, { policy });
          assert.deepEqual(done, { ...announced, bytes: length }, label);
          assert.ok(seconds > 0 && (policy === 'auto' || done.policy === policy));
          whole.fill(0);
          await copy(host, array, { policy });
          assertSameBytes(host, expected, label);
          assert.deepEqual([whole[2], whole[3 + length]], [0, 0], label);
        }
        assert.deepEqual([await valuesOf(padded.slice(6, 7)), await valuesOf(padded.slice(-2))], [[0], [0, 0]]);
      }
    }
  });

  for (const kind of ['ordinary', 'pinned']) {
    const hostFor = (device, length) =>
      kind === 'pinned' ? device.allocHost([length], 'uint8') : { data: new Uint8Array(length), dispose() {} };

    test(`${kind} memory is free, or complete, as soon as its copy settles`, async () => {
      const device = await backend.open();
      for (const length of [100, LARGE]) {
        const host = hostFor(device, length);
        host.data.set(patternBytes(length));
        const array = await device.upload(host.data);
        host.data.fill(0);
        await copy(host.data, array);
        assertSameBytes(host.data, patternBytes(length));
        host.dispose();
      }
    });

    test(`a download into ${kind} memory has the values from before consume, dispose, reuse and close`, async () => {
      const afterwards = [
        (array) => add(array, 1, { consume: true }),
        (array) => (array.dispose(), array.device.zeros([array.byteLength], 'uint8')),
        (array) => (array.dispose(), array.device.upload(new Uint8Array(array.byteLength))),
        (array) => copy(array, new Uint8Array(array.byteLength)),
        (array) => (array.dispose(), array.device.trim()),
        (array) => array.device.close(),
      ];
      for (const length of [1000, backend.double ? 1_300_001 : LARGE]) {
        for (const then of afterwards) {
          const device = await backend.open();
          const host = hostFor(device, length);
          const array = await device.upload(patternBytes(length));
          const download = array.download(host.data);
          await Promise.all([then(array), download]);
          assertSameBytes(host.data, patternBytes(length), String(then));
          host.dispose();
        }
      }
    });
  }

  test('pinned memory that is disposed under a copy is neither freed nor reused before it ends', async () => {
    const device = await backend.open();
    const host = device.allocHost([LARGE], 'uint8');
    host.data.set(patternBytes(LARGE));
    const bytes = patternBytes(LARGE, 1);
    const pin = device.pin(bytes);
    const uploads = [device.upload(host), device.upload(bytes)];
    host.dispose();
    pin.dispose();
    using next = device.allocHost([LARGE], 'uint8');
    next.data.fill(0);
    const [first, second] = await Promise.all([...uploads, device.trim()]);
    assertSameBytes((await first.download()).data, patternBytes(LARGE));
    assertSameBytes((await second.download()).data, bytes);
  });

  test('copies and compute that nobody awaits give what they would give one after the other', async () => {
    const piece = backend.double ? 20_000 : 1_500_000;
    const place = fc.record({ memory: fc.nat(4), at: fc.nat(3) });
    const step = fc.record({
      to: place,
      from: place,
      pieces: fc.integer({ min: 1, max: 4 }),
      policy: fc.nat(5),
      compute: fc.nat(4),
    });
    const [first, second] = [await backend.open(), await backend.open()];
    using pinned = first.allocHost([7 * piece], 'uint8');
    const cut = (memory, at, pieces) =>
      (memory.subarray ?? memory.slice).call(memory, at * piece, (at + pieces) * piece);
    const play = async (steps) => {
      const models = [0, 1, 2, 3, 4].map((seed) => patternBytes(7 * piece, seed));
      pinned.data.set(models[1]);
      const arrays = await Promise.all([first, first, second].map((device, index) => device.upload(models[index + 2])));
      const memories = [models[0].slice(), pinned.data, ...arrays];
      const copies = steps
        .filter(({ to, from }) => to.memory !== from.memory)
        .map(({ to, from, pieces, policy, compute }) => {
          const [target, original] = [to, from].map(({ memory, at }) => cut(memories[memory], at, pieces));
          const adds = from.memory >= 2 && compute === 0;
          const source = adds ? add(original, 1) : original;
          const values = cut(models[from.memory], from.at, pieces);
          cut(models[to.memory], to.at, pieces).set(adds ? values.map((value) => value + 1) : values);
          const policies = validPolicies(target, source).filter(
            (each) => each !== 'kernel' || (to.memory > 0 && from.memory > 0),
          );
          const done = copy(target, source, { policy: policies[policy % policies.length] });
          for (const view of [target, original, source]) view.dispose?.();
          return done;
        });
      await Promise.all(copies);
      for (const [index, memory] of memories.entries()) {
        assertSameBytes(index < 2 ? memory : (await memory.download()).data, models[index], `memory ${index}`);
      }
      for (const array of arrays) array.dispose();
    };
    await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 16 }), play), {
      seed: 5,
      numRuns: backend.double ? 40 : 10,
    });
  });

  test('a long chain of copies ends without the event loop', async () => {
    const device = await backend.open();
    const [array, host] = [device.zeros([LARGE], 'uint8'), patternBytes(LARGE)];
    const copies = [copy(array, host)];
    const [head, relay] = [array.slice(0, 4), new Uint8Array(4)];
    for (let round = 0; round < 3000; round++) copies.push(copy(relay, head), copy(head, relay));
    const doubled = mul(head, 2);
    assert.deepEqual(await valuesOf(doubled), [...host.subarray(0, 4).map((value) => 2 * value)]);
    await Promise.all(copies);
  });

  test('an aborted copy rejects with the reason, leaks nothing, and leaves later work in order', async () => {
    const device = await backend.open();
    const bytes = patternBytes(LARGE);
    await assert.rejects(device.upload(bytes, { signal: AbortSignal.abort() }), { name: 'AbortError' });
    assert.equal(device.memory().live, 0);

    const [array, relay] = [device.empty([LARGE], 'uint8'), new Uint8Array(LARGE)];
    const controller = new AbortController();
    const { signal } = controller;
    const first = copy(array, bytes);
    const aborted = [copy(relay, array, { signal }), copy(array, relay, { signal }), device.upload(bytes, { signal })];
    const last = array.download();
    controller.abort('enough');
    // A copy can win the race against the abort.
    for (const outcome of await Promise.allSettled(aborted)) {
      if (outcome.status === 'rejected') assert.equal(outcome.reason, 'enough');
      else if ('dispose' in outcome.value) outcome.value.dispose();
    }
    await first;
    assertSameBytes((await last).data, bytes);
    assert.equal(device.whos().length, 1);
  });

  test('a resizable buffer is copied on the calling thread', async () => {
    const device = await backend.open();
    const buffer = new ArrayBuffer(LARGE, { maxByteLength: 2 * LARGE });
    new Uint8Array(buffer).set(patternBytes(LARGE));
    assert.match(device.pin(new Uint8Array(buffer)).reason, /resizable/);
    const upload = device.upload(new Uint8Array(buffer));
    buffer.resize(0);
    const array = await upload;
    assertSameBytes((await array.download()).data, patternBytes(LARGE));
  });

  test('sides of unequal size, sides that overlap and unknown policies are refused', async () => {
    const array = (await backend.open()).zeros([8]);
    await assert.rejects(copy(array, new Float32Array(7)), invalid(/32 bytes and the source 28/));
    await assert.rejects(copy(array.slice(1), array.slice(0, 7)), invalid(/overlap/));
    await assert.rejects(
      copy(array, new Float32Array(8), { policy: 'fast' as never }),
      invalid(/policy must be one of/),
    );
    await assert.rejects(copy(array, new Float32Array(8), { policy: 'peer' }), invalid(/'peer' is refused/));
  });

  test('scatter splits as numpy.array_split, and gather joins in order', async () => {
    const devices = await Promise.all([0, 1, 2, 3].map(() => backend.open()));
    for (const [shape, rows] of [
      [
        [10, 3],
        [3, 3, 2, 2],
      ],
      [
        [2, 3],
        [1, 1, 0, 0],
      ],
      [
        [9, 400_000],
        [3, 2, 2, 2],
      ],
    ]) {
      const host = randomArray(shape, 'complex64');
      const parts = await scatter(host, devices);
      assert.deepEqual(
        parts.map((part) => [part.shape[0], devices.indexOf(part.device)]),
        rows.map((count, index) => [count, index]),
      );
      assertSameBytes(
        (await parts[1].download()).data,
        host.data.subarray(2 * shape[1] * rows[0], 2 * shape[1] * (rows[0] + rows[1])),
      );
      const joined = await gather(parts);
      assert.deepEqual([joined.shape, joined.dtype], [shape, 'complex64']);
      assertSameBytes(joined.data, host.data);
      using into = devices[0].allocHost(shape, 'complex64');
      assert.equal((await gather(parts, into)).data, into.data);
      assertSameBytes(into.data, host.data);
    }
    await assert.rejects(
      gather([devices[0].zeros([1, 2]), devices[1].zeros([1, 3])]),
      invalid(/differ in their first axis only/),
    );
    await assert.rejects(gather([]), invalid(/one or more arrays/));
  });

  test('a scatter that does not fit one device leaves nothing on the others', async () => {
    const devices = [await backend.open(), await backend.open({ budget: 1000 })];
    await assert.rejects(scatter(new Float32Array(10_000), devices), { code: 'OUT_OF_MEMORY' });
    assert.equal(devices[0].memory().live, 0);
  });
});

onCuda('Copy paths', (backend) => {
  test('auto takes the engine for pinned and small memory, and stages the rest', async () => {
    const device = await backend.open();
    using pinned = device.allocHost([LARGE], 'uint8');
    const array = device.empty([LARGE], 'uint8');
    const before = device.memory().pinned;
    assert.equal(explain(array, pinned).policy, 'engine');
    assert.equal(explain(array.slice(0, 4096), new Uint8Array(4096)).policy, 'engine');
    assert.equal(explain(new Uint8Array(LARGE), array).policy, 'staged');
    assert.equal(device.memory().pinned, before, 'explain pins nothing');
  });

  test('a smaller pinnedBudget gives a smaller ring, down to none, and the reason says so', async () => {
    const expectations = [
      ['1MiB', 'staged', /smaller ring: the pinnedBudget of 1.05 MB/],
      ['128KiB', 'staged', /smaller ring/],
      [0, 'engine', /no pinned chunks: the pinnedBudget of 0 B/],
    ] as const;
    for (const [pinnedBudget, policy, reason] of expectations) {
      const device = await backend.open({ pinnedBudget });
      const [array, back] = [device.empty([LARGE], 'uint8'), new Uint8Array(LARGE)];
      for (const done of await Promise.all([
        copy(array, patternBytes(LARGE)),
        copy(back, array, { policy: 'staged' }),
      ])) {
        assert.equal(done.policy, policy);
        assert.match(done.reason, reason);
      }
      assertSameBytes(back, patternBytes(LARGE));
      assert.ok(device.memory().pinned <= MiB);
    }
  });

  test('the ring gives way to allocHost', async () => {
    const device = await backend.open({ pinnedBudget: '4MiB' });
    await device.upload(patternBytes(LARGE));
    using host = device.allocHost([4 * MiB], 'uint8');
    assert.ok(host.pinned);
  });

  test('arrays move within a device, between devices on one card, and to and from a CPU device', async () => {
    const [first, second] = [await backend.open(), await backend.open()];
    await using cpu = await open('cpu');
    const length = backend.double ? 1_300_001 : 40 * MiB + 1;
    const source = await first.upload(patternBytes(length));
    const routes = [
      [first, ['auto', 'engine', 'kernel'], 'engine'],
      [second, ['auto', 'engine', 'staged', 'peer'], 'peer'],
    ] as const;
    for (const [device, policies, automatic] of routes) {
      for (const policy of policies) {
        using target = device.zeros([length], 'uint8');
        assert.deepEqual(validPolicies(target, source), policies);
        assert.equal((await copy(target, source, { policy })).policy, policy === 'auto' ? automatic : policy);
        assertSameBytes((await target.download()).data, patternBytes(length), policy);
      }
    }
    const [onCpu, back] = [cpu.empty([length], 'uint8'), second.empty([length], 'uint8')];
    const copies = [copy(onCpu, source), copy(back, add(onCpu, 1))];
    assertSameBytes(
      (await back.download()).data,
      patternBytes(length).map((value) => value + 1),
    );
    await Promise.all(copies);
  });
});
