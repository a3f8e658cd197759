import assert from 'node:assert/strict';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { codeLengths } from '#lib/backend/cpu/utvideo/codes.js';
import { FrameDecoder } from '#lib/backend/cpu/utvideo/decoder.js';
import { frameFormat, maxFrameBytes } from '#lib/backend/utvideo.js';
import { writeTracks } from '#lib/record/matroska/tracks.js';
import { MatroskaWriter } from '#lib/record/matroska/writer.js';
import { sharedData, withoutFfmpeg, withoutSharedData } from '../support/environment.js';
import { encodeOnCpu, ffmpeg, ffmpegEncode, ffmpegFrames, ffprobe, hardPictures, newPath } from './support.js';
import { noise, readTake, scene, skewed, summed } from './support.js';

/** The fewest bits that any code within the limit needs, by trying every number of leaves at every depth. */
function fewestBits(counts, limit) {
  const sorted = counts.toSorted((a, b) => b - a);
  const known = new Map();
  const best = (placed, nodes, depth) => {
    if (placed === sorted.length) return 0;
    if (nodes === 0 || depth > limit) return Infinity;
    const key = `${placed} ${nodes} ${depth}`;
    if (!known.has(key)) {
      const leaf = sorted[placed] * depth + best(placed + 1, nodes - 1, depth);
      known.set(key, Math.min(leaf, best(placed, Math.min(2 * nodes, sorted.length), depth + 1)));
    }
    return known.get(key);
  };
  return best(0, 1, 0);
}

test('code lengths fill the code space, keep the limit and cost the fewest bits', () => {
  const count = fc.integer({ min: 0, max: 22 }).chain((power) => fc.integer({ min: 1, max: 2 ** power }));
  const property = fc.property(fc.array(count, { minLength: 1, maxLength: 40, size: 'max' }), (given) => {
    const counts = new Uint32Array(256);
    given.forEach((value, index) => (counts[(index * 37) % 256] = value));
    const lengths = codeLengths(counts);
    const used = [...counts.keys()].filter((symbol) => counts[symbol] > 0);
    const sum = (term) => used.reduce((total, symbol) => total + term(symbol), 0);
    assert.equal(lengths.filter((length) => length <= 16).length, used.length);
    assert.equal(
      sum((symbol) => 2 ** -lengths[symbol]),
      1,
    );
    assert.equal(
      sum((symbol) => counts[symbol] * lengths[symbol]),
      fewestBits(given, 16),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

describe('the CPU encoder', () => {
  for (const [name, make] of Object.entries(hardPictures)) {
    test(`ffmpeg decodes ${name} exactly`, { skip: withoutFfmpeg }, async () => {
      const image = make();
      const format = frameFormat(image.width, image.height);
      const [frame] = await encodeOnCpu([image]);
      const writer = new MatroskaWriter({ tracks: writeTracks(format, 60, []), videoTrack: 1, tickNanoseconds: 1e6 });
      const path = newPath();
      writeFileSync(path, Buffer.concat([writer.header, writer.beforeFrame(0, summed(frame)), frame]));
      assert.ok(ffmpegFrames(path).equals(image.rgba));
      assert.ok((await readTake(path)).frames[0].equals(image.rgba));
    });
  }

  test('skewed counts reach the length limit and stay there', async () => {
    const [frame] = await encodeOnCpu([skewed(20)]);
    assert.equal(Math.max(...frame.subarray(0, 256).filter((length) => length !== 255)), 16);
  });

  test('frames in flight on several threads give the bytes of one thread', async () => {
    const images = [0, 1, 2, 3, 4].map((seed) => (seed % 2 ? noise : scene)(640, 330, seed));
    const frames = await encodeOnCpu(images, 4);
    assert.deepEqual(frames, await encodeOnCpu(images, 1));
    assert.ok(frames.every((frame) => frame.length <= maxFrameBytes(frameFormat(640, 330))));
  });

  test(
    "real pictures take at most 1.03 times ffmpeg's bytes",
    { skip: withoutFfmpeg || withoutSharedData },
    async () => {
      const folder = join(sharedData, 'pictures');
      const names = readdirSync(folder).filter((name) => name.endsWith('.png'));
      assert.ok(names.length > 0);
      for (const name of names) {
        const [size] = ffprobe(join(folder, name), 'stream=width,height').streams;
        const image = { ...size, rgba: ffmpeg(['-i', join(folder, name), '-f', 'rawvideo', '-pix_fmt', 'rgba', '-']) };
        const [frame] = await encodeOnCpu([image]);
        assert.ok(frame.length <= 1.03 * ffmpegEncode(image, ['-pred', 'median', '-f', 'rawvideo', '-']).length, name);
      }
    },
  );
});

describe('the decoder', () => {
  for (const predictor of ['none', 'left', 'median']) {
    test(`reads ffmpeg's ${predictor} prediction, with and without alpha`, { skip: withoutFfmpeg }, async () => {
      const image = scene(131, 77);
      for (const alpha of [true, false]) {
        const path = newPath();
        ffmpegEncode(image, ['-pred', predictor, '-slices', '3', path], alpha);
        const expected = image.rgba.map((byte, index) => (alpha || index % 4 < 3 ? byte : 255));
        assert.ok((await readTake(path)).frames[0].equals(expected));
      }
    });
  }

  test('undoes gradient prediction as ffmpeg does', { skip: withoutFfmpeg }, async () => {
    // ffmpeg cannot write it, but any frame's symbols are valid under any predictor.
    const [frame] = await encodeOnCpu([noise(37, 70)]);
    frame.writeUInt32LE(2 << 8, frame.length - 4);
    const tracks = writeTracks(frameFormat(37, 70), 60, []);
    const writer = new MatroskaWriter({ tracks, videoTrack: 1, tickNanoseconds: 1e6 });
    const path = newPath();
    writeFileSync(path, Buffer.concat([writer.header, writer.beforeFrame(0, summed(frame)), frame]));
    assert.ok((await readTake(path)).frames[0].equals(ffmpegFrames(path)));
  });

  test("reads ffmpeg's codes of more than 16 bits", { skip: withoutFfmpeg }, async () => {
    const image = skewed(22);
    const path = newPath();
    ffmpegEncode(image, ['-pred', 'left', path]);
    const { frames, coded } = await readTake(path);
    assert.ok(coded[0].subarray(0, 256).some((length) => length > 16 && length < 255));
    assert.ok(frames[0].equals(image.rgba));
  });

  test('names the fault in a damaged frame, and never fails in another way', async () => {
    const [frame] = await encodeOnCpu([scene(100, 70)]);
    const decoder = new FrameDecoder(frameFormat(100, 70));
    const changed = (change) => {
      const copy = Buffer.from(frame);
      change(copy);
      return copy;
    };
    assert.equal(decoder.findFault(frame), undefined);
    assert.match(decoder.findFault(changed((copy) => copy[0]++)), /green plane has an impossible code table/);
    assert.match(decoder.findFault(changed((copy) => (copy[259] = 9))), /green plane has a wrong slice size/);
    assert.match(decoder.findFault(changed((copy) => copy.fill(0, 300, 500))), /rows 0 to 22 of its green plane/);
    assert.match(decoder.findFault(changed((copy) => copy.fill(0, copy.length - 40))), /alpha plane do not decode/);
    assert.match(decoder.findFault(Buffer.concat([frame, Buffer.alloc(4)])), /trailer/);
    const place = fc.nat(frame.length - 1);
    const property = fc.property(place, place, fc.nat(255), (at, length, value) => {
      decoder.findFault(changed((copy) => copy.fill(value, at, Math.min(copy.length, at + 9))));
      assert.notEqual(decoder.findFault(frame.subarray(0, length)), undefined);
    });
    fc.assert(property, { seed: 2, numRuns: 300 });
  });
});
