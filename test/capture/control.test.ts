import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { open, verify } from 'pinlane';
import { isGroupRunning } from '#lib/launch/linux/process-group.js';
import { newPath, readTake } from '../record/support.js';
import { root, scratchFolder, until } from '../support/environment.js';
import { direct, REST, painted, painting, recordJson, startRecorder, withoutGl } from './support.js';

const endless = painting({ frames: 99_999, pause: 10 });

async function control(TMPDIR, ...words) {
  const args = [join(root, 'dist/cli/main.js'), 'control', '--json', ...words.map(String)];
  const run = promisify(execFile)(process.execPath, args, { env: { ...process.env, TMPDIR } });
  const { stdout, code = 0 } = await run.catch((error) => error);
  return { status: code, ...JSON.parse(stdout || '{}') };
}

async function startPaused(TMPDIR, ...flags) {
  const path = newPath();
  const recorder = startRecorder(['-o', path, '--json', '--paused', ...flags, '--', ...endless], { TMPDIR });
  await until(() => recorder.output.stderr.includes('Paused'));
  return { path, ...recorder };
}

describe('control of a take', { skip: withoutGl, concurrency: 3 }, () => {
  let device;
  before(async () => (device = await open('cpu')));
  after(() => device.close());

  test('pinlane control starts, splits and stops, and the program outlives that', async () => {
    const TMPDIR = scratchFolder();
    const { path, child, output } = await startPaused(TMPDIR, '--leave-running');
    const { programPid, state, frames } = await control(TMPDIR, 'pause');
    try {
      assert.deepEqual([state, frames, existsSync(path)], ['paused', 0, false]);
      await until(async () => (await control(TMPDIR, child.pid, 'start')).frames > 0);
      const atSplit = await control(TMPDIR, programPid, 'split');
      assert.deepEqual(atSplit.files, [path]);
      assert.equal((await verify(path)).indexed, true);
      const second = path.replace('.mkv', '-2.mkv');
      await until(async () => (await control(TMPDIR, 'start')).frames > atSplit.frames);
      assert.deepEqual((await control(TMPDIR, 'stop')).files, [path, second]);
      await until(() => child.exitCode !== null && output.stdout.endsWith('}\n'));
      assert.deepEqual([child.exitCode, JSON.parse(output.stdout).leftRunning], [0, programPid]);
      assert.ok(isGroupRunning(programPid));
    } finally {
      process.kill(programPid);
    }
  });

  test('of two recorders one must be named, and a folder that others can enter is not trusted', async () => {
    const TMPDIR = scratchFolder();
    const recorders = await Promise.all([startPaused(TMPDIR), startPaused(TMPDIR)]);
    const setModes = (mode) => readdirSync(TMPDIR).forEach((name) => chmodSync(join(TMPDIR, name), mode));
    assert.match((await control(TMPDIR, 'stop')).error.message, /Several programs .* \d+ \(.*mkv\), \d+ \(/);
    assert.equal((await control(TMPDIR, 'rewind')).status, 2);
    setModes(0o755);
    assert.match((await control(TMPDIR, 'stop')).error.message, /No program is being recorded/);
    setModes(0o700);
    for (const { child, ended, path } of recorders) {
      const { programPid } = await control(TMPDIR, child.pid, 'stop');
      assert.match((await ended).stderr, /paused before its first frame, so nothing was written/);
      assert.deepEqual([isGroupRunning(programPid), existsSync(path)], [false, false]);
    }
  });

  test('--keys: space, n and q, none of which the program gets', async () => {
    const path = newPath();
    const command = ['sh', '-c', 'cat; exec "$@"', 'launcher', ...endless];
    const { child, ended } = startRecorder(['-o', path, '--json', '--keys', '--paused', '--', ...command]);
    const hasFrames = (name) =>
      verify(name).then(
        ({ frames }) => frames > 0,
        () => false,
      );
    child.stdin.write(' ');
    await until(() => hasFrames(path));
    child.stdin.write('n');
    await until(() => hasFrames(path.replace('.mkv', '-2.mkv')));
    child.stdin.write(' q');
    const { status, stdout, stderr } = await ended;
    assert.deepEqual([status, JSON.parse(stdout).files.length], [0, 2]);
    assert.match(stderr, /Paused.*Recording.*Paused/s);
  });

  test('--start-after leaves out the start, and --timeout counts from then', async () => {
    const startedAt = performance.now();
    const { json } = await recordJson(['--start-after', '2', '--timeout', '1.9'], ['sleep', '50']);
    assert.match(json.error.message, /no frame in 1.9 s/);
    assert.ok(performance.now() - startedAt > 3900);
  });

  test('a pause takes no time in the take', async () => {
    let recordedMs = 0;
    const { files } = await direct(endless, { device, paused: true }, async ({ start, pause, frames }) => {
      for (let round = 0; round < 2; round++) {
        await sleep(500);
        recordedMs -= performance.now();
        await start();
        await frames(3);
        await pause();
        recordedMs += performance.now();
      }
    });
    assert.ok(files[0].frames >= 6 && 1000 * files[0].seconds <= recordedMs + 17, `${files[0].seconds} s`);
  });

  test('a split that no frame follows leaves no file behind', async () => {
    const { files } = await direct(endless, { device }, async ({ pause, split, frames }) => {
      await frames(1);
      await pause();
      await Promise.all([split(), split()]);
    });
    assert.deepEqual([files.length, existsSync(files[0].path.replace('.mkv', '-2.mkv'))], [1, false]);
  });

  test("a resting program's picture lasts to the end, and is carried over a split", async () => {
    const { files, frames } = await direct(painting({ frames: 1, end: REST }), { device }, async (take) => {
      await take.frames(0);
      await sleep(600);
      await take.split();
      await take.frames(0);
      await sleep(600);
    });
    assert.deepEqual([frames, files.map((file) => file.frames)], [1, [1, 0]]);
    assert.ok(Math.abs(files[0].seconds - files[1].start) < 1e-6);
    for (const { path, seconds } of files) {
      const take = await readTake(path);
      assert.ok(seconds > 0.3 && take.repeats.at(-1).time > 1000 * seconds - 18, `${seconds} s`);
      assert.deepEqual(take.frames, [painted(0)]);
    }
  });
});
