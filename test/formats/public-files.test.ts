import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load } from '#lib/formats/index.js';
import { sharedData, withoutSharedData } from '../support/environment.js';
import { assertRefused } from './support.js';

test('every public file reads, or is refused, as NumPy and SciPy say', { skip: withoutSharedData }, async () => {
  const folder = join(sharedData, 'formats');
  const expected = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
  for (const name of readdirSync(folder).filter((file) => file !== 'expected.json')) {
    const { refused, key, dtype, shape, first, checksum } = expected[name];
    const loading = load(join(folder, name), { key });
    if (refused) {
      await assertRefused(loading, 'UNSUPPORTED', new RegExp(`holds .*${refused}`));
      continue;
    }
    const array = await loading;
    const values = Array.from(array.data, Number);
    assert.deepEqual([name, array.dtype, array.shape, values.slice(0, first.length)], [name, dtype, shape, first]);
    const sum = values.reduce((total, value, i) => total + value * (i + 1), 0);
    assert.ok(Math.abs(sum - checksum) <= 1e-11 * Math.abs(checksum), `${name}: ${sum}`);
  }
});

test('the ECG record loads without a key', { skip: withoutSharedData }, async () => {
  const { data, shape, dtype } = await load(join(sharedData, 'signals/ecg.npz'));
  assert.deepEqual([shape, dtype, data.reduce((sum, value) => sum + value, 0)], [[108000], 'uint16', 107025651]);
});
