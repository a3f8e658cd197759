import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { findLibrary, sourcesOf } from '#lib/launch/library.js';
import { assertPainted, compile, painting, range, withoutGl } from '../capture/support.js';
import { headers } from '../driver-double/build.js';
import { newPath } from '../record/support.js';
import { withoutDriverDouble } from '../support/driver-double.js';
import { lacks, root, scratchFolder } from '../support/environment.js';
import {
  build,
  cuptiHeaders,
  launch,
  ledger,
  onDouble,
  profileOf,
  runOf,
  script,
  sourceOf,
  withoutCupti,
} from './support.js';

const hooked = () =>
  execFileSync('nm', ['-D', '--defined-only', findLibrary('cuda')], { encoding: 'utf8' }).match(/\bcu[A-Z]\w+/g);

describe('the hooks', { skip: withoutDriverDouble }, () => {
  test('each passes on a failure as it is, and leaves the ledger as it was', async () => {
    const symbols = hooked();
    assert.ok(symbols.length > 140);
    for (const watch of [profileOf, runOf]) {
      const { printed, card } = await watch([build('failing.c', '-lcuda'), ...symbols]);
      assert.deepEqual([printed, card.end], [[], ledger({ live: 6 })]);
    }
  });

  test("a failure of any call of our own is never the program's", async () => {
    const own = [
      'cuCtxGetDevice',
      'cuCtxGetCurrent',
      'cuMemGetInfo',
      'cuPointerGetAttributes',
      'cuDeviceGetPCIBusId',
      'cuStreamIsCapturing',
    ];
    for (const name of [...own, 'cuMemPoolGetAttribute', 'nvmlInit', 'nvmlDeviceGetComputeRunningProcesses']) {
      const { printed } = await profileOf(script('start pooled:2 allocate:2 stream:2 launch:1 free unpool wait stop'), {
        env: onDouble({ fail: [name, 0, 999, Infinity] }),
      });
      assert.deepEqual(printed, [], name);
    }
  });

  test(
    "have the symbols, parameters and structures of NVIDIA's headers",
    { skip: withoutCupti || lacks('g++') },
    () => {
      const sources = sourcesOf('cuda')
        .map((path) => `#include "${path}"`)
        .filter((line) => !/linux|shared/.test(line.slice(root.length)));
      const expanded = execFileSync('gcc', ['-E', '-P', '-x', 'c', '-'], {
        input: sources.join('\n'),
        encoding: 'utf8',
        maxBuffer: 2 ** 26,
      });
      const declared = /status (cu[A-Z]\w+) \(([^)]*)\); static struct hook hook_\1 = \{"\1", "(\w+)", (\d+), 0,/g;
      const known = [...expanded.matchAll(declared)].filter(([, , , , version]) => version <= 12040);
      assert.ok(known.length > 90, `${known.length}`);
      const checks = known.map(
        ([, symbol, parameters, name, version]) =>
          `static_assert(alike((PFN_${name}_v${version})0, (status(*)(${parameters}))0), "${symbol}");`,
      );
      const flags = [
        '-std=c++17',
        '-fsyntax-only',
        '-w',
        '-isystem',
        headers,
        '-isystem',
        cuptiHeaders,
        '-include',
        sourceOf('layouts.h'),
      ];
      const { status, stderr } = spawnSync('g++', [...flags, '-x', 'c++', '-'], {
        input: checks.join('\n'),
        encoding: 'utf8',
      });
      assert.equal(status, 0, stderr);
    },
  );

  test(
    'work beside the capture shim, in either order, and behind other preloaded libraries',
    { skip: withoutGl },
    async () => {
      const main = [process.execPath, join(root, 'dist/cli/main.js')];
      const env = { ...onDouble(), LD_PRELOAD: compile('test/capture/programs/overlay.c', '-shared', '-fPIC') };
      const both = ['sh', '-c', '"$0" start allocate:6 && exec "$@"', script('start')[0], ...painting()];
      for (const runFirst of [true, false]) {
        const path = newPath();
        const [run, record] = [
          ['run', '--'],
          ['record', '--device', 'cpu', '--every-frame', '-o', path, '--'],
        ];
        const { status, stderr } = await launch(
          runFirst ? [...run, ...main, ...record, ...both] : [...record, ...main, ...run, ...both],
          env,
        ).ended;
        assert.equal(status, 0, stderr);
        assert.match(stderr, /overlay: 12 swaps[^]*Peak on cuda:0: 111 MB = 6\.29 MB live/);
        await assertPainted(path, range(12));
      }
    },
  );

  test('for another processor they are built once with cc, and work', async () => {
    process.env.XDG_CACHE_HOME = scratchFolder();
    const { card } = await runOf(['env', `LD_PRELOAD=${findLibrary('cuda', 'other')}`, ...script('start allocate:6')]);
    assert.deepEqual(card.end, ledger({ live: 6 }));
  });
});
