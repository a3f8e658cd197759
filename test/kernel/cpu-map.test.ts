// The CPU's generated maps: which elements they read and write, on any walk.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { addressSpace, fillBytes, moveBytes, addressOf } from '#lib/backend/os.js';
import { DTYPES, itemSize } from '#lib/core/dtype.js';
import { cast, counter, filled, gather, input, map, offsetsOf, operand, operation, prepare } from './cpu-support.js';
import { run, scalar, shapes, sizeOf, stridesFor } from './cpu-support.js';

const UNTOUCHED = 0xa5;

function randomOperand(dtype, shape, strides?, seed?) {
  const source = operand(dtype, shape, strides);
  filled({ values: source.bytes }, (bits) => bits & (dtype === 'bool' ? 1 : 0xff), seed);
  return source;
}

/** Runs a map whose result is the source's element at each of `from`, and compares all of the target's memory. */
function assertCopies(description, dtype, { shape, inputs, counters = [], strides }, from) {
  const target = operand(dtype, shape, strides);
  const expected = target.bytes.fill(UNTOUCHED).slice();
  const size = itemSize(dtype);
  offsetsOf(shape, target.strides, target.first).forEach((to, at) => {
    for (let byte = 0; byte < size; byte++) expected[to * size + byte] = inputs[0].bytes[from[at] * size + byte];
  });
  run(description, { shape, inputs, counters, targets: [target] });
  assert.ok(Buffer.from(target.bytes.buffer).equals(expected));
}

function assertCopy(dtype, shape, from, strides) {
  const source = randomOperand(dtype, shape, from);
  const offsets = offsetsOf(shape, source.strides, source.first);
  assertCopies(map(input(0, dtype)), dtype, { shape, inputs: [source], strides }, offsets);
}

const walks = shapes.chain((shape) =>
  fc.tuple(fc.constant(shape), stridesFor(shape, { read: true }), stridesFor(shape, { read: false })),
);

test('a copy of any dtype between any views writes their elements and no gap', () => {
  const property = fc.property(fc.constantFrom(...DTYPES), walks, (dtype, walk) => assertCopy(dtype, ...walk));
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('so do walks that are long enough for windows and pieces, or have 32 axes', () => {
  assertCopy('int16', [300_001], [-37], [3]);
  assertCopy('complex64', [100_003, 3], [40, -1], [-4, 1]);
  assertCopy('float32', [611, 517], [1, 611], undefined);
  const shape = Array.from({ length: 32 }, (_, axis) => 1 + (axis % 2));
  const reversed = shape.map((_, axis) => sizeOf(shape.slice(0, axis)));
  assertCopy('uint8', shape, reversed, undefined);
});

test('nothing is read or written beyond either end of an operand', { skip: !addressSpace && 'needs Linux' }, () => {
  const [guard, room] = [65536, 64 * 2 ** 20];
  const pages = addressSpace.reserve(room + 2 * guard);
  const start = pages.address + guard;
  addressSpace.commit(start, room);
  const property = fc.property(walks, fc.boolean(), fc.boolean(), ([shape, from, to], atEnd, reads) => {
    const [source, target] = [randomOperand('int16', shape, from), operand('int16', shape, to)];
    const moved = reads ? source : target;
    const place = atEnd ? start + room - moved.bytes.length : start;
    if (reads) moveBytes(place, addressOf(source.bytes), source.bytes.length);
    else fillBytes(place, 0, target.bytes.length);
    moved.address = place + 2 * moved.first;
    run(map(input(0, 'int16')), { shape, inputs: [source], targets: [target] });
    if (!reads) moveBytes(addressOf(target.bytes), place, target.bytes.length);
    const valuesOf = ({ strides, first, values }) => offsetsOf(shape, strides, first).map((at) => values[at]);
    assert.deepEqual(valuesOf(target), valuesOf(source));
  });
  fc.assert(property, { seed: 2, numRuns: 60 });
  pages.free();
});

test('counters follow their strides, far beyond 32 bits', () => {
  const property = fc.property(walks, ([shape, steps, strides]) => {
    const target = operand('float64', shape, strides);
    const large = steps.map((step) => step * 100_000_007);
    run(map(cast(counter(0), 'float64')), { shape, counters: [large], targets: [target] });
    const written = offsetsOf(shape, strides, target.first).map((at) => target.values[at]);
    assert.deepEqual(written, offsetsOf(shape, large));
  });
  fc.assert(property, { seed: 3, numRuns: 50 });
});

test('gathers find runs, near and far elements, and those that another gather names', () => {
  const patterns = {
    rolled: (at, length) => (at + 1234) % length,
    rows: (at, length) => ((Math.floor(at / 100) * 7919 * 100) % (length - 100)) + (at % 100),
    near: (at) => (at * 7919) % 1000,
    far: (at, length) => (at * 7919) % length,
  };
  for (const dtype of ['uint8', 'int16', 'float32', 'complex64', 'complex128']) {
    const source = { ...randomOperand(dtype, [400_000]), strides: [0] };
    for (const [pattern, count] of Object.values(patterns).flatMap((each) => [
      [each, 50],
      [each, 70_001],
    ])) {
      const indices = operand('int32', [count]);
      indices.values.forEach((_, at) => (indices.values[at] = pattern(at, 400_000)));
      const lookedUp = cast(gather(1, 'int32', counter(0)), 'int64');
      const inputs = [source, { ...indices, strides: [0] }];
      const walk = { shape: [count], inputs, counters: [[1]], strides: [1] };
      assertCopies(map(gather(0, dtype, lookedUp)), dtype, walk, indices.values);
    }
  }
});

test("a gather's offset counts from the position's own element, also backwards", () => {
  const [shape, strides] = [
    [300, 70],
    [-100, 1],
  ];
  const source = { ...randomOperand('int32', [300, 100], strides) };
  const offsets = filled(operand('int64', shape, [0, 1]), (bits) => BigInt(bits % 30));
  offsets.values[69] = -69n;
  const from = offsetsOf(shape, strides, source.first).map((own, at) => own + Number(offsets.values[at % 70]));
  const walk = { shape, inputs: [source, offsets], strides: undefined };
  assertCopies(map(gather(0, 'int32', input(1, 'int64'))), 'int32', walk, from);
});

test('targets of several dtypes are written together, one of them on an input', () => {
  const shape = [3, 9001];
  const a = filled(operand('float32', shape), (bits) => (bits % 2001) - 1000);
  const before = a.values.slice();
  const [below, wide] = [operand('bool', shape), operand('complex128', shape, [1, 3])];
  const x = input(0, 'float32');
  const results = [
    operation('less', x, scalar(0, 'float32')),
    cast(x, 'int32'),
    operation('mul', x, scalar(1, 'complex128')),
  ];
  run(map(...results), { shape, inputs: [a], targets: [below, a, wide], scalars: [2.5, { re: 2, im: -3 }] });
  assert.deepEqual(
    below.values,
    Uint8Array.from(before, (value) => value < 2.5),
  );
  assert.deepEqual(new Int32Array(a.bytes.buffer), Int32Array.from(before));
  offsetsOf(shape, wide.strides).forEach((place, at) => {
    assert.ok(wide.values[2 * place] === 2 * before[at] && wide.values[2 * place + 1] === -3 * before[at]);
  });
});

test('a scalar of every dtype fills a target', () => {
  const scalars = {
    bool: 1n,
    int8: -128n,
    uint8: 255n,
    int16: -2n,
    uint16: 65535n,
    int32: -7n,
    uint32: 2n ** 32n - 1n,
  };
  Object.assign(scalars, { int64: -(2n ** 63n), uint64: 2n ** 64n - 1n, float32: -0, float64: 0.1 });
  Object.assign(scalars, { complex64: { re: 1.5, im: -2 }, complex128: { re: 0.1, im: NaN } });
  for (const dtype of DTYPES) {
    const [target, value] = [operand(dtype, [19]), scalars[dtype]];
    run(map(scalar(0, dtype)), { shape: [19], targets: [target], scalars: [value] });
    const parts = typeof value === 'object' ? [value.re, value.im] : [dtype.endsWith('int64') ? value : Number(value)];
    assert.deepEqual([...target.values], Array(19).fill(parts).flat());
  }
});

test('any byte but 0 is true', () => {
  const [source, target] = [operand('bool', [256]), operand('bool', [256])];
  source.bytes.forEach((_, at) => (source.bytes[at] = at));
  run(map(input(0, 'bool')), { shape: [256], inputs: [source], targets: [target] });
  assert.deepEqual(target.bytes, source.bytes.map(Boolean));
});

test('32 inputs, 64 scalars and 8 targets fit one kernel, and so do 20,000 steps', () => {
  const shape = [2500];
  const inputs = Array.from({ length: 32 }, (_, slot) =>
    filled(operand('complex128', shape), (bits) => bits % 99, slot),
  );
  const targets = Array.from({ length: 8 }, () => operand('complex128', shape));
  const scalars = Array.from({ length: 64 }, (_, slot) => ({ re: slot, im: slot }));
  const terms = [
    ...inputs.map((_, slot) => input(slot, 'complex128')),
    ...scalars.map((_, slot) => scalar(slot, 'complex128')),
  ];
  const total = terms.reduce((sum, term) => operation('add', sum, term));
  run(map(...targets.map(() => total)), { shape, inputs, targets, scalars });
  const expected = inputs[0].values.map((_, at) => inputs.reduce((sum, { values }) => sum + values[at], (63 * 64) / 2));
  for (const { values } of targets) assert.deepEqual(values, expected);

  const [one, steps] = [scalar(0, 'float64'), operand('float64', [5])];
  let deep = one;
  for (let step = 1; step < 20_000; step++) deep = operation('add', deep, one);
  run(map(deep), { shape: [5], targets: [steps], scalars: [1] });
  assert.deepEqual([...steps.values], Array(5).fill(20_000));
});

test('a broadcast input is read afresh by each run', () => {
  const [source, target] = [operand('int32', [4, 9], [0, 1]), operand('int32', [4, 9])];
  const kernel = prepare(map(input(0, 'int32')), { shape: [4, 9], inputs: [source], targets: [target] });
  for (const value of [1, 2]) {
    source.values.fill(value);
    kernel.run();
    assert.deepEqual([...target.values], Array(36).fill(value));
  }
  kernel.unload();
});
