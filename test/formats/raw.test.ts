import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load, save } from '#lib/formats/index.js';
import { scratchFolder } from '../support/environment.js';
import { assertRefused } from './support.js';

const data = Float32Array.of(1, 2, 3, 4);

test('raw binary is the values alone, read with a dtype and a shape that fit it', async () => {
  const path = join(scratchFolder(), 'a.bin');
  await save(path, data);
  assert.equal(readFileSync(path, 'hex'), '0000803f000000400000404000008040');
  assert.deepEqual(await load(path, { dtype: 'float32', shape: [2, 2] }), { data, shape: [2, 2], dtype: 'float32' });
  assert.deepEqual(await load(path, { dtype: 'complex64' }), { data, shape: [2], dtype: 'complex64' });
  await assertRefused(load(path), 'BAD_FILE', /\.npy, \.npz, \.wav, \.mat, and raw binary with --dtype/);
  await assertRefused(load(path, { shape: [4] }), 'INVALID_ARGUMENT', /--dtype/);
  await assertRefused(load(path, { dtype: 'float32', shape: [3] }), 'BAD_FILE', /take 12 bytes, and it has 16/);
});

test("another format's header is not taken for values", async () => {
  const path = join(scratchFolder(), 'a.npy');
  await save(path, data);
  await assertRefused(load(path, { dtype: 'float32' }), 'INVALID_ARGUMENT', /\.npy file/);
  await assertRefused(load(path, { dtype: 'float32', shape: [4] }), 'INVALID_ARGUMENT', /\.npy file/);
});
