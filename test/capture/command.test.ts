import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { verify } from 'pinlane';
import { findLibrary } from '#lib/launch/library.js';
import { wav } from '../formats/wav-samples.js';
import { newPath, readTake } from '../record/support.js';
import { lacks, root, scratchFolder, until } from '../support/environment.js';
import { assertPainted, compile, CRASH, REST, ON_THE_SPOT, painter, painting, range } from './support.js';
import { recordJson, runRecorder, samplesOf, startRecorder, withoutGl } from './support.js';

/** Mono at 8 kHz, each sample its own number. */
const ramp = Int16Array.from(range(30_000));
const rampFile = () => wav(Buffer.from(ramp.buffer), { channels: 1 });
const soundOf = async (path, Type) => samplesOf(await readTake(path), Type);
const hasBytes = (path) => existsSync(path) && statSync(path).size > 1000;

function newPipe() {
  const pipe = newPath('wav');
  execFileSync('mkfifo', [pipe]);
  return pipe;
}

describe('pinlane record -- PROGRAM', { skip: withoutGl, concurrency: 3 }, () => {
  test('the summary names the path; no alpha is a warning; numbered files replace nothing', async () => {
    const path = newPath();
    const [second, third] = [2, 3].map((number) => path.replace('.mkv', `-${number}.mkv`));
    writeFileSync(second, 'mine');
    const command = painting({ alpha: 0, resize: 4 });
    const { status, stdout, stderr } = await runRecorder(['-o', path, '--force', '--every-frame', '--', ...command]);
    assert.equal(status, 0);
    assert.match(stdout, /37x21, 4 frames.*\n.*-3.mkv: 48x24, 8 frames.*\n12 frames on cpu, 0 dropped. Path: readback/);
    assert.equal(stderr.match(/warning: The picture has no alpha, and is recorded opaque/g).length, 1);
    assert.deepEqual([readFileSync(second, 'utf8'), (await verify(third)).frames], ['mine', 8]);
  });

  test('more than 8 bits a channel is a warning', async () => {
    const { status, stderr } = await recordJson(['--every-frame'], painting({ red: 10, alpha: 2, frames: 1 }));
    assert.deepEqual([status, /more than 8 bits a channel, and is recorded with 8/.test(stderr)], [0, true]);
  });

  test('a second recorder of the same name is refused before its program starts', async () => {
    const [path, started, go] = [newPath(), newPath('started'), newPath('go')];
    const script = 'touch "$0"; until [ -e "$1" ]; do sleep 0.02; done; exec "$2"';
    const first = startRecorder(['-o', path, '--every-frame', '--', 'sh', '-c', script, started, go, painter]);
    await until(() => existsSync(started));
    const second = await runRecorder(['-o', path, '--force', '--', painter]);
    writeFileSync(go, '');
    assert.deepEqual([(await first.ended).status, second.status], [0, 1]);
    assert.match(second.stderr, /already being written by process/);
    await assertPainted(path, range(12));
  });

  test('by the clock: at most --fps, stamped with their times, until --duration', async () => {
    const { status, json, path } = await recordJson(
      ['--fps', '10', '--duration', '1'],
      painting({ frames: 9999, pause: 2 }),
    );
    assert.deepEqual([status, json.ended, json.exit], [0, 'limit', null]);
    const { times, frames } = await readTake(path);
    assert.ok(times.length >= 2 && times.at(-1) <= 1000, String(times));
    times.forEach((time, index) => assert.ok(time >= 100 * index - 51, String(times)));
    await assertPainted(
      path,
      frames.map((frame) => frame[0]),
    );
  });

  test('--duration ends a program that has stopped drawing, and slow frames keep their distance', async () => {
    const { status, path } = await recordJson(['--duration', '2'], painting({ frames: 2, pause: 300, end: REST }));
    const { times } = await readTake(path);
    assert.deepEqual([status, times.length, times[1] >= 300], [0, 2, true]);
  });

  test('--every-frame with --duration is exact, and a WAV file runs on across a resize', async () => {
    const sound = newPath('wav');
    writeFileSync(sound, rampFile());
    const flags = ['--every-frame', '--fps', '20', '--duration', '0.5', '--audio', sound];
    const { files } = (await recordJson(flags, painting({ frames: 99, resize: 4 }))).json;
    assert.deepEqual((await readTake(files[1].path)).times, [0, 50, 100, 150, 200, 250]);
    assert.deepEqual(await soundOf(files[0].path, Int16Array), ramp.slice(0, 1600));
    assert.deepEqual(await soundOf(files[1].path, Int16Array), ramp.slice(1600, 4000));
  });

  test("a live pipe, filled by the program's launcher, loses what it played before the first frame", async () => {
    const [sound, pipe] = [newPath('wav'), newPipe()];
    writeFileSync(sound, wav(Buffer.concat(Array(8).fill(Buffer.from(ramp.buffer))), { channels: 1 }));
    const launcher = ['sh', '-c', 'exec 3>"$1"; cat "$0" >&3 & shift; sleep 0.6; "$@"', sound, pipe];
    const { path, status } = await recordJson(
      ['--audio', pipe, '--duration', '0.5'],
      [...launcher, ...painting({ end: REST })],
    );
    const samples = [...(await soundOf(path, Float32Array))].map((sample) => sample * 32768);
    assert.ok(status === 0 && samples[0] > 0 && samples.length >= 4000, `${samples.length} from ${samples[0]}`);
    assert.deepEqual(
      samples,
      range(samples.length, samples[0]).map((index) => index % ramp.length),
    );
  });

  for (const [name, settings, exit, words] of [
    ['crashes', { end: CRASH }, { status: null, signal: 'SIGSEGV' }, /was killed by SIGSEGV/],
    ['fails', { status: 3 }, { status: 3, signal: null }, /exited with status 3/],
  ]) {
    test(`a program that ${name} leaves a finished take, and is reported`, async () => {
      const { status, json, stderr, path } = await recordJson(['--every-frame'], painting(settings));
      assert.deepEqual([status, json.exit, json.frames >= 11], [1, exit, true]);
      assert.match(stderr, words);
      assert.equal((await verify(path)).indexed, true);
      await assertPainted(path, range(json.frames));
    });
  }

  test('when the recorder is killed, the program runs on to its end', async () => {
    const path = newPath();
    const command = painting({ frames: 300, pause: 5, say: 1 });
    const { child, ended } = startRecorder(['-o', path, '--every-frame', '--', ...command], {
      TMPDIR: scratchFolder(),
    });
    await until(() => hasBytes(path));
    child.kill('SIGKILL');
    assert.equal((await ended).stdout, 'painted 300 frames\n');
  });

  test('when the file can grow no more, it plays, and the program runs on', async () => {
    const path = newPath();
    const recorder = [process.execPath, join(root, 'dist/cli/main.js'), 'record', '-o', path, '--device', 'cpu'];
    const command = [...recorder, '--every-frame', '--', ...painting({ frames: 200, pause: 5, say: 1 })];
    const limited = promisify(execFile)('sh', ['-c', 'ulimit -f 48; exec "$@"', 'sh', ...command]);
    await assert.rejects(limited, { code: 1, stdout: 'painted 200 frames\n', stderr: /Cannot write .* runs on/ });
    await assertPainted(path, range((await verify(path)).frames));
  });

  test('Ctrl-C finishes the take, and ends a launcher with its children', async () => {
    const [path, temporary] = [newPath(), scratchFolder()];
    const command = ['sh', '-c', '"$@"; exit', 'launcher', ...painting({ end: REST })];
    const { child, ended } = startRecorder(['-o', path, '--every-frame', '--', ...command], { TMPDIR: temporary });
    await until(() => hasBytes(path));
    assert.equal(statSync(join(temporary, readdirSync(temporary)[0])).mode & 0o777, 0o700);
    child.kill('SIGINT');
    const { status, stdout } = await ended;
    assert.deepEqual([status, /Interrupted/.test(stdout), (await verify(path)).indexed], [0, true, true]);
    assert.deepEqual(readdirSync(temporary), []);
  });

  test('no frame is an error that keeps the old file; arguments arrive as given', async () => {
    const path = newPath();
    writeFileSync(path, 'mine');
    const words = ['a b', '$HOME', '*', '', '--help', '--', '"; echo'];
    const { status, stdout, stderr } = await runRecorder(['-o', path, '--force', '--', 'printf', '[%s]', ...words]);
    assert.deepEqual(
      [status, stdout, readFileSync(path, 'utf8')],
      [1, words.map((word) => `[${word}]`).join(''), 'mine'],
    );
    assert.match(stderr, /printf exited with status 0 and never presented a frame/);
  });

  test('a program that is missing, never draws, or passes a bad texture', async () => {
    const messageOf = async (...args) => (await recordJson(...args)).json.error.message;
    assert.match(await messageOf([], ['no-such-program']), /Cannot run no-such-program: there is no such program/);
    assert.match(await messageOf(['--timeout', '0.2', '--audio', newPipe()], ['sleep', '50']), /no frame in 0.2 s/);
    assert.match(await messageOf([], painting({ texture: 1, misname: 99, refused: 1 })), /status 0 .*no texture/);
  });

  test('options of the other source are wrong usage', async () => {
    for (const flags of [
      ['--drop', '--', 'true'],
      ['--frames', '1'],
      ['--duration', '0', '--', 'true'],
    ]) {
      assert.equal((await runRecorder(['-o', newPath(), ...flags])).status, 2);
    }
  });

  test('a launcher that leaves early, and runs one program after another', async () => {
    const script = '(sleep 0.3; exec "$0" frames=3) &';
    assert.equal((await recordJson(['--every-frame'], ['sh', '-c', script, painter])).json.frames, 3);
    const { path } = await recordJson(['--every-frame'], ['sh', '-c', '"$0" frames=3; "$0" first=3 frames=4', painter]);
    await assertPainted(path, range(7));
  });

  test("the user's LD_PRELOAD still works, and frames that wait in a pixel buffer are never lost", async () => {
    const LD_PRELOAD = compile('test/capture/programs/overlay.c', '-shared', '-fPIC');
    for (const settings of [{ renew: 4 }, { end: ON_THE_SPOT }]) {
      const { path, stderr } = await recordJson(['--every-frame'], painting(settings), { LD_PRELOAD });
      assert.match(stderr, /overlay: 12 swaps, polled/);
      await assertPainted(path, range(12));
    }
  });

  test('from an install whose path has a space and a colon', async () => {
    const [install, path] = [join(scratchFolder(), 'my tools: new'), newPath()];
    mkdirSync(install);
    for (const name of ['dist', 'prebuilt', 'package.json'])
      cpSync(join(root, name), join(install, name), { recursive: true });
    symlinkSync(join(root, 'node_modules'), join(install, 'node_modules'));
    await runRecorder(
      ['-o', path, '--every-frame', '--', painter],
      { TMPDIR: install },
      join(install, 'dist/cli/main.js'),
    );
    await assertPainted(path, range(12));
  });

  test('for another processor the shim is built once with cc, and works', { skip: lacks('cc') }, async () => {
    process.env.XDG_CACHE_HOME = scratchFolder();
    const shim = findLibrary('capture', 'other');
    const builtAt = statSync(shim).mtimeMs;
    assert.equal(statSync(findLibrary('capture', 'other')).mtimeMs, builtAt);
    const overlay = compile('test/capture/programs/overlay.c', '-shared', '-fPIC');
    const { path } = await recordJson(['--every-frame'], ['env', `LD_PRELOAD=${shim}:${overlay}`, painter]);
    await assertPainted(path, range(12));
  });
});
