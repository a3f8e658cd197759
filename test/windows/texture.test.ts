// A file of its own, because a Wine server keeps to the display of its first program.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ffmpegFrames, scene, upsideDown } from '../record/support.js';
import { lacks } from '../support/environment.js';
import { packageWithTests } from '../support/windows-package.js';
import { runWindows, windowsNode, withoutWine } from '../support/wine.js';
import { startXvfb } from '../support/xvfb.js';

const skip = withoutWine || lacks('Xvfb', 'ffmpeg');

test('a texture of a WGL context is recorded the right way up, with its alpha', { skip }, async (t) => {
  const { DISPLAY, stop } = await startXvfb();
  t.after(stop);
  const [cwd, image] = [packageWithTests(), scene(66, 35)];
  writeFileSync(join(cwd, 'pixels'), upsideDown(image).rgba);
  // The double cannot share a texture, which a real card may refuse too.
  for (const double of [undefined, {}]) {
    const args = ['build/test/windows/wgl-texture.js', 'pixels', '66', '35', 'take.mkv'];
    const { stdout, stderr } = await runWindows(windowsNode, args, { cwd, double, env: { DISPLAY } });
    assert.match(stdout, /^No OpenGL context is current.*\nreadback\n$/, stderr);
    assert.ok(ffmpegFrames(join(cwd, 'take.mkv')).equals(image.rgba));
  }
});
