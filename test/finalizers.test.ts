import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runNode } from './support/command.js';

// It runs in a process of its own, because the fault would stop the finalizers of every later test.
const PROGRAM = `
  import { setImmediate as nextTurn } from 'node:timers/promises';
  import { open } from 'pinlane';

  async function collectUntil(done) {
    for (let round = 0; round < 20 && !done(); round++) {
      await nextTurn();
      gc();
    }
  }
  async function useAndClose() {
    const device = await open('cpu');
    await device.upload(Float32Array.of(1));
    await device.close();
  }
  for (let count = 0; count < 8; count++) await useAndClose();
  await collectUntil(() => false);

  let ownFinalizerRan = false;
  const own = new FinalizationRegistry(() => (ownFinalizerRan = true));
  const device = await open('cpu');
  (() => own.register(device.empty([1]), 0))();
  await collectUntil(() => ownFinalizerRan && device.whos().length === 0);
  console.log(JSON.stringify({ arrays: device.whos().length, ownFinalizerRan }));`;

test("finalizers still run, ours and the program's, after closed devices were collected", () => {
  const { stdout, stderr } = runNode(['--expose-gc', '--input-type=module', '-e', PROGRAM]);
  assert.equal(stderr, '');
  assert.deepEqual(JSON.parse(stdout), { arrays: 0, ownFinalizerRan: true });
});
