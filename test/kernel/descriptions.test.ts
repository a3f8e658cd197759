import assert from 'node:assert/strict';
import { test } from 'node:test';
import type { Expression, KernelDescription } from '#lib/kernel/description.js';
import { evaluate } from '#lib/kernel/evaluate.js';
import { keyOf, slotsOf } from '#lib/kernel/slots.js';
import { input, MACHINES } from './support.js';

const apply = (name: string, ...operands: Expression[]): Expression => ({
  kind: 'operation',
  name,
  operands,
  dtype: operands[0].dtype,
});
const map = (...results: Expression[]): KernelDescription => ({ kind: 'map', results });
const counter = (slot: number): Expression => ({ kind: 'counter', slot, dtype: 'int64' });

test('slots are found in every part of a description', () => {
  const value = apply('add', input(1, 'int8'), { kind: 'gather', slot: 0, dtype: 'int8', offset: counter(0) });
  const finish = apply('mul', { kind: 'reduced', dtype: 'int64' }, { kind: 'scalar', slot: 0, dtype: 'int64' });
  assert.deepEqual(slotsOf({ kind: 'reduce', reduction: 'argmax', value, place: counter(1), finish }), {
    inputs: [
      { dtype: 'int8', gathered: true },
      { dtype: 'int8', gathered: false },
    ],
    scalars: ['int64'],
    counters: 2,
    targets: ['int64'],
  });
});

test('keys are equal for one structure, and differ for any other', () => {
  function variants(): KernelDescription[] {
    const [a, b, finish] = [input(0, 'int32'), input(1, 'int32'), { kind: 'reduced', dtype: 'int32' } as const];
    return [
      ...[[a], [input(0, 'int8')], [{ ...a, kind: 'scalar' }], [a, a], [a, b], [b, a]].map((results) =>
        map(...(results as Expression[])),
      ),
      ...[apply('sub', a, b), apply('sub', b, a), apply('add', a, b)].map((result) => map(result)),
      { kind: 'scan', value: a },
      { kind: 'reduce', reduction: 'min', value: a, finish },
      { kind: 'reduce', reduction: 'max', value: a, finish },
    ];
  }
  const keys = variants().map(keyOf);
  assert.deepEqual(variants().map(keyOf), keys);
  assert.equal(new Set(keys).size, keys.length);
});

test('a shared node is visited once, however deep the expression', () => {
  const [machine, depth] = [MACHINES[0], 20_001];
  let node = input(0, 'int32');
  for (let level = 0; level < depth; level++) node = apply('negative', apply('maximum', node, node));
  let reads = 0;
  const leaves = { input: () => [machine.constant('i32', ++reads)] };
  assert.deepEqual(evaluate(machine, [node], leaves as never), [[machine.constant('i32', -1)]]);
  assert.equal(reads, 1);
  assert.ok(keyOf(map(node)).length < 60 * depth);
});
