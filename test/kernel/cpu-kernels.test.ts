// Whole kernels on the CPU: their bits, whatever the neighbours and the threads, and what they hold.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Traversal } from '#lib/backend/cpu/generated/traversal.js';
import { holdThreads } from '#lib/backend/cpu/parallel.js';
import { ARENA_BYTES } from '#lib/kernel/cpu/arena.js';
import { machineOf } from '#lib/kernel/element.js';
import { evaluate } from '#lib/kernel/evaluate.js';
import { assertSameBytes } from '../support/arrays.js';
import { root } from '../support/environment.js';
import {
  counter,
  filled,
  gather,
  input,
  map,
  memory,
  operand,
  operation,
  prepare,
  reduce,
  run,
} from './cpu-support.js';
import { interpreter } from './interpreter.js';

async function onThreads(count, work) {
  process.env['PINLANE_CPU_THREADS'] = String(count);
  const release = holdThreads();
  try {
    return await work();
  } finally {
    release();
    delete process.env['PINLANE_CPU_THREADS'];
  }
}

test('a rare value anywhere in a tile changes no other, and all are those of the interpreter', () => {
  const reference = interpreter();
  const [period, length] = [7, 20_000];
  for (const dtype of ['float32', 'float64']) {
    const x = input(0, dtype);
    const result = operation(
      'add',
      operation('sin', x),
      operation('exp', operation('negative', operation('mod', x, operation('sqrt', x)))),
    );
    const interpret = (value) =>
      evaluate(reference, [result], { input: () => [reference.constant(machineOf(dtype), value)] })[0][0].value;
    const [source, target] = [operand(dtype, [length]), operand(dtype, [length])];
    const usual = Array.from({ length: period }, (_, at) => interpret(1 + at));
    const kernel = prepare(map(result), { shape: [length], inputs: [source], targets: [target] });
    for (const place of [0, 11, 12, 8191, 8192, 16383, 16384, length - 1]) {
      source.values.forEach((_, at) => (source.values[at] = at === place ? 1e30 : 1 + (at % period)));
      kernel.run();
      assertSameBytes(
        target.values,
        source.values.map((value, at) => (at === place ? interpret(value) : usual[at % period])),
      );
    }
    kernel.unload();
  }
});

test('maps, reductions and scans give the same bits on any number of threads', async (t) => {
  const shape = [1701, 1201];
  const source = filled(operand('float32', shape), (bits) => bits / 2 ** 30 - 2);
  const x = input(0, 'float32');
  const jobs = [
    [map(operation('sin', x)), [1, 1701]],
    [reduce('sum', x), [0, 0]],
    [reduce('sum', x), [0, 1]],
    [reduce('sum', x), [1, 0]],
    [{ kind: 'scan', value: x }, [1201, 1], 1],
  ];
  const begin = t.mock.method(Traversal.prototype, 'begin');
  for (const [job, strides, axis] of jobs) {
    const target = operand('float32', shape, strides);
    /** Returns how many pieces this thread ran. */
    function runAfresh(kernel) {
      target.bytes.fill(0);
      begin.mock.resetCalls();
      kernel.run();
      return begin.mock.callCount();
    }
    const kernel = prepare(job, { shape, axis, inputs: [source], targets: [target] });
    const pieces = await onThreads(1, () => runAfresh(kernel));
    const alone = target.bytes.slice();
    await onThreads(3, async () => {
      // No job waits for the threads to start.
      for (let round = 0; runAfresh(kernel) === pieces; round++) {
        assert.ok(round < 1000, 'no other thread took a piece');
        await sleep(30);
      }
      assertSameBytes(target.bytes, alone);
    });
    kernel.unload();
  }
});

test('context holds the modules and an arena for each thread, until the last kernel is unloaded', async () => {
  const context = () => memory.status().context;
  const copying = (dtype, shape) =>
    prepare(map(input(0, dtype)), { shape, inputs: [operand(dtype, shape)], targets: [operand(dtype, shape)] });
  await onThreads(3, () => {
    assert.equal(context(), 0);
    const small = copying('int8', [64]);
    small.run();
    const one = context();
    const large = copying('uint8', [2 ** 20]);
    const two = context();
    assert.ok(ARENA_BYTES < one && one < two && two < 2 * ARENA_BYTES);
    large.run();
    assert.equal(context(), two + 2 * ARENA_BYTES);
    large.unload();
    assert.equal(context(), one);
    small.unload();
    assert.equal(context(), 0);
  });
});

test('a description with too many gathers for the arena is refused', () => {
  const gathers = Array.from({ length: 1000 }, () => gather(0, 'complex128', counter(0)));
  const description = map(gathers.reduce((sum, term) => operation('add', sum, term)));
  const operands = {
    shape: [1],
    inputs: [operand('complex128', [1])],
    counters: [[0]],
    targets: [operand('complex128', [1])],
  };
  assert.throws(() => run(description, operands), { code: 'UNSUPPORTED', message: /1000 values.*Fuse fewer/ });
});

const skip = process.platform !== 'linux' && 'needs Linux';

test('under a limit on address space, the refusal names a flag that helps', { skip }, () => {
  const program = `const { open, add } = await import('pinlane');
    console.log(await add((await open('cpu')).ones([]), 2).item())`;
  function runWith(...flags) {
    const command = [process.execPath, ...flags, '--input-type=module', '-e', program];
    return spawnSync('sh', ['-c', 'ulimit -v 4000000; exec "$@"', 'sh', ...command], { cwd: root, encoding: 'utf8' });
  }
  const [flag] = /(?<=Run Node with )[\w-]+/.exec(runWith().stderr);
  assert.equal(Number(runWith(flag).stdout), 3);
});
