import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fftFile, load, PinlaneError } from 'pinlane';
import { relativeError } from '../support/arrays.js';
import { scratchFolder, sharedData, withoutSharedData } from '../support/environment.js';
import { evaluateWithNumpy } from '../support/numpy.js';
import { withoutPython } from '../support/python.js';

test(
  'every public file is transformed, or refused as load refuses it',
  { skip: withoutSharedData || withoutPython },
  async () => {
    const folder = scratchFolder();
    const done = [];
    for (const name of readdirSync(join(sharedData, 'formats'))) {
      const [input, output] = [join(sharedData, 'formats', name), join(folder, `${name}.npy`)];
      const array = await load(input).catch((error: PinlaneError) => error);
      const job = fftFile(input, output, { device: 'cpu' });
      if (array instanceof PinlaneError) await assert.rejects(job, { code: array.code });
      else done.push({ name, output, arrays: [array], expression: `fft.fft(a, axis=${(await job).axes[0]})` });
    }
    assert.ok(done.length > 15 && readdirSync(folder).length === done.length);
    for (const [index, expected] of evaluateWithNumpy(done).entries()) {
      const { shape, dtype, data } = await load(done[index].output);
      assert.deepEqual([shape, dtype], [expected.shape, expected.dtype], done[index].name);
      assert.ok(relativeError(data, expected.data) < 1e-6, done[index].name);
    }
  },
);
