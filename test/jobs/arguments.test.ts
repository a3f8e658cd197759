import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fftFile, load, record, recordProgram, repair, save, verify } from 'pinlane';
import { scratchFolder } from '../support/environment.js';

test('calls on files refuse an argument too many, and a signal or a callback that is none', async () => {
  const folder = scratchFolder();
  const [array, take, newArray, newTake] = ['a.npy', 'a.mkv', 'b.npy', 'b.mkv'].map((name) => join(folder, name));
  const [values, pixel] = [Float32Array.of(1, 2), new Uint8Array(4)];
  const settings = { width: 1, height: 1, fps: 1, audio: { rate: 2, channels: 1 } };
  const refused = (call) => assert.rejects(call, { name: 'PinlaneError', code: 'INVALID_ARGUMENT' }, String(call));
  await save(array, values);
  const running = await record(take, settings);
  try {
    await running.frame(pixel);
    await refused(() => running.frame(pixel, {}, 5));
    await refused(() => running.audio(values, 0.5));
  } finally {
    await running.close();
  }
  for (const call of [
    () => load(array, {}, 'float32'),
    () => load(array, { key: 1 }),
    () => save(newArray, values, undefined, { compress: true }),
    () => fftFile(array, newArray, {}, { inverse: true }),
    () => record(newTake, settings, { flip: true }),
    () => recordProgram(newTake, ['true'], {}, 10),
    () => recordProgram(newTake, ['true'], { signal: 1 }),
    () => recordProgram(newTake, ['true'], { onStatus: 1 }),
    () => verify(take, {}, true),
    () => verify(take, { signal: 1 }),
    () => verify(take, { onProgress: 'log' }),
    () => repair(take, newTake, {}, true),
    () => repair(take, newTake, { signal: {} }),
    () => repair(take, newTake, { onProgress: 1 }),
  ]) {
    await refused(call);
  }
  assert.deepEqual(readdirSync(folder), ['a.mkv', 'a.npy']);
});
