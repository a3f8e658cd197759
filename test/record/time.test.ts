import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { open, record, verify } from 'pinlane';
import { SoundQueue } from '#lib/record/sound.js';
import { Timeline } from '#lib/record/timeline.js';
import { until, withoutFfmpeg } from '../support/environment.js';
import { ffmpeg, ffprobe, newPath, readTake } from './support.js';

const device = await open('cpu');
after(() => device.close());
const dot = { device, width: 1, height: 1 };
const [black, white] = [Uint8Array.of(0, 0, 0, 255), Uint8Array.of(255, 255, 255, 255)];

test('after an hour at 60000/1001 each frame still has the sound of its own time', () => {
  const timeline = new Timeline(60000 / 1001);
  const sound = new SoundQueue([{ rate: 48000, channels: 1, format: 'int16' }]);
  const second = new Int16Array(48000);
  for (let frame = 0; frame < 216_000; frame++) {
    if (sound.heldBytes < 4000) sound.add(second);
    const { tick, end } = timeline.advance(undefined);
    const [block] = sound.take(end);
    // A frame lasts 1001/60 ms. Only an exact half may round either way.
    if (Math.abs(60 * tick - 1001 * frame) > 30 || Math.abs(block.time - tick) > 1) assert.fail(`frame ${frame}`);
  }
  assert.equal(sound.end, (216_000 * 1001) / 60000);
});

test('ffmpeg shows a flash and a click together, an hour into a take', { skip: withoutFfmpeg }, async () => {
  const path = newPath();
  const rate = 600;
  const take = await record(path, { ...dot, fps: '60000/1001', audio: { rate, channels: 1 } });
  const flashAt = (216_000 * 1001) / 60000;
  const samples = new Float32Array(Math.round(flashAt * rate) + 30);
  samples[Math.round(flashAt * rate)] = 1;
  await take.audio(samples);
  await take.frame(black);
  await take.frame(black, { time: (215_990 * 1001) / 60000 });
  for (let frame = 215_991; frame <= 216_001; frame++) await take.frame(frame === 216_000 ? white : black);
  await take.close();

  const times = ffprobe(path, 'packet=pts_time', '-select_streams', 'v').packets.map(({ pts_time }) =>
    Number(pts_time),
  );
  const greys = ffmpeg(['-i', path, '-vsync', 'passthrough', '-f', 'rawvideo', '-pix_fmt', 'rgba', '-']);
  const flash = times[greys.findIndex((value, index) => index % 4 === 0 && value === 255) / 4];
  // Resampling by timestamps would add or remove samples if the blocks' times disagreed with their count.
  const heard = ffmpeg(['-i', path, '-af', 'aresample=async=1:min_hard_comp=0.005', '-f', 'f32le', '-']);
  const click = new Float32Array(new Uint8Array(heard).buffer).findIndex((sample) => sample > 0.5) / rate;
  assert.deepEqual([flash, click], [3603.6, 3603.6]);
});

test('frames keep their own times, and two in one millisecond both stay', async () => {
  const path = newPath();
  const take = await record(path, { ...dot, fps: 10 });
  for (const time of [0.25, 0.2501, undefined, 90]) await take.frame(black, { time });
  await take.close();
  assert.deepEqual((await readTake(path)).times, [250, 251, 350, 90_000]);
  assert.equal((await verify(path)).seconds, 90.1);
});

test('both kinds of sample come back exactly, whenever they are given', { skip: withoutFfmpeg }, async () => {
  const shorts = Int16Array.from({ length: 9000 }, (_, index) => index * 37 - 32768);
  const floats = Float32Array.from(shorts, (sample) => sample / 30011);
  for (const [samples, format, raw] of [
    [shorts, 'int16', 's16le'],
    [shorts, undefined, 's16le'],
    [floats, undefined, 'f32le'],
  ]) {
    const path = newPath();
    const take = await record(path, { ...dot, fps: 30, audio: { rate: 44100, channels: 2, format } });
    const early = samples.slice(0, 4000);
    await take.audio(early);
    early.fill(0);
    for (let frame = 0; frame < 3; frame++) await take.frame(black);
    await take.audio(samples.subarray(4000));
    await take.close();
    assert.ok(ffmpeg(['-i', path, '-f', raw, '-']).equals(Buffer.from(samples.buffer)));
  }
});

test('a slow renderer that blocks the event loop has each frame saved before it draws the next', async () => {
  await using take = await record(newPath(), { ...dot, fps: 30 });
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
  await take.frame(black);
  assert.equal(take.status.frames, 1);
});

test('samples that would be changed or misplaced are refused', async () => {
  await using take = await record(newPath(), { ...dot, fps: 30, audio: { rate: 8000, channels: 2, format: 'int16' } });
  await assert.rejects(take.audio(new Float32Array(2)), { code: 'INVALID_ARGUMENT', message: /format is int16/ });
  await assert.rejects(take.audio(new Int16Array(3)), { message: /among 2 channels/ });
  await assert.rejects(take.audio([0, 0]), { message: /Int16Array or a Float32Array/ });
});

test('sound is saved while no frames come, and when it runs far ahead', async () => {
  const path = newPath();
  await using take = await record(path, { ...dot, fps: 30, audio: { rate: 8000, channels: 1 } });
  await take.frame(black);
  await take.audio(new Float32Array(2000));
  await until(() => take.status.bytes > 8000);
  assert.equal((await verify(path)).audio.samples, 2000);
  await take.audio(new Float32Array(5_000_000));
  await until(() => take.status.bytes > 20_000_000);
});
