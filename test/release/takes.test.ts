// `writeTake` wrote files/take-format-2.mkv. It stands for what users have on disk: never write it anew.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { open, record, repair, verify } from 'pinlane';
import { newPath, readTake } from '../record/support.js';
import { root } from '../support/environment.js';

const [FORMAT_1, FORMAT_2] = ['take.mkv', 'take-format-2.mkv'].map((name) => join(root, 'test/release/files', name));
const FRAMES = [0, 1, 2].map((frame) => Buffer.from(Array.from({ length: 4 * 5 * 3 }, (_, at) => at * at + frame)));
const VOICE = Int16Array.from({ length: 100 }, (_, at) => 300 * at - 9000);
const SURROUND = Float32Array.from({ length: 3 * 50 }, (_, at) => at / 256);

async function writeTake(path) {
  await using device = await open('cpu');
  const audio = [
    { rate: 100, channels: 1, format: 'int16', name: 'voice' },
    { rate: 50, channels: 3, channelMask: 0b111 },
  ] as const;
  await using take = await record(path, { device, width: 5, height: 3, fps: 10, audio, alpha: 'premultiplied' });
  await take.audio(VOICE);
  await take.audio(SURROUND, { track: 1 });
  for (const [frame, time] of [0, 0.1, 0.5].entries()) await take.frame(FRAMES[frame], { time });
  await take.hold(1);
  return path;
}

for (const [writer, find] of [
  ['an earlier version', () => FORMAT_2],
  ['the same calls today', () => writeTake(newPath())],
]) {
  test(`a take of format 2 that ${writer} wrote opens whole`, async () => {
    const path = await find();
    const { problems, checksums, alphaMode, frames, seconds, audioTracks } = await verify(path);
    assert.deepEqual([problems, checksums, alphaMode, frames, seconds], [[], true, 'premultiplied', 3, 1]);
    assert.deepEqual(
      audioTracks.map(({ name, channelMask }) => name ?? channelMask),
      ['voice', 0b111],
    );
    const take = await readTake(path);
    assert.deepEqual([take.frames, take.times], [FRAMES, [0, 100, 500]]);
    for (const [index, samples] of [VOICE, SURROUND].entries()) {
      const blocks = take.sound.filter(({ track }) => track === 2 + index);
      assert.deepEqual(Buffer.concat(blocks.map(({ data }) => data)), Buffer.from(samples.buffer));
    }
  });
}

test('a take of format 1 has no checksums and no alpha mode, and its repaired copy has checksums', async () => {
  const { checksums, alphaMode } = await verify(FORMAT_1);
  const copy = newPath();
  await repair(FORMAT_1, copy);
  assert.deepEqual([checksums, alphaMode, (await verify(copy)).checksums], [false, null, true]);
});

test('a frame of format 1 whose time is out of order is found and left out', async () => {
  const [damaged, copy] = [newPath(), newPath()];
  const { ends, coded } = await readTake(FORMAT_1);
  const bytes = readFileSync(FORMAT_1);
  bytes.writeInt16BE(-15, ends[2] - coded[2].length - 3);
  writeFileSync(damaged, bytes);
  assert.deepEqual((await verify(damaged)).problems, ['Frame 2, at 0.005 s, is earlier than the one before it.']);
  assert.equal((await repair(damaged, copy)).damagedFrames, 1);
  assert.deepEqual((await readTake(copy)).times, [0, 10]);
});
