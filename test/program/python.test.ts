// The frameworks here are stand-ins that answer as the real ones do. `bench program` runs the real ones.
import assert from 'node:assert/strict';
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { withoutDriverDouble } from '../support/driver-double.js';
import { root, scratchFolder } from '../support/environment.js';
import { PACKAGES } from './frameworks.js';
import { build, launch, ledger, MiB, profileOf, runOf } from './support.js';

const pythonOf = (version) => join(root, `.toolchain/python${version}/bin/python`);
const without = (version) =>
  withoutDriverDouble || (!existsSync(pythonOf(version)) && `needs Python ${version}: run scripts/toolchain.sh`);

const LIBRARIES = [
  'torch/libc10_cuda.so',
  'torch/libcufft.so.11',
  'torch/libcublas.so.12',
  'cupy/memory.so',
  'jax/xla_cuda_plugin.so',
];

/** A command that runs `body`, which starts on line 2, with the stand-ins installed. */
function job(body, { version = '3.12', name = 'job.py' } = {}) {
  const folder = scratchFolder();
  const packages = join(folder, 'site-packages');
  for (const library of LIBRARIES) {
    mkdirSync(dirname(join(packages, library)), { recursive: true });
    copyFileSync(build('framework.c', '-shared', '-fPIC', '-lcuda'), join(packages, library));
  }
  for (const [module, source] of Object.entries(PACKAGES)) writeFileSync(join(packages, module, '__init__.py'), source);
  writeFileSync(join(folder, name), `import sys; sys.path.append(${JSON.stringify(packages)})\n${body}`);
  return [pythonOf(version), '-I', '-W', 'error', join(folder, name)];
}

const linesOf = (list) =>
  list.map(({ site, library, bytes }) => [Number(site.split(':').at(-1)), library, bytes / MiB]);

for (const [version, name] of [
  ['3.10', 'größe.py'],
  ['3.11', '数.py'],
  ['3.12', 'a job.py'],
  ['3.13', '🙂.py'],
  ['3.14', 'job.py'],
]) {
  test(
    `Python ${version} has the user's line for each allocation, from any thread`,
    { skip: without(version) },
    async () => {
      const body = `import threading, torch
def make(size):
    values = [size for _ in range(3)]
${'\n'.repeat(300)}    return (values,
        torch.empty(size))
for _ in range(50): make(2)
thread = threading.Thread(target=lambda: torch.plan(32)); thread.start(); thread.join()
torch.empty(64, 'take_on_a_thread')
torch.keep(next(torch.empty(size) for size in [16]), 0)
torch.backward(8)`;
      const { card, caveats, printed } = await runOf(job(body, { version, name }));
      assert.deepEqual(linesOf(card.atPeak), [
        [306, 'PyTorch', 100],
        [309, 'PyTorch', 64],
        [308, 'cuFFT', 32],
        [310, 'PyTorch', 16],
        [311, 'cuBLAS', 8],
      ]);
      assert.ok(card.atPeak[0].site.endsWith(`/${name}:306`) && card.atPeak[0].code === 'torch.empty(size))');
      assert.deepEqual(
        [card.end, caveats, printed],
        [ledger({ live: 164, cached: 16, plans: 32, libraries: 8 }), [], []],
      );
    },
  );
}

describe('inside a framework', { skip: without('3.12') }, () => {
  test("PyTorch's advice has what empty_cache would give back, which is not all that is cached", async () => {
    for (const [expandable, releasable] of [
      ['False', 100],
      ['True', 160],
    ]) {
      const { card, advice } = await profileOf(
        job(
          `import time, torch; torch.is_expandable = ${expandable}\na, b = torch.empty(100), torch.empty(100)\ntorch.keep(a, 0); torch.keep(b, 30); time.sleep(0.3)`,
        ),
      );
      assert.deepEqual([card.end, advice[0].bytes], [ledger({ live: 30, cached: 170 }), releasable * MiB]);
      assert.match(
        `${advice[0].site} ${advice[0].text}`,
        /job\.py:3 After this line, torch\.cuda\.empty_cache\(\) would give back/,
      );
    }
  });

  test("CuPy's plans are apart from its arrays", async () => {
    const { card, advice } = await profileOf(job('import cupy; cupy.take(100)'));
    assert.deepEqual(card.end, ledger({ live: 50, cached: 20, plans: 30 }));
    assert.match(
      advice.map(({ text }) => text).join('\n'),
      /free_all_blocks\(\) would give back up to 21\.0 MB.*\nThe 3 cached FFT plans.*get_plan_cache/,
    );
  });

  test("JAX's pool is not all live, and its own refusal gives our ledger", async () => {
    const { card, advice, stderr } = await profileOf(
      job("import jax; jax.take(400)\nraise RuntimeError('RESOURCE_EXHAUSTED: no')"),
      { status: 1 },
    );
    assert.deepEqual(
      [card.peak, card.failure.refusedBy, advice[0].bytes],
      [ledger({ live: 10, cached: 390 }), 'framework', 350 * MiB],
    );
    assert.match(advice[0].text, /XLA_PYTHON_CLIENT_PREALLOCATE/);
    assert.doesNotMatch(stderr, /<pinlane>/);
  });

  test('one that cannot answer counts as live, and the report says so', async () => {
    const { card, caveats } = await runOf(job('import torch; del torch.cuda; torch.empty(10)'));
    assert.deepEqual(card.end, ledger({ live: 10 }));
    assert.match(caveats[0], /^PyTorch did not say what its pool uses \(AttributeError/);
  });

  test('the program sees no module, thread or delay of ours, and dies of a budget by its own error', async () => {
    const body = `import os, threading, time, torch, warnings
before = set(sys.modules); torch.empty(60); time.sleep(0.1)
print(set(sys.modules) - before - {'atexit'}, threading.active_count(), flush=True)
warnings.simplefilter('ignore')
if os.fork() == 0: sys.exit()
os.wait(); torch.empty(60)`;
    const { status, stdout, stderr } = await launch(['run', '--budget', '100MiB', ...job(body)]).ended;
    assert.deepEqual([status, stdout], [1, 'set() 1\n']);
    assert.match(
      stderr,
      /OutOfMemoryError: CUDA out of memory\n[^]*budget refused 62\.9 MB to .*job\.py:7.*\n +62\.9 MB +PyTorch .*job\.py:3 /,
    );
  });
});
