// Programs that others wrote, and the examples, in real windows under Xvfb.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { ffmpegFrames, newPath } from '../record/support.js';
import { lacks, needsPackage, root, scratchFolder } from '../support/environment.js';
import { startXvfb } from '../support/xvfb.js';
import { assertFrames, compile, range, recordJson, runRecorder, withoutGl } from './support.js';

const JOGL = ['/usr/share/java/jogl2.jar', '/usr/share/java/gluegen2-rt.jar'];

/** What both examples draw. */
function barAt(left) {
  const pixels = Buffer.alloc(4 * 640 * 360);
  for (let y = 180; y < 360; y++)
    pixels.fill(Buffer.of(255, 153, 0, 204), 4 * (640 * y + left), 4 * (640 * y + left + 40));
  return pixels;
}

/** The mean row of the pixels in which one channel alone is lit. */
function meanRow(frame, size, channel) {
  const isLit = (pixel) => [0, 1, 2].every((index) => frame[4 * pixel + index] > 100 === (index === channel));
  const rows = range(size * size)
    .filter(isLit)
    .map((pixel) => Math.floor(pixel / size));
  return rows.reduce((sum, row) => sum + row, 0) / rows.length;
}

test('the C example, which also runs alone', { skip: withoutGl }, async () => {
  const [path, example] = [newPath(), compile('examples/capture/offscreen.c', '-I', join(root, 'native'))];
  execFileSync(example);
  assert.equal((await runRecorder(['-o', path, '--every-frame', '--frames', '3', '--', example])).status, 0);
  await assertFrames(
    path,
    range(3).map((frame) => barAt(5 * frame)),
  );
});

describe('under Xvfb', { skip: lacks('Xvfb', 'ffmpeg'), concurrency: 2 }, () => {
  let screen, DISPLAY;
  before(async () => ({ DISPLAY } = screen = await startXvfb()));
  after(() => screen.stop());

  async function recordWindow(flags, command) {
    const path = newPath();
    const { status, stderr } = await runRecorder(['-o', path, ...flags, '--', ...command], { DISPLAY });
    assert.equal(status, 0, stderr);
    return path;
  }

  for (const command of [['glxgears'], ['glxgears', '-samples', '4'], ['es2gears_x11']]) {
    test(`${command.join(' ')}: gears that turn, with the blue one on top`, { skip: lacks(command[0]) }, async () => {
      const frames = ffmpegFrames(await recordWindow(['--every-frame', '--frames', '10'], command));
      const bytes = 4 * 300 * 300;
      assert.equal(frames.length, 10 * bytes);
      const last = frames.subarray(-bytes);
      assert.ok(!last.equals(frames.subarray(bytes, 2 * bytes)));
      assert.ok(meanRow(last, 300, 2) < 120 && meanRow(last, 300, 0) > 160);
    });
  }

  const list = async (...command) =>
    (await runRecorder(['--list', '--duration', '0.2', '--', ...command], { DISPLAY })).stdout;

  test('--list shows a window', { skip: lacks('glxgears') }, async () => {
    assert.match(await list('glxgears', '-samples', '4'), /^window +300x300 +RGBA?8, 4 samples$/m);
  });

  test('glmark2 --off-screen is listed and recorded', { skip: lacks('glmark2') }, async () => {
    const command = ['glmark2', '--off-screen', '--size', '160x120', '--benchmark', 'build:duration=50'];
    assert.match(await list(...command), /^framebuffer +1 +160x120 +RGBA8$/m);
    const frames = ffmpegFrames(
      await recordWindow(['--offscreen', '160x120', '--every-frame', '--frames', '30'], command),
    );
    const bytes = 4 * 160 * 120;
    const [middle, last] = [15, 29].map((frame) => frames.subarray(frame * bytes, (frame + 1) * bytes));
    const lit = range(bytes / 4).filter((pixel) => last[4 * pixel] > 30).length / (bytes / 4);
    assert.ok(frames.length === 30 * bytes && !last.equals(middle) && lit > 0.03 && lit < 0.3, `${lit} is lit`);
  });

  const withoutJogl = lacks('javac') || (!JOGL.every(existsSync) && needsPackage('JOGL'));
  test("JOGL's GLJPanel: the error names its framebuffers, and each is recorded", { skip: withoutJogl }, async () => {
    const classes = scratchFolder();
    const classPath = ['-cp', [...JOGL, classes].join(':')];
    execFileSync('javac', [...classPath, '-d', classes, join(root, 'test/capture/programs/Panel.java')]);
    const java = ['java', '-Djogl.disable.openglcore=true', ...classPath, 'Panel'];
    const { error } = (await recordJson([], java, { DISPLAY })).json;
    assert.match(error.message, /draws offscreen, into 1 \(640x360 RGBA8\), 2 \(640x360 RGBA8\)\. .*--offscreen/);
    // The panel turns its picture over, into the second, before it reads that back.
    for (const target of [['1'], ['640x360', '--flip']]) {
      const path = await recordWindow(['--every-frame', '--frames', '10', '--offscreen', ...target], java);
      await assertFrames(
        path,
        range(10).map((frame) => barAt(20 * frame)),
      );
    }
  });

  test('the Java example on JOGL, from its window and from a texture', { skip: withoutJogl }, async () => {
    const classes = scratchFolder();
    const classPath = ['-cp', [...JOGL, classes].join(':')];
    const sources = ['Offscreen.java', 'pinlane/Pinlane.java'].map((name) => join(root, 'examples/capture', name));
    execFileSync('javac', [...classPath, '-d', classes, ...sources]);
    const java = ['java', '-Djava.awt.headless=true', ...classPath, 'Offscreen'];
    const frames = range(30).map((frame) => barAt(20 * frame));
    for (const source of ['window', 'texture']) {
      await assertFrames(await recordWindow(['--every-frame'], [...java, source]), frames);
    }
  });
});
