import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, existsSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { verify } from 'pinlane';
import { describeTake } from '#lib/cli/status-line.js';
import { hasGpu } from '../support/backends.js';
import { needsUnix, root, until, withoutFfmpeg } from '../support/environment.js';
import { ffmpeg, ffmpegFrames, newPath, noise, readTake, upsideDown } from './support.js';

const main = join(root, 'dist/cli/main.js');
const env = { ...process.env, PINLANE_DEVICE: hasGpu ? 'cuda' : 'cpu' };
const skip = needsUnix('a Unix shell, FIFOs or signals');
const images = [0, 1, 2, 3, 4].map((seed) => noise(150, 120, seed));
const raw = Buffer.concat(images.map(({ rgba }) => rgba));
const frameBytes = images[0].rgba.length;
const recordTo = (path, ...more) => ['record', '-o', path, '--size', '150x120', '--fps', '25', ...more];

function pinlane(args, options = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [main, ...args], { env, ...options });
  return { status, stdout, stderr: String(stderr), json: () => JSON.parse(stdout) };
}

function saved(bytes, extension) {
  const path = newPath(extension);
  writeFileSync(path, bytes);
  return path;
}

/** 16-bit mono at 8 kHz. A header for a pipe does not know the length. */
function wav(samples, claimed = samples.byteLength) {
  const header = Buffer.from(
    'RIFF....WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x80\x3e\0\0\x02\0\x10\0data....',
    'latin1',
  );
  header.writeUInt32LE(Math.min(claimed + 36, 2 ** 32 - 1), 4);
  header.writeUInt32LE(claimed, 40);
  return Buffer.concat([header, Buffer.from(samples.buffer)]);
}
const ramp = Int16Array.from({ length: 2000 }, (_, index) => 7 * index);

async function assertHolds(path, count) {
  const expected = raw.subarray(0, count * frameBytes);
  assert.ok(Buffer.concat((await readTake(path)).frames).equals(expected));
  if (!withoutFfmpeg) assert.ok(ffmpegFrames(path).equals(expected));
}

/** A recorder that has saved three frames, and waits in the middle of the fourth. */
async function liveRecorder(path) {
  const child = spawn(process.execPath, [main, ...recordTo(path, '--json')], { env });
  const output = child.stdout.toArray();
  child.stdin.write(raw.subarray(0, 3.5 * frameBytes));
  await until(async () => existsSync(path) && (await readTake(path).catch(() => undefined))?.frames.length === 3);
  return { child, json: async () => JSON.parse(Buffer.concat(await output)) };
}

describe('pinlane record', () => {
  test('records a pipe with the sound of a WAV file, which it cuts at the last frame', async () => {
    const path = newPath();
    const { status, json, stderr } = pinlane(recordTo(path, '--json', '--audio', saved(wav(ramp), 'wav')), {
      input: raw,
    });
    const { frames, dropped, bytes, ended } = json();
    assert.deepEqual([status, frames, dropped, bytes, ended], [0, 5, 0, statSync(path).size, 'end of input']);
    assert.match(stderr, /sound goes on past the last frame/);
    await assertHolds(path, 5);
    const { sound } = await readTake(path);
    assert.deepEqual(
      sound.map(({ time }) => time),
      [0, 40, 80, 120, 160],
    );
    assert.ok(Buffer.concat(sound.map(({ data }) => data)).equals(Buffer.from(ramp.buffer, 0, 3200)));
  });

  test('does not wait for the sound of a pipe whose writer sends all its frames first', { skip }, async () => {
    const [path, pipe] = [newPath(), newPath('fifo')];
    execFileSync('mkfifo', [pipe]);
    const child = spawn(process.execPath, [main, ...recordTo(path, '--audio', pipe)], { env });
    const sound = createWriteStream(pipe);
    const bytes = wav(ramp, 2 ** 32 - 1);
    sound.write(bytes.subarray(0, 44));
    child.stdin.end(raw, () => sound.write(bytes.subarray(44)));
    assert.deepEqual(await once(child, 'exit'), [0, null]);
    sound.destroy();
    assert.equal((await verify(path)).audio.samples, 1600);
    if (!withoutFfmpeg) assert.ok(ffmpeg(['-i', path, '-f', 's16le', '-']).equals(bytes.subarray(44, 3244)));
  });

  test('streams a file of flipped BGRA to standard output', async () => {
    const input = Buffer.concat(images.map((image) => Buffer.from(upsideDown(image).rgba)));
    for (let at = 0; at < input.length; at += 4) [input[at], input[at + 2]] = [input[at + 2], input[at]];
    const stdio = [openSync(saved(input, 'raw'), 'r'), 'pipe', 'pipe'];
    const { status, stdout, stderr } = pinlane(recordTo('-', '--flip', '--pixel-format', 'bgra'), { stdio });
    assert.equal(status, 0);
    assert.match(stderr, /5 frames/);
    await assertHolds(saved(stdout), 5);
  });

  test(
    'waits for a slow reader of standard output, fills a file there, and fails when the reader leaves',
    { skip },
    async () => {
      const path = newPath();
      const through = (tail) =>
        spawnSync('bash', ['-o', 'pipefail', '-c', `"$@" ${tail}`, path, process.execPath, main, ...recordTo('-')], {
          env,
          input: raw,
        });
      for (const tail of ['| (head -c 1; sleep 0.5; cat) >"$0"', '>"$0"']) {
        assert.equal(through(tail).status, 0);
        await assertHolds(path, 5);
      }
      const { status, stderr } = through('| head -c 1');
      assert.equal(status, 1);
      assert.match(String(stderr), /^error: Cannot write the output stream.*EPIPE/);
    },
  );

  test('finishes the file when the input ends inside a frame, and says so', async () => {
    const path = newPath();
    const { status, stderr } = pinlane(recordTo(path), { input: raw.subarray(0, 2 * frameBytes + 77) });
    assert.equal(status, 1);
    assert.match(stderr, /ended 77 bytes into a frame.*150x120/);
    assert.ok((await verify(path)).indexed);
    await assertHolds(path, 2);
  });

  test('finishes the file on Ctrl-C', { skip }, async () => {
    const path = newPath();
    const { child, json } = await liveRecorder(path);
    child.kill('SIGINT');
    assert.deepEqual(await once(child, 'exit'), [0, null]);
    assert.equal((await json()).ended, 'interrupt');
    assert.ok((await verify(path)).indexed);
    await assertHolds(path, 3);
  });

  test('leaves a file that plays after kill -9, which verify accepts and repair indexes', async () => {
    const [path, whole] = [newPath(), newPath()];
    const { child } = await liveRecorder(path);
    child.kill('SIGKILL');
    await once(child, 'exit');
    await assertHolds(path, 3);
    const killed = pinlane(['verify', path]);
    assert.equal(killed.status, 0);
    assert.match(killed.stderr, /never closed.*pinlane repair/);
    assert.equal(pinlane(['repair', path, '-o', whole, '--json']).json().frames, 3);
    assert.match(pinlane(['repair', path, '-o', whole]).stderr, /already exists/);
    const { ok, indexed, seconds } = pinlane(['verify', whole, '--json']).json();
    assert.deepEqual([ok, indexed, seconds], [true, true, 0.12]);
    await assertHolds(whole, 3);
    assert.equal(pinlane(['verify', saved(readFileSync(whole).fill(0, 9000, 9100).subarray(0, 99_000))]).status, 1);
  });

  test('finishes the file when the disk fills, and fails with IO', { skip }, async () => {
    const path = newPath();
    const limited = ['-c', 'ulimit -f 240; exec "$@"', 'bash', process.execPath, main, ...recordTo(path, '--json')];
    const { status, stdout } = spawnSync('bash', limited, { env, input: raw });
    const { error } = JSON.parse(stdout);
    assert.deepEqual([status, error.code], [1, 'IO']);
    assert.match(error.message, /with 3 of its frames in/);
    const { ok, closed, indexed, seconds } = await verify(path);
    assert.deepEqual([ok, closed, indexed, seconds], [true, true, true, 0.12]);
    await assertHolds(path, 3);
    assert.match(pinlane(recordTo('/dev/full'), { input: raw }).stderr, /the disk is full/);
  });

  test('keeps an existing file unless forced, and then until a frame has come', () => {
    const path = saved('older');
    assert.match(pinlane(recordTo(path), { input: raw }).stderr, /already exists/);
    assert.match(pinlane(recordTo(path, '--force'), { input: '' }).stderr, /No frame came/);
    assert.match(pinlane(recordTo(path, '--force'), { stdio: [openSync(path, 'r')] }).stderr, /same file/);
    assert.match(pinlane(recordTo(newPath(), '--audio', path), { input: raw }).stderr, /Cannot read/);
    assert.equal(readFileSync(path, 'utf8'), 'older');
    assert.equal(pinlane(recordTo(path, '--force'), { input: raw }).status, 0);
  });

  test('takes a wrong size, rate or mix of flags for wrong usage', () => {
    for (const args of [
      recordTo('a.mkv', '--size', '0x4'),
      recordTo('a.mkv', '--fps', '-1'),
      recordTo('-', '--json'),
    ]) {
      assert.equal(pinlane(args, { input: '' }).status, 2);
    }
  });
});

test('the status line says how long a filling buffer lasts', () => {
  const before = { frames: 100, bytes: 1e9, ratio: 1, buffered: 2e8, buffer: 1e9, dropped: 0 };
  const now = { ...before, frames: 124, bytes: 1.8e9, buffered: 4e8 };
  assert.equal(
    describeTake(now, before, 0.5),
    '124 frames  48.0/s  1.80 GB  ratio 1.00  buffer 40% (full in 1.5 s)  0 dropped',
  );
  assert.doesNotMatch(describeTake(before, now, 0.5), /full in/);
});
