import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { exportTake } from 'pinlane';
import { ffmpeg, ffmpegFrames, ffprobe, newPath, paint } from '../record/support.js';
import { scratchFolder, withoutFfmpeg } from '../support/environment.js';
import { takeOf, takeOfPictures } from './support.js';

function assertNear(actual, expected, tolerance) {
  assert.ok(
    expected.every((value, index) => Math.abs(actual[index] - value) <= tolerance),
    `${[...actual]} is not ${expected}`,
  );
}

async function movieOf(take, options = {}) {
  const path = newPath('mov');
  await exportTake(take, path, options);
  return path;
}

describe('ProRes', { skip: withoutFfmpeg }, () => {
  for (const [width, height] of [
    [1280, 720],
    [33, 17],
  ]) {
    test(`of ${width}x${height} keeps its colour, by its tags and in an editor that assumes BT.709`, async () => {
      const path = await movieOf(await takeOfPictures([paint(width, height, () => [40, 200, 60, 255])]));
      const tags = 'stream=codec_tag_string,width,height,color_range,color_space,color_transfer,color_primaries';
      assert.deepEqual(ffprobe(path, tags).streams[0], {
        ...{ codec_tag_string: 'ap4h', width, height, color_range: 'tv' },
        ...{ color_space: 'bt709', color_transfer: 'bt709', color_primaries: 'bt709' },
      });
      const assumed = ffmpeg([
        '-i',
        path,
        '-vf',
        'scale=in_color_matrix=bt709',
        '-f',
        'rawvideo',
        '-pix_fmt',
        'rgba',
        '-',
      ]);
      for (const rgba of [ffmpegFrames(path), assumed]) {
        assertNear(rgba.subarray(-4), [40, 200, 60], 2);
        assert.equal(rgba.at(-1), 255);
      }
    });
  }

  test('of premultiplied white is white over white', async () => {
    const take = await takeOfPictures([paint(16, 16, () => [128, 128, 128, 128])], { alpha: 'premultiplied' });
    assertNear(ffmpegFrames(await movieOf(take)).subarray(0, 4), [255, 255, 255, 128], 1);
  });

  test('has a constant rate through a rest, and each track with its speakers', async () => {
    const audio = [
      { rate: 48000, channels: 3, channelMask: 0b111, format: 'int16', name: 'Voice; "one"' },
      { rate: 44100, channels: 2 },
    ];
    const centre = Int16Array.from({ length: 3 * 48000 }, (_, index) => (index % 3 === 2 ? 9000 : 0));
    const take = await takeOf({ width: 16, height: 16, fps: '30000/1001', audio }, async (take) => {
      await take.audio(centre);
      await take.audio(new Float32Array(2 * 44100).fill(0.25), { track: 1 });
      await take.frame(paint(16, 16, () => [0, 0, 0, 255]).rgba);
      await take.frame(paint(16, 16, () => [255, 255, 255, 255]).rgba, { time: 0.56 });
      await take.hold(3);
    });
    const folder = scratchFolder();
    const path = join(folder, '-a:b %d.mov');
    const { frames, bytes } = await exportTake(take, path);
    assert.deepEqual([frames, bytes, readdirSync(folder).length], [90, statSync(path).size, 1]);
    const [video, first, second] = ffprobe(path, 'stream:stream_tags').streams;
    assert.deepEqual([video.r_frame_rate, video.avg_frame_rate, video.nb_frames], ['30000/1001', '30000/1001', '90']);
    assert.equal(Math.floor(ffmpegFrames(path).findIndex((value, at) => at % 4 === 0 && value > 128) / 1024), 17);
    assert.deepEqual(
      [first.codec_name, first.channel_layout, first.tags.handler_name],
      ['pcm_s16le', '3.0', audio[0].name],
    );
    assert.deepEqual([second.codec_name, second.channel_layout, second.sample_rate], ['pcm_s24le', 'stereo', '44100']);
    assert.deepEqual(ffmpeg(['-i', path, '-map', '0:a:0', '-f', 's16le', '-']), Buffer.from(centre.buffer));
    assert.ok(ffmpeg(['-i', path, '-map', '0:a:0', '-ac', '2', '-f', 's16le', '-']).readInt16LE(4000) > 2000);
  });
});
