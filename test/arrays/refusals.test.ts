import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import {
  add,
  astype,
  broadcastTo,
  clip,
  concatenate,
  cumsum,
  expandDims,
  flip,
  interp,
  max,
  open,
  pad,
  roll,
  slidingWindow,
  squeeze,
  stack,
  std,
  sub,
  sum,
  take,
  transpose,
  where,
} from 'pinlane';
import { assertRefused } from './against-numpy.js';

const [gpu, other] = [await open('cpu'), await open('cpu')];
const a = gpu.ones([2, 3]);
const line = gpu.ones([3]);
const [bytes, flags, pairs] = (['uint8', 'bool', 'complex64'] as const).map((dtype) => gpu.ones([3], dtype));
const elsewhere = other.ones([3]);

function assertAllRefused(...refusals: [() => unknown, RegExp][]) {
  const { live } = gpu.memory();
  const faults = refusals.flatMap(([action, message]) => {
    try {
      assertRefused(() => gpu.scope(action), message);
      return [];
    } catch (error) {
      return [`${action}: ${error.actual?.message ?? 'accepted'}`];
    }
  });
  assert.deepEqual(faults, []);
  assert.equal(gpu.memory().live, live);
}

test('Operands that do not go together are refused', () => {
  assertAllRefused(
    [() => add(a, gpu.zeros([2])), /cannot broadcast 2x3 with 2/],
    [() => add(a, elsewhere), /on one open device/],
    [() => add(bytes, 256), /256 does not fit uint8/],
    [() => add(bytes, '1'), /a number or \{ re, im \}/],
    [() => add(1, 2), /takes a DeviceArray/],
    [() => add(a, new Float32Array(3)), /[Uu]pload/],
    [() => sub(flags, flags), /not defined for bool/],
    [() => pinlane.negative(flags), /logicalNot/],
    [() => pinlane.floor(pairs), /floor.*complex/],
    [() => pinlane.mod(pairs, 2), /mod.*complex/],
    [() => pinlane.complex(pairs, line), /complex/],
    [() => pinlane.pow(astype(line, 'int32'), -1), /negative/],
    [() => astype(bytes, 'float16'), /dtype must be one of/],
    [() => where(flags, a, gpu.zeros([2])), /cannot broadcast/],
    [() => where(flags, line, elsewhere), /on one open device/],
    [() => clip(a, 'low', 1), /'low'/],
  );
});

test('Axes and options of reductions are checked', () => {
  assertAllRefused(
    [() => sum(a, { axis: 2 }), /Axis 2 is out of range for the shape 2x3/],
    [() => sum(a, { axis: [0, -2] }), /twice|repeat|once/],
    [() => sum(a, { axis: 0.5 }), /0\.5/],
    [() => sum(a, 0), /options as an object/],
    [() => sum(a, { keepdims: 1 }), /keepdims/],
    [() => sum(a, { ddof: 1 }), /ddof/],
    [() => std(a, { ddof: 'one' }), /ddof/],
    [() => max(gpu.zeros([0, 3])), /max needs at least one value/],
    [() => pinlane.argmin(gpu.zeros([0, 3]), { axis: 0 }), /argmin needs at least one value/],
    [() => cumsum(a, { axis: [0, 1] }), /axis/],
  );
});

test('A view that cannot be made is refused', () => {
  assertAllRefused(
    [() => a.slice(0, 2, { step: 0 }), /step/],
    [() => a.slice(0, 2, { axis: 2 }), /Axis 2/],
    [() => a.slice(0, 2, 2), /step/],
    [() => a.slice(0.5), /start/],
    [() => a.reshape([4, -1]), /6 elements/],
    [() => a.view('float64'), /float64/],
    [() => transpose(a).view('uint8'), /contiguous/],
    [() => gpu.zeros([9], 'uint8').slice(1, 5).view('float32'), /align|multiple/],
    [() => transpose(a, [0, 0]), /twice|repeat|once/],
    [() => transpose(a, [0]), /axes|axis/],
    [() => flip(a, { axis: -3 }), /Axis -3/],
    [() => squeeze(a, { axis: 0 }), /length/],
    [() => expandDims(a, 3), /Axis 3/],
    [() => broadcastTo(a, [3, 3]), /3x3 of 2x3/],
    [() => broadcastTo(a, [3]), /2x3/],
    [() => broadcastTo(a, [2 ** 30, 2 ** 30, 2, 3]), /more elements/],
    [() => slidingWindow(a, 4), /4/],
    [() => slidingWindow(gpu.ones(new Array(64).fill(1)), 1), /at most 64/],
    [() => slidingWindow(a, -1), /size/],
    [() => slidingWindow(a, 2, { step: 0 }), /step/],
  );
});

test('A copy that cannot be made is refused', () => {
  assertAllRefused(
    [() => concatenate([]), /list/],
    [() => concatenate(a), /list/],
    [() => concatenate([a, line]), /2x3/],
    [() => concatenate([a, transpose(a)]), /2x3.*3x2/],
    [() => concatenate([line, elsewhere]), /on one open device/],
    [() => stack([a, transpose(a)]), /2x3.*3x2/],
    [() => pad(a, -1), /width/],
    [() => pad(a, [1, 2, 3]), /width/],
    [() => pad(a, 1, { mode: 'mirror' }), /mode must be one of/],
    [() => pad(gpu.zeros([0]), 1, { mode: 'edge' }), /needs values/],
    [() => roll(a, 0.5), /shift/],
    [() => roll(a, [1, 2, 3], { axis: [0, 1] }), /shift/],
    [() => take(a, 6), /index 6 is outside/],
    [() => take(a, [0, -3], { axis: 0 }), /index -3 is outside/],
    [() => take(a, line), /integer/],
    [() => interp(a, pairs), /positions/],
    [() => interp(a, gpu.zeros([3, 3])), /3x3|broadcast/],
    [() => interp(gpu.zeros([0]), line), /needs values/],
    [() => line.set(a), /2x3/],
    [() => line.set(elsewhere), /device/],
    [() => bytes.set(256), /256 does not fit uint8/],
  );
});

test('An array that cannot be created is refused', () => {
  assertAllRefused(
    [() => gpu.ones([-1]), /length/],
    [() => gpu.full([2], 'one'), /'one'/],
    [() => gpu.full([2], 300, 'uint8'), /300 does not fit uint8/],
    [() => gpu.arange(0, 5, 0), /step/],
    [() => gpu.arange(Infinity), /Infinity/],
    [() => gpu.arange(0, NaN), /NaN/],
    [() => gpu.linspace(0, 1, -1), /count/],
    [() => gpu.random([2], { kind: 'poisson' }), /kind must be one of/],
    [() => gpu.random([2], { kind: 'uniform', dtype: 'int32' }), /float32/],
    [() => gpu.random([2], { kind: 'uniform', seed: 0.5 }), /seed/],
  );
});

/** Each with the arguments between its array and its options. */
const CALLS = [
  ...['sqrt', 'sin', 'isnan', 'sum', 'std', 'argmax', 'cumsum', 'flip', 'squeeze'].map((name) => [name]),
  ...['div', 'less', 'slidingWindow', 'pad', 'roll', 'take'].map((name) => [name, 1]),
  ['where', 1, 0],
  ['clip', 0, 1],
  ['interp', line],
];

test('Every call refuses an unknown option, an argument too many, and an array that is gone', () => {
  const gone = gpu.ones([3]);
  gone.dispose();
  for (const [name, ...rest] of CALLS) {
    assertRefused(() => pinlane[name](a, ...rest, { out: a }), new RegExp(`${name}.*out`));
    assertRefused(() => pinlane[name](a, ...rest, {}, 2), new RegExp(`^${name} takes .* and also got`));
    assertRefused(() => pinlane[name](Promise.resolve(a), ...rest), /Await|Upload/);
    assert.throws(() => pinlane[name](gone, ...rest), { code: 'DISPOSED', message: new RegExp(`^${name} `) });
  }
});
