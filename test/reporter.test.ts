import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runNode } from './support/command.js';
import { scratchFolder } from './support/environment.js';

const SUITE = `
  import { describe, test } from 'node:test';
  test('fails', () => { throw new Error('as it should'); });
  test('a', { skip: 'needs B: run fetch' }, () => {});
  describe('b', { skip: 'needs B: run fetch' }, () => {});
  test('c', (context) => context.skip('needs a GPU'));
  test('d', { skip: 'needs A: run fetch' }, () => {});`;

test('a run ends with what it skipped, under the command that adds it, and still fails', () => {
  const file = join(scratchFolder(), 'suite.mjs');
  writeFileSync(file, SUITE);
  const reporter = `--test-reporter=${import.meta.resolve('./support/reporter.js')}`;
  const { status, stdout } = runNode(['--test', reporter, file], { NODE_TEST_CONTEXT: undefined });
  assert.deepEqual([status, stdout.includes('as it should')], [1, true]);
  assert.deepEqual(stdout.split('\n').slice(-7), [
    'Skipped tests and suites:',
    '    1  needs a GPU',
    '',
    'Skipped tests and suites that `fetch` adds:',
    '    1  needs A',
    '    2  needs B',
    '',
  ]);
});
