import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { exportTake } from 'pinlane';
import { newPath, noise, readTake, scene } from '../record/support.js';
import { pinlane } from '../support/command.js';
import { lacks, root, scratchFolder, until, withoutFfmpeg } from '../support/environment.js';
import { addNumbered, assertEmpty, changed, newSequence, range, takeOf, takeOfPictures } from './support.js';

const main = join(root, 'dist/cli/main.js');
const withoutSignals = process.platform === 'win32' && 'needs POSIX signals';
const short = await takeOf({ audio: { rate: 8000, channels: 1 } }, (take) => addNumbered(take, 3));
const long = await takeOf({ audio: { rate: 8000, channels: 1 } }, (take) => addNumbered(take, 6));
const pictures = range(0, 10).map((seed) => scene(40, 30, seed));
const whole = await takeOfPictures(pictures);
const { ends } = await readTake(whole);

describe('An existing sequence', () => {
  test('is kept, unless force replaces all of it and nothing else', async () => {
    const { folder, pattern, numbers } = newSequence();
    await exportTake(long, pattern);
    writeFileSync(join(folder, '12.txt'), 'notes');
    await assert.rejects(exportTake(short, pattern), { code: 'INVALID_ARGUMENT', message: /already exists.*--force/ });
    await assert.rejects(
      exportTake(
        changed(whole, (bytes) => bytes.subarray(0, ends[4])),
        pattern,
        { force: true },
      ),
    );
    assert.deepEqual(numbers(), range(0, 6));
    await exportTake(short, pattern, { force: true });
    assert.deepEqual(readdirSync(folder).sort(), ['000000.png', '000001.png', '000002.png', '12.txt', 'sound.wav']);
  });

  test('is also a WAV alone, or a file that appears during the work', async () => {
    const { folder, pattern } = newSequence();
    const onProgress = () => writeFileSync(join(folder, 'sound.wav'), 'mine');
    await assert.rejects(exportTake(short, pattern, { onProgress }), { message: /sound\.wav already exists/ });
    await assert.rejects(exportTake(short, pattern), { message: /sound\.wav already exists/ });
    assert.deepEqual(readdirSync(folder), ['sound.wav']);
  });

  test('that is being written is not written twice', async () => {
    const { pattern } = newSequence();
    const results = await Promise.allSettled([exportTake(short, pattern), exportTake(long, pattern)]);
    assert.deepEqual(results.map(({ status }) => status).sort(), ['fulfilled', 'rejected']);
  });
});

for (const [name, skip] of [
  ['deep/frames/%06d.png', false],
  ['clip.mov', withoutFfmpeg],
] as const) {
  describe(`Nothing of ${name} is left`, { skip }, () => {
    test('after an abort, or a callback that throws', async () => {
      const folder = scratchFolder();
      const controller = new AbortController();
      const options = { signal: controller.signal, onProgress: ({ frames }) => frames === 5 && controller.abort() };
      await assert.rejects(exportTake(whole, join(folder, name), options), { name: 'AbortError' });
      await assert.rejects(exportTake(whole, join(folder, name), { onProgress: () => assert.fail('mine') }), /mine/);
      assertEmpty(folder);
    });

    test('after Ctrl-C', { skip: withoutSignals }, async () => {
      const folder = scratchFolder();
      const endless = await takeOf({ width: 40, height: 30, fps: 1000 }, async (take) => {
        await take.frame(pictures[0].rgba);
        await take.hold(1000);
      });
      const child = spawn(process.execPath, [main, 'export', endless, '-o', join(folder, name)], { detached: true });
      const ending = Promise.all([once(child, 'exit'), text(child.stderr)]);
      await until(() => readdirSync(folder, { recursive: true }).some((path) => /(?<!claim.*)\.tmp$/.test(`${path}`)));
      // A terminal signals the whole group, and so ffmpeg too.
      process.kill(-child.pid, 'SIGINT');
      const [[status], said] = await ending;
      assert.match(said, /Interrupted\. Nothing was written/);
      assert.equal(status, 1);
      assertEmpty(folder);
    });

    test('when the disk takes no more', { skip: withoutSignals || lacks('bash') }, async () => {
      const folder = scratchFolder();
      const take = await takeOfPictures([scene(200, 200), noise(200, 200)]);
      const command = [process.execPath, main, 'export', take, '-o', join(folder, name)];
      const { status, stderr } = spawnSync('bash', ['-c', 'ulimit -f 100; exec "$@"', 'bash', ...command], {
        encoding: 'utf8',
      });
      assert.match(stderr, /^error: Cannot write .*(000001\.png|clip\.mov): the file would be larger/m);
      assert.equal(status, 1);
      assertEmpty(folder);
    });
  });
}

describe('The command', () => {
  test('exports a part with no other program, and says what it wrote', () => {
    const { pattern, numbers } = newSequence();
    const { stdout } = pinlane(['export', long, '-o', pattern, '--from', '.1', '--to', '0:00.4'], { PATH: '' });
    assert.match(stdout, /%06d\.png, .*sound\.wav: 3 frames of 1x1 at 10 a second, 0\.300 s, one track of sound/);
    assert.deepEqual(numbers(), [1, 2, 3]);
    const { frames, fps, format } = JSON.parse(pinlane(['export', long, '-o', pattern, '--force', '--json']).stdout);
    assert.deepEqual([frames, fps, format], [6, 10, 'png']);
  });

  test('says how to get ffmpeg', () => {
    const folder = scratchFolder();
    const { status, stderr } = pinlane(['export', short, '-o', join(folder, 'clip.mov')], { PATH: folder });
    assert.match(stderr, /needs ffmpeg.*apt install ffmpeg.*winget.*PNG/);
    assert.equal(status, 1);
    assertEmpty(folder);
  });

  test('keeps an existing movie', { skip: withoutFfmpeg }, () => {
    const path = newPath('mov');
    writeFileSync(path, 'mine');
    assert.match(pinlane(['export', short, '-o', path]).stderr, /already exists/);
    assert.equal(readFileSync(path, 'utf8'), 'mine');
  });

  test('takes a name or a time that makes no sense for wrong usage', () => {
    const { parent, pattern } = newSequence();
    for (const flags of [
      ['-o', join(parent, 'one.png')],
      ['-o', pattern, '--from', 'soon'],
      ['-o', pattern, '--to', '0'],
    ]) {
      assert.equal(pinlane(['export', short, ...flags]).status, 2, flags.join(' '));
    }
    assertEmpty(parent);
  });
});

test('exportTake refuses what it cannot do, and says why', async () => {
  const { parent, folder, pattern } = newSequence();
  for (const [output, options, message] of [
    [join(parent, 'clip.mp4'), {}, /%06d\.png.*\.mov/],
    [join(parent, '%d-%d.png'), {}, /%06d\.png/],
    [pattern, { from: 0.3 }, /lasts 0\.300 s/],
    [pattern, { from: 0.1, to: 0.11 }, /No frame lies/],
    [pattern, { from: -1 }, /from must be/],
    [pattern, { alpha: true }, /straight, premultiplied/],
    [pattern, { form: 1 }, /no option 'form'/],
  ] as const) {
    await assert.rejects(exportTake(short, output, options as object), { code: 'INVALID_ARGUMENT', message });
  }
  const tooLong = await takeOf({}, async (take) => {
    await addNumbered(take, 1);
    await take.hold(2e6);
  });
  await assert.rejects(exportTake(tooLong, pattern), { message: /at most 10000000 frames/ });
  assertEmpty(parent);
  await assert.rejects(exportTake(short, join(short, '%d.png')), { message: /a part of the path is not a folder/ });
  mkdirSync(join(folder, '000001.png'), { recursive: true });
  await assert.rejects(exportTake(short, pattern, { force: true }), { message: /it is a folder/ });
});
