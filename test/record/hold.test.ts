import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { after, before, describe, test } from 'node:test';
import { open, record, repair, verify } from 'pinlane';
import { Outflow } from '#lib/record/outflow.js';
import { frameFormat } from '#lib/backend/utvideo.js';
import { writeTracks } from '#lib/record/matroska/tracks.js';
import { openSink } from '#lib/record/sink.js';
import { lacks, withoutFfmpeg } from '../support/environment.js';
import { encodeOnCpu, ffmpeg, newPath, noise, paint, readTake, summed } from './support.js';

const device = await open('cpu');
after(() => device.close());
const size = { device, width: 64, height: 36 };
const [red, blue] = [
  [255, 0, 0, 255],
  [0, 0, 255, 255],
].map((colour) => paint(64, 36, () => colour).rgba);

describe('a picture drawn at 0 s, and one at 0.56 s that is held until 3 s', () => {
  const path = newPath();
  const expected = 'r'.repeat(14) + 'b'.repeat(61);
  let status;
  before(async () => {
    const take = await record(path, { ...size, fps: 25 });
    await take.frame(red);
    await take.frame(blue, { time: 0.56 });
    for (const seconds of [1, 3, 2]) await take.hold(seconds);
    status = await take.close();
  });

  /** A letter for the colour of each period. */
  function shown(file, ...options) {
    const pixels = ffmpeg(['-i', file, ...options, '-s', '1x1', '-f', 'rawvideo', '-pix_fmt', 'gray', '-']);
    return Array.from(pixels, (grey) => (grey > 55 ? 'r' : grey > 15 ? 'b' : '-')).join('');
  }

  test('are two frames and three repeats, also after repair', async () => {
    assert.deepEqual([status.frames, status.seconds], [2, 3]);
    const repaired = newPath();
    assert.equal((await repair(path, repaired)).frames, 2);
    for (const file of [path, repaired]) {
      const { ok, frames, seconds } = await verify(file);
      assert.deepEqual([ok, frames, seconds], [true, 2, 3]);
      const { repeats, coded } = await readTake(file);
      assert.deepEqual(repeats, [
        { time: 520, data: coded[0] },
        { time: 2920, data: coded[1] },
        { time: 2960, data: coded[1] },
      ]);
    }
  });

  test('last in ffmpeg', { skip: withoutFfmpeg }, () => {
    assert.equal(shown(path, '-vf', 'fps=25'), expected);
    assert.equal(shown(path, '-vsync', 'cfr'), expected);
  });

  test('last in melt', { skip: lacks('ffmpeg', 'melt') }, () => {
    const output = newPath();
    execFileSync('melt', ['-silent', path, '-consumer', `avformat:${output}`, 'vcodec=ffv1', 'an=1'], {
      stdio: 'ignore',
    });
    assert.equal(shown(output), expected);
  });

  test('last in mpv, also after a seek into a rest', { skip: lacks('ffmpeg', 'mpv') }, () => {
    const play = (...options) => {
      const output = newPath();
      execFileSync('mpv', ['--no-config', '--really-quiet', path, ...options, '--ovc=ffv1', `--o=${output}`]);
      return output;
    };
    // The file that mpv writes gives its last frame no length.
    assert.match(shown(play(), '-vf', 'fps=25'), /^r{14}b{60,61}$/);
    assert.equal(shown(play('--start=0.3', '--frames=1')), 'r');
    assert.equal(shown(play('--start=2', '--frames=1')), 'b');
  });
});

test('a frame comes when a hold ends, or cuts it short; a slow program has no repeats', async () => {
  const path = newPath();
  const take = await record(path, { ...size, fps: 50 });
  await take.frame(red);
  await take.hold(1);
  await take.frame(blue);
  await take.hold(9);
  for (const time of [1.1, 1.2]) await take.frame(red, { time });
  await assert.rejects(take.hold(NaN), { code: 'INVALID_ARGUMENT' });
  assert.equal((await take.close()).seconds, 1.22);
  await assert.rejects(take.hold(10), { code: 'DISPOSED' });
  const { times, repeats } = await readTake(path);
  assert.deepEqual([times, repeats.map(({ time }) => time)], [[0, 1000, 1100, 1200], [980]]);
});

test('a stream gets its repeat after more sound than the ring holds', async () => {
  const stream = new PassThrough();
  const bytes = buffer(stream);
  const take = await record(stream, { ...size, fps: 25, audio: { rate: 48000, channels: 2 } });
  await take.frame(noise(64, 36).rgba);
  await take.audio(new Float32Array(2 * 48000 * 50).fill(0.5));
  await take.hold(50);
  await take.close();
  const path = newPath();
  writeFileSync(path, await bytes);
  const { repeats, coded } = await readTake(path);
  assert.deepEqual(
    repeats,
    [49_920, 49_960].map((time) => ({ time, data: coded[0] })),
  );
});

test('frames that are larger than the ring are repeated too', async () => {
  const frames = await encodeOnCpu([noise(128, 64, 1), noise(128, 64, 2)]);
  const path = newPath();
  const layout = { tracks: writeTracks(frameFormat(128, 64), 25, []), videoTrack: 1, tickNanoseconds: 1e6 };
  const outflow = new Outflow(layout, new Uint8Array(16384), await openSink(path), () => undefined);
  frames.forEach((frame, index) => {
    const fetch = async (offset, piece) => frame.copy(piece, 0, offset);
    outflow.addFrame(
      { encoded: Promise.resolve(summed(frame)), fetch, release() {} },
      { tick: 40 * index, end: 0 },
      [],
    );
  });
  outflow.addRepeat({ tick: 960, end: 1 }, []);
  await outflow.finish(1);
  assert.deepEqual((await readTake(path)).repeats, [{ time: 960, data: frames[1] }]);
});
