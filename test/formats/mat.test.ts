import assert from 'node:assert/strict';
import { readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { createArray, load, openArray, outputOrders, save } from '#lib/formats/index.js';
import { scratchFolder } from '../support/environment.js';
import { withoutPython } from '../support/python.js';
import { assertAllRead, assertRefused, python, writeInPieces } from './support.js';

describe('MATLAB 4 to 7 against SciPy', { skip: withoutPython }, () => {
  test('every class reads, compressed or not, by key', async () => {
    const { cases } = python(`
from scipy.io import savemat
arrays = {dtype + '_': sample((3, 4, 5), dtype) for dtype in DTYPES}
arrays.update(big=sample((300, 501), 'complex64'), x=sample((1, 1), 'int16'), tiny=sample((1, 1), 'complex64'), none=np.zeros((0, 3)))
for compress in False, True:
    savemat(f'{compress}.mat', dict(text='abc', record={'a': 1}, **arrays), do_compression=compress)
    for key, a in arrays.items(): expect(f'{compress}.mat', a, key)
old = {dtype + '_': sample((3, 4), dtype) for dtype in 'float64 float32 int32 int16 uint16 uint8 complex128'.split()}
savemat('4.mat', dict(text='abc', **old), format='4')
for key, a in old.items(): expect('4.mat', a.astype(np.result_type(a, 'f8')), key)`);
    await assertAllRead(cases);
  });

  test('an array has the type of its class, whatever type and byte order each part is stored in', async () => {
    const { cases } = python(`
import struct
from scipy.io import loadmat
for name, order in ('le', '<'), ('be', '>'):
    element = lambda kind, data: struct.pack(order + 'II', kind, len(data)) + data + bytes(-len(data) % 8)
    numbers = lambda kind, dtype, *values: element(kind, np.array(values, order + dtype).tobytes())
    matrix = lambda key, flags, *parts: element(14, numbers(6, 'u4', flags, 0) + numbers(5, 'i4', 1, 3) + element(1, key) + b''.join(parts))
    with open(name, 'wb') as out:
        out.write(b'MATLAB 5.0 MAT-file'.ljust(124) + struct.pack(order + 'HH', 0x100, 0x4d49))
        out.write(matrix(b'mixed', 0x806, numbers(2, 'u1', 1, 2, 255), numbers(9, 'f8', .5, -1, 3)))
        out.write(matrix(b'iq', 0x80a, numbers(3, 'i2', -300, 2, 5), numbers(1, 'i1', -1, 0, 1)))
        out.write(matrix(b'wide', 14, numbers(3, 'i2', -300, 2, 5)))
        out.write(matrix(b'narrow', 7, numbers(12, 'i8', -2**40, 2, 5)))
    found = loadmat(name, appendmat=False)
    for key, dtype in ('mixed', 'c16'), ('iq', 'c16'), ('wide', 'i8'), ('narrow', 'f4'): expect(name, found[key].astype(dtype), key)`);
    await assertAllRead(cases);
  });

  test('other variables are refused by name, and the default axis is the first that is not 1', async () => {
    const { folder } = python(`
from scipy.io import savemat
from scipy.sparse import eye
savemat('5.mat', dict(text='abc', record={'a': 1}, cell=np.array([1, 'a'], object), thin=eye(3).tocsc(), row=np.ones((1, 1, 4)), one=1.))
savemat('4.mat', dict(text='abc', thin=eye(3).tocsc()), format='4')`);
    const path = join(folder, '5.mat');
    await assertRefused(load(path), 'INVALID_ARGUMENT', /5 arrays: 'record.a', 'cell\{1\}', 'thin', 'row', 'one'/);
    await assertRefused(load(path, { key: 'record' }), 'UNSUPPORTED', /class 'struct'/);
    await assertRefused(load(path, { key: 'cell' }), 'UNSUPPORTED', /class 'cell'/);
    for (const name of ['4.mat', '5.mat']) {
      await assertRefused(load(join(folder, name), { key: 'text' }), 'UNSUPPORTED', /class 'char'/);
      await assertRefused(load(join(folder, name), { key: 'thin' }), 'UNSUPPORTED', /sparse.*full\(\)/);
    }
    for (const [key, axis] of Object.entries({ row: 2, one: 0 })) {
      const reader = await openArray(path, { key });
      await reader.close();
      assert.deepEqual([reader.format, reader.order, reader.key, reader.defaultAxis], ['mat', 'F', key, axis]);
    }
  });

  test('SciPy reads what is written, whole or in pieces', async () => {
    const { folder, cases } = python(`
for i, (shape, dtype) in enumerate([((3, 1, 5), d) for d in DTYPES] + [(s, 'complex64') for s in [(), (0, 2), (7,), (701, 501)]]):
    np.save(f'{i}.npy', sample(shape, dtype)); expect(f'{i}.npy', np.load(f'{i}.npy'))`);
    for (const found of cases) {
      await save(`${found.path}.whole.mat`, await load(found.path));
      await writeInPieces(`${found.path}.pieces.mat`, found, { order: 'F', key: 'spectrum_1' });
      await writeInPieces(`${found.path}.deflated.mat`, found, { order: 'F', key: 'z', compress: true });
    }
    python(
      `
from scipy.io import loadmat
for i in range(${cases.length}):
    a = np.load(f'{i}.npy')
    for name, key in ('whole', 'data'), ('pieces', 'spectrum_1'), ('deflated', 'z'):
        b = loadmat(f'{i}.npy.{name}.mat', mat_dtype=a.dtype.kind != 'c')[key]
        assert b.dtype == a.dtype and np.array_equal(a if a.ndim > 1 else a.reshape(-1, 1), b), (i, name)`,
      folder,
    );
  });
});

test('what MATLAB could not load is not written', async () => {
  const path = join(scratchFolder(), 'a.mat');
  const create = (options) => createArray(path, { shape: [2], dtype: 'int8', order: 'F', ...options });
  assert.deepEqual(outputOrders(path), ['F']);
  await assertRefused(create({ order: 'C' }), 'INVALID_ARGUMENT', /one of F/);
  await assertRefused(create({ key: '1st' }), 'INVALID_ARGUMENT', /MATLAB variable/);
  await assertRefused(create({ shape: [0, 2 ** 31] }), 'UNSUPPORTED', /cannot hold the shape/);
  await assertRefused(create({ shape: [2 ** 31], compress: true }), 'UNSUPPORTED', /uncompressed/);
});

test('a cut file, a false shape and a wrong checksum are refused', async () => {
  const path = join(scratchFolder(), 'a.mat');
  const array = { data: Float32Array.of(1, 2, 3, 4), shape: [2], dtype: 'complex64' };
  for (const compress of [false, true]) {
    await save(path, array, { compress });
    for (let size = statSync(path).size - 1; size > 128; size--) {
      truncateSync(path, size);
      await assertRefused(load(path), 'BAD_FILE', /cut short/);
    }
    await save(path, array, { compress });
    const bytes = readFileSync(path);
    // The end of the zlib checksum, or the top byte of the first length.
    bytes[compress ? bytes.length - 1 : 163] ^= 0x40;
    writeFileSync(path, bytes);
    await assertRefused(load(path), 'BAD_FILE', compress ? /incorrect data check/ : /1073741826x1 values/);
  }
});
