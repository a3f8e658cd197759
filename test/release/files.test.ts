// The release 0.1.0 wrote files/ by calling `writeFiles`. They stand for what users have on disk: never write them anew.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { load, open, record, repair, save, verify } from 'pinlane';
import { readTake } from '../record/support.js';
import { root, scratchFolder } from '../support/environment.js';

const ramp = (count) => Array.from({ length: count }, (_, index) => 3 * index - 7);
const ARRAYS = {
  'array.npy': [{ data: Float32Array.from(ramp(12)), shape: [2, 3], dtype: 'complex64' }, {}],
  'stored.npz': [{ data: BigInt64Array.from(ramp(6), BigInt), shape: [3, 2], dtype: 'int64' }, {}],
  'compressed.npz': [
    { data: Int16Array.from(ramp(6)), shape: [6], dtype: 'int16' },
    { key: 'x', compress: true },
  ],
  'stored.mat': [{ data: Float64Array.from(ramp(48)), shape: [2, 3, 4], dtype: 'complex128' }, {}],
  'compressed.mat': [
    { data: Int32Array.from(ramp(6)), shape: [2, 3], dtype: 'int32' },
    { key: 'x', compress: true },
  ],
} as const;
const FRAMES = [0, 1, 2].map((frame) => Buffer.from(ramp(4 * 5 * 3).map((value) => value * value + frame)));
const SOUND = Int16Array.from(ramp(2 * 240));

async function writeFiles(folder) {
  for (const [name, [array, options]] of Object.entries(ARRAYS)) await save(join(folder, name), array, options);
  await using device = await open('cpu');
  const audio = { rate: 8000, channels: 2, format: 'int16' } as const;
  await using take = await record(join(folder, 'take.mkv'), { device, width: 5, height: 3, fps: 100, audio });
  await take.audio(SOUND);
  for (const frame of FRAMES) await take.frame(frame);
}

async function assertWhole(path) {
  const { ok, problems, closed, indexed, width, height, alpha, fps, frames, audio } = await verify(path);
  assert.deepEqual([ok, problems, closed, indexed], [true, [], true, true]);
  assert.deepEqual([width, height, alpha, fps, frames], [5, 3, true, 100, 3]);
  assert.deepEqual([audio.rate, audio.channels, audio.samples], [8000, 2, 240]);
  const take = await readTake(path);
  assert.deepEqual([take.frames, take.times], [FRAMES, [0, 10, 20]]);
  assert.deepEqual(Buffer.concat(take.sound.map(({ data }) => data)), Buffer.from(SOUND.buffer));
}

const today = scratchFolder();
await writeFiles(today);

for (const [writer, folder] of [
  ['the release', join(root, 'test/release/files')],
  ['the same calls today', today],
]) {
  describe(`Files written by ${writer}`, () => {
    for (const [name, [array, { key }]] of Object.entries(ARRAYS)) {
      test(`${name} opens whole`, async () => assert.deepEqual(await load(join(folder, name), { key }), array));
    }

    test('the take opens whole', () => assertWhole(join(folder, 'take.mkv')));

    test('the take is whole again after the end of its index is lost and repaired', async () => {
      const [cut, repaired] = ['cut.mkv', 'repaired.mkv'].map((name) => join(scratchFolder(), name));
      writeFileSync(cut, readFileSync(join(folder, 'take.mkv')).subarray(0, -3));
      await repair(cut, repaired);
      await assertWhole(repaired);
    });
  });
}
