// What becomes of a job's files when something else changes them, or the job is killed.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { fftFile, load, save } from 'pinlane';
import { onWindows, root, scratchFolder } from '../support/environment.js';

const device = 'cpu';
const SPECTRUM = Float32Array.of(3, 0, -1, 0);

async function smallJob() {
  const folder = scratchFolder();
  const [input, output] = [join(folder, 'in.npy'), join(folder, 'out.npy')];
  await save(input, Float32Array.of(1, 2));
  // Older than any change that a test makes, however coarse the disk's clock.
  fs.utimesSync(input, 1e9, 1e9);
  return { folder, input, output, hidden: () => fs.readdirSync(folder).filter((name) => name.startsWith('.')) };
}

const atStart = (action) => (progress) => void (progress.done === 0 && action());

test('a file that appears at the name is kept, and so is the result, where the error says', async () => {
  const { folder, input, output, hidden } = await smallJob();
  const plot = join(folder, 'plot.svg');
  for (const [path, kept] of [
    [output, 'out.kept-1.npy'],
    [output, 'out.kept-2.npy'],
    [plot, 'plot.kept-1.svg'],
  ]) {
    fs.rmSync(output, { force: true });
    const job = fftFile(input, output, { device, plot, onProgress: atStart(() => fs.writeFileSync(path, 'mine')) });
    await assert.rejects(job, { code: 'IO', message: new RegExp(`appeared.*The result is in .*${kept}\\.$`) });
    assert.deepEqual([fs.readFileSync(path, 'utf8'), hidden()], ['mine', []]);
    assert.deepEqual((await load(path === plot ? output : join(folder, kept))).data, SPECTRUM);
  }
});

test('a result that cannot take its name even with force is kept', async () => {
  const { folder, input, output } = await smallJob();
  const job = fftFile(input, output, { device, force: true, onProgress: atStart(() => fs.mkdirSync(output)) });
  await assert.rejects(job, { code: 'IO', message: /The result is in/ });
  assert.deepEqual((await load(join(folder, 'out.kept-1.npy'))).data, SPECTRUM);
});

test('an input that is rewritten, cut or replaced during the job is an error, with no output', async () => {
  const replace = (path) => (fs.copyFileSync(path, `${path}.new`), fs.renameSync(`${path}.new`, path));
  const rewrite = (path) => fs.writeFileSync(path, fs.readFileSync(path).fill(7, 128));
  // Windows lets nothing replace a file that is open.
  for (const change of [rewrite, (path) => fs.truncateSync(path, 130), ...(onWindows ? [] : [replace])]) {
    const { folder, input, output } = await smallJob();
    const job = fftFile(input, output, { device, onProgress: atStart(() => change(input)) });
    await assert.rejects(job, { code: 'IO', message: /in\.npy changed while it was being read/ });
    assert.deepEqual(fs.readdirSync(folder), ['in.npy']);
  }
  const { input, output } = await smallJob();
  await fftFile(input, output, { device, onProgress: atStart(() => fs.renameSync(input, `${input}.done`)) });
  assert.deepEqual((await load(output)).data, SPECTRUM);
});

test('load refuses a file that is rewritten under it, and reads one that only grows', async (t) => {
  const { input } = await smallJob();
  const handle = await open(input);
  const prototype = Object.getPrototypeOf(handle);
  await handle.close();
  const { read } = prototype;
  let change = () => fs.appendFileSync(input, 'more');
  t.mock.method(prototype, 'read', function (...args) {
    change();
    return read.apply(this, args);
  });
  assert.deepEqual((await load(input)).data, Float32Array.of(1, 2));
  fs.utimesSync(input, 1e9, 1e9);
  change = () => fs.writeFileSync(input, fs.readFileSync(input).fill(7, 128));
  await assert.rejects(load(input), { code: 'IO', message: /changed while it was being read/ });
});

test('saves of one name at once all succeed, and one of them counts', async () => {
  const { output, hidden } = await smallJob();
  await Promise.all([1, 2, 3].map((value) => save(output, new Uint8Array(9).fill(value))));
  assert.deepEqual([new Set((await load(output)).data).size, hidden()], [1, []]);
});

/** A job in another process that stands still, with its hidden output, until it is killed. */
async function stalledJob(input, output) {
  const script = `import { fftFile } from 'pinlane'; import { writeSync } from 'node:fs';
    const onProgress = () => (writeSync(1, 'under way'), Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0));
    await fftFile(process.argv[1], process.argv[2], { device: 'cpu', onProgress });`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script, input, output], {
    cwd: root,
    timeout: 240_000,
    killSignal: 'SIGKILL',
  });
  await once(child.stdout, 'data');
  return () => (child.kill('SIGKILL'), once(child, 'exit'));
}

test("a killed job's hidden files are removed by the next job, and a running job's never", async () => {
  const { folder, input, output, hidden } = await smallJob();
  const other = join(folder, 'other.npy');
  const killOther = await stalledJob(input, other);
  const running = hidden();
  try {
    await (
      await stalledJob(input, output)
    )();
    assert.ok(hidden().length > running.length);
    await fftFile(input, output, { device });
    assert.deepEqual(hidden(), running);
    await assert.rejects(fftFile(input, other, { device, force: true }), /already being written by process/);
  } finally {
    await killOther();
  }
  const script = `import { save } from 'pinlane'; await save(process.argv[1], new Uint8Array(1));`;
  spawnSync(process.execPath, ['--input-type=module', '-e', script, output], { cwd: root });
  assert.deepEqual(hidden(), []);
});

test('a job on another host keeps its claim for a minute of silence, and its work for a day', async () => {
  const { folder, input, output, hidden } = await smallJob();
  const name = '.pinlane-00000000-77-5-0123456789ab.tmp';
  const [claim, work] = [join(folder, '.pinlane-out.npy.claim'), join(folder, name)];
  const leave = (secondsAgo) => {
    fs.mkdirSync(claim, { recursive: true });
    for (const path of [join(claim, name), work]) {
      fs.writeFileSync(path, '');
      fs.utimesSync(path, Date.now() / 1000 - secondsAgo, Date.now() / 1000 - secondsAgo);
    }
    return fftFile(input, output, { device, force: true });
  };
  await assert.rejects(leave(30), /process 77 on another host/);
  await leave(3600);
  assert.deepEqual(hidden(), [name]);
  await leave(25 * 3600);
  assert.deepEqual(hidden(), []);
});
