import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import { cumsum, mean, std, sum, transpose } from 'pinlane';
import { DTYPES } from '#lib/core/dtype.js';
import { assertSameBytes, randomArray } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';
import { checkAgainstNumpy, needsNumpy, numpyResults, python, type Case } from './against-numpy.js';
import {
  dice,
  edgePairs,
  filled,
  FLOATS,
  INTEGERS,
  randomShape,
  range,
  REALS,
  smallValues,
  strided,
} from './samples.js';

const ORDERING = ['min', 'max', 'argmin', 'argmax'];
const SPREADS = ['std', 'variance'];
const REDUCTIONS = ['sum', 'prod', 'mean', 'any', 'all', ...ORDERING, ...SPREADS];

const dtypesOf = (name: string) => (ORDERING.includes(name) ? REALS : DTYPES);

/** Products of these are exact, or wrap, in any order. */
function factors(shape, dtype, { pick }) {
  if (dtype.startsWith('complex'))
    return filled(shape, dtype, (at) => (at % 4 === 0 || at % 4 === 3 ? pick([1, -1]) : 0));
  return filled(shape, dtype, () => pick(FLOATS.includes(dtype) ? [1, 1, 1, -1, -1, 2, 0.5] : [1, -1, 3, 5]));
}

const fillOf = (name: string) => (name === 'prod' ? factors : smallValues);

function callCase(name: string, operand, options = {}): Case {
  const named = Object.entries(options).map(([key, value]) => `, ${key}=${python(value)}`);
  const inNumpy = `np.${name.replace('variance', 'var')}`;
  const spreads = SPREADS.includes(name);
  return {
    numpy: spreads ? `precisely(${inNumpy}, a${named.join('')})` : `${inNumpy}(a${named.join('')})`,
    operands: [operand],
    run: (a) => pinlane[name](a, options),
    ulps: spreads ? 8 : Number(name === 'mean'),
    eitherZero: name !== 'cumsum',
  };
}

onEveryBackend('Reductions', (backend) => {
  test('each gives the dtype and value of NumPy for every dtype', needsNumpy, async () => {
    const random = dice(1);
    const cases = REDUCTIONS.flatMap((name) =>
      dtypesOf(name).map((dtype) => callCase(name, fillOf(name)([3, 13], dtype, random))),
    );
    await checkAgainstNumpy(backend, cases, 40);
  });

  test('any axes of any view can be reduced, with keepdims and ddof', needsNumpy, async () => {
    const random = dice(2);
    const { between, pick, shuffled } = random;
    const cases = range(250).map(() => {
      const [name, shape] = [pick(REDUCTIONS), randomShape(random, 1)];
      const axes = shuffled(range(shape.length)).map((axis) => pick([axis, axis - shape.length]));
      const several = name.startsWith('arg') ? axes[0] : axes.slice(0, between(0, axes.length));
      const options = { axis: pick([undefined, axes[0], several, several]), keepdims: pick([false, true]) };
      const operand = strided(shape, pick(dtypesOf(name)), random, fillOf(name));
      return callCase(name, operand, SPREADS.includes(name) ? { ...options, ddof: between(0, 1) } : options);
    });
    await checkAgainstNumpy(backend, cases, 45);
  });

  test('long, short and middle axes are right across blocks and threads', needsNumpy, async () => {
    const random = dice(3);
    const shapes = [[200_003], [3, 50_001], [50_001, 3], [300, 517], [5, 3001, 9]];
    const cases = shapes.flatMap((shape) => {
      const [small, distinct] = [smallValues(shape, 'float32', random), randomArray(shape, 'float32')];
      return range(shape.length).flatMap((axis) => [
        callCase('sum', small, { axis }),
        callCase('argmax', small, { axis }),
        callCase('argmax', distinct, { axis }),
        callCase('cumsum', small, { axis }),
      ]);
    });
    await checkAgainstNumpy(backend, cases);
  });

  test('NaN wins, the first of equals is the place, and integers wrap', needsNumpy, async () => {
    const cases = [...FLOATS, ...INTEGERS].flatMap((dtype) => {
      const [a, b] = edgePairs(dtype);
      const rows = filled([a.shape[0], 2], dtype, (at) => [a, b][at % 2].data[at >> 1]);
      return [...ORDERING, 'sum', 'prod', 'any', 'all'].map((name) => callCase(name, rows, { axis: 1 }));
    });
    await checkAgainstNumpy(backend, cases, 25);
  });

  test('the first NaN of a long line is its place, also in a flipped view', needsNumpy, async () => {
    const line = randomArray([100_000], 'float32');
    for (const place of [33_333, 33_334, 70_001]) line.data[place] = NaN;
    const flipped = { ...line, view: { apply: (a) => pinlane.flip(a), numpy: (a) => `${a}[::-1]` } };
    await checkAgainstNumpy(
      backend,
      ORDERING.flatMap((name) => [callCase(name, line), callCase(name, flipped)]),
    );
  });

  test('empty arrays and scalars reduce as in NumPy', needsNumpy, async () => {
    const random = dice(4);
    const cases = (['float32', 'int8'] as const).flatMap((dtype) => {
      const [empty, scalar] = [smallValues([3, 0], dtype, random), smallValues([], dtype, random)];
      return [...REDUCTIONS, 'cumsum'].flatMap((name) => [
        callCase(name, scalar),
        callCase(name, empty, { axis: 0 }),
        ...(ORDERING.includes(name) ? [] : [callCase(name, empty), callCase(name, empty, { axis: 1 })]),
      ]);
    });
    await checkAgainstNumpy(backend, cases, 30);
  });

  test('cumsum runs along any axis of any view, or over all of it', needsNumpy, async () => {
    const random = dice(5);
    const cases = range(80).map((index) => {
      const shape = randomShape(random, 1);
      const axis = random.pick([undefined, -1, ...range(shape.length)]);
      return callCase('cumsum', strided(shape, DTYPES[index % DTYPES.length], random), { axis });
    });
    await checkAgainstNumpy(backend, cases, 15);
  });

  test("float32 sums of long axes are as accurate as NumPy's pairwise ones", needsNumpy, async () => {
    const device = await backend.open();
    const { next } = dice(6);
    const length = backend.double ? 2 ** 16 + 1 : 2 ** 20 + 1;
    // A running sum errs most on equal values, whose roundings all go one way.
    const rows = filled([4, length], 'float32', (at) => (at < length ? 0.1 : at < 2 * length ? 1 / 3 : next()));
    const [exact, pairwise] = numpyResults(
      ['wide(a).sum(1)', 'a.sum(1)'].map((numpy) => ({ numpy, operands: [rows] })),
    );
    const errorOf = ({ data }) => Math.max(...range(4).map((row) => Math.abs(data[row] / Number(exact.data[row]) - 1)));
    const allowed = Math.max(errorOf(pairwise), 2 ** -23);
    const a = await device.upload(rows);
    const columns = pinlane.contiguous(transpose(a));
    for (const [layout, sums] of Object.entries({ rows: sum(a, { axis: 1 }), columns: sum(columns, { axis: 0 }) })) {
      const error = errorOf(await sums.download());
      assert.ok(error <= allowed, `${layout} err by ${error}, and NumPy's by ${errorOf(pairwise)}`);
    }
  });

  test('a spread is accurate beside a large mean', needsNumpy, async () => {
    const { next } = dice(7);
    const values = filled([20_000], 'float32', () => 1000 + next());
    await checkAgainstNumpy(
      backend,
      SPREADS.map((name) => callCase(name, values)),
    );
  });

  test('results have the same bits each time, wherever the array lies', async () => {
    const device = await backend.open();
    const host = randomArray([3, 40_000], 'float32');
    const shifted = device.empty([120_001]).slice(1).reshape(host.shape);
    await pinlane.copy(shifted, host);
    const arrays = [await device.upload(host), await device.upload(host), shifted];
    for (const reduce of [sum, mean, std, cumsum]) {
      for (const axis of [undefined, 1]) {
        const [first, ...others] = await Promise.all(arrays.map((a) => reduce(a, { axis }).download()));
        for (const { data } of others) assertSameBytes(data, first.data, `${reduce.name} over ${axis}`);
      }
    }
  });
});
