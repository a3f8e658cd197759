import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { PinlaneError, reportLogs } from 'pinlane';
import { withoutDriverDouble } from '../support/driver-double.js';
import { root, scratchFolder } from '../support/environment.js';
import { launch, ledger, MiB, onDouble, profileOf, script } from './support.js';

describe('kept logs', { skip: withoutDriverDouble }, () => {
  test("are private, and a job's ranks make one report", async () => {
    const folder = join(scratchFolder(), 'new/logs');
    const ranks = [{ SLURM_PROCID: '2' }, { OMPI_COMM_WORLD_RANK: '1' }, { RANK: '0', SLURM_PROCID: '5' }];
    const jobs = ranks.map((rank, index) =>
      launch(['profile', '--log', folder, ...script(`start allocate:${2 + 2 * index}:2 copy:1`)], {
        ...onDouble(),
        ...rank,
      }),
    );
    await Promise.all(jobs.map(({ ended }) => ended));
    assert.deepEqual(
      [folder, ...readdirSync(folder).map((name) => join(folder, name))].map((path) => statSync(path).mode & 0o777),
      [0o700, 0o600, 0o600, 0o600],
    );
    const output = join(scratchFolder(), 'job.html');
    const { processes, copies, advice } = JSON.parse(
      (await launch(['report', folder, '-o', output, '--json']).ended).stdout,
    );
    assert.deepEqual(
      processes.map(({ rank, devices }) => [rank, devices[0].peak.live / MiB]),
      [
        [0, 12],
        [1, 8],
        [2, 4],
      ],
    );
    assert.equal(new Set(copies.map(({ device }) => device)).size, 3);
    assert.deepEqual(
      advice.filter(({ topic }) => topic === 'free').map(({ bytes }) => bytes),
      [12 * MiB],
    );
    assert.match(readFileSync(output, 'utf8'), /Who held rank 2 cuda:0 at the peak/);
    assert.equal((await profileOf(script('start'), { flags: ['--log', folder] })).processes.length, 1);
  });

  test('stop growing at their limit or on a full disk, and the ledger stays whole', async () => {
    const words = 'start launch:20000 allocate:10:3 free';
    const cases = [
      [script(words), { PINLANE_LOG_LIMIT: 300_000 }, /later calls were only counted/],
      [['sh', '-c', 'ulimit -f 1024; exec "$@"', 'sh', ...script(words)], {}, /cut short/],
    ];
    for (const [command, env, caveat] of cases) {
      const folder = scratchFolder();
      const { card, caveats, events } = await profileOf(command, {
        env: { ...onDouble(), ...env },
        flags: ['--log', folder],
      });
      // The kernel's module takes 4 KiB.
      const context = 100 + 4 / 1024;
      assert.deepEqual([card.peak, card.end], [ledger({ live: 30, context }), ledger({ live: 20, context })]);
      assert.match(caveats.join('\n'), caveat);
      assert.ok(events > 4000 && statSync(join(folder, readdirSync(folder)[0])).size <= 512 * 1024);
    }
  });
});

/** Written by version 1 on an H100, of bench/programs/pytorch_fft.py with its paths made short. */
const stored = () => gunzipSync(readFileSync(join(root, 'test/program/version-1.pinlane.gz')));

function folderWith(bytes) {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'one.pinlane'), bytes);
  return folder;
}

test('a log of version 1 reads whole', async () => {
  const { processes, copies, advice, clock, caveats } = await reportLogs(folderWith(stored()));
  const [{ name, end, atPeak }] = processes[0].devices;
  const real = 4 * 2000 * 64 * 2048;
  assert.deepEqual([name, end.live, end.cached, caveats], ['NVIDIA H100 80GB HBM3', 2 * real, 3 * real, []]);
  assert.deepEqual(
    atPeak
      .slice(0, 3)
      .map(({ site, library, bytes }) => [site.at(-1), library, bytes])
      .sort(),
    [
      ['6', 'PyTorch', real],
      ['7', 'PyTorch', 2 * real],
      ['8', 'PyTorch', 2 * real],
    ],
  );
  assert.deepEqual(
    copies
      .filter(({ memory }) => memory === 'ordinary')
      .map(({ way, bytes }) => [way, bytes])
      .slice(0, 2),
    [
      ['download', 2 * real],
      ['upload', real],
    ],
  );
  assert.deepEqual([advice[0].bytes, clock.busy > 0], [3 * real, true]);
});

test('a folder without logs, another file and a later version are refused by name', async () => {
  await assert.rejects(reportLogs(scratchFolder()), /has no logs.*--log/);
  await assert.rejects(reportLogs(folderWith('text')), /one\.pinlane: it is no log/);
  await assert.rejects(reportLogs(folderWith(stored().fill(2, 8, 9))), /version 2\. Update pinlane/);
});

test('a damaged log gives a report or an error of ours', async () => {
  const whole = stored();
  const length = Number(whole.readBigInt64LE(16));
  const [folder, output] = [scratchFolder(), join(scratchFolder(), 'report.html')];
  const place = fc.oneof(fc.nat(700), fc.integer({ min: 7680, max: length - 1 }));
  const damage = fc.tuple(
    fc.array(fc.tuple(place, fc.nat(255)), { maxLength: 60, size: 'max' }),
    fc.oneof(fc.constant(length), fc.nat(length)),
  );
  await fc.assert(
    fc.asyncProperty(damage, async ([changes, end]) => {
      const bytes = Buffer.from(whole);
      for (const [at, value] of changes) bytes[at] = value;
      writeFileSync(join(folder, 'one.pinlane'), bytes.subarray(0, end));
      await reportLogs(folder, { output, force: true }).catch((error) =>
        assert.ok(error instanceof PinlaneError, error),
      );
    }),
    { seed: 12, numRuns: 60 },
  );
});
