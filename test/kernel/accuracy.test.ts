// How far the functions are from the true values, with and without fused steps.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import type { DType, HostArray } from 'pinlane';
import type { OperationName } from '#lib/kernel/operations.js';
import { runPython, withoutPython } from '../support/python.js';
import { samplesOf, trueValues, worstError } from './samples.js';
import { arrayOf, compute, MACHINES, partsAt } from './support.js';

const hasLongDouble = () => Number(runPython('import numpy; print(numpy.finfo(numpy.longdouble).nmant)')) > 52;
const needsReference = { skip: withoutPython || (!hasLongDouble() && "NumPy's long double is only a double here") };

function assertAccurate(name: OperationName, arrays: HostArray[]) {
  const expected = trueValues(name, arrays);
  for (const machine of MACHINES) {
    const { ulps, index } = worstError(compute(machine, name, arrays), expected);
    // A remainder is exact, but for the one addition that gives it the divisor's sign.
    const allowed = name === 'mod' ? 0.5 : 4;
    assert.ok(
      ulps <= allowed,
      `${name} of ${arrays.map((array) => partsAt(array, index)).join(' and ')} is off by ${ulps} ulp`,
    );
  }
}

for (const dtype of ['float32', 'float64', 'complex64', 'complex128'] as const) {
  test(`functions of ${dtype} are within 4 ulp over their whole range`, needsReference, () => {
    for (const [name, arrays] of samplesOf(dtype, 240)) assertAccurate(name, arrays);
  });
}

test('angles keep their digits next to a multiple of pi / 2, and at every exponent', needsReference, () => {
  const nearest = {
    float32: [252.8982086181641, 505.7964172363281, 52516.43359375, 16367173 * 2 ** 72, 1e10],
    float64: [45.553093477052, 14461176.67027838, 6381956970095103 * 2 ** 797, 1e10, 1e22, 1e300],
  };
  for (const [dtype, step, top] of [
    ['float32', 1, 127],
    ['float64', 7, 1023],
  ] as const) {
    const ladder = Array.from({ length: top / step }, (_, rung) => -Math.SQRT2 * 2 ** (top - rung * step));
    for (const name of ['sin', 'cos', 'tan'] as const)
      assertAccurate(name, [arrayOf(dtype, [...nearest[dtype], ...ladder])]);
  }
});

test('results that everyone knows come out exactly', () => {
  const upTo = (count: number) => Array.from({ length: count }, (_, k) => k);
  const known = (dtype: DType, name: OperationName, operands: number[][], results: number[]) => {
    const arrays = operands.map((values) => arrayOf(dtype, values));
    for (const machine of MACHINES) assert.deepEqual(compute(machine, name, arrays), arrayOf(dtype, results), name);
  };
  for (const [dtype, decades] of [
    ['float32', 11],
    ['float64', 23],
  ] as const) {
    const tens = upTo(decades).map((k) => Number(`1e${k}`));
    const bases = upTo(60);
    known(dtype, 'log10', [tens], upTo(decades));
    known(dtype, 'log2', [[2 ** -149, 0.5, 1, 8, 2 ** 127]], [-149, -1, 0, 3, 127]);
    known(dtype, 'pow', [tens.map(() => 10), upTo(decades)], tens);
    known(
      dtype,
      'pow',
      [bases.map((k) => -1 - k), bases.map(() => 3)],
      bases.map((k) => (-1 - k) ** 3),
    );
    known(dtype, 'pow', [bases.map((k) => k * k), bases.map(() => 0.5)], bases);
    known(dtype, 'exp', [[0]], [1]);
    known(dtype, 'cos', [[0, Math.PI, 2 * Math.PI]], [1, -1, 1]);
    known(dtype, 'sin', [[Math.PI / 2, -Math.PI / 2]], [1, -1]);
    known(dtype, 'acos', [[1, 0, -1]], [0, Math.PI / 2, Math.PI]);
    known(
      dtype,
      'atan2',
      [
        [1, 0, -1],
        [1, -1, 0],
      ],
      [Math.PI / 4, Math.PI, -Math.PI / 2],
    );
  }
});
