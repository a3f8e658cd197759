// Programs that never dispose or close.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { add, copy, gather, mul, open, scatter } from 'pinlane';
import { engineOf } from '#lib/device/device.js';
import { MiB, valuesOf } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';

const CARELESS_WORKER = `
  const { parentPort, workerData: { library, id, ending, bytes } } = require('node:worker_threads');
  import(library).then(async ({ copy, fft, open, record }) => {
    const device = await open(id);
    const [host, pinned] = [device.allocHost(bytes, 'uint8'), new Uint8Array(4096)];
    device.pin(pinned);
    const array = await device.upload(host.data.fill(1));
    fft(device.zeros([3, 100]));
    const sink = new (require('node:stream').Writable)({ write: (chunk, encoding, done) => done() });
    const take = await record(sink, { device, width: 4, height: 2, fps: 60 });
    await take.frame(new Uint8Array(32));
    process.on('exit', () => parentPort.postMessage([array.address, device.whos().length, host.data[0]]));
    await device.synchronize();
    void copy(host, array);
    if (ending === 'process.exit()') process.exit();
    if (ending === 'an error') throw new Error('expected');
  });`;

onEveryBackend('Dropped arrays', (backend) => {
  const small = new Float32Array(4);
  const waits = {
    synchronize: (device) => device.synchronize(),
    trim: (device) => device.trim(),
    upload: (device) => device.upload(small),
    download: (_, kept) => kept.download(),
    copy: (_, kept) => copy(kept, small),
    scatter: (device) => scatter(small, [device]),
    gather: (_, kept) => gather([kept]),
    'synchronize after a copy that is not awaited': (device, kept) => {
      void copy(kept, small);
      return device.synchronize();
    },
  };
  for (const [name, wait] of Object.entries(waits)) {
    test(`a loop that only awaits ${name} stays within its budget`, async () => {
      const device = await backend.open({ budget: 16 * 4096 });
      const kept = await device.upload(small);
      let a = device.zeros([1024]);
      for (let round = 0; round < 40; round++) {
        a = add(a, 1);
        await wait(device, kept);
      }
      assert.deepEqual(await valuesOf(a.slice(-1)), [40]);
    });
  }

  test('without a budget, what is held stays a small multiple of what is in use', async () => {
    const device = await backend.open();
    for (let round = 0; round < 100; round++) {
      device.empty([8 * MiB], 'uint8');
      await (round < 50 ? nextTurn() : device.synchronize());
    }
    assert.ok(device.memory().peak <= 128 * MiB, `${device.memory().peak} bytes at the peak`);
  });

  test('devices that are dropped do not pile up', async () => {
    const kept = await backend.open();
    const engines = [];
    const useOnce = async () => {
      const device = await open(backend.id);
      engines.push(engineOf('test', device));
      await device.zeros([4]).download();
    };
    for (let round = 0; round < 24; round++) await useOnce();
    const holding = engines.filter(({ pool }) => pool.ledger.lines.live > 0);
    await Promise.all(engines.map((engine) => engine.close()));
    assert.ok(holding.length <= 8, `${holding.length} devices hold arrays`);
    assert.deepEqual(await valuesOf(kept.zeros([1])), [0]);
  });

  test('arrays that are kept outlive the collections, and so do operands that only the call holds', async () => {
    const device = await backend.open({ budget: 8 * 4096 });
    const kept = add(device.zeros([1024]), 3, { consume: true });
    for (let round = 0; round < 12; round++) {
      const filled = () => device.upload(new Float32Array(1024).fill(round));
      assert.deepEqual(await valuesOf(add(mul(await filled(), await filled()), kept).slice(-1)), [round ** 2 + 3]);
    }
  });

  for (const ending of ['running out of work', 'process.exit()', 'an error']) {
    test(`a worker that ends by ${ending} frees its arrays, after its own exit listeners`, async () => {
      const device = await backend.open();
      const bytes = backend.id === 'cpu' ? 64 * MiB : 4 * MiB;
      const before = process.memoryUsage.rss();
      const workerData = { library: import.meta.resolve('pinlane'), id: backend.id, ending, bytes };
      const worker = new Worker(CARELESS_WORKER, { eval: true, workerData });
      const errors = [];
      worker.on('error', ({ message }) => errors.push(message));
      const messages = [];
      await new Promise((resolve) => worker.on('message', (message) => messages.push(message)).on('exit', resolve));
      const [[address, ...seenAtExit]] = messages;
      assert.deepEqual(
        [errors, seenAtExit[0] > 0, seenAtExit[1]],
        [ending === 'an error' ? ['expected'] : [], true, 1],
      );
      if (backend.id === 'cpu') assert.ok(process.memoryUsage.rss() - before < bytes);
      else assert.throws(() => device.wrap(address, [1]), /is not memory of/);
    });
  }
});
