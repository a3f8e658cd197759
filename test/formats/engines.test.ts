import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import semver from 'semver';
import { root } from '../support/environment.js';

test('engines admits the versions of Node that have zlib.crc32, which came in 20.15.0 and 22.2.0', () => {
  const { engines } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const versions = ['20.14.0', '20.15.0', '21.7.3', '22.1.0', '22.2.0', '24.0.0'];
  const admitted = versions.filter((version) => semver.satisfies(version, engines.node));
  assert.deepEqual(admitted, ['20.15.0', '22.2.0', '24.0.0']);
});
