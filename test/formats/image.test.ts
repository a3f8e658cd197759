import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { saveImage } from 'pinlane';
import { randomArray } from '../support/arrays.js';
import { scratchFolder, withoutFfmpeg } from '../support/environment.js';
import { decodePng } from '../support/png.js';
import { assertRefused } from './support.js';

const needsFfmpeg = { skip: withoutFfmpeg };

async function roundTrip(array, options = {}) {
  const path = join(scratchFolder(), 'image.png');
  await saveImage(path, array, options);
  return decodePng(path);
}

const rowOf = (data, dtype) => ({ data, dtype, shape: [1, data.length] });

test('RGB and RGBA bytes come back exactly, over several bands', needsFfmpeg, async () => {
  for (const channels of [3, 4]) {
    const array = randomArray([301, 499, channels], 'uint8');
    const { width, height, rgba } = await roundTrip(array);
    assert.deepEqual([height, width], [301, 499]);
    assert.ok(Buffer.from(array.data).equals(rgba.filter((_, at) => at % 4 < channels)));
  }
});

test('values span the finite range or the given one, and NaN is transparent', needsFfmpeg, async () => {
  const greys = async (array, range?) => {
    const { width, pixel } = await roundTrip(array, { colormap: 'gray', range });
    return Array.from({ length: width }, (_, x) => (pixel(x, 0)[3] === 0 ? null : pixel(x, 0)[0]));
  };
  const values = rowOf(Float32Array.of(-2, 0, 6, NaN, -Infinity, Infinity), 'float32');
  assert.deepEqual(await greys(values), [0, 64, 255, null, 0, 255]);
  assert.deepEqual(await greys(values, [-1, 1]), [0, 128, 255, null, 0, 255]);
  assert.deepEqual(await greys(rowOf(BigInt64Array.of(1n, 2n, 5n), 'int64')), [0, 64, 255]);
  assert.deepEqual(await greys(rowOf(Float64Array.of(-1.5e308, 0, 1.5e308), 'float64')), [0, 128, 255]);
  assert.deepEqual(await greys(rowOf(Float64Array.of(7, 7), 'float64')), [0, 0]);
});

test(
  'the maps for levels get lighter all the way, and the one for signs is lightest in the middle',
  needsFfmpeg,
  async () => {
    const ramp = rowOf(Uint8Array.from(Array(33).keys()), 'uint8');
    for (const [colormap, lightestAt] of Object.entries({ viridis: 32, magma: 32, coolwarm: 16 })) {
      const { pixel } = await roundTrip(ramp, { colormap });
      const light = (x) =>
        [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => sum + weight * pixel(x, 0)[at] ** 2.2, 0);
      for (let x = 1; x <= 32; x++) assert.equal(light(x) > light(x - 1), x <= lightestAt, `${colormap} at ${x}`);
    }
  },
);

test('saveImage refuses what is no picture, and writes nothing', async () => {
  const folder = scratchFolder();
  const [path, values] = [join(folder, 'a.png'), randomArray([2, 2], 'float32')];
  for (const [args, message] of [
    [[join(folder, 'a.jpg'), values], /\.png/],
    [[path, randomArray([2, 2], 'complex64')], /abs or angle/],
    [[path, new Float32Array(4)], /rows by columns/],
    [[path, randomArray([0, 2], 'float32')], /at least one pixel/],
    [[path, randomArray([2, 2, 3], 'float32')], /2x2x3 float32/],
    [[path, randomArray([2, 2, 3], 'uint8'), { range: [0, 1] }], /colours already/],
    [[path, values, { range: [1, 0] }], /lower one first/],
    [[path, values, { colormap: 'jet' }], /one of viridis/],
  ]) {
    await assertRefused(saveImage(...args), 'INVALID_ARGUMENT', message);
  }
  assert.deepEqual(readdirSync(folder), []);
});
