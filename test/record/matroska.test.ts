import assert from 'node:assert/strict';
import { existsSync, linkSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { before, describe, test } from 'node:test';
import fc from 'fast-check';
import { frameFormat } from '#lib/backend/utvideo.js';
import { children, Id, readHeader, sizeBytes } from '#lib/record/matroska/ebml.js';
import { readHead, readParts } from '#lib/record/matroska/reader.js';
import { writeTracks } from '#lib/record/matroska/tracks.js';
import { MatroskaWriter } from '#lib/record/matroska/writer.js';
import { repair } from '#lib/record/repair.js';
import { verify } from '#lib/record/verify.js';
import { withoutFfmpeg } from '../support/environment.js';
import { encodeOnCpu, ffmpeg, ffmpegEncode, ffmpegFrames, ffprobe, newPath, readTake } from './support.js';
import { scene, summed } from './support.js';

const images = [0, 1, 2, 3, 4, 5].map((seed) => scene(40, 36, seed));
const rgbaOf = (...indices) => Buffer.concat(indices.map((index) => images[index].rgba));
const soundOf = (index) => Buffer.alloc(2 * 320, index + 1);
let frames, unclosed, closed, ends;

function newWriter(audio?) {
  const tracks = writeTracks(frameFormat(40, 36), 25, audio ? [audio] : []);
  return new MatroskaWriter({ tracks, videoTrack: 1, tickNanoseconds: 1e6 });
}

function saved(bytes) {
  const path = newPath();
  writeFileSync(path, bytes);
  return path;
}

async function partsOf(bytes) {
  const source = { name: 'take', size: bytes.length, read: async (at, into) => void bytes.copy(into, 0, at) };
  const parts = [];
  for await (const part of readParts(source, await readHead(source))) parts.push(part);
  return parts;
}

before(async () => {
  frames = await encodeOnCpu(images);
  const writer = newWriter({ rate: 8000, channels: 1, format: 'int16' });
  unclosed = writer.header;
  ends = frames.map((frame, index) => {
    const sound = { track: 2, time: 40 * index, data: soundOf(index) };
    unclosed = Buffer.concat([unclosed, writer.beforeFrame(40 * index, summed(frame), [sound]), frame]);
    return unclosed.length;
  });
  const index = writer.index(unclosed.length);
  closed = Buffer.concat([unclosed, index]);
  for (const { position, bytes } of writer.closingPatches(unclosed.length, index.length, 240)) {
    closed.set(bytes, position);
  }
});

describe('the writer', () => {
  test('a size is never written as the mark for an unknown one', () => {
    assert.deepEqual(
      [126, 127, 16383].map((size) => sizeBytes(size).toString('hex')),
      ['fe', '407f', '203fff'],
    );
  });

  test('ffmpeg finds the pictures, the sound, the rate and the duration', { skip: withoutFfmpeg }, () => {
    const path = saved(closed);
    assert.ok(ffmpegFrames(path).equals(rgbaOf(0, 1, 2, 3, 4, 5)));
    assert.ok(ffmpeg(['-i', path, '-f', 's16le', '-']).equals(Buffer.concat(images.map((_, index) => soundOf(index)))));
    const { streams, format } = ffprobe(path, 'stream=pix_fmt,r_frame_rate:format=duration');
    assert.deepEqual([streams[0].pix_fmt, streams[0].r_frame_rate, format.duration], ['gbrap', '25/1', '0.240000']);
  });

  test('ffmpeg seeks by the index to a frame past 4 GiB', { skip: withoutFfmpeg }, async () => {
    const writer = newWriter();
    const path = newPath();
    const file = await open(path, 'w');
    const put = (position, bytes) => file.write(bytes, 0, bytes.length, position);
    await put(0, writer.header);
    for (const [index, frame] of frames.entries()) {
      // A hole in the file stands in for hours of frames.
      if (index === 5) await put(writer.position, writer.beforeFrame(100_000, { bytes: 2 ** 32, crc: 0 }));
      const time = index < 5 ? 2000 * index : 200_000;
      await put(writer.position, Buffer.concat([writer.beforeFrame(time, summed(frame)), frame]));
    }
    const index = writer.index(writer.position);
    await put(writer.position, index);
    for (const patch of writer.closingPatches(writer.position, index.length, 200_040)) {
      await put(patch.position, patch.bytes);
    }
    await file.close();
    assert.ok(ffmpeg(['-ss', '200', '-i', path, '-f', 'rawvideo', '-pix_fmt', 'rgba', '-']).equals(rgbaOf(5)));
    const { frames: count, problems } = await verify(path);
    assert.equal(count, 7);
    assert.deepEqual(problems, ['Frame 5, at 100.000 s, is damaged: it is larger than any frame of this size.']);
  });

  test('the index of a long take is thinned evenly', () => {
    const writer = newWriter();
    for (let frame = 0; frame < 70_000; frame++) writer.beforeFrame(frame, { bytes: 1000, crc: 0 });
    const index = writer.index(writer.position);
    const times = children(index.subarray(readHeader(index).headerBytes), Id.CuePoint)
      .map((point) => children(point, Id.CueTime)[0])
      .map((time) => time.readUIntBE(0, time.length));
    assert.deepEqual(
      times,
      Array.from({ length: 17_500 }, (_, cue) => 4 * cue),
    );
  });

  test('sound far from any frame keeps its time and its order', async () => {
    const writer = newWriter({ rate: 8000, channels: 1, format: 'int16' });
    const times = [0, 40_000, 79_500, 80_010];
    const sound = times.map((time) => ({ track: 2, time, data: soundOf(0) }));
    const parts = await partsOf(
      Buffer.concat([writer.header, writer.beforeFrame(80_000, { bytes: 3, crc: 0 }, sound), Buffer.alloc(3)]),
    );
    assert.deepEqual(
      parts.map(({ time }) => time),
      [...times, 80_000],
    );
  });
});

describe('the reader', () => {
  test('a file cut at any byte gives exactly its whole frames', async () => {
    const property = fc.asyncProperty(
      fc.nat(ends.length - 2),
      fc.integer({ min: -3, max: 700 }),
      async (frame, past) => {
        const size = ends[frame] + past;
        const parts = await partsOf(unclosed.subarray(0, size));
        const found = parts.filter(({ track }) => track === 1).map(({ position, bytes }) => position + bytes);
        assert.deepEqual(
          found,
          ends.filter((end) => end <= size),
        );
        assert.ok(parts.every(({ kind }) => kind !== 'unreadable'));
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 200 });
  });

  test('any damage gives parts inside the file or an error of ours', async () => {
    const place = fc.oneof(fc.nat(ends[0] - frames[0].length), fc.integer({ min: ends[2], max: ends[2] + 20 }));
    const property = fc.asyncProperty(place, fc.uint8Array({ minLength: 1, maxLength: 4 }), async (at, junk) => {
      const copy = Buffer.from(closed);
      copy.set(junk, at);
      const parts = await partsOf(copy).catch((error) => {
        assert.match(error.code, /^(BAD_FILE|UNSUPPORTED)$/);
        return [];
      });
      assert.ok(parts.every(({ position, bytes }) => bytes >= 0 && position + bytes <= copy.length));
    });
    await fc.assert(property, { seed: 4, numRuns: 400 });
  });
});

describe('verify', () => {
  test('describes a finished take', async () => {
    assert.deepEqual(await verify(saved(closed)), {
      ...{
        ok: true,
        problems: [],
        damagedFrames: 0,
        checksums: true,
        closed: true,
        indexed: true,
        cutBytes: 0,
        bytes: closed.length,
      },
      ...{ width: 40, height: 36, alpha: true, fps: 25, frames: 6, seconds: 0.24 },
      audio: { rate: 8000, channels: 1, samples: 1920 },
      audioTracks: [{ rate: 8000, channels: 1, samples: 1920, channelMask: null, name: null }],
      alphaMode: null,
    });
  });

  test('accepts a take that was killed, and not a finished one that lost its end', async () => {
    const killed = await verify(saved(unclosed.subarray(0, ends[3] - 10)));
    assert.deepEqual([killed.ok, killed.closed, killed.indexed, killed.frames], [true, false, false, 3]);
    assert.ok(killed.cutBytes > frames[3].length - 10);
    assert.match((await verify(saved(closed.subarray(0, ends[3])))).problems[0], /finished, but its last .* missing/);
  });

  test('names a damaged frame, and goes on after damaged structure', async () => {
    const copy = Buffer.from(closed)
      .fill(0, ends[1] - 60, ends[1] - 10)
      .fill(0, ends[2], ends[2] + 30);
    const { ok, frames: count, damagedFrames, problems } = await verify(saved(copy));
    assert.deepEqual([ok, count, damagedFrames], [false, 5, 1]);
    assert.match(problems.join('\n'), /Frame 1, at 0.040 s, is damaged: rows 18 to 35 of its alpha plane/);
    assert.match(problems.join('\n'), new RegExp(`from byte ${ends[2]} on are unreadable`));
  });

  test("reads ffmpeg's files, and says what another file holds", { skip: withoutFfmpeg }, async () => {
    const piped = await verify(saved(ffmpegEncode(images[0], ['-f', 'matroska', '-'], false)));
    assert.deepEqual([piped.ok, piped.frames, piped.alpha], [true, 1, false]);
    const other = newPath();
    ffmpeg(['-i', saved(closed), '-c:v', 'ffv1', other]);
    await assert.rejects(verify(other), { code: 'UNSUPPORTED', message: /FFV1/ });
  });

  test('refuses what is no recording', async () => {
    await assert.rejects(verify(saved('')), { code: 'BAD_FILE', message: /not a Matroska file/ });
    await assert.rejects(verify(saved(closed.subarray(0, 200))), { code: 'BAD_FILE', message: /header/ });
    await assert.rejects(verify(newPath()), { code: 'IO', message: /no such file/ });
  });
});

describe('repair', () => {
  test('makes of an unclosed take the file that closing would have made', async () => {
    const output = newPath();
    const { frames: count, lostBytes } = await repair(saved(unclosed), output);
    assert.deepEqual([count, lostBytes], [6, 0]);
    assert.ok(readFileSync(output).equals(closed));
  });

  test('leaves out a cut frame, one that ends in zeros, and an unreadable stretch', async () => {
    const cases = [
      [unclosed.subarray(0, ends[4] - 1), [0, 1, 2, 3]],
      [Buffer.from(unclosed).fill(0, ends[4] - 50), [0, 1, 2, 3]],
      [Buffer.from(unclosed).fill(0, ends[1], ends[1] + 9), [0, 1, 3, 4, 5]],
    ];
    for (const [bytes, kept] of cases) {
      const output = newPath();
      assert.ok((await repair(saved(bytes), output)).lostBytes > 0);
      const take = await readTake(output);
      assert.ok(Buffer.concat(take.frames).equals(rgbaOf(...kept)));
      assert.deepEqual(
        take.times,
        kept.map((index) => 40 * index),
      );
      const { ok, closed: finished, indexed } = await verify(output);
      assert.ok(ok && finished && indexed);
    }
  });

  test('leaves out and counts a frame that does not decode, or whose time is damaged, so that verify passes', async () => {
    const withTime = (frame, milliseconds) => {
      const copy = Buffer.from(closed);
      copy.writeInt16BE(milliseconds, ends[frame] - frames[frame].length - 3);
      return copy;
    };
    for (const [bytes, kept] of [
      [Buffer.from(closed).fill(0, ends[1] - 60, ends[1] - 10), [0, 2, 3, 4, 5]],
      [withTime(3, -100), [0, 1, 2, 4, 5]],
      [withTime(2, 9000), [0, 1, 3, 4, 5]],
    ]) {
      const [input, output] = [saved(bytes), newPath()];
      const { damagedFrames, frames: count } = await repair(input, output);
      assert.deepEqual([(await verify(output)).problems, damagedFrames, count], [[], 1, 5]);
      assert.ok(Buffer.concat((await readTake(output)).frames).equals(rgbaOf(...kept)));
    }
  });

  test('never replaces its input, and leaves nothing behind when it fails', async () => {
    const input = saved(unclosed);
    const link = newPath();
    linkSync(input, link);
    await assert.rejects(repair(input, link), { code: 'INVALID_ARGUMENT', message: /same file/ });
    const output = newPath();
    await assert.rejects(repair(saved(unclosed.subarray(0, ends[0] - 1)), output), { message: /no whole frame/ });
    assert.ok(!existsSync(output) && readdirSync(dirname(output)).every((name) => name.endsWith('.mkv')));
  });
});
