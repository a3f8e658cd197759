import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { add, copy, devices, fft, mul, open, PinlaneError } from 'pinlane';
import { DTYPES } from '#lib/core/dtype.js';
import { assertLedgerAddsUp, collectUntil, MiB, randomArray, valuesOf, warningsOf } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';

const invalid = (message: RegExp) => ({ code: 'INVALID_ARGUMENT', message });

onEveryBackend('Arrays', (backend) => {
  test('every dtype and rank comes back as it went', async () => {
    const device = await backend.open();
    for (const dtype of DTYPES) {
      for (const shape of [[], [0], [5], [2, 0, 3], [2, 3, 4]]) {
        const host = randomArray(shape, dtype);
        using array = await device.upload(host, { name: 'A' });
        assert.deepEqual(
          [array.shape, array.dtype, array.byteLength, array.name],
          [shape, dtype, host.data.byteLength, 'A'],
        );
        assert.equal(array.device, device);
        assert.deepEqual(await array.download(), host);
      }
    }
    assert.equal(device.memory().live, 0);
  });

  test('zeros are zero in a reused block', async () => {
    const device = await backend.open();
    (await device.upload(new Float32Array(100).fill(7))).dispose();
    assert.deepEqual(await valuesOf(device.zeros([100])), new Array(100).fill(0));
  });

  test('download fills the array that it is given, and refuses one that does not fit', async () => {
    const array = await (await backend.open()).upload(Float32Array.of(1, 2, 3));
    const whole = new Float32Array(5);
    const into = whole.subarray(1, 4);
    assert.equal((await array.download(into)).data, into);
    assert.deepEqual([...whole], [0, 1, 2, 3, 0]);
    await assert.rejects(array.download(whole), invalid(/Float32Array of length 3, not a Float32Array of length 5/));
    await assert.rejects(array.download(new Int32Array(3)), invalid(/not a Int32Array/));
  });

  test('views share memory, which goes back with the last of them', async () => {
    const device = await backend.open();
    const array = await device.upload(Int32Array.of(0, 1, 2, 3, 4, 5), { name: 'A' });
    const grid = array.reshape([-1, 2]);
    const rows = grid.slice(-2);
    assert.deepEqual([grid.shape, rows.shape, rows.address - array.address], [[3, 2], [2, 2], 8n]);
    assert.deepEqual(
      [grid.slice(1, Infinity).slice(0, 99).shape, grid.slice(2, 1).shape],
      [
        [2, 2],
        [0, 2],
      ],
    );
    assert.throws(() => array.reshape([4, -1]), invalid(/6 elements/));
    await copy(rows, Int32Array.of(9, 9, 9, 9));
    assert.deepEqual(await valuesOf(array), [0, 1, 9, 9, 9, 9]);
    assert.deepEqual(device.whos()[0], { name: 'A', shape: [6], dtype: 'int32', bytes: 24 });
    assert.equal(device.whos().filter(({ bytes }) => bytes > 0).length, 1);

    const last = (await device.upload(new Int32Array(1000))).slice(0, 1);
    const before = device.memory().live;
    last.dispose();
    assert.equal(device.memory().live, before, 'the array that it was cut from is still live');
  });

  test('a second dispose is harmless, and any other use says what took the array', async () => {
    const device = await backend.open();
    const [disposed, consumed, closed] = ['A', 'B', 'C'].map((name) => device.zeros([16], 'float32', { name }));
    disposed.dispose();
    disposed.dispose();
    const result = fft(consumed, { consume: true });
    consumed.dispose();
    assert.deepEqual(await valuesOf(result), new Array(32).fill(0));
    const expectDead = async (array, message) => {
      const dead = { code: 'DISPOSED', message };
      await assert.rejects(array.download(), dead);
      await assert.rejects(copy(array, new Float32Array(16)), dead);
      for (const use of [() => fft(array), () => add(1, array), () => array.slice(0), () => array.address])
        assert.throws(use, dead);
    };
    await expectDead(disposed, /A \(float32, 16\).*dispose\(\)/);
    await expectDead(consumed, /B .*consumed by fft/);
    await device.close();
    await expectDead(closed, /C .*close\(\)/);
    closed.dispose();
    await device.close();
    assert.throws(() => device.empty([1]), { code: 'DISPOSED', message: /after close/ });
    await assert.rejects(device.trim(), PinlaneError);
    assert.match(inspect(closed), /DeviceArray: C \(float32, 16\)/);
  });

  test('consuming an array with another live view leaves that view alone, with one warning', async () => {
    const device = await backend.open();
    const warnings = await warningsOf(async () => {
      for (let round = 0; round < 2; round++) {
        const array = await device.upload(Float32Array.of(1, 2));
        const view = array.slice(1);
        assert.deepEqual(await valuesOf(mul(array, 3, { consume: true })), [3, 6]);
        assert.deepEqual(await valuesOf(view), [2]);
        assert.throws(() => array.slice(0), { code: 'DISPOSED' });
      }
    });
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /another view of its memory is live/);
  });

  test('a dropped array is freed after garbage collection', async () => {
    const device = await backend.open();
    const kept = device.empty([10]);
    device.empty([MiB]);
    await collectUntil(() => device.whos().length === 1);
    assert.deepEqual(
      device.whos().map(({ shape }) => shape),
      [kept.shape],
    );
    assert.ok(assertLedgerAddsUp(device).live < MiB);
  });

  test('wrapped memory is used in place, and is neither counted nor freed', async () => {
    const [owner, device] = [await backend.open(), await backend.open()];
    const original = await owner.upload(Float32Array.of(1, 2, 3, 4));
    const wrapped = device.wrap(original.address, [2, 2], 'float32');
    assert.deepEqual([device.memory().held, device.whos()], [0, []]);
    await copy(wrapped.slice(1), Float32Array.of(8, 9));
    const warnings = await warningsOf(async () =>
      assert.deepEqual(await valuesOf(add(wrapped, 1, { consume: true })), [2, 3, 9, 10]),
    );
    assert.match(warnings.join(), /belongs to another library/);
    await device.close();
    assert.deepEqual(await valuesOf(original), [1, 2, 8, 9]);
    assert.throws(() => owner.wrap(0n, [1]), invalid(/not an address/));
    assert.throws(() => owner.wrap(original.address + 1n, [1]), invalid(/multiple of 4/));
  });

  test('a wrap that runs past its memory is refused, whichever device holds that', async () => {
    const [owner, other] = [await backend.open(), await backend.open()];
    const [large, small] = [owner.empty([4 * MiB], 'uint8'), owner.empty([1000], 'uint8')];
    assert.throws(() => owner.wrap(small.address, [1001], 'uint8'), invalid(/has 1000 from that address/));
    // Only Linux and Windows tell the CPU what is mapped.
    for (const device of backend.id === 'cuda' || ['linux', 'win32'].includes(process.platform)
      ? [owner, other]
      : [owner]) {
      assert.throws(() => device.wrap(large.address, [32 * MiB], 'uint8'), invalid(/has 4194304 from that address/));
      assert.throws(() => device.wrap(large.address + 8n, [MiB]), invalid(/has 4194296 from that address/));
      assert.equal(device.wrap(large.address + 8n, [MiB - 2]).byteLength, 4 * MiB - 8);
      if (device === other)
        assert.throws(() => device.wrap(4096n, [1]), invalid(new RegExp(`not memory of ${device.id}`)));
    }
  });

  test('bad shapes, dtypes and options are refused', async () => {
    const device = await backend.open();
    for (const shape of [[-1], [1.5], ['2'], [NaN], null, [2 ** 40, 2 ** 40]]) {
      assert.throws(() => device.empty(shape as never), invalid(/shape/));
    }
    assert.throws(() => device.zeros([1], 'float' as never), invalid(/dtype must be one of/));
    assert.throws(() => device.empty([2 ** 50]), { code: 'OUT_OF_MEMORY' });
    await assert.rejects(device.upload([1, 2] as never), invalid(/typed array/));
    await assert.rejects(device.upload(new Float32Array(3), { shape: [2] }), invalid(/needs 2 float32 values/));
    await assert.rejects(device.upload(new Float32Array(3), { shap: [3] } as never), invalid(/no option 'shap'/));
    assert.equal(device.memory().held, 0);
  });
});

test('open refuses a device or a budget that it does not know', async () => {
  await assert.rejects(open('gpu'), invalid(/'cuda', 'cuda:N' or 'cpu'/));
  await assert.rejects(open('cpu', { budget: 'plenty' }), invalid(/budget must be/));
  await assert.rejects(open('cuda:99'), { code: 'NO_DEVICE' });
  assert.equal((await devices()).at(-1).id, 'cpu');
});
