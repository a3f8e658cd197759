import assert from 'node:assert/strict';
import { test } from 'node:test';
import type { OperationName } from '#lib/kernel/operations.js';
import { evaluateWithNumpy } from '../support/numpy.js';
import { withoutPython } from '../support/python.js';
import { arrayOf, compute, MACHINES } from './support.js';

function draw(name: OperationName, seeds: bigint[], indices: bigint[], machine = MACHINES[1]) {
  return compute(machine, name, [arrayOf('uint64', seeds), arrayOf('int64', indices)]);
}

test('uniform values are the leading bits of Philox 4x32-10', () => {
  // Its authors' known answer for a key and a counter of 0.
  const [first, second] = [0x6627e8d5, 0xe169c58d];
  for (const machine of MACHINES) {
    assert.equal(draw('uniform32', [0n], [0n], machine).data[0], (first >>> 8) / 2 ** 24);
    assert.equal(draw('uniform64', [0n], [0n], machine).data[0], (first >>> 5) / 2 ** 27 + (second >>> 6) / 2 ** 53);
  }
});

test('every bit of the seed and of the index counts', () => {
  const bits = Array.from({ length: 64 }, (_, bit) => 1n << BigInt(bit));
  const zeros = bits.map(() => 0n);
  const { data } = draw('uniform64', [0n, ...bits, ...zeros], [0n, ...zeros, ...bits]);
  assert.equal(new Set(data as Float64Array).size, 129);
});

for (const name of ['uniform32', 'uniform64', 'normal32', 'normal64'] as const) {
  test(`${name} has its distribution, and neighbours are unrelated`, { skip: withoutPython }, () => {
    const indices = Array.from({ length: 3000 }, (_, index) => BigInt(index));
    const values = draw(
      name,
      indices.map(() => 7n),
      indices,
    );
    assert.equal(values.dtype, `float${name.slice(-2)}`);
    const law = name.startsWith('uniform') ? 'uniform' : 'norm';
    const [fit, correlation] = evaluateWithNumpy(
      [`__import__('scipy.stats').stats.kstest(a, '${law}').pvalue`, 'np.corrcoef(a[1:], a[:-1])[0, 1]'].map(
        (expression) => ({ expression, arrays: [values] }),
      ),
    ).map(({ data }) => Number(data[0]));
    assert.ok(fit > 0.01, `the fit has a p-value of ${fit}`);
    assert.ok(Math.abs(correlation) < 3 / Math.sqrt(indices.length));
  });
}
