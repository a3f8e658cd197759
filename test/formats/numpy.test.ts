import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { createArray, load, openArray, save } from '#lib/formats/index.js';
import { scratchFolder } from '../support/environment.js';
import { withoutPython } from '../support/python.js';
import { assertAllRead, assertRefused, python, writeInPieces } from './support.js';

function npyWithHeader(text, dataBytes = 0) {
  const path = join(scratchFolder(), 'made.npy');
  const opening = Buffer.from([0x93, ...Buffer.from('NUMPY'), 1, 0, text.length & 255, text.length >> 8]);
  writeFileSync(path, Buffer.concat([opening, Buffer.from(text), Buffer.alloc(dataBytes, 7)]));
  return path;
}

describe('files from NumPy', { skip: withoutPython }, () => {
  test('every dtype reads in either byte order and either storage order', async () => {
    const { cases } = python(`
for dtype in DTYPES:
    a = sample((3, 4, 5), dtype)
    for i, stored in enumerate([a, a.astype(a.dtype.newbyteorder('>'))]):
        for order in 'CF':
            name = f'{dtype}{i}{order}.npy'
            np.save(name, np.asarray(stored, order=order)); expect(name, a)`);
    await assertAllRead(cases);
  });

  test('header versions, scalars, empty arrays, and Fortran arrays larger than a tile', async () => {
    const { cases } = python(`
a = sample((2, 3), 'float64')
for version in 1, 2, 3:
    with open(f'v{version}.dat', 'wb') as out: np.lib.format.write_array(out, a, (version, 0))
    expect(f'v{version}.dat', a)
for i, shape in enumerate([(), (0,), (3, 0, 2), (1, 5, 1), (301, 517), (2, 70001), (17, 1, 9, 33, 5), (2,) * 14]):
    for dtype in 'uint8', 'int16', 'complex128':
        a = sample(shape, dtype)
        np.save(f'{i}{dtype}.npy', a.astype(a.dtype.newbyteorder('>'), order='F')); expect(f'{i}{dtype}.npy', a)`);
    await assertAllRead(cases);
  });

  test('every float16 is widened, and any nonzero bool byte is 1', async () => {
    const { cases } = python(`
halves = np.arange(65536, dtype='u2').view('f2')
wide = np.where(np.isnan(halves), np.float32('nan'), halves.astype('f4'))
np.save('le.npy', halves); expect('le.npy', wide)
np.save('be.npy', halves.byteswap().view('>f2')); expect('be.npy', wide)
np.save('bool.npy', np.array([0, 1, 2, 255], 'u1').view('?')); expect('bool.npy', np.array([0, 1, 1, 1], '?'))`);
    await assertAllRead(cases);
  });

  test('.npz reads stored, deflated and zip64, by key or as the only array', async () => {
    const { cases } = python(`
import zipfile
arrays = {'a': sample((400, 700), 'float64'), 'größe': np.asfortranarray(sample((5, 3), 'complex64')),
          '/up/../x': sample((), 'int8'), 'none': sample((0, 2), 'uint16'), 'zeros': np.zeros(3000000, 'u1')}
np.savez('stored.npz', text=np.array(['x']), **arrays)
np.savez_compressed('deflated.npz', **arrays)
np.savez_compressed('one.npz', arrays['a'].astype('>f8')); expect('one.npz', arrays['a'])
zipfile.ZIP64_LIMIT = 10
np.savez('zip64.npz', **arrays)
for name in 'stored.npz', 'deflated.npz', 'zip64.npz':
    for key, a in arrays.items(): expect(name, a, key)`);
    await assertAllRead(cases);
  });

  test('what is not an array of numbers is refused by name', async () => {
    const { folder } = python(`
import zipfile
np.save('objects.npy', np.array([{}], object))
np.save('text.npy', np.array(['abc']))
np.save('bytes.npy', np.array([b'abc']))
np.save('structured.npy', np.zeros(2, [('shape', 'f4'), ('y', 'i2')]))
np.save('dates.npy', np.zeros(2, 'datetime64[s]'))
np.savez('several.npz', x=[1], y=[2])
np.savez('nothing.npz')
with zipfile.ZipFile('bzip.npz', 'w', zipfile.ZIP_BZIP2) as archive: archive.write('text.npy')`);
    const read = (name, options) => load(join(folder, name), options);
    await assertRefused(read('objects.npy'), 'UNSUPPORTED', /Python objects/);
    await assertRefused(read('text.npy'), 'UNSUPPORTED', /holds text/);
    await assertRefused(read('bytes.npy'), 'UNSUPPORTED', /holds text/);
    await assertRefused(read('structured.npy'), 'UNSUPPORTED', /structured/);
    await assertRefused(read('dates.npy'), 'UNSUPPORTED', /dates/);
    await assertRefused(read('bzip.npz'), 'UNSUPPORTED', /zip method 12/);
    await assertRefused(read('nothing.npz'), 'BAD_FILE', /no \.npy arrays/);
    await assertRefused(read('several.npz'), 'INVALID_ARGUMENT', /2 arrays: 'x', 'y'.*--key/);
    await assertRefused(read('several.npz', { key: 'z' }), 'INVALID_ARGUMENT', /no array 'z'.*'x', 'y'/);
    await assertRefused(read('text.npy', { key: 'z' }), 'INVALID_ARGUMENT', /no name/);
  });

  test('NumPy reads what is written, whole or in pieces', async () => {
    const { folder, cases } = python(`
for i, (shape, dtype) in enumerate([((3, 4, 5), d) for d in DTYPES] + [(s, 'float32') for s in [(), (0, 2), (7,), (600, 500)]]):
    np.save(f'{i}.npy', sample(shape, dtype)); expect(f'{i}.npy', np.load(f'{i}.npy'))`);
    for (const found of cases) {
      const array = await load(found.path);
      await save(`${found.path}.whole.npy`, array);
      await save(`${found.path}.deflated.npz`, array, { compress: true });
      await writeInPieces(`${found.path}.pieces.npy`, found, { order: 'F' });
      await writeInPieces(`${found.path}.pieces.npz`, found, { order: 'C', key: 'größe' });
    }
    python(
      `
import zipfile
for i in range(${cases.length}):
    a, stem = np.load(f'{i}.npy'), f'{i}.npy.'
    assert zipfile.ZipFile(stem + 'deflated.npz').infolist()[0].compress_type == zipfile.ZIP_DEFLATED
    for b in np.load(stem + 'whole.npy'), np.load(stem + 'pieces.npy'), np.load(stem + 'deflated.npz')['arr_0'], np.load(stem + 'pieces.npz')['größe']:
        assert b.dtype == a.dtype and np.array_equal(a, b), i`,
      folder,
    );
  });

  test('an array past 4 GiB is right at its end, for NumPy and for us', async () => {
    const folder = scratchFolder();
    const path = join(folder, 'sparse.npy');
    const count = 5 * 2 ** 30;
    const writer = await createArray(path, { shape: [5, 2 ** 30], dtype: 'int8', order: 'C' });
    assert.equal(writer.plain.offset, 4096);
    await writer.write(count - 2, Uint8Array.of(3, 4));
    await writer.commit();
    python(`a = np.load('sparse.npy', mmap_mode='r+'); assert list(a[4, -3:]) == [0, 3, 4]; a[4, -3] = 9`, folder);
    const reader = await openArray(path);
    const end = new Uint8Array(3);
    await reader.read(count - 3, end);
    await reader.close();
    assert.deepEqual([...end], [9, 3, 4]);
  });
});

test('headers of other writers read: any key order, double quotes, Python 2 integers, no padding', async () => {
  const array = await load(npyWithHeader('{"shape":(2L,1L),"fortran_order":False,"descr":"<u1"}', 2));
  assert.deepEqual(array, { data: Uint8Array.of(7, 7), shape: [2, 1], dtype: 'uint8' });
});

test('a header that claims too much, or makes no sense, is refused', async () => {
  const withShape = (shape) => load(npyWithHeader(`{'descr': '<f8', 'fortran_order': False, 'shape': ${shape}}`, 16));
  await assertRefused(withShape('(1000000, 1000000)'), 'BAD_FILE', /cut short: it needs 8.00 TB/);
  await assertRefused(withShape('(99999999999, 99999999999)'), 'BAD_FILE', /no array has the shape/);
  await assertRefused(withShape('(-1,)'), 'BAD_FILE', /no array has the shape/);
  await assertRefused(withShape(`(${'1,'.repeat(65)})`), 'BAD_FILE', /65 axes/);
  await assertRefused(withShape('2'), 'BAD_FILE', /no valid shape/);
  const longDouble = npyWithHeader(`{'descr': '<f16', 'fortran_order': False, 'shape': ()}`, 16);
  await assertRefused(load(longDouble), 'UNSUPPORTED', /extended-precision/);
});

test('a cut file is refused wherever it is cut', async () => {
  for (const name of ['cut.npy', 'cut.npz']) {
    const path = join(scratchFolder(), name);
    await save(path, Float32Array.of(1, 2, 3));
    for (let size = statSync(path).size - 1; size >= 6; size--) {
      truncateSync(path, size);
      await assertRefused(load(path), 'BAD_FILE', /cut short/);
    }
  }
});

test('a changed bit in an .npz is found, and a false size is refused', async () => {
  const folder = scratchFolder();
  const path = join(folder, 'a.npz');
  for (const compress of [false, true]) {
    await save(
      path,
      Float64Array.from({ length: 5000 }, (_, i) => Math.sin(i)),
      { compress },
    );
    const sound = readFileSync(path);
    const flipped = Buffer.from(sound);
    flipped[20000] ^= 1;
    writeFileSync(path, flipped);
    await assertRefused(load(path), 'BAD_FILE', /damaged/);
    await assertRefused(openArray(path, { spillFolder: folder }), 'BAD_FILE', /damaged/);
    sound.writeUInt32LE(4e9, sound.lastIndexOf('PK\x01\x02') + 24);
    writeFileSync(path, sound);
    await assertRefused(load(path), 'BAD_FILE', compress ? /claim to unpack to 4.00 GB/ : /size mismatch/);
  }
  assert.deepEqual(readdirSync(folder), ['a.npz']);
});
