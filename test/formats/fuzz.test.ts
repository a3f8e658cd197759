// Damaged files must load or be refused as bad: no other error, and no memory beyond what their size could hold.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { open, record, repair, verify } from 'pinlane';
import { hasCode } from '#lib/core/errors.js';
import { itemSize } from '#lib/core/dtype.js';
import { elementCount } from '#lib/core/shape.js';
import { info, load, openArray, openWavStream, save } from '#lib/formats/index.js';
import { scratchFolder } from '../support/environment.js';
import { cell, matFile, numbers, struct } from './mat-samples.js';
import { pythonWithH5py, withoutH5py } from './support.js';
import { chunk, wav } from './wav-samples.js';

const numRuns = Number(process.env.PINLANE_FUZZ_RUNS ?? 150);
/** Deflate's greatest ratio, times bytes widened to doubles. */
const MAX_GROWTH = 1032 * 8;
const folder = scratchFolder();
// Many mutants load with a warning.
process.removeAllListeners('warning');

const edge = fc.constantFrom(0, 1, 2, 8, 14, 15, 0xffff, 0x10001, 0x7ffffff8, 0x80000000, 0xffffffff);
const word = (value) => Buffer.from(Uint32Array.of(value).buffer);
const edit = fc.record({
  at: fc.noBias(fc.nat()),
  bytes: fc.oneof(
    fc.uint8Array({ minLength: 1, maxLength: 1 }),
    edge.map(word),
    fc.constantFrom('9', '99999999999', ',', '(', "'", '>', '-', ' ').map((text) => Buffer.from(text)),
  ),
  kind: fc.constantFrom('overwrite', 'overwrite', 'aligned', 'aligned', 'aligned', 'insert', 'remove', 'cut'),
});

function mutate(original, { at, bytes, kind }) {
  const position = (at % (original.length + 1)) & (kind === 'aligned' ? ~3 : ~0);
  const head = original.subarray(0, position);
  if (kind === 'cut') return head;
  const tail = original.subarray(position + (kind === 'insert' ? 0 : bytes.length));
  return Buffer.concat(kind === 'remove' ? [head, tail] : [head, bytes, tail]);
}

async function saved(name, options) {
  const data = Float32Array.from({ length: 12 }, (_, i) => i);
  await save(join(folder, name), { data, shape: [2, 3], dtype: 'complex64' }, options);
  return readFileSync(join(folder, name));
}

async function readEveryWay(bytes) {
  const path = join(folder, 'mutant');
  writeFileSync(path, bytes);
  let key;
  const ways = [
    async () => {
      const { arrays, others } = await info(path);
      key = (arrays.at(-1) ?? others.at(-1))?.key ?? undefined;
      return 0;
    },
    async () => (await load(path, { key })).data.byteLength,
    async () => {
      const reader = await openArray(path, { key, spillFolder: folder });
      const size = elementCount(reader.shape) * itemSize(reader.dtype);
      await reader.read(0, new Uint8Array(size)).finally(() => reader.close());
      return size;
    },
    async () => {
      let size = 0;
      for await (const block of (await openWavStream(Readable.from([bytes]), 'audio')).blocks) size += block.byteLength;
      return size;
    },
  ];
  for (const way of ways) {
    const size = await way().catch((error) => {
      // A name with a bracket or a dot in it cannot be part of a key, and damage can hide which array is meant.
      const isOfKey = hasCode(error, 'INVALID_ARGUMENT') && (key === undefined || !/^[\w/]+$/.test(key));
      if (
        !(hasCode(error, 'BAD_FILE', 'UNSUPPORTED') || isOfKey) ||
        /too large for one typed array/.test(error.message)
      )
        throw error;
      return 0;
    });
    assert.ok(size <= bytes.length * MAX_GROWTH);
  }
}

const level5 = await saved('a.mat');
const pcm = Buffer.alloc(24, 0x81);
const extensible = Buffer.from(
  Uint16Array.of(0xfffe, 2, 8000, 0, 0, 0, 6, 24, 22, 20, 3, 0, 1, 0, 0, 0, 0, 0, 0, 0).buffer,
);
const sizes = Buffer.from(BigUint64Array.of(120n, 24n, 4n).buffer);
const nested = matFile(struct('rec', { n: numbers('', [1]), runs: cell('', [numbers('', [1, 2]), numbers('', [3])]) }));
const samples = {
  '.npy': await saved('a.npy'),
  'stored .npz': await saved('a.npz'),
  'deflated .npz': await saved('a.npz', { compress: true }),
  'MATLAB 4': Buffer.concat([...[10, 1, 3, 1, 2].map(word), Buffer.from('x\0'), pcm]),
  'MATLAB 5': level5,
  'MATLAB 7': await saved('a.mat', { compress: true }),
  WAV: wav(pcm, { before: [chunk('LIST', Buffer.from('odd'))] }),
  'mu-law WAV': wav(pcm, { codec: 7, bits: 8 }),
  'WAV of 24 bits in 32': wav(pcm, { bits: 24, frameBytes: 8 }),
  'structs and cells': nested,
  CSV: Buffer.from('Title\r\n"t";v;note\r\n0;1,5;a\r\n\r\n1;-2e3;b\r\n2;7;c\r\nEnd'),
  RF64: chunk(
    'RF64',
    Buffer.concat([
      Buffer.from('WAVE'),
      chunk('ds64', sizes),
      chunk('fmt ', extensible),
      chunk('data', pcm, 0xffffffff),
    ]),
  ),
};

function fuzz(name, sample, { wrap = (bytes) => bytes, runs = numRuns, skip = false } = {}) {
  test(`mutants of ${name} load or are refused`, { skip }, async () => {
    writeFileSync(join(folder, 'sound'), wrap(sample));
    assert.ok((await info(join(folder, 'sound'))).arrays.length > 0);
    const edits = fc.array(edit, { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(edits, (chosen) => readEveryWay(wrap(chosen.reduce(mutate, sample))));
    await fc.assert(property, { seed: 1, numRuns: runs, timeout: 30_000 });
  });
}

for (const [name, sample] of Object.entries(samples)) fuzz(name, sample);

// Damage under a valid checksum reaches the parser behind the decompression.
function compressed(matrix) {
  const packed = deflateSync(matrix);
  return Buffer.concat([level5.subarray(0, 128), word(15), word(packed.length), packed]);
}
fuzz('a variable inside MATLAB 7', level5.subarray(128), { wrap: compressed });
fuzz('a struct inside MATLAB 7', nested.subarray(128), { wrap: compressed });

const HDF5_SAMPLE = `
with h5py.File('a.h5', 'w', libver='earliest') as file: file['g/x'] = np.arange(6.).reshape(2, 3)`;
const hdf5 = withoutH5py || readFileSync(join(pythonWithH5py(HDF5_SAMPLE).folder, 'a.h5'));
// Each reading starts the library anew.
fuzz('HDF5', hdf5, { runs: Math.ceil(numRuns / 75), skip: withoutH5py });

test('a damaged recording is verified and repaired, or refused', async () => {
  const [path, repaired] = [join(folder, 'take.mkv'), join(folder, 'repaired.mkv')];
  await using device = await open('cpu');
  const take = await record(path, { device, width: 9, height: 5, fps: 60, audio: { rate: 600, channels: 1 } });
  for (let frame = 0; frame < 3; frame++) {
    await take.audio(new Float32Array(10));
    await take.frame(new Uint8Array(180).map((_, index) => (index * index * frame) >> 5));
  }
  await take.close();
  const original = readFileSync(path);
  const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
    writeFileSync(path, edits.reduce(mutate, original));
    for (const read of [() => verify(path), () => repair(path, repaired)]) {
      await read().then(
        ({ frames }) => assert.ok(frames <= 3),
        (error) => assert.ok(hasCode(error, 'BAD_FILE', 'UNSUPPORTED'), error.stack),
      );
    }
  });
  await fc.assert(property, { seed: 1, numRuns: Math.ceil(numRuns / 3) });
});
