import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { record } from 'pinlane';
import { FrameDecoder } from '#lib/backend/cpu/utvideo/decoder.js';
import { CpuEncoder } from '#lib/backend/cpu/utvideo/encoder.js';
import { addressOf } from '#lib/backend/os.js';
import { frameFormat, maxFrameBytes } from '#lib/backend/utvideo.js';
import { readBytes } from '#lib/formats/byte-source.js';
import { OpenFile } from '#lib/formats/open-file.js';
import { readHead, readParts } from '#lib/record/matroska/reader.js';
import { everyNth } from '../support/arrays.js';
import { scratchFolder } from '../support/environment.js';

let folder;
let files = 0;
export function newPath(extension = 'mkv') {
  return join((folder ??= scratchFolder()), `take-${files++}.${extension}`);
}

export function ffmpeg(args, input?) {
  return execFileSync('ffmpeg', ['-v', 'fatal', ...args], { input, maxBuffer: 2 ** 30 });
}

/** Every frame of a file as RGBA, end to end, with none added or left out to keep a rate. */
export function ffmpegFrames(path) {
  return ffmpeg(['-i', path, '-vsync', 'passthrough', '-f', 'rawvideo', '-pix_fmt', 'rgba', '-']);
}

export function ffprobe(path, entries, ...args) {
  const options = ['-v', 'fatal', '-of', 'json', '-show_entries', entries, ...args, path];
  return JSON.parse(execFileSync('ffprobe', options, { encoding: 'utf8', maxBuffer: 2 ** 28 }));
}

/** ffmpeg's own encoder. Its conversion from RGBA changes some alpha values, so it is given planes. */
export function ffmpegEncode({ width, height, rgba }, args, alpha = true) {
  const channels = alpha ? [1, 2, 0, 3] : [1, 2, 0];
  const planes = channels.map((channel) => everyNth(new Uint8Array(rgba), 4, channel));
  const input = ['-f', 'rawvideo', '-pix_fmt', alpha ? 'gbrap' : 'gbrp', '-s', `${width}x${height}`, '-i', '-'];
  return ffmpeg([...input, '-c:v', 'utvideo', ...args], Buffer.concat(planes));
}

/** A file as our reader and decoder see it. Times are in milliseconds. */
export async function readTake(path) {
  const file = await OpenFile.forReading(path);
  try {
    const head = await readHead(file);
    const { format, number } = head.tracks.video;
    const decoder = new FrameDecoder(format);
    const take = { frames: [], coded: [], times: [], ends: [], repeats: [], sound: [] };
    for await (const part of readParts(file, head)) {
      if (part.kind !== 'block') continue;
      const data = await readBytes(file, part.position, part.bytes);
      if (part.track !== number) {
        take.sound.push({ track: part.track, time: part.time, data });
        continue;
      }
      if (part.repeat) {
        take.repeats.push({ time: part.time, data });
        continue;
      }
      const rgba = Buffer.alloc(4 * format.width * format.height);
      decoder.decode(data, rgba);
      take.frames.push(rgba);
      take.coded.push(data);
      take.times.push(part.time);
      take.ends.push(part.position + part.bytes);
    }
    return take;
  } finally {
    await file.close();
  }
}

export const summed = (frame) => ({ bytes: frame.length, crc: crc32(frame) });

export async function encodeOnCpu(images, cores?) {
  const { width, height } = images[0];
  const format = frameFormat(width, height);
  const encoder = new CpuEncoder(format, cores);
  const encode = async ({ rgba }) => {
    const output = Buffer.alloc(maxFrameBytes(format));
    const picture = { top: addressOf(rgba), step: 4 * width, pixelFormat: 'rgba' };
    const { bytes, crc } = await encoder.encode(picture, addressOf(output)).done;
    assert.equal(crc, crc32(output.subarray(0, bytes)));
    return output.subarray(0, bytes);
  };
  try {
    return await Promise.all(images.map(encode));
  } finally {
    await encoder.close();
  }
}

export function randomBytes(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 24;
  };
}

export function paint(width, height, colour) {
  const rgba = Buffer.alloc(4 * width * height);
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) rgba.set(colour(x, y), 4 * (y * width + x));
  return { width, height, rgba };
}

export function noise(width, height, seed = 0) {
  const next = randomBytes(seed);
  return paint(width, height, () => [next(), next(), next(), next()]);
}

/** Slopes with a little grain, and a flat patch: short codes, long codes and runs of zeros. */
export function scene(width, height, seed = 0) {
  const next = randomBytes(seed);
  return paint(width, height, (x, y) =>
    x > width / 2 && y > height / 3
      ? [9, 200, seed, 255]
      : [x + (next() & 3), y * 3 + seed, x * y, next() < 4 ? x : 250],
  );
}

/** One row whose steps have Fibonacci counts, for which plain Huffman codes grow to `symbols - 1` bits. */
export function skewed(symbols) {
  const steps = [];
  for (let symbol = 0, [count, following] = [1, 1]; symbol < symbols; symbol++) {
    for (let index = 0; index < count; index++) steps.push(3 * symbol + 1);
    [count, following] = [following, count + following];
  }
  let value = 128;
  return paint(steps.length, 1, (x) => Array(4).fill((value += steps[x]) & 255));
}

/** Pictures at which an encoder goes wrong, if it does. */
export const hardPictures = {
  '1x1': () => noise(1, 1),
  '3x5': () => noise(3, 5),
  '257x3': () => scene(257, 3),
  'one column': () => scene(1, 300),
  'two columns': () => noise(2, 70),
  'one flat colour': () => paint(64, 40, () => [10, 20, 30, 255]),
  'the grey that needs no bits': () => paint(64, 40, () => [128, 128, 128, 128]),
  noise: () => noise(132, 70),
  'slices of unequal height': () => scene(130, 95),
  'a slice that ends with a tile': () => scene(256, 65),
  'all alpha values, and colour under alpha 0': () => paint(256, 4, (x, y) => [255 - x, 77 * y, 201, y < 2 ? x : 0]),
  'counts past the length limit': () => skewed(20),
};

export function corners(width, height) {
  const colours = [
    [255, 0, 0, 255],
    [0, 255, 0, 128],
    [0, 0, 255, 1],
    [255, 255, 0, 0],
  ];
  return paint(width, height, (x, y) => colours[2 * Number(y >= height / 2) + Number(x >= width / 2)]);
}

export function upsideDown({ width, height, rgba }) {
  const rows = Array.from({ length: height }, (_, y) => rgba.subarray(4 * width * y, 4 * width * (y + 1)));
  return { width, height, rgba: Buffer.concat(rows.reverse()) };
}

/** Records the sources, and reads the file back. */
export async function recordFrames(device, { width, height }, sources, options = {}) {
  const path = newPath();
  const take = await record(path, { device, width, height, fps: 60, ...options });
  for (const source of sources) await take.frame(source);
  return { path, status: await take.close(), ...(await readTake(path)) };
}
