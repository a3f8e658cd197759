// The suites whose results can differ by system, on Windows' Node under Wine, against the installed package.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { packageWithTests } from '../support/windows-package.js';
import { runWindows, windowsDriverFolder, windowsNode, windowsPath, withoutWine } from '../support/wine.js';

/** The slowest come first. */
const SUITES = [
  'inspect/profile',
  'windows/system',
  'conformance/memory',
  'conformance/transfers',
  'cuda-driver',
  'formats/safety',
  'jobs/output',
  'record/output',
  'export/failures',
  'inspect/doctor',
  'inspect/doctor-record',
];

describe("on Windows' Node", { skip: withoutWine, concurrency: 2 }, () => {
  let cwd: string | undefined;
  for (const suite of SUITES) {
    test(suite, async (t) => {
      cwd ??= packageWithTests();
      const env = {
        PINLANE_TEST_DOUBLE: windowsPath(join(windowsDriverFolder(), 'nvcuda.dll')),
        PINLANE_TEST_WINE: '1',
      };
      const args = ['--test-reporter=spec', `build/test/${suite}.test.js`];
      const { status, stdout, stderr } = await runWindows(windowsNode, args, { cwd, env });
      const [passed, skipped] = ['pass', 'skipped'].map((name) => Number(stdout.match(`ℹ ${name} (\\d+)`)?.[1]));
      assert.ok(status === 0 && passed > skipped, stdout + stderr);
      assert.doesNotMatch(stdout, /needs a GPU, or/);
      t.diagnostic(`${passed} passed, ${skipped} skipped`);
    });
  }
});
