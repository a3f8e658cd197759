import assert from 'node:assert/strict';
import { test } from 'node:test';
import { requestBytes, type Limits } from '#lib/jobs/cost.js';
import { isAligned, targetExtent } from '#lib/jobs/pieces.js';
import { planSweeps, type Problem } from '#lib/jobs/plan.js';
import { parseShard, slurmShard } from '#lib/jobs/shard.js';
import { worksInPlace } from '#lib/jobs/sweep.js';
import { MiB } from '../support/arrays.js';

function plan(shape: number[], axes: number[], room: number) {
  const dtype = 'complex64';
  const transforms: Problem['transforms'] = axes.map((axis) => ({
    axis,
    kind: 'complex',
    precision: 'single',
    n: shape[axis],
    inverse: false,
    sourceDType: dtype,
    sourceLength: shape[axis],
    target: { length: shape[axis], dtype },
  }));
  const limits: Limits = { room, blockSize: (bytes) => bytes, planBytes: ({ n }) => 16 * n };
  return planSweeps({ source: { shape, dtype }, transforms, reverse: false }, limits)!;
}

test('the last axis takes one sweep, with the same pieces whatever the number of rows', () => {
  const [[large, ...others], [small]] = [32768, 3277].map((rows) => plan([rows, 32768], [1], 512 * MiB));
  assert.deepEqual([others, large.extent, large.seats], [[], small.extent, small.seats]);
});

test('the first axis takes two sweeps of large, aligned requests, the second within the output', () => {
  const sweeps = plan([32768, 32768], [0], 512 * MiB);
  assert.deepEqual(sweeps.map(worksInPlace), [false, true]);
  for (const sweep of sweeps) {
    const written = targetExtent(sweep, sweep.extent);
    assert.ok(Math.min(requestBytes(sweep.source, sweep.extent), requestBytes(sweep.target, written)) >= MiB / 2);
    assert.ok(isAligned(sweep.source, sweep.extent) && isAligned(sweep.target, written) && sweep.seats > 1);
  }
});

test('with room for it, several axes take one sweep', () => {
  assert.equal(plan([32768, 32768], [1, 0], 2 ** 36).length, 1);
  assert.equal(plan([4096, 512, 512], [2, 1], 64 * MiB).length, 1);
});

test('shards are numbered from 0 or from 1', () => {
  assert.deepEqual(
    ['0/3', '1/3', '2/3', '3/3'].map((text) => parseShard(text).index),
    [0, 1, 2, 0],
  );
  for (const text of ['4/3', '0/0', '-1/2', '1', 'a/b']) assert.throws(() => parseShard(text), /K\/N/);
});

test("Slurm's variables give each task its shard", () => {
  const array = (ID: number, MIN: number, MAX: number, STEP: number, COUNT: number) =>
    Object.fromEntries(
      Object.entries({ ID, MIN, MAX, STEP, COUNT }).map(([name, value]) => [`SLURM_ARRAY_TASK_${name}`, `${value}`]),
    );
  const step = { SLURM_STEP_NUM_TASKS: '3', SLURM_PROCID: '2' };
  assert.equal(slurmShard({ SLURM_NTASKS: '4', SLURM_PROCID: '0' }), undefined);
  assert.deepEqual(slurmShard(step), { index: 2, count: 3 });
  assert.deepEqual(slurmShard(array(5, 1, 7, 2, 4)), { index: 2, count: 4 });
  assert.deepEqual(slurmShard({ ...array(1, 0, 1, 1, 2), ...step }), { index: 5, count: 6 });
  assert.throws(() => slurmShard(array(5, 1, 7, 1, 3)), /--shard/);
});

test('an interactive shell of srun has no shard, and the tasks of a step that it starts have', () => {
  const shell = { SLURM_STEP_NUM_TASKS: '4', SLURM_PROCID: '0', SLURM_PTY_PORT: '40123', SLURM_TASK_PID: '1' };
  assert.equal(slurmShard(shell), undefined);
  assert.deepEqual(slurmShard({ ...shell, SLURM_TASK_PID: String(process.pid) }), { index: 0, count: 4 });
  assert.deepEqual(slurmShard({ ...shell, SLURM_PROCID: '3' }), { index: 3, count: 4 });
});
