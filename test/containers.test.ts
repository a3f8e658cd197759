// Limits on host memory. Each program runs in a mount namespace of its own, where made-up files stand for its cgroups.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { MiB } from './support/arrays.js';
import { driverDoubleEnv, withoutDriverDouble } from './support/driver-double.js';
import { root, scratchFolder } from './support/environment.js';

const ENTER = 'mount --bind "$0/tree" /sys/fs/cgroup && mount --bind "$0/membership" /proc/$$/cgroup && exec "$@"';

/** The files of a group, by the version of cgroups. */
const FILES = {
  1: ({ limit = 2 ** 63 - 4096, used = 0, cache = 0 }) => ({
    'memory.limit_in_bytes': BigInt(limit),
    'memory.soft_limit_in_bytes': BigInt(limit),
    'memory.usage_in_bytes': used + cache,
    'memory.stat': `inactive_file 0\ntotal_rss ${used}\ntotal_inactive_file ${cache / 2}\ntotal_active_file ${cache / 2}`,
  }),
  2: ({ limit = 'max', used = 0, cache = 0 }) => ({
    'memory.max': limit,
    'memory.high': 'max',
    'memory.current': used + cache,
    'memory.stat': `anon ${used / 2}\nshmem ${used / 2}\ninactive_file ${cache / 2}\nactive_file ${cache / 2}`,
  }),
};

/** `quota` is in microseconds of every 100,000. */
function writeQuota(version, place, quota) {
  const files =
    version === 1
      ? { 'cpu.cfs_quota_us': quota ?? -1, 'cpu.cfs_period_us': 100_000 }
      : { 'cpu.max': `${quota ?? 'max'} 100000` };
  mkdirSync(place, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(place, name), `${text}\n`);
}

function spawnIn(version, own, groups, command, env = {}) {
  const folder = scratchFolder();
  writeFileSync(
    join(folder, 'membership'),
    version === 1 ? `5:pids:/\n4:memory:${own}\n3:cpuset:/\n2:cpu,cpuacct:${own}\n0::/\n` : `0::${own}\n`,
  );
  for (const [path, group] of Object.entries(groups)) {
    const place = join(folder, 'tree', version === 1 ? 'memory' : '', path);
    mkdirSync(place, { recursive: true });
    for (const [name, text] of Object.entries(FILES[version](group))) writeFileSync(join(place, name), `${text}\n`);
    writeQuota(version, join(folder, 'tree', version === 1 ? 'cpu' : '', path), group.quota);
  }
  const options = { cwd: root, encoding: 'utf8', env: { ...process.env, ...env } } as const;
  return spawnSync('unshare', ['-rm', 'sh', '-c', ENTER, folder, ...command], options);
}

/** What the body of an async function returns, in a process of the group `own`. */
function runIn(version, own, groups, body, env = {}) {
  const program = `import { copy, fftfreq, open } from 'pinlane'; console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const { stdout, stderr } = spawnIn(
    version,
    own,
    groups,
    [process.execPath, '--input-type=module', '-e', program],
    env,
  );
  assert.equal(stderr, '');
  return JSON.parse(stdout);
}

const skip = spawnIn(2, '/', { '/': {} }, ['true']).status !== 0 && 'needs Linux, and unshare with user namespaces';
const LEDGER = `const cpu = await open('cpu'); await cpu.upload(new Uint8Array(256 * 1024)); return cpu.memory();`;

describe('Under a limit on host memory', { skip }, () => {
  for (const version of [1, 2]) {
    test(`file cache counts as free, with cgroups v${version}`, () => {
      const full = { limit: 1024 * MiB, used: 200 * MiB, cache: 824 * MiB };
      // Without a namespace for cgroups, a container is told its path on the host, and sees its group as the root.
      const { total, free } = runIn(version, version === 1 ? '/docker/abc' : '/', { '/': full }, LEDGER);
      assert.deepEqual([total, free], [1024 * MiB, 824 * MiB]);
    });

    test(`the limits of parents hold, with cgroups v${version}`, () => {
      const groups = {
        '/slurm': { limit: 3072 * MiB, used: 2048 * MiB },
        '/slurm/job': { limit: 2048 * MiB, used: 100 * MiB },
        '/slurm/job/step': { used: 50 * MiB },
      };
      const { total, free, largest } = runIn(version, '/slurm/job/step', groups, LEDGER);
      assert.deepEqual([total, free], [2048 * MiB, 1024 * MiB]);
      assert.ok(largest > 512 * MiB && largest < free);
    });
  }

  test(
    'copies work with no memory to pin, and arrays that would not fit are refused',
    { skip: withoutDriverDouble },
    () => {
      const body = `
      const [first, second] = [await open('cuda:0'), await open('cuda:1')];
      const bytes = new Uint8Array(4 * 2 ** 20).fill(7);
      const [here, there] = [first, second].map((device) => device.empty(bytes.length, 'uint8'));
      const reasons = [(await copy(here, bytes)).reason, (await copy(there, here)).reason];
      const codeOf = (make) => Promise.resolve().then(make).then(() => 'made', ({ code }) => code);
      const refused = [() => first.empty(2 ** 25).download(), () => fftfreq(2 ** 24), () => first.allocHost(2 ** 25)];
      return [reasons, (await there.download()).data.at(-1), await Promise.all(refused.map(codeOf))];`;
      const full = { '/': { limit: 512 * MiB, used: 512 * MiB } };
      const [reasons, last, codes] = runIn(2, '/', full, body, driverDoubleEnv({ devices: 2, peer: 'none' }));
      for (const reason of reasons) assert.match(reason, /the host has only 0 B free/);
      assert.deepEqual([last, codes], [7, Array(3).fill('OUT_OF_MEMORY')]);
    },
  );
});

describe('On a host of 128 cores', { skip }, () => {
  const THREADS = `
    (await import('node:os')).default.availableParallelism = () => 128;
    (await import('node:module')).syncBuiltinESMExports();
    return (await import('#lib/backend/cpu/parallel.js')).threadCount();`;
  const threadsIn = (version, groups) => runIn(version, '/job/step', groups, THREADS, { PINLANE_CPU_THREADS: '' });

  for (const version of [1, 2]) {
    test(`the CPU's threads stay within a parent's quota and a small memory, with cgroups v${version}`, () => {
      assert.equal(threadsIn(version, { '/job': { quota: 250_000 }, '/job/step': { quota: 800_000 } }), 3);
      assert.equal(threadsIn(version, { '/job': {}, '/job/step': { limit: 512 * MiB } }), 4);
    });
  }
});
