import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, test } from 'node:test';
import { exportTake, info, load } from 'pinlane';
import { rateOf } from '#lib/record/export/schedule.js';
import { ffmpeg, ffmpegEncode, ffmpegFrames, ffprobe, hardPictures, newPath, paint, scene } from '../record/support.js';
import { warningsOf } from '../support/arrays.js';
import { root, withoutFfmpeg } from '../support/environment.js';
import { addNumbered, newSequence, numbered, range, takeOf, takeOfPictures } from './support.js';

async function exported(take, options = {}) {
  const sequence = newSequence();
  return { ...sequence, result: await exportTake(take, sequence.pattern, options) };
}

describe('The pictures', () => {
  for (const name of ['1x1', '257x3', 'noise', 'all alpha values, and colour under alpha 0']) {
    test(`equal the frames: ${name}`, async () => {
      const picture = hardPictures[name]();
      assert.deepEqual((await exported(await takeOfPictures([picture]))).pictures(), [picture.rgba]);
    });
  }

  test('are in order when several threads make them, also as ffmpeg reads them', { skip: withoutFfmpeg }, async () => {
    const frames = [0, 1, 1, 2, 3, 1, 4, 5].map((seed) => scene(640, 360, seed));
    const { pattern } = await exported(await takeOfPictures(frames));
    assert.ok(ffmpegFrames(pattern).equals(Buffer.concat(frames.map(({ rgba }) => rgba))));
  });

  test("come from the release's take, with its sound", { skip: withoutFfmpeg }, async () => {
    const take = join(root, 'test/release/files/take.mkv');
    const { pictures, result } = await exported(take);
    assert.deepEqual(Buffer.concat(pictures()), ffmpegFrames(take));
    const samples = (path) => ffmpeg(['-i', path, '-f', 's16le', '-']);
    assert.deepEqual(samples(result.soundFiles[0]), samples(take));
  });

  test("come from ffmpeg's Ut Video without alpha", { skip: withoutFfmpeg }, async () => {
    const [picture, take] = [paint(9, 4, (x, y) => [20 * x, 50 * y, 7, 255]), newPath()];
    ffmpegEncode(picture, [take], false);
    assert.deepEqual((await exported(take)).pictures(), [picture.rgba]);
  });

  test('are named by the pattern, or lie in the folder that is named', async () => {
    const take = await takeOf({ audio: { rate: 8000, channels: 1 } }, (take) => addNumbered(take, 2));
    for (const [name, files] of [
      ['shot_%03d.PNG', ['shot_000.PNG', 'shot_001.PNG', 'shot_sound.wav']],
      ['%d.png', ['0.png', '1.png', 'sound.wav']],
      ['', ['000000.png', '000001.png', 'sound.wav']],
      ['v1.2 at 100%/', ['000000.png', '000001.png', 'sound.wav']],
    ] as const) {
      const { folder } = newSequence();
      await exportTake(take, join(folder, name));
      assert.deepEqual(readdirSync(join(folder, name.endsWith('/') ? name : '')).sort(), files);
    }
  });
});

describe('The rate', () => {
  for (const fps of [60, '60000/1001', 1000, 0.5]) {
    test(`of ${fps} gives 91 files for 91 frames`, async () => {
      const { numbers } = await exported(await takeOf({ fps }, (take) => addNumbered(take, 91)));
      assert.deepEqual(numbers(), range(0, 91));
    });
  }

  test('is the fraction that the take was given', () => {
    const fractions = [
      [60, 1],
      [24000, 1001],
      [60000, 1001],
      [2997, 100],
      [25, 2],
      [1, 1000],
      [1000, 1],
      [100, 7],
    ];
    for (const [frames, seconds] of fractions) {
      // ffmpeg rounds the period down.
      for (const whole of [Math.round, Math.floor])
        assert.deepEqual(rateOf(whole((1e9 * seconds) / frames)), { frames, seconds });
    }
  });

  test('holds a resting picture until the next, and to the end', async () => {
    const take = await takeOf({ fps: 25 }, async (take) => {
      await take.frame(numbered(1));
      await take.frame(numbered(2), { time: 0.56 });
      await take.hold(3);
    });
    assert.deepEqual((await exported(take)).numbers(), [...Array(14).fill(1), ...Array(61).fill(2)]);
    assert.deepEqual((await exported(take, { from: 1, to: 1.2 })).numbers(), Array(5).fill(2));
  });

  test('shows the nearest of frames that come unevenly, and the first from the start', async () => {
    const take = await takeOf({}, async (take) => {
      for (const [number, time] of [0.21, 0.27, 0.31, 0.34, 0.58].entries())
        await take.frame(numbered(number), { time });
    });
    assert.deepEqual((await exported(take)).numbers(), [0, 0, 0, 2, 3, 3, 4]);
  });

  test('can be halved evenly, or doubled', async () => {
    const take = await takeOf({ fps: 60 }, (take) => addNumbered(take, 30));
    assert.deepEqual(
      (await exported(take, { fps: 30 })).numbers(),
      range(0, 15).map((index) => 2 * index),
    );
    assert.deepEqual(
      (await exported(take, { fps: 120 })).numbers(),
      range(0, 60).map((index) => index >> 1),
    );
  });
});

describe('The sound', () => {
  const ramp = (length) => Float32Array.from({ length }, (_, index) => Math.sin(index) * 1.5);
  const withSound = (samples, frames) =>
    takeOf({ audio: { rate: 44100, channels: 2 } }, async (take) => {
      await take.audio(samples);
      await addNumbered(take, frames);
    });
  const samplesOf = async ({ result }) => (await load(result.soundFiles[0])).data;

  test('is exact, and the last picture lasts as long', async () => {
    const samples = ramp(2 * 44123);
    const sequence = await exported(await withSound(samples, 3));
    assert.deepEqual(await samplesOf(sequence), samples);
    assert.deepEqual(sequence.numbers(), [0, 1, ...Array(8).fill(2)]);
  });

  test('is cut where the pictures are', async () => {
    const samples = ramp(2 * 44100);
    const part = await exported(await withSound(samples, 10), { from: 0.32, to: 0.68 });
    assert.deepEqual(part.numbers(), [3, 4, 5, 6]);
    assert.deepEqual(await samplesOf(part), samples.slice(2 * 3 * 4410, 2 * 7 * 4410));
    assert.deepEqual([part.result.from, part.result.seconds, part.result.frames], [0.3, 0.4, 4]);
  });

  test('is silence in a part that has none', async () => {
    const part = await exported(await withSound(ramp(200), 10), { from: 0.8, to: 99 });
    assert.deepEqual(await samplesOf(part), new Float32Array(2 * 8820));
  });

  test('keeps its time when it starts late', { skip: withoutFfmpeg }, async () => {
    const [take, late] = [await withSound(ramp(2 * 4410), 10), newPath()];
    ffmpeg(['-i', take, '-itsoffset', '0.5', '-i', take, '-map', '0:v', '-map', '1:a', '-c', 'copy', late]);
    assert.deepEqual(
      await samplesOf(await exported(late)),
      Float32Array.from([...Array(44100).fill(0), ...ramp(2 * 4410)]),
    );
  });

  test('past 4 GiB is in RF64', { skip: process.platform === 'win32' && 'needs sparse files' }, async () => {
    const take = await takeOf({ fps: 0.01, audio: { rate: 192_000, channels: 64 } }, (take) => addNumbered(take, 1));
    const { arrays } = await info((await exported(take)).result.soundFiles[0]);
    assert.deepEqual(arrays[0].shape, [100 * 192_000, 64]);
  });

  test('has a WAV for each track, with its speakers', { skip: withoutFfmpeg }, async () => {
    const audio = [
      { rate: 8000, channels: 3, channelMask: 0b111, format: 'int16' },
      { rate: 48000, channels: 1 },
    ];
    const tracks = [Int16Array.from({ length: 2400 }, (_, index) => (index % 3 === 2 ? 9000 : 0)), ramp(4800)];
    const take = await takeOf({ audio }, async (take) => {
      for (const [track, samples] of tracks.entries()) await take.audio(samples, { track });
      await addNumbered(take, 1);
    });
    const { soundFiles } = (await exported(take)).result;
    assert.deepEqual(
      soundFiles.map((path) => basename(path)),
      ['sound.wav', 'sound-2.wav'],
    );
    for (const [track, format] of ['s16le', 'f32le'].entries()) {
      assert.deepEqual(ffmpeg(['-i', soundFiles[track], '-f', format, '-']), Buffer.from(tracks[track].buffer));
    }
    assert.equal(ffprobe(soundFiles[0], 'stream=channel_layout').streams[0].channel_layout, '3.0');
  });
});

describe('Alpha', () => {
  const white = paint(1, 1, () => [128, 128, 128, 128]);
  const pixelOf = async (said, options = {}) => [
    ...(await exported(await takeOfPictures([white], { alpha: said }), options)).pictures()[0],
  ];

  test('comes out straight unless asked otherwise', async () => {
    assert.deepEqual(await pixelOf('premultiplied'), [255, 255, 255, 128]);
    assert.deepEqual(await pixelOf('premultiplied', { alpha: 'premultiplied' }), [128, 128, 128, 128]);
    assert.deepEqual(await pixelOf('straight'), [128, 128, 128, 128]);
    assert.deepEqual(await pixelOf('straight', { alpha: 'premultiplied' }), [64, 64, 64, 128]);
    assert.deepEqual(await pixelOf(undefined, { takeAlpha: 'premultiplied' }), [255, 255, 255, 128]);
  });

  test('that is made straight blends back to every premultiplied value', async () => {
    const all = paint(256, 256, (colour, alpha) => [Math.min(colour, alpha), colour, 0, alpha]);
    const [straight] = (await exported(await takeOfPictures([all], { alpha: 'premultiplied' }))).pictures();
    const blended = straight.map((value, at) => (at % 4 === 3 ? value : Math.round((value * straight[at | 3]) / 255)));
    // A colour above its alpha is light that straight alpha cannot hold.
    assert.ok(all.rgba.every((value, at) => blended[at] === Math.min(value, all.rgba[at | 3])));
  });

  test('gets one hint, and only where the pixels look premultiplied and nothing says so', async () => {
    const [bright, shadow, opaque] = [
      [255, 255, 255, 128],
      [0, 0, 0, 90],
      [9, 9, 9, 255],
    ].map((pixel) => paint(1, 1, () => pixel));
    const hints = (pictures, said?, options?) =>
      warningsOf(async () => exported(await takeOfPictures(pictures, { alpha: said }), options));
    const [hint, ...others] = await hints([opaque, white, shadow, white]);
    assert.match(hint, /look premultiplied.*--take-alpha premultiplied/);
    assert.deepEqual(others, []);
    assert.deepEqual(await hints([white, bright, white]), []);
    assert.deepEqual(await hints([shadow, opaque]), []);
    assert.deepEqual(await hints([paint(99, 99, (x, y) => (x + y ? shadow : white).rgba)]), []);
    assert.deepEqual(await hints([white], 'straight'), []);
    assert.deepEqual(await hints([white], 'premultiplied'), []);
    assert.deepEqual(await hints([white], undefined, { takeAlpha: 'straight' }), []);
  });
});
