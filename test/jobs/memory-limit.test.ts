// The host is made to look small, so that a load which should have been refused harms nothing.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { deflateSync } from 'node:zlib';
import { load, save } from 'pinlane';
import { element, matFile, matrix } from '../formats/mat-samples.js';
import { pythonWithH5py, withoutH5py } from '../formats/support.js';
import { scratchFolder } from '../support/environment.js';

os.freemem = () => 100e6;
syncBuiltinESMExports();
const outOfMemory = (message) => ({ code: 'OUT_OF_MEMORY', message });

/** Doubles that are stored as bytes, as MATLAB does with small whole numbers. */
function packedZeros(shape) {
  const packed = deflateSync(matrix('x', 6, shape, [element(2, Buffer.alloc(shape[0] * shape[1]))]));
  const path = join(scratchFolder(), 'small.mat');
  writeFileSync(path, matFile(element(15, packed).subarray(0, 8 + packed.length)));
  return path;
}

test('a small .mat file that holds more than the host has room for is refused, with its second copy counted', async () => {
  await assert.rejects(load(packedZeros([1, 16e6])), outOfMemory(/small\.mat holds 1x16000000 float64.*128 MB/));
  await assert.rejects(load(packedZeros([3000, 3000])), outOfMemory(/72\.0 MB, and as much again/));
  assert.equal((await load(packedZeros([1, 9e6]))).data.length, 9e6);
  const matrix = { data: new Float64Array(16e6), shape: [4000, 4000], dtype: 'float64' };
  await assert.rejects(save(join(scratchFolder(), 'a.mat'), matrix), outOfMemory(/128 MB/));
});

test('so are an .npz and an HDF5 file', { skip: withoutH5py }, async () => {
  const { folder } = pythonWithH5py(`
np.savez_compressed('a.npz', np.zeros(13000000))
with h5py.File('a.h5', 'w') as file:
    file.create_dataset('x', (13000000,), 'f8', chunks=(9999,), compression='gzip')[:20000] = sample(20000, 'f8')`);
  for (const name of ['a.npz', 'a.h5']) await assert.rejects(load(join(folder, name)), outOfMemory(/104 MB/));
});
