// The CPU's generated reductions and scans.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { MOST_KERNEL_SCRATCH } from '#lib/backend/kernels.js';
import { cast, counter, denseStrides, filled, gather, input, offsetsOf, operand, operation } from './cpu-support.js';
import { planKernel, reduce, run, scalar, shapes, stridesFor } from './cpu-support.js';

const walks = shapes.chain((shape) =>
  fc.tuple(
    fc.constant(shape),
    stridesFor(shape, { read: true }),
    stridesFor(shape, { read: false }),
    fc.tuple(...shape.map(() => fc.boolean())),
  ),
);

const withoutAxes = (strides, reduced) => strides.map((stride, axis) => (reduced[axis] ? 0 : stride));

/** For each element of the target, the values that it stands for, in C order. */
function groupsOf(shape, source, target) {
  const groups = new Map();
  const from = offsetsOf(shape, source.strides, source.first);
  offsetsOf(shape, target.strides, target.first).forEach((to, at) => {
    if (!groups.has(to)) groups.set(to, []);
    groups.get(to).push(source.values[from[at]]);
  });
  return groups;
}

function assertReduces(description, dtype, [shape, from, to, reduced], value, expect) {
  const source = filled(operand(dtype, shape, from), value);
  const target = operand(description.finish.dtype, shape, withoutAxes(to, reduced));
  const expected = target.values.slice();
  for (const [at, values] of groupsOf(shape, source, target)) expected[at] = expect(values);
  const places = denseStrides(shape.map((length, axis) => (reduced[axis] ? length : 1)));
  const counters = description.place ? [places.map((stride, axis) => (reduced[axis] ? stride : 0))] : [];
  run(description, { shape, inputs: [source], counters, targets: [target] });
  assert.deepEqual(target.values, expected);
}

function assertSums(walk) {
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  assertReduces(reduce('sum', cast(input(0, 'int16'), 'int32')), 'int16', walk, (bits) => bits, sum);
}

function assertFindsGreatest(walk) {
  const value = (bits) => (bits % 5003 === 0 ? NaN : bits % 1000);
  const place = (values) =>
    BigInt(
      values.findIndex(
        Object.is.bind(
          null,
          values.reduce((a, b) => Math.max(a, b)),
        ),
      ),
    );
  assertReduces(reduce('argmax', input(0, 'float32'), counter(0)), 'float32', walk, value, place);
}

test('a sum over any axes of any view takes each value once', () => {
  fc.assert(fc.property(walks, assertSums), { seed: 1, numRuns: 120 });
});

test('argmax finds the first place of the greatest value, or of a NaN', () => {
  fc.assert(fc.property(walks, assertFindsGreatest), { seed: 2, numRuns: 50 });
});

test('so do reductions whose partial results meet in the scratch', () => {
  for (const [shape, reduced] of [
    [[400_003], [true]],
    [
      [3, 200_001],
      [false, true],
    ],
    [
      [200_001, 3],
      [true, false],
    ],
    [
      [301, 1500],
      [true, false],
    ],
    [
      [90, 5, 1100],
      [true, false, true],
    ],
  ]) {
    const walk = [
      shape,
      denseStrides(shape),
      denseStrides(shape.map((length, axis) => (reduced[axis] ? 1 : length))),
      reduced,
    ];
    assertSums(walk);
    assertFindsGreatest(walk);
  }
});

test('states of bool, narrow and 64-bit dtypes keep their values', () => {
  const least = (values) => values.reduce((a, b) => (b < a ? b : a));
  const property = fc.property(walks, (walk) => {
    assertReduces(
      reduce('all', input(0, 'bool')),
      'bool',
      walk,
      (bits) => bits % 200,
      (values) => values.every(Boolean),
    );
    assertReduces(reduce('min', input(0, 'int8')), 'int8', walk, (bits) => bits, least);
    assertReduces(reduce('min', input(0, 'uint64')), 'uint64', walk, (bits) => BigInt(bits) << 32n, least);
  });
  fc.assert(property, { seed: 3, numRuns: 12 });
});

test('a reduction reads gathers and scalars, and finishes a complex sum', () => {
  const [source, target] = [filled(operand('complex64', [5000]), (bits) => bits % 100), operand('complex64', [])];
  const value = gather(0, 'complex64', counter(0));
  const finish = operation('mul', { kind: 'reduced', dtype: 'complex64' }, scalar(0, 'float32'));
  const operands = { inputs: [{ ...source, strides: [0] }], targets: [{ ...target, strides: [0] }] };
  run({ ...reduce('sum', value), finish }, { shape: [5000], ...operands, counters: [[1]], scalars: [0.5] });
  const half = (part) => source.values.reduce((sum, each, at) => sum + (at % 2 === part ? each / 2 : 0), 0);
  assert.deepEqual([...target.values], [half(0), half(1)]);
});

test('float32 sums stay within a few ulp along every axis', () => {
  const tenth = Math.fround(0.1);
  for (const [shape, axis] of [
    [[3_000_001], 0],
    [[1_000_001, 3], 0],
    [[3, 1_000_001], 1],
    [[3001, 1030], 0],
    [[3001, 1000], 1],
  ]) {
    const source = operand('float32', shape);
    source.values.fill(tenth);
    const strides = denseStrides(shape.with(axis, 1)).with(axis, 0);
    const target = operand('float32', shape, strides);
    run(reduce('sum', input(0, 'float32')), { shape, inputs: [source], targets: [target] });
    for (const sum of target.values) assert.ok(Math.abs(sum / (tenth * shape[axis]) - 1) < 3e-7, `${sum} for ${shape}`);
  }
});

test('a walk may have more than 2^31 positions', () => {
  const shape = [2 ** 31 + 5];
  const [one, target] = [operand('uint32', shape, [0]), operand('uint32', shape, [0])];
  one.values[0] = 1;
  run(reduce('sum', input(0, 'uint32')), { shape, inputs: [one], targets: [target] });
  assert.equal(target.values[0], shape[0]);
});

test('scratch is bounded, and a small walk needs none', () => {
  const description = reduce('argmin', input(0, 'complex128'), counter(0));
  const scratchOf = (shape) =>
    planKernel(description, { shape, inputs: [denseStrides(shape)], counters: [[1, 0]], targets: [[0, 1]] })
      .scratchBytes;
  assert.equal(scratchOf([100, 100]), 0);
  for (const columns of [1, 500, 20_000, 1e6]) assert.ok(scratchOf([2 ** 32, columns]) <= MOST_KERNEL_SCRATCH);
});

test('a scan along any axis of any view adds in order', () => {
  const kinds = {
    float32: [(bits) => bits / 2 ** 31 - 1, Math.fround],
    int64: [(bits) => BigInt(bits) << 30n, (sum) => BigInt.asIntN(64, sum)],
    uint8: [(bits) => bits, (sum) => sum & 0xff],
  };
  const scans = walks.filter(([shape]) => shape.length > 0);
  const property = fc.property(
    scans,
    fc.nat(),
    fc.constantFrom(...Object.keys(kinds)),
    ([shape, from, to], pick, dtype) => {
      const [axis, [value, round]] = [pick % shape.length, kinds[dtype]];
      const [source, target] = [filled(operand(dtype, shape, from), value), operand(dtype, shape, to)];
      const expected = target.values.slice();
      const read = offsetsOf(shape, from, source.first);
      const steps = offsetsOf(shape, shape.map(() => 0).with(axis, 1));
      offsetsOf(shape, to, target.first).forEach((place, at) => {
        const own = source.values[read[at]];
        expected[place] = steps[at] === 0 ? own : round(expected[place - to[axis]] + own);
      });
      run({ kind: 'scan', value: input(0, dtype) }, { shape, axis, inputs: [source], targets: [target] });
      assert.deepEqual(target.values, expected);
    },
  );
  fc.assert(property, { seed: 4, numRuns: 80 });
});

test('a scan keeps a first -0, takes complex values, and may lie on its input', () => {
  const values = operand('complex128', [3]);
  values.values.set([-0, 1, -0, 2, 5, 3]);
  run({ kind: 'scan', value: input(0, 'complex128') }, { shape: [3], axis: 0, inputs: [values], targets: [values] });
  assert.deepEqual([...values.values], [-0, 1, -0, 3, 5, 6]);
});
