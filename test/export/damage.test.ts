import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { exportTake, repair } from 'pinlane';
import { newPath, randomBytes, readTake, scene } from '../record/support.js';
import { root, until, withoutFfmpeg } from '../support/environment.js';
import { addNumbered, assertEmpty, changed, newSequence, numbered, range, takeOf, takeOfPictures } from './support.js';

const pictures = range(0, 10).map((seed) => scene(40, 30, seed));
const whole = await takeOfPictures(pictures);
const { ends } = await readTake(whole);

async function filesOf(take, options = {}) {
  const { folder, pattern } = newSequence();
  await exportTake(take, pattern, options);
  return readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]);
}

describe('A damaged take', () => {
  test('gives the parts that are whole, and all but the damage once repaired', async () => {
    const damaged = changed(whole, (bytes) => bytes.fill(0xaa, ends[4] - 500, ends[4] + 20));
    const partOf = async (take, options = {}) => {
      const sequence = newSequence();
      await exportTake(take, sequence.pattern, options);
      return sequence.pictures();
    };
    const frames = (...numbers) => numbers.map((number) => pictures[number].rgba);
    await assert.rejects(partOf(damaged, { from: 0.3, to: 0.6 }), { message: /damaged near 0\.[45]00 s/ });
    assert.deepEqual(await partOf(damaged, { to: 0.3 }), frames(0, 1, 2));
    assert.deepEqual(await partOf(damaged, { from: 0.6 }), frames(6, 7, 8, 9));
    const repaired = newPath();
    await repair(damaged, repaired);
    assert.deepEqual(await partOf(repaired), frames(0, 1, 2, 3, 3, 3, 6, 7, 8, 9));
  });

  test("is refused where a frame of the release's does not decode", async () => {
    const take = join(root, 'test/release/files/take.mkv');
    const end = (await readTake(take)).ends[1];
    const { parent, pattern } = newSequence();
    const damaged = changed(take, (bytes) => void (bytes[end - 1] = 9));
    await assert.rejects(exportTake(damaged, pattern), { code: 'BAD_FILE', message: /near 0\.010 s.*trailer/ });
    assertEmpty(parent);
  });

  test("is refused where a time of the release's is out of order", async () => {
    const take = join(root, 'test/release/files/take.mkv');
    const [first] = (await readTake(take)).ends;
    // The second cluster's time, whose element is E7 with one byte, is moved past the third.
    const damaged = changed(take, (bytes) => void (bytes[bytes.indexOf('e781', first, 'hex') + 2] = 200));
    await assert.rejects(filesOf(damaged, { from: 0.01, to: 0.02 }), { message: /out of order/ });
  });

  test('is not one that is still being recorded', async () => {
    const { pattern, numbers } = newSequence();
    await takeOf({}, async (take, path) => {
      await addNumbered(take, 4);
      await until(() => take.status.frames === 4);
      await exportTake(path, pattern);
    });
    assert.deepEqual(numbers(), range(0, 4));
  });
});

describe('One changed byte', async () => {
  const samples = Int16Array.from({ length: 1200 }, (_, index) => 0x1000 + index);
  const audio = { rate: 1000, channels: 1, format: 'int16' };
  const take = await takeOf({ audio }, async (take) => {
    await take.audio(samples);
    for (const number of range(0, 12)) await take.frame(numbered(number));
  });
  const bytes = readFileSync(take);
  const part = { from: 0.4, to: 0.8 };
  const expected = await filesOf(take, part);
  const flipped = (at, mask = 1) => changed(take, (copy) => void (copy[at] ^= mask));
  const sampleAt = (index) => bytes.indexOf(Buffer.from(samples.buffer, 2 * index, 4));

  for (const name of ['%d.png', 'clip.mov']) {
    test(`of the sound keeps ${name} from appearing`, { skip: name === 'clip.mov' && withoutFfmpeg }, async () => {
      const { parent } = newSequence();
      const message = /damaged near 0\.[45]00 s \(its checksum does not match\)/;
      await assert.rejects(exportTake(flipped(sampleAt(550)), join(parent, name), part), { code: 'BAD_FILE', message });
      assertEmpty(parent);
    });
  }

  test('before or after a part does not matter to it', async () => {
    for (const index of [50, 1150]) assert.deepEqual(await filesOf(flipped(sampleAt(index)), part), expected);
  });

  test("of the header's rate is refused", async () => {
    const period = bytes.indexOf(Buffer.from('05f5e100', 'hex'));
    await assert.rejects(filesOf(flipped(period + 1)), { message: /header is damaged/ });
  });

  test('of the tag that says premultiplied is refused, and repair restores the tag', async () => {
    const tagged = await takeOf({ alpha: 'premultiplied' }, (take) => take.frame(Uint8Array.of(128, 128, 128, 128)));
    const start = readFileSync(tagged).indexOf('1254c367', 0, 'hex');
    for (const at of [0, 3, 4, 5, 6, 30]) {
      const damaged = changed(tagged, (copy) => void (copy[start + at] ^= 0x80));
      await assert.rejects(filesOf(damaged), { message: /header is damaged/ });
      const [repaired, { pattern, pictures }] = [newPath(), newSequence()];
      await repair(damaged, repaired);
      await exportTake(repaired, pattern);
      assert.deepEqual(pictures(), [Buffer.of(255, 255, 255, 128)], `byte ${at}`);
    }
  });

  test('anywhere is refused, or changes nothing', async () => {
    const next = randomBytes(16);
    const outcomes = new Set();
    for (let round = 0; round < 30; round++) {
      const [at, mask] = [(256 * next() + next()) % bytes.length, 1 << (next() % 8)];
      const files = await filesOf(flipped(at, mask), part).catch(({ code }) => assert.equal(code, 'BAD_FILE'));
      if (files) assert.deepEqual(files, expected, `byte ${at}`);
      outcomes.add(files ? 'whole' : 'refused');
    }
    assert.equal(outcomes.size, 2);
  });
});
