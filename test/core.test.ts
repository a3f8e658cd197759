import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkHostArray } from '#lib/core/host-array.js';
import { formatSize, parseSize } from '#lib/core/size.js';

test('sizes are read in decimal and binary units', () => {
  const sizes = { '512MiB': 2 ** 29, '4 GB': 4e9, '2.25GB': 2.25e9, '1kib': 1024, '8G': 8e9, ' 100 ': 100, '1e6': 1e6 };
  for (const [text, bytes] of Object.entries(sizes)) assert.equal(parseSize('budget', text), bytes, text);
  for (const bad of ['', 'lots', '-1GB', '1,5GB', '1 XB', -1, NaN, Infinity, null]) {
    assert.throws(() => parseSize('budget', bad), { code: 'INVALID_ARGUMENT', message: /budget must be/ });
  }
});

test('sizes are printed with three digits', () => {
  const printed = [0, 999, 1000, 999_600, 1_048_576_000, -2_500_000].map(formatSize);
  assert.deepEqual(printed, ['0 B', '999 B', '1.00 kB', '1.00 MB', '1.05 GB', '-2.50 MB']);
});

test('a typed array gives its own dtype and length', () => {
  const { shape, dtype } = checkHostArray(new BigInt64Array(3));
  assert.deepEqual([shape, dtype], [[3], 'int64']);
  assert.equal(checkHostArray(Buffer.alloc(2)).dtype, 'uint8');
  assert.deepEqual(checkHostArray(new Float32Array(6), { dtype: 'complex64' }).shape, [3]);
});

test('a shape or dtype that does not fit the data is refused', () => {
  assert.throws(() => checkHostArray(new Float32Array(6), { shape: [4] }), /needs 4 float32 values/);
  assert.throws(() => checkHostArray(new Float32Array(6), { dtype: 'float64' }), /held in a Float64Array/);
  assert.throws(() => checkHostArray(new Float32Array(3), { dtype: 'complex64' }), /not a whole number/);
  assert.throws(() => checkHostArray([1, 2, 3]), /Expected a typed array/);
});
