import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load, save } from '#lib/formats/index.js';
import { warningsOf } from '../support/arrays.js';
import { scratchFolder } from '../support/environment.js';
import { assertRefused } from './support.js';

const data = Float32Array.of(1, 2, 3, 4);

test('raw binary is the values alone, read with a dtype and a shape that fit it', async () => {
  const path = join(scratchFolder(), 'a.bin');
  await save(path, data);
  assert.equal(readFileSync(path, 'hex'), '0000803f000000400000404000008040');
  assert.deepEqual(await load(path, { dtype: 'float32', shape: [2, 2] }), { data, shape: [2, 2], dtype: 'float32' });
  assert.deepEqual(await load(path, { dtype: 'complex64' }), { data, shape: [2], dtype: 'complex64' });
  await assertRefused(load(path), 'BAD_FILE', /\.npy, \.npz, \.wav, \.mat, .*and raw binary with --dtype/);
  await assertRefused(load(path, { shape: [4] }), 'INVALID_ARGUMENT', /--dtype/);
  await assertRefused(load(path, { dtype: 'float32', shape: [3] }), 'BAD_FILE', /take 12 bytes, and it has 16/);
});

test("another format's header is not taken for values", async () => {
  const path = join(scratchFolder(), 'a.npy');
  await save(path, data);
  await assertRefused(load(path, { dtype: 'float32' }), 'INVALID_ARGUMENT', /\.npy file/);
  await assertRefused(load(path, { dtype: 'float32', shape: [4] }), 'INVALID_ARGUMENT', /\.npy file/);
});

function fileOf(bytes) {
  const path = join(scratchFolder(), 'capture');
  writeFileSync(path, bytes);
  return path;
}

test('pairs of integers are complex64, not scaled, and cu8 is centred', async () => {
  for (const [dtype, stored, values] of [
    ['ci16', Int16Array.of(-32768, 32767, 1, -2), [-32768, 32767, 1, -2]],
    ['ci8', Int8Array.of(-128, 127, 1, -2), [-128, 127, 1, -2]],
    ['cu8', Uint8Array.of(0, 255, 127, 128), [-127.5, 127.5, -0.5, 0.5]],
  ]) {
    const expected = { data: Float32Array.from(values), shape: [2], dtype: 'complex64' };
    assert.deepEqual(await load(fileOf(stored), { dtype }), expected);
  }
  await assertRefused(load(fileOf(new Int16Array(3)), { dtype: 'ci16' }), 'BAD_FILE', /ci16 values take 8 bytes/);
});

test('an offset skips a header, and -1 is the length that is left', async () => {
  const path = fileOf(Buffer.concat([Buffer.from('hdr'), Buffer.from(data.buffer)]));
  const read = (options) => load(path, { dtype: 'float32', offset: 3, ...options });
  assert.deepEqual(await read({ shape: [-1, 2] }), { data, shape: [2, 2], dtype: 'float32' });
  assert.deepEqual((await read({ shape: [1, -1], offset: 7 })).shape, [1, 3]);
  await assertRefused(read({ shape: [-1, 3] }), 'BAD_FILE', /take 24 bytes, and it has 16 after the offset/);
  await assertRefused(read({ offset: 20 }), 'BAD_FILE', /has 19 bytes, and the offset is 20/);
  for (const wrong of [
    { shape: [-1, -1] },
    { shape: [-1, 0] },
    { shape: [-2] },
    { offset: -1 },
    { dtype: undefined },
  ]) {
    await assert.rejects(read(wrong), { code: 'INVALID_ARGUMENT' });
  }
  const npy = join(scratchFolder(), 'a.npy');
  await save(npy, data);
  assert.deepEqual((await load(npy, { dtype: 'float32', offset: 128 })).data, data);
});

test('a dtype on text still reads its bytes, with a warning', async () => {
  const read = async () =>
    assert.deepEqual([...(await load(fileOf('1,2\n'), { dtype: 'uint8' })).data], [49, 44, 50, 10]);
  assert.match((await warningsOf(read)).join(), /looks like text/);
});
