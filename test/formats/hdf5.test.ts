import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import * as pinlane from 'pinlane';
import { assertRefused, pythonWithH5py, withoutH5py } from './support.js';

const { fftFile, info, load } = pinlane;

describe('plain HDF5 against h5py', { skip: withoutH5py, concurrency: 2 }, () => {
  test('datasets read by path and in C order, and the only one without a key', async () => {
    const { folder, cases } = pythonWithH5py(`
with h5py.File('a.h5', 'w') as file:
    for key, a, options in [
        ('/run/x', sample((3, 4, 5), 'int16'), {}),
        ('run/größe', sample((30, 9), 'complex64'), dict(chunks=(4, 2), compression='gzip', shuffle=True)),
        ('flags', sample((7,), 'bool'), {}),
    ]:
        file.create_dataset(key, data=a, **options); expect('a.h5', a, key)
    file['half'] = np.array(1.5, '>f2'); expect('a.h5', np.float32(1.5), 'half')
with h5py.File('one.h5', 'w', userblock_size=1024) as file:
    file['note'] = 'text'; file['g/x'] = [[1., 2.], [3., 5.]]; file['g/again'] = file['g']; file['gone'] = h5py.SoftLink('/no')`);
    for (const { path, key, shape, dtype, bytes } of cases) {
      const array = await load(path, { key });
      assert.deepEqual([array.shape, array.dtype, Buffer.from(array.data.buffer)], [shape, dtype, bytes('C')]);
    }
    await fftFile(join(folder, 'one.h5'), join(folder, 'out.npy'), { device: 'cpu' });
    assert.deepEqual([...(await load(join(folder, 'out.npy'))).data], [3, 0, -1, 0, 8, 0, -2, 0]);
  });

  test('a filter that is missing is named, as is all else that cannot be read', async () => {
    const { folder } = pythonWithH5py(`
with h5py.File('a.h5', 'w') as file:
    file.create_dataset('g/packed', data=np.zeros(99), compression='lzf')
    file['axis'] = [1, 2]; file['table'] = np.zeros(2, 'f4,i2'); file['far'] = h5py.ExternalLink('b.h5', '/x')
    file['d/' * 33 + 'x'] = 1`);
    const path = join(folder, 'a.h5');
    await assertRefused(load(path, { key: '/g/packed' }), 'UNSUPPORTED', /filter lzf.*gzip/);
    await assertRefused(load(path, { key: 'g' }), 'INVALID_ARGUMENT', /is a group. It holds '\/g\/packed'/);
    await assertRefused(load(path, { key: 'axis/x' }), 'INVALID_ARGUMENT', /no array 'axis\/x'. It holds '\/axis'/);
    const { format, arrays, others, complete } = await info(path);
    assert.deepEqual([format, arrays, complete], ['hdf5', [{ key: '/axis', shape: [2], dtype: 'int64' }], false]);
    assert.match(others.map(({ description }) => description).join('\n'), /file b\.h5.*\n.*table of records.*\n.*lzf/);
  });
});
