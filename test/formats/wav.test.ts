import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createReadStream, readdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { test } from 'node:test';
import { load, openArray, openWavStream, save, createArray } from '#lib/formats/index.js';
import { warningsOf } from '../support/arrays.js';
import { scratchFolder, withoutFfmpeg } from '../support/environment.js';
import { withoutPython } from '../support/python.js';
import { assertAllRead, assertRefused, python } from './support.js';
import { chunk, wav } from './wav-samples.js';

const shorts = Int16Array.of(-32768, 16384, 0, 8192);
const shortBytes = Buffer.from(shorts.buffer);
const scaled = { data: Float32Array.of(-1, 0.5, 0, 0.25), shape: [2, 2], dtype: 'float32', rate: 8000 };

function fileOf(bytes) {
  const path = join(scratchFolder(), 'a.wav');
  writeFileSync(path, bytes);
  return path;
}

async function streamed(input) {
  const { blocks, channels } = await openWavStream(input, 'the audio');
  const all = [];
  for await (const block of blocks) all.push(block);
  assert.ok(all.every((block) => block.length > 0 && block.length % channels === 0));
  assert.ok(input.destroyed);
  return all.length === 0 ? [] : all[0].constructor.from(all.flatMap((block) => [...block]));
}

test(
  "ffmpeg's files read as ffmpeg decodes them, also those from a pipe",
  { skip: withoutPython || withoutFfmpeg },
  async () => {
    const { cases } = python(`
import subprocess
source = rng.uniform(-1, 1, (50001, 3)).tobytes()
for codec, dtype, options in [('u8', 'f4', 'a.wav'), ('s16le', 'f4', '-'), ('s24le', 'f4', '-rf64 always -'),
                              ('s32le', 'f8', '-rf64 always a.wav'), ('f32le', 'f4', '-'), ('f64le', 'f8', 'a.wav')]:
    run = lambda arguments, data: subprocess.run(f'ffmpeg -v fatal -y {arguments}'.split(), input=data, stdout=subprocess.PIPE, check=True).stdout
    encode = f'-f f64le -ar 44100 -ac 3 -i - -c:a pcm_{codec}'
    piped = run(f'{encode} -f wav {options}', source)
    if piped: open('a.wav', 'wb').write(piped)
    os.rename('a.wav', codec)
    decoded = run(f'-f {codec} -ar 44100 -ac 3 -i - -f f64le -', run(f'{encode} -f {codec} -', source))
    expect(codec, np.frombuffer(decoded).reshape(-1, 3).astype(dtype))`);
    await assertAllRead(cases);
    for (const { path, file } of cases) {
      const { data } = await load(path);
      const expected = file === 's16le' ? Int16Array.from(data, (value) => value * 32768) : Float32Array.from(data);
      assert.deepEqual(await streamed(createReadStream(path)), expected);
    }
  },
);

test('a reader gives the rate, and time as the default axis', async () => {
  const reader = await openArray(fileOf(wav(shortBytes)));
  await reader.close();
  assert.deepEqual([reader.format, reader.rate, reader.defaultAxis, reader.shape], ['wav', 8000, 0, [2, 2]]);
});

test('other chunks are skipped, and the lengths that pipes leave mean "to the end"', async () => {
  const note = chunk('LIST', Buffer.from('odd'));
  const unknown = [0xffffffff, 0x7ffff000, 0x80000000].map((size) => ({ size }));
  for (const options of [{ before: [note], after: [note] }, { size: 0, riffSize: 36 }, ...unknown]) {
    const bytes = wav(shortBytes, options);
    assert.deepEqual(await load(fileOf(bytes)), scaled);
    assert.deepEqual(await streamed(Readable.from([...bytes].map((byte) => Buffer.of(byte)))), shorts);
  }
  assert.deepEqual((await load(fileOf(wav(Buffer.alloc(0), { after: [note] })))).shape, [0, 2]);
});

test('a recording that outgrew its 32-bit length is read to its end', async () => {
  for (const size of [8, 0x7ffff000]) {
    const path = fileOf(wav(shortBytes, { size }));
    truncateSync(path, 44 + 2 ** 32 + 8);
    const reader = await openArray(path);
    await reader.close();
    assert.deepEqual(reader.shape, [2 ** 30 + 2, 2]);
  }
});

test('compressed and senseless files are refused', async () => {
  const read = (options) => load(fileOf(wav(shortBytes, options)));
  await assertRefused(read({ codec: 2, bits: 8 }), 'UNSUPPORTED', /ADPCM/);
  await assertRefused(read({ bits: 64 }), 'UNSUPPORTED', /64-bit integer/);
  await assertRefused(read({ channels: 0 }), 'BAD_FILE', /0 channels/);
  await assertRefused(streamed(Readable.from([Buffer.from('ID3 and so on')])), 'BAD_FILE', /the audio: it is not WAV/);
  await assertRefused(streamed(Readable.from([])), 'BAD_FILE', /cut short/);
  await assertRefused(streamed(createReadStream(join(scratchFolder(), 'none'))), 'IO', /no such file/);
});

test('a live stream gives frames as they arrive, and ends on close or when its source stops', async () => {
  const pipe = new PassThrough();
  pipe.write(wav(shortBytes.subarray(0, 6), { size: 0xffffffff }));
  const { rate, channels, blocks, close } = await openWavStream(pipe, 'the audio');
  assert.deepEqual([rate, channels, (await blocks.next()).value], [8000, 2, shorts.slice(0, 2)]);
  pipe.write(shortBytes.subarray(6));
  assert.deepEqual((await blocks.next()).value, shorts.slice(2));
  const waiting = blocks.next();
  close();
  assert.ok((await waiting).done);
  assert.deepEqual(await streamed(Readable.from([wav(shortBytes.subarray(0, 6), { size: 1000 })])), shorts.slice(0, 2));
});

test('every mu-law and A-law byte reads as ffmpeg decodes it', { skip: withoutFfmpeg }, async () => {
  for (const codec of [6, 7]) {
    const path = fileOf(
      wav(
        Uint8Array.from({ length: 256 }, (_, byte) => byte),
        { codec, bits: 8 },
      ),
    );
    const { stdout } = spawnSync('ffmpeg', ['-i', path, '-f', 'f32le', '-']);
    const expected = new Float32Array(new Uint8Array(stdout).buffer);
    assert.deepEqual([(await load(path)).data, await streamed(createReadStream(path))], [expected, expected]);
  }
});

test('a header that claims more samples than there are, or fewer, gives a warning', async () => {
  for (const [bytes, count, warning] of [
    [wav(shortBytes, { channels: 1, size: 10 }), 4, /claims 5 samples, and the 4 that it holds are read/],
    [wav(Buffer.concat([shortBytes, shortBytes]), { channels: 1, size: 4 }), 2, /12 bytes after the 2 samples/],
    [wav(shortBytes, { channels: 1, after: [chunk('LIST', Buffer.from('odd'))] }), 4, /^$/],
  ]) {
    const read = async () => assert.deepEqual((await load(fileOf(bytes))).data, scaled.data.slice(0, count));
    assert.match((await warningsOf(read)).join(), warning);
  }
});

test('24 bits in four bytes read from the bottom, as arecord writes them, and from the top', async () => {
  const step = 2 ** -23;
  for (const [stored, values, warning] of [
    [[0x400000, 0xc00000], [0.5, -0.5], /taken to be the low ones/],
    [[0x400001, 0xffffff], [0.5 + step, -step], /^$/],
    [[0x400001, 0xffc00000], [0.5 + step, -0.5], /^$/],
    [[0x40000100, 0xc0000000], [0.5 + step, -0.5], /^$/],
  ]) {
    const path = fileOf(wav(Buffer.from(Uint32Array.from(stored).buffer), { channels: 1, bits: 24, frameBytes: 4 }));
    const read = async () => assert.deepEqual([...(await load(path)).data], values);
    assert.match((await warningsOf(read)).join(), warning);
    assert.deepEqual([...(await streamed(createReadStream(path)))], values);
  }
});

test('SciPy reads what is saved: floats as they are, and integers as PCM', { skip: withoutPython }, async () => {
  const { folder, cases } = python(`
for dtype in 'float32 float64 int8 uint8 int16 uint16 int32 uint32'.split():
    np.save(dtype, sample((7, 3), dtype)); expect(dtype + '.npy', np.load(dtype + '.npy'))`);
  for (const { path, dtype } of cases) await save(join(folder, `${dtype}.wav`), await load(path), { rate: 22050 });
  await save(join(folder, 'again.wav'), await load(join(folder, 'float32.wav')));
  await save(join(folder, 'mono.wav'), shorts, { rate: 8000 });
  const large = await createArray(join(folder, 'large.wav'), {
    shape: [2 ** 30 + 2, 2],
    dtype: 'int16',
    order: 'C',
    rate: 8000,
  });
  await large.write(2 ** 31, shortBytes);
  await large.commit();
  const reader = await openArray(join(folder, 'large.wav'));
  await reader.close();
  assert.deepEqual(reader.shape, [2 ** 30 + 2, 2]);
  python(
    `
from scipy.io import wavfile
for dtype, shift in dict(float32=0, float64=0, int8=128, uint8=0, int16=0, uint16=-2**15, int32=0, uint32=-2**31).items():
    rate, found = wavfile.read(dtype + '.wav')
    assert rate == 22050 and found.itemsize == np.dtype(dtype).itemsize, dtype
    assert np.array_equal(found, np.load(dtype + '.npy').astype('f8') + shift), dtype
assert open('again.wav', 'rb').read() == open('float32.wav', 'rb').read()
assert wavfile.read('mono.wav')[1].tolist() == [${shorts}]`,
    folder,
  );
  if (withoutFfmpeg) return;
  const end = spawnSync('ffmpeg', ['-ss', String(2 ** 30 / 8000), '-i', join(folder, 'large.wav'), '-f', 's16le', '-']);
  assert.deepEqual(end.stdout, shortBytes);
});

test('what a WAV file cannot hold is not written', async () => {
  const folder = scratchFolder();
  const write = (array, options = { rate: 8000 }) => save(join(folder, 'a.wav'), array, options);
  await assertRefused(write(shorts, {}), 'INVALID_ARGUMENT', /needs a sample rate/);
  await assertRefused(write(shorts, { rate: 44.1 }), 'INVALID_ARGUMENT', /whole number/);
  await assertRefused(write({ ...scaled, shape: [2], dtype: 'complex64' }), 'UNSUPPORTED', /complex64/);
  await assertRefused(write({ data: new Float32Array(96000), shape: [2, 48000] }), 'UNSUPPORTED', /frames by channels/);
  await assertRefused(write({ left: shorts, right: shorts }), 'INVALID_ARGUMENT', /one array only/);
  assert.deepEqual(readdirSync(folder), []);
});
