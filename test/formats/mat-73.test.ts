import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { elementCount } from '#lib/core/shape.js';
import { leadingBox } from '#lib/core/strides.js';
import { chunkBoxes, rangesOf } from '#lib/formats/hdf5/boxes.js';
import { createArray, info, load, openArray } from '#lib/formats/index.js';
import { root, scratchFolder } from '../support/environment.js';
import { assertAllRead, assertRefused, pythonWithH5py, withoutH5py } from './support.js';

const MATLAB_FILES = `
from contextlib import contextmanager
@contextmanager
def matfile(name):
    with h5py.File(name, 'w', userblock_size=512) as file:
        file.create_group('#refs#')
        yield file
    with open(name, 'r+b') as out: out.write(b'MATLAB 7.3 MAT-file'.ljust(124) + b'\\0\\2IM')
def tag(item, matlab_class, **more):
    item.attrs['MATLAB_class'] = np.bytes_(matlab_class)
    item.attrs.update(more)
def put(file, key, a, order='<', **options):
    part = a.real.dtype
    stored = np.ascontiguousarray(a.T, a.dtype.newbyteorder(order))
    if a.dtype.kind == 'c': stored = stored.view([(name, part.newbyteorder(order)) for name in ('real', 'imag')])
    if a.dtype.kind == 'b': stored = stored.view('u1')
    tag(file.create_dataset(key, data=stored, **options), dict(float64='double', float32='single', bool='logical').get(part.name, part.name))
`;

describe('MATLAB 7.3 against h5py', { skip: withoutH5py }, () => {
  test('contiguous, chunked, compressed, big-endian, complex and empty arrays read', async () => {
    const { cases } = pythonWithH5py(`${MATLAB_FILES}
with matfile('größe.mat') as file:
    for key, shape, dtype, options in [
        ('plain', (3, 4, 5), 'int64', {}),
        ('flags', (9, 2), 'bool', {}),
        ('swapped', (7, 5), 'complex128', dict(order='>')),
        ('packed', (130, 9, 70), 'complex64', dict(chunks=(4, 1, 3), compression='gzip', shuffle=True, fletcher32=True)),
    ]:
        a = sample(shape, dtype); put(file, key, a, **options); expect('größe.mat', a, key)
    tag(file.create_dataset('iq', data=np.array([[(1, -2)], [(3, 4)]], [('real', 'i2'), ('imag', 'i2')])), 'int16')
    expect('größe.mat', np.array([[1 - 2j, 3 + 4j]]), 'iq')
    tag(file.create_dataset('none', data=np.array([0, 3], 'u8')), 'single', MATLAB_empty=np.uint8(1))
    expect('größe.mat', np.zeros((0, 3), 'f4'), 'none')`);
    await assertAllRead(cases);
  });

  test('fields of structs, cells and struct arrays read by key, and a cell inside itself has an end', async () => {
    const { folder, cases } = pythonWithH5py(`${MATLAB_FILES}
def refer(file, a):
    key = '#refs#/%d' % len(file['#refs#']); put(file, key, a)
    return file[key].ref
y, z, w = sample((3, 4), 'float32'), sample((2, 5), 'complex128'), sample((1, 3), 'int16')
with matfile('a.mat') as file:
    tag(file.create_group('rec'), 'struct'); put(file, 'rec/y', y, chunks=(2, 2), compression='gzip')
    tag(file.create_dataset('rec/name', data=np.array([[97]], 'u2')), 'char')
    tag(file.create_dataset('#refs#/a', data=np.zeros(2, 'u8')), 'canonical empty', MATLAB_empty=np.uint8(1))
    tag(file.create_group('#refs#/s'), 'struct'); put(file, '#refs#/s/w', w)
    cells = [[refer(file, y), refer(file, z)], [file['#refs#/a'].ref, file['#refs#/s'].ref]]
    tag(file.create_dataset('runs', data=cells, dtype=h5py.ref_dtype), 'cell')
    tag(file.create_group('many'), 'struct')
    for field, arrays in ('p', [y, z]), ('q', [w, y]):
        file.create_dataset('many/' + field, data=[[refer(file, a)] for a in arrays], dtype=h5py.ref_dtype)
for key, a in ('rec.y', y), ('runs{2}', z), ('runs{1,2}', np.zeros((0, 0))), ('runs{4}.w', w), ('many(2).p', z):
    expect('a.mat', a, key)
with matfile('loop.mat') as file:
    inner = file.create_dataset('#refs#/b', (1, 1), h5py.ref_dtype); tag(inner, 'cell'); inner[0, 0] = inner.ref
    file['loop'] = inner`);
    await assertAllRead(cases);
    assert.deepEqual(
      (await info(join(folder, 'a.mat'))).arrays.map(({ key }) => key).join(' '),
      'many(1).p many(1).q many(2).p many(2).q rec.y runs{1} runs{2} runs{3} runs{4}.w',
    );
    const { others, complete } = await info(join(folder, 'loop.mat'));
    assert.deepEqual([others.length, complete], [33, false]);
  });

  test('other variables, false claims, data in other files and damage are refused, in silence', async () => {
    const { folder } = pythonWithH5py(`${MATLAB_FILES}
open('other', 'wb').write(bytes(8))
with matfile('a.mat') as file:
    tag(file.create_group('record'), 'struct')
    tag(file.create_group('thin'), 'double', MATLAB_sparse=np.uint64(3))
    tag(file.create_dataset('huge', (10**5, 10**4), 'f8', chunks=(100, 100)), 'double')
    tag(file.create_dataset('outside', (1, 1), 'f8', external=[(os.path.abspath('other'), 0, 8)]), 'double')
    put(file, 'packed', sample((50, 50), 'float64'), chunks=(50, 50), compression='gzip')
    chunk = file['packed'].id.read_direct_chunk((0, 0))[1]
whole = bytearray(open('a.mat', 'rb').read())
open('cut.mat', 'wb').write(whole[:-100])
open('sound.mat', 'wb').write(whole)
whole[whole.index(chunk) + 5000] ^= 1
open('a.mat', 'wb').write(whole)`);
    const read = (key) => load(join(folder, 'a.mat'), { key });
    await assertRefused(read(), 'INVALID_ARGUMENT', /4 arrays: 'huge', 'outside', 'packed', 'thin'/);
    await assertRefused(read('record'), 'UNSUPPORTED', /class 'struct'/);
    await assertRefused(read('thin'), 'UNSUPPORTED', /sparse/);
    await assertRefused(read('huge'), 'BAD_FILE', /claims 8.00 GB/);
    await assertRefused(read('outside'), 'BAD_FILE', /external/);
    await assertRefused(read('packed'), 'BAD_FILE', /damaged/);
    // The process must also end by itself with a reader left open.
    const script = `import { load, openArray } from '#lib/formats/index.js';
      await openArray(process.argv[1] + '/sound.mat', { key: 'packed' });
      await load(process.argv[1] + '/cut.mat').catch((error) => console.log(error.code, error.message));`;
    const options = { cwd: root, encoding: 'utf8', timeout: 60_000 };
    const { stdout, stderr, status } = spawnSync(
      process.execPath,
      ['--input-type=module', '-e', script, folder],
      options,
    );
    assert.match(stdout, /^BAD_FILE .*truncated file/);
    assert.deepEqual([stderr, status], ['', 0]);
  });

  test('from 2 GiB on, and past 4 GiB, the output is 7.3, which h5py and we read to the last element', async () => {
    const folder = scratchFolder();
    const last = Float32Array.of(1, 2, 3, 4);
    const lastBytes = new Uint8Array(last.buffer);
    const spectrum = await createArray(join(folder, 'z.mat'), {
      shape: [40000, 2, 9000],
      dtype: 'complex64',
      order: 'F',
      key: 'z',
    });
    await spectrum.write(72e7 - 2, lastBytes);
    await spectrum.commit();
    const flags = await createArray(join(folder, 'b.mat'), { shape: [2 ** 31], dtype: 'bool', order: 'F' });
    await flags.write(2 ** 31 - 1, Uint8Array.of(1));
    await flags.commit();
    assert.deepEqual(readdirSync(folder), ['b.mat', 'z.mat']);
    pythonWithH5py(
      `
from scipy.io.matlab import matfile_version
assert matfile_version('z.mat') == (2, 0)
z, b = h5py.File('z.mat')['z'], h5py.File('b.mat')['data']
assert z.shape == (9000, 2, 40000) and z.dtype == [('real', '<f4'), ('imag', '<f4')] and z.attrs['MATLAB_class'] == b'single'
assert z[-1, -1, -3:].tolist() == [(0, 0), (1, 2), (3, 4)] and not z[0, 0].view('f4').any()
assert b.shape == (1, 2**31) and b.dtype == 'u1' and b.attrs['MATLAB_class'] == b'logical' and b[0, -2:].tolist() == [0, 1]`,
      folder,
    );
    const controller = new AbortController();
    const reader = await openArray(join(folder, 'z.mat'), { signal: controller.signal });
    const end = new Uint8Array(16);
    await reader.read(72e7 - 2, end);
    assert.deepEqual([reader.shape, reader.dtype, end], [[40000, 2, 9000], 'complex64', lastBytes]);
    const reading = reader.read(0, end);
    controller.abort(new Error('stopped'));
    await assert.rejects(reading, /^Error: stopped/);
    await reader.close();
  });
});

test('boxes cover a range, or a chunked array, exactly once', () => {
  const axes = fc.array(fc.tuple(fc.integer({ min: 1, max: 6 }), fc.integer({ min: 1, max: 7 })), { maxLength: 4 });
  const elementsOf = (shape, box) => {
    const { length, firsts } = rangesOf(shape, box);
    assert.equal(length * firsts.length, elementCount(box.lengths));
    return firsts.flatMap((first) => Array.from({ length }, (_, i) => first + i));
  };
  const property = fc.property(axes, fc.integer({ min: 1, max: 200 }), (pairs, most) => {
    const [shape, chunk] = [0, 1].map((i) => pairs.map((pair) => pair[i]));
    const all = Array.from({ length: elementCount(shape) }, (_, i) => i);
    const inOrder = [];
    while (inOrder.length < all.length) {
      const box = leadingBox(shape, inOrder.length, most);
      assert.ok(elementCount(box.lengths) <= most);
      inOrder.push(...elementsOf(shape, box));
    }
    assert.deepEqual(inOrder, all);
    const boxes = [...chunkBoxes(shape, chunk, most)];
    assert.ok(boxes.every(({ start }) => start.every((at, axis) => at % chunk[axis] === 0)));
    assert.ok(boxes.every(({ lengths }) => elementCount(lengths) <= Math.max(most, elementCount(chunk))));
    assert.deepEqual(
      boxes.flatMap((box) => elementsOf(shape, box)).sort((a, b) => a - b),
      all,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
