// Fails each driver call in turn under each kind of public operation.
import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { describe, test } from 'node:test';
import {
  add,
  copy,
  fft,
  fftFile,
  fftshift,
  filter,
  gather,
  PinlaneError,
  record,
  rfft,
  save,
  scatter,
  type Device,
} from 'pinlane';
import { assertLedgerAddsUp, MiB, randomArray } from './support/arrays.js';
import { useCards } from './support/cards.js';
import { withoutDriverDouble } from './support/driver-double.js';
import { scratchFolder } from './support/environment.js';

const EMPTY_KERNEL = '.version 7.0\n.target sm_60\n.address_size 64\n.visible .entry idle(.param .u64 values) { ret; }';
const scratch = scratchFolder();
const input = join(scratch, 'in.npy');
await save(input, randomArray([2, 16], 'float32'));

describe('Failing driver calls', { skip: withoutDriverDouble }, () => {
  const { double, openCards, closeAndCheck } = useCards();

  const scenarios: Record<string, (cards: Device[]) => Promise<unknown>> = {
    'a fused transform': async ([device]) =>
      fft(await device.upload(new Float32Array(64)), { consume: true }).download(),
    "Bluestein's method": async ([device]) => rfft(add(device.zeros([2, 37]), 1)).download(),
    'a generated transform': async ([device]) => rfft(device.zeros([2, 30]), { consume: true }).download(),
    'growing, splitting and trimming blocks': async ([device]) => {
      for (const size of [4, 80, 22]) device.empty([size * MiB], 'uint8').dispose();
      await device.trim();
    },
    'staged copies': async ([device]) =>
      (await device.upload(new Uint8Array(1_100_000), { policy: 'staged' })).download(undefined, { policy: 'staged' }),
    'pinned copies': async ([device]) => {
      using host = device.allocHost([100]);
      using combined = device.allocHost([100], 'float32', { writeCombined: true });
      await (await device.upload(combined)).download(host, { policy: host.pinned ? 'kernel' : 'auto' });
    },
    'a copy between cards': async ([first, second]) => copy(second.empty([MiB]), first.zeros([MiB])),
    'a copy through the host between cards': async ([first, second]) =>
      copy(second.empty([100]), first.zeros([100]), { policy: 'staged' }),
    'a scatter and a gather over two cards': async (cards) => {
      const values = new Float32Array(2000);
      using pin = cards[0].pin(values);
      await gather(await scatter(values, cards), pin.pinned ? values : undefined);
    },
    'a filter, a shift and a prime length': async ([device]) => {
      const filtered = filter(device.zeros([2, 32]), device.zeros([17]), { consume: true });
      await fftshift(fft(filtered, { n: 401 })).download();
    },
    "wrapped memory and a user's kernel": async ([device]) => {
      const wrapped = device.wrap(device.zeros([4]).address, [4]);
      device.kernel(EMPTY_KERNEL, 'idle').launch({ grid: 1, block: 1 }, wrapped);
      device.memory();
      await device.synchronize();
      await device.close();
    },
    'a transform of a file': async ([device]) => {
      const folder = mkdtempSync(join(scratch, 'job-'));
      await fftFile(input, join(folder, 'out.npy'), { device }).catch((error) => {
        assert.deepEqual(readdirSync(folder), []);
        throw error;
      });
    },
    'a recording': async ([device]) => {
      const discard = new Writable({ write: (_chunk, _encoding, done) => done() });
      await using take = await record(discard, { device, width: 4, height: 2, fps: 60 });
      await take.frame(new Uint8Array(32));
    },
  };
  const failures = { 'an error': 999, 'a lack of memory': 2, 'a dead context': 700 };
  for (const [name, scenario] of Object.entries(scenarios)) {
    for (const [failure, status] of Object.entries(failures)) {
      test(`${failure} in any driver call of ${name} is a clear error, and leaks nothing`, async () => {
        for (let call = 0; ; call++) {
          const cards = await openCards({ devices: name.includes('cards') ? 2 : 1 });
          double.failCall('any', call, status);
          const error = await scenario(cards).then(
            () => undefined,
            (thrown) => thrown,
          );
          const failed = double.failedCall();
          const label = `call ${call}, ${failed}: ${error?.stack}`;
          if (error)
            assert.ok(error instanceof PinlaneError && /DRIVER|DEVICE_LOST|OUT_OF_MEMORY/.test(error.code), label);
          if (status === 700 && error && /^cu[A-Z]/.test(failed)) assert.equal(error.code, 'DEVICE_LOST', label);
          if (status !== 700 && failed && !name.includes('wrapped')) for (const card of cards) assertLedgerAddsUp(card);
          await closeAndCheck(label);
          if (!failed) return assert.ok(call > 5 && !error, label);
        }
      });
    }
  }

  test('a failure in any driver call of open leaks nothing', async () => {
    for (let call = 0, failed = 'yet'; failed; call++) {
      double.failCall('any', call, 999);
      await openCards().catch((error) => assert.ok(error instanceof PinlaneError, error.stack));
      failed = double.failedCall();
      await closeAndCheck(`call ${call}, ${failed}`);
    }
  });

  test('after a driver failure the consumed input is disposed, and a dead context stays an error', async () => {
    const [device] = await openCards();
    const [first, second] = [device.zeros([16]), device.zeros([16])];
    double.failCall('cuLaunchKernel', 0, 2);
    assert.throws(() => fft(first, { consume: true }), { code: 'DRIVER' });
    assert.throws(() => fft(first), { code: 'DISPOSED', message: /consumed by fft, which failed/ });
    double.failCall('cuEventQuery', 0, 700);
    await assert.rejects(fft(second).download(), { code: 'DEVICE_LOST', message: /Restart the process/ });
    assert.throws(() => device.zeros([1]), { code: 'DEVICE_LOST' });
  });
});
