// Files that hold several things: which of them is read, and how several are saved.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import * as pinlane from 'pinlane';
import { scratchFolder } from '../support/environment.js';
import { withoutPython } from '../support/python.js';
import { cell, element, matFile, numbers } from './mat-samples.js';
import { assertAllRead, assertRefused, python } from './support.js';

const { info, load, save } = pinlane;

function fileOf(bytes) {
  const path = join(scratchFolder(), 'a.mat');
  writeFileSync(path, bytes);
  return path;
}

describe('against SciPy and NumPy', { skip: withoutPython }, () => {
  test("fields, cells and struct arrays read by MATLAB's own keys, and a wrong key says what is there", async () => {
    const { folder, cases } = python(`
from scipy.io import savemat
y, z, w = sample((3, 4), 'float32'), sample((200, 301), 'complex128'), sample((1, 3), 'int16')
runs = np.empty((2, 2), object); runs[0, 0], runs[1, 0], runs[0, 1], runs[1, 1] = 'text', z, y, dict(w=w)
many = np.zeros((1, 3), [('p', 'O'), ('q', 'O')]); many[0] = [(y, 'a'), (w, 'b'), (z, w)]
for name in 'plain.mat', 'packed.mat':
    savemat(name, dict(rec=dict(name='ab', y=y, inner=dict(z=z)), runs=runs, many=many), do_compression=name == 'packed.mat')
    for key, a in {'rec.y': y, 'rec(1).inner.z': z, 'runs{2}': z, 'runs{1, 2}': y, 'runs{4}.w': w, 'many(3).q': w}.items():
        expect(name, a, key)`);
    await assertAllRead(cases);
    const path = join(folder, 'packed.mat');
    const { arrays, others } = await info(path);
    assert.equal(
      arrays.map(({ key }) => key).join(' '),
      'rec.y rec.inner.z runs{2} runs{3} runs{4}.w many(1).p many(2).p many(3).p many(3).q',
    );
    assert.deepEqual(others[1], { key: 'rec.name', shape: [1, 2], description: 'char' });
    for (const [key, message] of Object.entries({
      'rec.x': /no field 'x', only name, y, inner/,
      'runs{0}': /counted from 1/,
      'runs{3,1}': /2x2 cell. It has no element 3,1/,
      'runs(2)': /as in runs\{1\}/,
      'many.p': /1x3 struct. Choose a field, as in many\(1\)\.p/,
      'rec.y(2)': /no fields or cells/,
      'runs{x}': /as in MATLAB/,
      nothing: /no array 'nothing'. It holds 'rec.y'/,
    })) {
      await assertRefused(load(path, { key }), 'INVALID_ARGUMENT', message);
    }
    await assertRefused(load(path, { key: 'rec' }), 'UNSUPPORTED', /'struct'.*It holds 'rec.y', 'rec.inner.z'/);
  });

  test('the one array of numbers needs no key, whatever lies beside it', async () => {
    const { folder, cases } = python(`
from scipy.io import savemat
a = sample((3, 4), 'float64')
savemat('5.mat', dict(note='text', a=a, cells=np.array(['x', 1.], object), meta=dict(gain=2.))); expect('5.mat', a)
savemat('4.mat', dict(note='text', a=a), format='4'); expect('4.mat', a)
savemat('field.mat', dict(rec=dict(note='text', y=a))); expect('field.mat', a)
np.savez('a.npz', note='text', a=a, things=np.array([{}], object)); expect('a.npz', a)
savemat('rate.mat', dict(fs=8000., rec=dict(y=a)))
np.savez('words.npz', a='x', b='y')`);
    await assertAllRead(cases);
    await assertRefused(load(join(folder, 'rate.mat')), 'INVALID_ARGUMENT', /2 arrays: 'fs', 'rec.y'/);
    await assertRefused(load(join(folder, 'words.npz')), 'UNSUPPORTED', /'a', 'b', which are not numeric/);
  });

  test('several arrays are saved in one .npz or .mat', async () => {
    const { folder } = python(`
np.savez('given.npz', data=sample((600, 500), 'complex64'), shape=sample((3, 1), 'int8'), none=np.zeros((0, 2)))`);
    const read = (key) => load(join(folder, 'given.npz'), { key });
    const arrays = { data: await read('data'), shape: (await read('shape')).data, none: await read('none') };
    for (const compress of [false, true]) {
      for (const format of ['npz', 'mat']) await save(join(folder, `${compress}.${format}`), arrays, { compress });
    }
    python(
      `
from scipy.io import loadmat
for found in np.load('false.npz'), np.load('true.npz'), loadmat('false.mat'), loadmat('true.mat'):
    for key, a in np.load('given.npz').items():
        assert found[key].dtype == a.dtype and np.array_equal(found[key].reshape(a.shape), a), key`,
      folder,
    );
  });
});

test('an object is several arrays only where it is not one', async () => {
  const path = join(scratchFolder(), 'a.npz');
  const data = Int8Array.of(1, 2);
  const keysOf = async (source) => (await save(path, source), (await info(path)).arrays.map(({ key }) => key));
  assert.deepEqual(await keysOf({ data }), ['arr_0']);
  assert.deepEqual(await keysOf({ data, shape: [2], dtype: 'int8', times: data }), ['arr_0']);
  assert.deepEqual(await keysOf({ data, times: data }), ['data', 'times']);
  assert.deepEqual(await keysOf({ data: { data, shape: [2], dtype: 'int8' } }), ['data']);
  await assertRefused(save(path, { data, times: data, fs: 8000 }), 'INVALID_ARGUMENT', /'fs' must be a typed array/);
  await assertRefused(save(path, { x: data }, { key: 'y' }), 'INVALID_ARGUMENT', /Leave out key/);
});

test('a listing ends at 10000 members and 32 levels, and a key reaches past the first', async () => {
  const wide = fileOf(matFile(cell('c', [...Array(10_000).fill(element(14, Buffer.alloc(0))), numbers('', [7])])));
  const { arrays, complete } = await info(wide);
  assert.deepEqual([arrays.length, complete], [10_000, false]);
  assert.deepEqual([...(await load(wide, { key: 'c{10001}' })).data], [7]);

  const nest = (levels) => (levels === 0 ? numbers('', [7]) : cell('', [nest(levels - 1)]));
  assert.deepEqual([...(await load(fileOf(matFile(cell('c', [nest(31)]))))).data], [7]);
  const deep = fileOf(matFile(cell('c', [nest(32)])));
  await assertRefused(load(deep), 'UNSUPPORTED', /more than a listing takes/);
  await assertRefused(load(deep, { key: `c${'{1}'.repeat(33)}` }), 'INVALID_ARGUMENT', /32 structs and cells/);
});

test("Octave's own formats, and others that are taken for ours, say what to do", async () => {
  for (const [start, advice] of [
    ['# Created by Octave 8.4.0\n# name: x\n# type: matrix\n# rows: 1\n# columns: 2\n 1 2\n', /-v7/],
    ['Octave-1-L\0\x01\0\0\0x', /-v7/],
    ['\xff\xfe1\0,\x002\0', /UTF-16.*UTF-8/],
    ['\x1f\x8b\x08\0', /gzip/],
  ]) {
    await assertRefused(load(fileOf(Buffer.from(start, 'latin1'))), 'BAD_FILE', advice);
  }
});
