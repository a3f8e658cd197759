import assert from 'node:assert/strict';
import { test } from 'node:test';
import type { HostArray } from 'pinlane';
import { DTYPES } from '#lib/core/dtype.js';
import { reducerOf } from '#lib/kernel/reductions.js';
import { randomSource } from '../support/arrays.js';
import { evaluateWithNumpy } from '../support/numpy.js';
import { withoutPython } from '../support/python.js';
import { arrayOf, arrayOfElements, edgeValues, elementAt, MACHINES } from './support.js';

const next = randomSource(1);
const below = (count: number) => Math.floor(next() * count);

/** Combines the values and two identities in a random order. */
function reduce(reduction: string, array: HostArray): HostArray {
  const [machine] = MACHINES;
  const reducer = reducerOf(machine, reduction, array.dtype);
  const lift = (_, index: number) => reducer.lift(elementAt(array, index), machine.constant('i64', index));
  const states = [reducer.identity(), ...Array.from({ length: array.shape[0] }, lift), reducer.identity()];
  const takeAny = () => states.splice(below(states.length), 1)[0];
  while (states.length > 1) states.push(reducer.combine(takeAny(), takeAny()));
  assert.deepEqual(
    states[0].map(({ type }) => type),
    reducer.state,
  );
  return arrayOfElements(reduction.startsWith('arg') ? 'int64' : array.dtype, [reducer.result(states[0])]);
}

/** Either zero may be an extreme, and any value with a NaN in it. */
const comparable = ({ data }: HostArray) => ([...data].some(Number.isNaN) ? 'NaN' : data.join());

for (const reduction of ['sum', 'prod', 'min', 'max', 'argmin', 'argmax', 'any', 'all']) {
  test(`${reduction} agrees with NumPy in any order of combining`, { skip: withoutPython }, () => {
    const rounds = reduction === 'sum' || reduction === 'prod';
    const cases = (/any|all/.test(reduction) ? (['bool'] as const) : DTYPES).flatMap((dtype) => {
      const isExact = (value) => [value].flat().every((part) => Math.abs(part) <= 3 && Number.isInteger(2 * part));
      const values = edgeValues(dtype, 1).filter((value) => !rounds || !/float|complex/.test(dtype) || isExact(value));
      const lists = Array.from({ length: 30 }, () =>
        Array.from({ length: 1 + below(6) }, () => values[below(values.length)]),
      );
      const expression = `np.${reduction}(a${rounds ? ', dtype=a.dtype' : ''})`;
      return [...lists, ...values.map((value) => [value, value])].map((list) => ({
        expression,
        arrays: [arrayOf(dtype, list)],
      }));
    });
    const expected = evaluateWithNumpy(cases);
    for (const [
      index,
      {
        arrays: [array],
      },
    ] of cases.entries())
      assert.equal(comparable(reduce(reduction, array)), comparable(expected[index]), `${array.dtype} ${array.data}`);
  });
}
