import assert from 'node:assert/strict';
import { test } from 'node:test';
import { deflateSync, inflateSync } from 'node:zlib';
import { decode } from 'fast-png';
import { pngParts } from '#lib/formats/image/png.js';
import { paint, randomBytes } from '../record/support.js';

/** A third that only repeats, a third that follows the left, and a third that follows the row above. */
function mixedPicture(width, height, channels) {
  const next = randomBytes(width);
  const rowBytes = width * channels;
  const data = new Uint8Array(rowBytes * height);
  for (let at = 0; at < data.length; at++) {
    const third = Math.floor((3 * at) / data.length);
    if (third === 0) data[at] = 200 * (next() & 1);
    else if (third === 1) data[at] = at % rowBytes < channels ? next() : data[at - channels] + (next() & 3) - 2;
    else data[at] = data[at - rowBytes] + (next() & 3) - 2;
  }
  return data;
}

for (const [width, height, channels, filters] of [
  [1, 1, 3],
  [1, 9, 4],
  [7, 5, 3],
  [600_000, 2, 4],
  [1001, 1800, 3, [0, 1, 2]],
  [1000, 1500, 4, [0, 1, 2]],
] as const) {
  test(`a PNG of ${width}x${height} with ${channels} channels is exact`, () => {
    const data = mixedPicture(width, height, channels);
    const rowBytes = width * channels;
    const fillRow = (row, into) => into.set(data.subarray(row * rowBytes, (row + 1) * rowBytes));
    const parts = [...pngParts({ width, height, channels, fillRow })];
    assert.ok(Buffer.from(decode(Buffer.concat(parts), { checkCrc: true }).data).equals(data));
    // zlib compares the sum at the end of the stream.
    const rows = inflateSync(Buffer.concat(parts.slice(2, -1).map((part) => part.subarray(8, -4))));
    const used = new Set(Array.from({ length: height }, (_, row) => rows[row * (1 + rowBytes)]));
    if (filters) assert.deepEqual([...used], filters);
  });
}

test('a tilted gradient, whose rows repeat earlier ones, packs as well as zlib packs its bytes or their differences', () => {
  const { width, height, rgba } = paint(1920, 270, (x, y) => {
    const along = (0.9 * x + 0.2 * y) / 2000;
    return [40 + 200 * along, 230 - 170 * along, 90 + 110 * along, 255];
  });
  const fillRow = (row, into) => into.set(rgba.subarray(4 * width * row, 4 * width * (row + 1)));
  const bytes = Buffer.concat([...pngParts({ width, height, channels: 4, fillRow })]).length;
  const differences = rgba.map((byte, at) => byte - (rgba[at - 4 * width] ?? 0));
  const least = Math.min(deflateSync(rgba).length, deflateSync(differences).length);
  assert.ok(bytes < 1.1 * least, `${bytes} bytes against ${least}`);
});
