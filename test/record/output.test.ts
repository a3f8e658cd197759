// What becomes of a take when something else wants its name.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { open, record, repair, verify } from 'pinlane';
import { warningsOf } from '../support/arrays.js';
import { onWindows, root, scratchFolder, underWine, until } from '../support/environment.js';
import { noise } from './support.js';

const device = await open('cpu');
after(() => device.close());
const settings = { device, width: 8, height: 8, fps: 25 };
const { rgba } = noise(8, 8);

/** It waits for its first frame until `end` is called. */
function startRecorder(path) {
  const flags = ['-o', path, '--size', '8x8', '--fps', '25', '--device', 'cpu'];
  const child = spawn(process.execPath, [join(root, 'dist/cli/main.js'), 'record', ...flags], { timeout: 20_000 });
  const ended = Promise.all([once(child, 'exit'), child.stderr.toArray()]).then(([[status], chunks]) => ({
    status,
    stderr: chunks.join(''),
  }));
  return { ended, end: () => (child.stdin.on('error', () => undefined).end(rgba), ended) };
}

async function takeWithOneFrame(path) {
  const take = await record(path, settings);
  await take.frame(rgba);
  await until(() => take.status.frames === 1);
  return take;
}

test('of two recorders that start together one is refused, before any frame has come', async () => {
  const folder = scratchFolder();
  const recorders = [0, 1].map(() => startRecorder(join(folder, 'take.mkv')));
  const refused = await Promise.race(recorders.map(({ ended }) => ended));
  assert.match(refused.stderr, /^error: .*take\.mkv is already being written by process \d+/);
  const statuses = (await Promise.all(recorders.map(({ end }) => end()))).map(({ status }) => status);
  assert.deepEqual([statuses.sort(), fs.readdirSync(folder)], [[0, 1], ['take.mkv']]);
  assert.equal((await verify(join(folder, 'take.mkv'))).frames, 1);
});

test('of many takes that start together exactly one gets the name, which is free again after it', async () => {
  const folder = scratchFolder();
  const path = join(folder, 'take.mkv');
  const outcomes = await Promise.allSettled(Array.from({ length: 5 }, () => record(path, settings)));
  const takes = outcomes.flatMap(({ value }) => value ?? []);
  await Promise.all(takes.map((take) => take.close()));
  assert.equal(takes.length, 1);

  const take = await takeWithOneFrame(path);
  fs.copyFileSync(path, join(folder, 'cut.mkv'));
  await assert.rejects(repair(join(folder, 'cut.mkv'), path), { code: 'INVALID_ARGUMENT', message: /being written/ });
  await take.close();
  assert.deepEqual(fs.readdirSync(folder), ['cut.mkv', 'take.mkv']);
});

test('a file that appears before the first frame is kept', async () => {
  const folder = scratchFolder();
  const path = join(folder, 'take.mkv');
  const recorder = startRecorder(path);
  await until(() => fs.readdirSync(folder).length > 0);
  fs.writeFileSync(path, 'mine');
  const { status, stderr } = await recorder.end();
  assert.deepEqual([status, fs.readFileSync(path, 'utf8'), fs.readdirSync(folder)], [1, 'mine', ['take.mkv']]);
  assert.match(stderr, /already exists/);
});

test('a take that is deleted, replaced or overwritten fails as it goes on, or as it closes', async () => {
  const replace = (path) => (fs.writeFileSync(`${path}.new`, 'mine'), fs.renameSync(`${path}.new`, path));
  const overwrite = (path) => fs.writeFileSync(path, 'mine');
  for (const [harm, event] of [
    // Wine deletes no file that is open, and Windows replaces none.
    ...(underWine ? [] : [[fs.rmSync, /deleted/]]),
    ...(onWindows ? [] : [[replace, /replaced/]]),
    [overwrite, /overwritten/],
  ]) {
    const failure = { code: 'IO', message: new RegExp(`${event.source}.*its frames are lost`) };
    const path = join(scratchFolder(), 'take.mkv');
    const running = await takeWithOneFrame(path);
    harm(path);
    let frames = 0;
    await assert.rejects(
      until(async () => !(await running.frame(rgba)) || ++frames > 200),
      failure,
    );

    const closing = await takeWithOneFrame(path);
    harm(path);
    await assert.rejects(closing.close(), failure);
    if (harm !== fs.rmSync) assert.equal(fs.readFileSync(path, 'utf8'), 'mine');
  }
});

test('a take that is moved goes on, and says so', async () => {
  const folder = scratchFolder();
  const take = await takeWithOneFrame(join(folder, 'take.mkv'));
  fs.renameSync(join(folder, 'take.mkv'), join(folder, 'good.mkv'));
  await take.frame(rgba);
  assert.match((await warningsOf(() => take.close())).join(), /take\.mkv was moved/);
  assert.equal((await verify(join(folder, 'good.mkv'))).frames, 2);
});

test("another format's name gets a warning with the way there, before the first frame", async () => {
  const folder = scratchFolder();
  const ways = {
    'x.mov': /Matroska.* pinlane export take.mkv -o take.mov$/,
    'x.MP4': /Matroska.* ffmpeg -i take.mkv .* take.mp4$/,
    'f-%04d.png': /Matroska.* pinlane export take.mkv -o frames.%06d.png$/,
    'x.avi': /Matroska.* with ffmpeg.$/,
    'x.mkv': /^$/,
  };
  for (const [name, way] of Object.entries(ways)) {
    let take;
    const warnings = await warningsOf(async () => (take = await record(join(folder, name), settings)));
    await take.frame(rgba);
    await take.close();
    assert.match(warnings.join(), way);
  }
  assert.match((await warningsOf(() => repair(join(folder, 'x.mkv'), join(folder, 'y.mov')))).join(), /Matroska/);
});
