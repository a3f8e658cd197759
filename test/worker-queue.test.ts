import assert from 'node:assert/strict';
import { test } from 'node:test';
import { WorkerQueue, workersMayWrite } from '#lib/core/worker-queue.js';
import { runNode } from './support/command.js';

const SCRIPT = `
  import { serve } from '${import.meta.resolve('#lib/core/worker-queue.js')}';
  let last = new Uint8Array(0);
  serve((request) => {
    if (request === 'throw') throw new RangeError('asked to');
    if (request === 'exit') process.exit();
    return (last = Uint8Array.of(request, last.length));
  }, (reply) => [reply.buffer]);`;

function startQueue(setup = {}) {
  const crashed = (cause) => new Error(`crashed: ${cause.message}`);
  return new WorkerQueue(new URL(`data:text/javascript,${encodeURIComponent(SCRIPT)}`), { crashed, ...setup });
}

test('replies come in the order of the calls, and their buffers are moved', async () => {
  const queue = startQueue();
  const replies = Promise.all([7, 8].map((request) => queue.call(request)));
  assert.deepEqual(await replies, [Uint8Array.of(7, 0), Uint8Array.of(8, 0)]);
});

test('only a worker that writes to our memory holds it, and only until it replies', async () => {
  for (const writesOurMemory of [true, false]) {
    const reply = startQueue({ writesOurMemory }).call(7);
    assert.equal(workersMayWrite(), writesOurMemory);
    await reply;
    assert.equal(workersMayWrite(), false);
  }
});

test('however a worker ends, the calls that wait and all later ones fail', async () => {
  const endings = [
    [(queue) => queue.send('throw'), /crashed: asked to/],
    [(queue) => queue.send('exit'), { code: 'DISPOSED' }],
    [(queue) => queueMicrotask(() => queue.stop(new Error('aborted'))), /aborted/],
  ];
  for (const [end, expected] of endings) {
    const queue = startQueue();
    end(queue);
    await assert.rejects(queue.call(1), expected);
    await assert.rejects(queue.call(2), expected);
  }
});

test('no worker is ended while it starts, which could abort the process', () => {
  const queue = import.meta.resolve('#lib/core/worker-queue.js');
  const slowStart = `import { writeSync } from 'node:fs';
    import { serve } from '${queue}';
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
    writeSync(1, 'started');
    serve(() => 0);`;
  for (const ending of ['', 'process.exit();', 'await queue.stop();']) {
    const program = `import { WorkerQueue } from '${queue}';
      const queue = new WorkerQueue(new URL("data:text/javascript,${encodeURIComponent(slowStart)}"), {});
      ${ending}`;
    const { status, stdout } = runNode(['--input-type=module', '-e', program]);
    assert.deepEqual([status, stdout], [0, 'started'], ending);
  }
});
