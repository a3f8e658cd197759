import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { open, record, repair, verify } from 'pinlane';
import { WavFeed } from '#lib/record/wav-feed.js';
import { withoutFfmpeg } from '../support/environment.js';
import { ffmpeg, ffprobe, newPath } from './support.js';

const device = await open('cpu');
after(() => device.close());
const dot = { device, width: 1, height: 1, fps: 10 };
const pixel = Uint8Array.of(128, 128, 128, 128);

async function recordDot(options, addSound?) {
  const path = newPath();
  await using take = await record(path, { ...dot, ...options });
  await addSound?.(take);
  for (let frame = 0; frame < 5; frame++) await take.frame(pixel);
  return path;
}

test('a take says of its alpha what it was told, and nothing otherwise', async () => {
  for (const alpha of ['straight', 'premultiplied', undefined]) {
    const [path, repaired] = [await recordDot({ alpha }), newPath()];
    await repair(path, repaired);
    for (const file of [path, repaired]) assert.equal((await verify(file)).alphaMode, alpha ?? null);
  }
  await assert.rejects(recordDot({ alpha: true }), { message: /alpha.*straight.*premultiplied/ });
});

test(
  "ffmpeg is promised no alpha beside the frames, and its copy keeps the take's word",
  { skip: withoutFfmpeg },
  async () => {
    const [path, copy] = [await recordDot({ alpha: 'premultiplied' }), newPath()];
    const { streams, format } = ffprobe(path, 'stream=pix_fmt:stream_tags:format_tags=ALPHA');
    assert.deepEqual(
      [streams[0].pix_fmt, streams[0].tags ?? {}, format.tags],
      ['gbrap', {}, { ALPHA: 'premultiplied' }],
    );
    ffmpeg(['-i', path, '-c', 'copy', copy]);
    assert.equal((await verify(copy)).alphaMode, 'premultiplied');
  },
);

test('each track of sound comes back exactly, under its name', { skip: withoutFfmpeg }, async () => {
  const voice = Int16Array.from({ length: 30_000 }, (_, index) => index - 9000);
  const music = Float32Array.from({ length: 2 * 22_050 }, (_, index) => Math.sin(index));
  const audio = [
    { rate: 8000, channels: 1, format: 'int16', name: 'voice' },
    { rate: 44100, channels: 2 },
  ];
  const path = await recordDot({ audio }, async (take) => {
    await take.audio(music, { track: 1 });
    await take.audio(voice);
    await assert.rejects(take.audio(voice, { track: 2 }), { message: /no track 2.*0 to 1/ });
  });
  assert.ok(ffmpeg(['-i', path, '-map', 'a:0', '-f', 's16le', '-']).equals(Buffer.from(voice.buffer)));
  assert.ok(ffmpeg(['-i', path, '-map', 'a:1', '-f', 'f32le', '-']).equals(Buffer.from(music.buffer)));
  assert.equal(ffprobe(path, 'stream_tags=title').streams[1].tags.title, 'voice');
  assert.deepEqual((await verify(path)).audioTracks, [
    { rate: 8000, channels: 1, samples: 30_000, channelMask: null, name: 'voice' },
    { rate: 44100, channels: 2, samples: 22_050, channelMask: null, name: null },
  ]);
});

test('the centre of a 3.0 WAV is heard in a stereo mix of the take', { skip: withoutFfmpeg }, async () => {
  for (const codec of ['pcm_s16le', 'pcm_f32le']) {
    const wav = newPath('wav');
    ffmpeg(['-f', 'lavfi', '-i', 'aevalsrc=0|0|0.5:c=3.0:s=8000:d=0.5', '-c:a', codec, wav]);
    using feed = await WavFeed.open(wav);
    const path = await recordDot({ audio: feed.options }, (take) => feed.finish(take, 0.5));
    const mix = (file) => ffmpeg(['-i', file, '-ac', '2', '-f', 's16le', '-']);
    assert.ok(mix(path).readInt16LE(400) > 5000 && mix(path).equals(mix(wav)));
    assert.equal(ffprobe(path, 'stream=channel_layout').streams[1].channel_layout, '3.0');
    const [{ channelMask, samples }] = (await verify(path)).audioTracks;
    assert.deepEqual([channelMask, samples], [0b111, 4000]);
  }
});

test('a layout that does not fit, and more tracks than a take holds, are refused', async () => {
  const stereo = { rate: 8000, channels: 2 };
  await assert.rejects(recordDot({ audio: { ...stereo, channelMask: 7 } }), { message: /each of the 2 channels/ });
  await assert.rejects(recordDot({ audio: Array(126).fill(stereo) }), { message: /at most 125 tracks/ });
  const path = await recordDot({ audio: Array(125).fill(stereo) }, (take) =>
    take.audio(new Int16Array(2), { track: 124 }),
  );
  assert.equal((await verify(path)).audioTracks[124].samples, 1);
});
