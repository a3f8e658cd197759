import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runNode } from '../support/command.js';
import { root, scratchFolder } from '../support/environment.js';

function run(name: string, ...args: string[]) {
  const { status, stdout, stderr } = runNode([join(root, `build/examples/${name}.js`), ...args], {
    TMPDIR: scratchFolder(),
  });
  assert.equal(status, 0, stderr);
  return stdout;
}

/** From the header of a PNG. */
const sizeOf = (path: string) => [16, 20].map((at) => readFileSync(path).readUInt32BE(at));

test('the OCT example finds its tilted mirror', () => {
  const picture = join(scratchFolder(), 'scan.png');
  assert.match(run('oct', '', picture), /from depth 100 to 355\./);
  assert.deepEqual(sizeOf(picture), [256, 1025]);
});

test('the range-Doppler example finds its target', () => {
  assert.match(run('range-doppler'), /range bin 90 and Doppler bin -12\./);
});

test('the spectrogram example follows its sweep, and draws it', () => {
  const [, first, last, picture] = /from (\d+) Hz to (\d+) Hz\. Wrote (.+)/.exec(run('spectrogram'));
  // The sweep rises by 24 Hz in half a segment, and a bin is 16 Hz wide.
  assert.ok(Math.abs(Number(first) - 524) <= 8 && Math.abs(Number(last) - 3476) <= 8, `${first} to ${last}`);
  assert.deepEqual(sizeOf(picture), [493, 257]);
});

test('the registration example finds its shift', () => {
  assert.match(run('registration'), /17 rows and -30 columns/);
});
