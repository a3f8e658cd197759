import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { open } from 'pinlane';
import { holdThreads } from '#lib/backend/cpu/parallel.js';
import { root, scratchFolder } from './support/environment.js';
import { markerJob, markerTask, runUntilShared } from './support/piece-runners.js';

process.env['PINLANE_CPU_THREADS'] = '3';
const skip = process.platform !== 'linux' && 'needs Linux';
const RUNNERS = new URL('./support/piece-runners.js', import.meta.url).href;
const countThreads = (rounds) =>
  `import('${RUNNERS}').then((r) => console.log(r.runUntilShared(r.markerTask().task, 3, ${rounds})))`;

function runNode(args, { before = ':', env = {} } = {}) {
  const command = ['-c', `${before}; exec "$@"`, 'sh', process.execPath, ...args];
  const { stdout, stderr, status } = spawnSync('sh', command, {
    cwd: root,
    encoding: 'utf8',
    env: { ...process.env, ...env },
    timeout: 120_000,
  });
  assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
  return stdout;
}

async function eventually(holds) {
  for (let round = 0; round < 3000 && !holds(); round++) await setTimeout(10);
  assert.ok(holds());
}

test('every piece runs once, on as many threads as are asked for, and each gives its state back', async (t) => {
  t.after(holdThreads());
  const { task, live } = markerTask();
  assert.equal(runUntilShared(task, 3), 3);
  for (const most of [1, 2]) {
    const job = markerJob(60);
    task.run(job, 60, most);
    assert.ok(new Set(job.owners).size <= most);
  }
  assert.equal(live[0], 3);
  task.release();
  await eventually(() => live[0] === 0);
});

test('a failure on another thread keeps its code, and is thrown only when every piece has ended', (t) => {
  t.after(holdThreads());
  const { task } = markerTask();
  runUntilShared(task, 3);
  const job = markerJob(30_000, true);
  assert.throws(() => task.run(job, 30_000), { name: 'PinlaneError', code: 'OUT_OF_MEMORY', message: /piece failed/ });
  assert.equal(job.inside[0], 0);
  assert.equal(job.runs.at(-1), 0);
  assert.equal(runUntilShared(task, 3), 3);
});

test('a thread that cannot make its state leaves the task to the others', (t) => {
  t.after(holdThreads());
  runUntilShared(markerTask().task, 3);
  assert.equal(runUntilShared(markerTask(true).task, 2, 5), 1);
});

test('the threads end with the last CPU device', { skip }, async () => {
  const [first, second] = [await open('cpu'), await open('cpu')];
  const { task } = markerTask();
  runUntilShared(task, 3);
  await first.close();
  await setTimeout(200);
  const running = readdirSync('/proc/self/task').length;
  await second.close();
  await eventually(() => readdirSync('/proc/self/task').length <= running - 2);
});

test('the threads take neither flags nor preloads, and let the process end', { skip }, () => {
  const preload = join(scratchFolder(), 'preload.cjs');
  writeFileSync(preload, `if (!require('node:worker_threads').isMainThread) throw new Error('preloaded');`);
  const env = { NODE_OPTIONS: `--require ${preload}` };
  assert.equal(runNode(['--input-type=module', '-e', countThreads(1000)], { env }), '3\n');
});

test("they work inside a program's own worker", { skip }, () => {
  const program = `new (require('node:worker_threads').Worker)(${JSON.stringify(countThreads(1000))}, { eval: true })`;
  assert.equal(runNode(['-e', program]), '3\n');
});

test('under a limit on address space, the calling thread does it all', { skip }, () => {
  assert.equal(runNode(['-e', countThreads(10)], { before: 'ulimit -v 1800000' }), '1\n');
});

test('so it does where threads are forbidden', { skip }, () => {
  const permission = process.allowedNodeEnvironmentFlags.has('--permission') ? 'permission' : 'experimental-permission';
  const flags = [`--${permission}`, '--allow-fs-read=*', '--allow-addons', '--no-warnings'];
  assert.equal(runNode([...flags, '-e', countThreads(10)]), '1\n');
});

test('a bad PINLANE_CPU_THREADS is refused', async () => {
  for (const text of ['0', '-1', '2.5', 'all', '1025']) {
    process.env['PINLANE_CPU_THREADS'] = text;
    await assert.rejects(open('cpu'), { code: 'INVALID_ARGUMENT', message: /PINLANE_CPU_THREADS is a whole number/ });
  }
});
