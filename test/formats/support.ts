import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { itemSize } from '#lib/core/dtype.js';
import { bytesOf } from '#lib/core/host-array.js';
import { createArray, load, openArray } from '#lib/formats/index.js';
import { PinlaneError } from 'pinlane';
import { needsPackage, scratchFolder } from '../support/environment.js';
import { findPython, runnerOf, runPython } from '../support/python.js';

const PRELUDE = `
import json, os, sys
import numpy as np
os.chdir(sys.argv[1])
rng = np.random.default_rng(1)
DTYPES = 'bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128'.split()
def sample(shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == 'b': return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in 'iu': return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
    values = rng.normal(size=shape) + (1j * rng.normal(size=shape) if dtype.kind == 'c' else 0)
    return np.asarray(values).astype(dtype)
cases = []
def expect(file, array, key=None):
    stem = 'expected%d' % len(cases)
    for order in 'CF':
        with open(stem + order, 'wb') as out: out.write(array.tobytes(order))
    cases.append(dict(file=file, key=key, stem=stem, shape=array.shape, dtype=array.dtype.name))
`;

/** Runs Python in `folder`, with `sample(shape, dtype)` to make arrays and `expect(file, array, key)` to name cases. */
export function python(program: string, folder = scratchFolder(), run = runPython) {
  const cases = JSON.parse(run(`${PRELUDE}\n${program}\nprint(json.dumps(cases))`, folder)).map((found) => ({
    ...found,
    key: found.key ?? undefined,
    path: join(folder, found.file),
    bytes: (order) => readFileSync(join(folder, found.stem + order)),
  }));
  return { folder, cases };
}

const h5pyPython = findPython('h5py');
export const withoutH5py = !h5pyPython && needsPackage('Python with h5py');
const runWithH5py = runnerOf(h5pyPython);

export function pythonWithH5py(program: string, folder = scratchFolder()) {
  return python(`import h5py\n${program}`, folder, runWithH5py);
}

function assertSameBytes(actual, expected, what) {
  assert.ok(Buffer.compare(bytesOf(actual), expected) === 0, `${what}: the values differ`);
}

/** Three uneven ranges of elements, the last first. */
function pieces(count) {
  const cuts = [0, Math.floor(count / 7), Math.floor(count * 0.6), count];
  return [2, 0, 1].map((i) => [cuts[i], cuts[i + 1]]);
}

/** Each case must load whole, and read in concurrent pieces into unaligned memory, as Python says. */
export async function assertAllRead(cases) {
  assert.ok(cases.length > 0);
  for (const { path, file, key, shape, dtype, bytes } of cases) {
    const array = await load(path, { key });
    assert.deepEqual([file, key, array.shape, array.dtype], [file, key, shape, dtype]);
    assertSameBytes(array.data, bytes('C'), `load of ${file} ${key}`);

    const reader = await openArray(path, { key });
    const size = itemSize(dtype);
    const into = new Uint8Array(array.data.byteLength + 1).subarray(1);
    await Promise.all(pieces(into.length / size).map(([a, b]) => reader.read(a, into.subarray(a * size, b * size))));
    assertSameBytes(into, bytes(reader.order), `pieces of ${file} ${key}`);
    if (reader.plain) {
      const { path, offset } = reader.plain;
      assertSameBytes(into, readFileSync(path).subarray(offset, offset + into.length), `plain region of ${file}`);
    }
    await reader.close();
  }
}

export async function writeInPieces(path, { shape, dtype, bytes }, options) {
  const writer = await createArray(path, { shape, dtype, ...options });
  const all = bytes(options.order);
  const size = itemSize(dtype);
  await Promise.all(pieces(all.length / size).map(([a, b]) => writer.write(a, all.subarray(a * size, b * size))));
  await writer.commit();
}

export function assertRefused(promise, code, message) {
  return assert.rejects(promise, (error) => {
    assert.ok(error instanceof PinlaneError, error);
    assert.match(error.message, message);
    assert.equal(error.code, code, error.message);
    return true;
  });
}
