import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import * as pinlane from 'pinlane';
import { abs, add, astype, mul, sub } from 'pinlane';
import { DTYPES } from '#lib/core/dtype.js';
import { assertSameBytes, randomArray, relativeError, valuesOf, warningsOf } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';
import { evaluateWithNumpy } from '../support/numpy.js';
import { withoutPython } from '../support/python.js';

const needsPython = { skip: withoutPython };
const SYMBOLS = { add: '+', sub: '-', mul: '*' };

/** Runs each case, with and without `consume`. Integers must be exact, and floats within rounding. */
async function checkAgainstNumpy(device, cases) {
  const expected = evaluateWithNumpy(cases);
  for (const [index, { expression, arrays, run }] of cases.entries()) {
    const label = `${expression} of ${arrays.map(({ dtype, shape }) => `${dtype}[${shape}]`).join(', ')}`;
    const operands = await Promise.all(arrays.map((array) => device.upload(array)));
    for (const consume of [false, true]) {
      using result = run(operands, { consume });
      const { data, shape, dtype } = await result.download();
      assert.deepEqual([shape, dtype], [expected[index].shape, expected[index].dtype], label);
      if (!/float|complex/.test(dtype)) assertSameBytes(data, expected[index].data, label);
      else assert.ok(relativeError(data, expected[index].data) < (data instanceof Float32Array ? 2e-7 : 4e-16), label);
    }
    for (const operand of operands) operand.dispose();
  }
}

function binaryCase(call, a, b) {
  return { expression: `a ${SYMBOLS[call]} b`, arrays: [a, b], run: ([x, y], options) => pinlane[call](x, y, options) };
}

const pairs = DTYPES.flatMap((a) => DTYPES.map((b) => [a, b]));

onEveryBackend('Elementwise operations', (backend) => {
  test('add, sub and mul agree with NumPy for every pair of dtypes', needsPython, async () => {
    const cases = pairs.flatMap(([a, b]) =>
      Object.keys(SYMBOLS)
        .filter((call) => call !== 'sub' || a !== 'bool' || b !== 'bool')
        .map((call) => binaryCase(call, randomArray([9], a, 1), randomArray([9], b, 2))),
    );
    await checkAgainstNumpy(await backend.open(), cases);
  });

  test('abs, conj, real and imag agree with NumPy for every dtype', needsPython, async () => {
    const cases = DTYPES.flatMap((dtype) =>
      ['abs', 'conj', 'real', 'imag'].map((call) => ({
        expression: `np.${call}(a)`,
        arrays: [randomArray([3, 5], dtype)],
        run: ([a], options) => pinlane[call](a, options),
      })),
    );
    await checkAgainstNumpy(await backend.open(), cases);
  });

  test('astype agrees with NumPy from every dtype to every other', needsPython, async () => {
    const cases = pairs.map(([from, to]) => {
      const input = randomArray([11], from);
      // NumPy leaves a negative float undefined as an unsigned integer.
      if (to.startsWith('uint') && /float|complex/.test(from)) input.data = (input.data as Float64Array).map(Math.abs);
      input.data.fill(from.endsWith('int64') ? (0n as never) : (0 as never), 0, 3);
      return { expression: `a.astype('${to}')`, arrays: [input], run: ([a], options) => astype(a, to, options) };
    });
    await checkAgainstNumpy(await backend.open(), cases);
  });

  test('shapes broadcast as in NumPy', needsPython, async () => {
    const axis = fc.tuple(fc.integer({ min: 0, max: 7 }), fc.constantFrom('both', 'both', 'a', 'b'));
    const arbitrary = fc.tuple(fc.array(axis, { maxLength: 5 }), fc.nat(2), fc.constantFrom(...pairs.slice(13)));
    const cases = fc.sample(arbitrary, { seed: 3, numRuns: 80 }).map(([axes, dropped, [a, b]], seed) => {
      const shapeOf = (side) => axes.map(([length, owner]) => (owner === 'both' || owner === side ? length : 1));
      return binaryCase('sub', randomArray(shapeOf('a'), a, seed), randomArray(shapeOf('b').slice(dropped), b));
    });
    const device = await backend.open();
    const warnings = await warningsOf(() => checkAgainstNumpy(device, cases));
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /broadcast to a larger shape/);
  });

  test('large arrays change their element size in their own memory', needsPython, async () => {
    const device = await backend.open();
    const [reals, response] = [randomArray([300, 1001], 'float32'), randomArray([1001], 'complex64', 1)];
    const expected = evaluateWithNumpy(
      ['a * b', 'np.abs(a * b)'].map((expression) => ({ expression, arrays: [reals, response] })),
    );
    const array = await device.upload(reals);
    const { address } = array;
    const product = mul(array, await device.upload(response), { consume: true });
    assert.ok(relativeError((await product.download()).data, expected[0].data) < 2e-7);
    const magnitude = abs(product, { consume: true });
    assert.ok(relativeError((await magnitude.download()).data, expected[1].data) < 2e-7);
    assert.equal(magnitude.address, address);
  });

  test('a scalar changes the kind of the result at most', async () => {
    const device = await backend.open();
    const [bytes, floats, flags] = await Promise.all([
      device.upload(Uint8Array.of(1, 200)),
      device.upload(Float32Array.of(1, 2)),
      device.upload(Uint8Array.of(0, 1), { dtype: 'bool' }),
    ]);
    const cases: [pinlane.DeviceArray, string, number[]][] = [
      [add(bytes, 100), 'uint8', [101, 44]],
      [mul(bytes, 0.5), 'float64', [0.5, 100]],
      [sub(10, floats), 'float32', [9, 8]],
      [mul(floats, 0.1), 'float32', [Math.fround(0.1), Math.fround(0.2)]],
      [mul(floats, { re: 0, im: 2 }), 'complex64', [0, 2, 0, 4]],
      [add(bytes, { re: 1, im: -1 }), 'complex128', [2, -1, 201, -1]],
      [add(flags, 2), 'int64', [2, 3]],
      [mul(flags, true), 'bool', [0, 1]],
    ];
    for (const [result, dtype, values] of cases)
      assert.deepEqual([result.dtype, await valuesOf(result)], [dtype, values]);
    const huge = add(await device.upload(BigUint64Array.of(1n)), 2n ** 64n - 2n);
    assert.deepEqual((await huge.download()).data, BigUint64Array.of(2n ** 64n - 1n));
  });

  test('an array can be consumed while it is both operands', async () => {
    const array = await (await backend.open()).upload(Float32Array.of(2, 3));
    assert.deepEqual(await valuesOf(mul(array, array, { consume: true })), [4, 9]);
  });

  test('operands that do not go together are refused', async () => {
    const [device, other] = [await backend.open(), await backend.open()];
    const [bytes, flags] = [device.zeros([2, 3], 'uint8'), device.zeros([1], 'bool')];
    const refused = (action, message) => assert.throws(action, { code: 'INVALID_ARGUMENT', message });
    refused(() => add(bytes, device.zeros([2])), /cannot broadcast 2x3 with 2/);
    refused(() => add(bytes, other.zeros([3])), /on one open device/);
    refused(() => add(bytes, 256), /256 does not fit uint8/);
    refused(() => add(bytes, '1' as never), /a number or \{ re, im \}/);
    refused(() => add(1, 2), /takes a DeviceArray/);
    refused(() => sub(flags, flags), /not defined for bool/);
    refused(() => astype(bytes, 'float16' as never), /dtype must be one of/);
  });
});
