import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { before, describe, test } from 'node:test';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { open, record, repair, verify } from 'pinlane';
import { crcShare, joinCrc } from '#lib/core/crc32.js';
import { checkedParts } from '#lib/record/checked-parts.js';
import { readHead, readParts } from '#lib/record/matroska/reader.js';
import { MatroskaWriter } from '#lib/record/matroska/writer.js';
import { verifySource } from '#lib/record/verify.js';
import { warningsOf } from '../support/arrays.js';
import { withoutFfmpeg } from '../support/environment.js';
import { ffmpeg, ffmpegFrames, newPath, randomBytes, readTake, scene, summed } from './support.js';

const images = [0, 1, 2, 3].map((seed) => scene(24, 10, seed));
let path, whole, take, blocks;

const sourceOf = (bytes) => ({
  name: 'take',
  size: bytes.length,
  read: async (at, into) => void bytes.copy(into, 0, at),
});

const checkerOf = (file) => ({
  depth: 4,
  check: async ({ position, bytes }) => summed(file.subarray(position, position + bytes)),
});

function saved(bytes) {
  const file = newPath();
  writeFileSync(file, bytes);
  return file;
}

function changed(at, mask = 0x10) {
  const copy = Buffer.from(whole);
  copy[at] ^= mask;
  return copy;
}

/** `verify` on this thread, which is quick enough for thousands of files. Its verdict on a header is an error. */
async function problemsOf(bytes) {
  const source = sourceOf(bytes);
  const head = await readHead(source).catch((error) => error);
  if (head instanceof Error) return /BAD_FILE|UNSUPPORTED/.test(head.code) ? [head.message] : assert.fail(head);
  return (await verifySource(source, head, checkerOf(bytes))).problems;
}

before(async () => {
  await using device = await open('cpu');
  const audio = [1, 2].map((channels) => ({ rate: 100, channels, format: 'int16' }));
  path = newPath();
  const recording = await record(path, { device, width: 24, height: 10, fps: 25, audio, alpha: 'straight' });
  await recording.audio(Int16Array.from({ length: 17 }, (_, index) => 300 * index));
  await recording.audio(new Int16Array(16).fill(7), { track: 1 });
  for (const { rgba } of images) await recording.frame(rgba);
  await recording.hold(0.2);
  await recording.close();
  [whole, take, blocks] = [readFileSync(path), await readTake(path), []];
  for await (const part of readParts(sourceOf(whole), await readHead(sourceOf(whole)))) {
    if (part.kind === 'block') blocks.push(part);
  }
});

test("joined CRCs are zlib's of the joined bytes, also past 4 GiB", () => {
  const piece = fc.uint8Array({ maxLength: 3000, size: 'max' });
  const property = fc.property(piece, piece, (a, b) => joinCrc(crc32(a), summed(b)) === crc32(Buffer.concat([a, b])));
  fc.assert(property, { seed: 1 });
  // The polynomial is primitive, so its powers repeat after 2^32 - 1.
  assert.equal(crcShare(12345, 2 ** 32 - 1 + 9), crcShare(12345, 9));
});

describe('verify', () => {
  test('passes the take as it was written, with checksums', async () => {
    const { problems, checksums } = await verify(path);
    assert.deepEqual([problems, checksums, await problemsOf(whole)], [[], true, []]);
  });

  test('finds each of 200 seeded changes of one byte, and tells the time of those in frames and sound', async () => {
    const next = randomBytes(16);
    for (let change = 0; change < 200; change++) {
      const at = (65536 * next() + 256 * next() + next()) % whole.length;
      const problems = await problemsOf(changed(at, 1 + (next() % 255)));
      const block = blocks.find(({ position, bytes }) => at >= position && at < position + bytes);
      assert.match(problems[0] ?? '', block ? new RegExp(`at ${(block.time / 1000).toFixed(3)} s`) : /./, `byte ${at}`);
    }
  });

  test('finds a change of every byte of the structure, to each value that could pass for structure', async () => {
    const isStructure = (at) => !blocks.some(({ position, bytes }) => at >= position && at < position + bytes);
    for (const at of [...whole.keys()].filter(isStructure)) {
      for (const value of new Set([0xec, 0xbf, 0xe7, 0xa0, 0xff, whole[at] ^ 1, whole[at] ^ 4])) {
        if (value === whole[at]) continue;
        assert.notDeepEqual(await problemsOf(changed(at, value ^ whole[at])), [], `byte ${at} as ${value}`);
      }
    }
  });

  test('trusts no block that a change of the structure has moved or altered', async () => {
    const facts = ({ track, time, position, bytes, repeat }) => [track, time, position, bytes, repeat].join();
    const written = new Set(blocks.map(facts));
    const [from, to] = [40, 80].map((time) => blocks.find((block) => block.time === time).cluster.from - 12);
    for (let at = from; at < to; at++) {
      if (blocks.some(({ position, bytes }) => at >= position && at < position + bytes)) continue;
      for (const mask of [1, 3, 0x40, 0x80]) {
        const bytes = changed(at, mask);
        for await (const part of checkedParts(sourceOf(bytes), await readHead(sourceOf(bytes)), checkerOf(bytes))) {
          assert.ok(part.kind !== 'block' || part.fault || written.has(facts(part)), `byte ${at} by ${mask}`);
        }
      }
    }
  });

  test('passes a take that was killed at any byte after its first frame', async () => {
    const { bodyAt, layout } = await readHead(sourceOf(whole));
    const unclosed = Buffer.concat([new MatroskaWriter(layout).header, whole.subarray(bodyAt)]);
    for (let size = take.ends[0]; size <= unclosed.length; size++) {
      if (blocks.some(({ position, bytes }) => size > position + 9 && size < position + bytes - 9)) continue;
      assert.deepEqual(await problemsOf(unclosed.subarray(0, size)), [], `${size} bytes`);
    }
  });

  test('finds bytes that were added to a finished take', async () => {
    assert.equal((await problemsOf(Buffer.concat([whole, Buffer.of(0xec, 0x80)]))).length, 1);
  });

  test('agrees with the checksums that ffmpeg writes, and ffmpeg with ours', { skip: withoutFfmpeg }, async () => {
    const copy = newPath();
    ffmpeg(['-err_detect', 'crccheck+explode', '-xerror', '-i', path, '-map', '0', '-c', 'copy', copy]);
    assert.ok(ffmpegFrames(copy).equals(Buffer.concat([...take.frames, take.frames[3]])));
    const { ok, checksums } = await verify(copy);
    assert.deepEqual([ok, checksums], [true, true]);
    const bytes = readFileSync(copy);
    bytes[bytes.indexOf(take.sound[0].data)] ^= 1;
    assert.match((await verify(saved(bytes))).problems[0], /checksum does not match/);
  });
});

describe('repair', () => {
  async function repaired(bytes) {
    const output = newPath();
    const result = await repair(saved(bytes), output);
    assert.deepEqual((await verify(output)).problems, []);
    return { ...result, ...(await readTake(output)) };
  }

  test('leaves out a changed frame that still decodes, and keeps its sound', async () => {
    const { position, bytes } = blocks.filter(({ track }) => track === 1)[1];
    // Under another predictor the same bits are another picture.
    const input = changed(position + bytes - 3, 1);
    assert.deepEqual((await verify(saved(input))).problems, [
      'Frame 1, at 0.040 s, is damaged: its checksum does not match.',
    ]);
    const { damagedFrames, lostBytes, frames, sound } = await repaired(input);
    assert.deepEqual([damagedFrames, lostBytes, frames, sound], [1, bytes, take.frames.toSpliced(1, 1), take.sound]);
  });

  test("leaves out changed sound, and keeps its frame and the other track's", async () => {
    const { position, bytes } = blocks.find(({ track, time }) => track === 3 && time === 40);
    const input = changed(position + 1);
    assert.match((await verify(saved(input))).problems.join(), /^The sound of track 1 at 0.040 s is damaged[^,]*$/);
    const { damagedFrames, lostBytes, frames, sound } = await repaired(input);
    const others = take.sound.filter(({ track, time }) => track !== 3 || time !== 40);
    assert.deepEqual([damagedFrames, lostBytes, frames, sound], [0, bytes, take.frames, others]);
  });

  test('keeps a frame behind a burst that runs from one track of sound into the next', async () => {
    const [first, second] = blocks.filter(({ track, time }) => track > 1 && time === 40);
    const { frames, times, sound } = await repaired(Buffer.from(whole).fill(0, first.position, second.position + 1));
    assert.deepEqual([frames, times, sound], [take.frames, take.times, take.sound.filter(({ time }) => time !== 40)]);
  });

  test('saves a changed frame from its repeat', async () => {
    const { position } = blocks.findLast(({ track, repeat }) => track === 1 && !repeat);
    const { frames, times, repeats } = await repaired(changed(position));
    assert.deepEqual([frames, times, repeats], [take.frames, [0, 40, 80, 160], []]);
  });

  test('leaves out all that counts from a changed time', async () => {
    const { times, sound } = await repaired(changed(blocks.find(({ time }) => time === 80).cluster.from + 2, 1));
    assert.deepEqual([times, sound], [[0, 40, 120], take.sound.filter(({ time }) => time !== 80)]);
  });

  test('makes a changed index anew, and warns of a changed header', async () => {
    const output = newPath();
    await repair(saved(changed(whole.length - 1)), output);
    assert.ok(readFileSync(output).equals(whole));
    const warnings = await warningsOf(() => repair(saved(changed(whole.indexOf('und'))), output));
    assert.match(warnings.join(), /header .* is damaged/);
  });
});
