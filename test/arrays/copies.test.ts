import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  astype,
  broadcastTo,
  concatenate,
  contiguous,
  flip,
  interp,
  pad,
  roll,
  slidingWindow,
  stack,
  take,
  transpose,
} from 'pinlane';
import { DTYPES } from '#lib/core/dtype.js';
import { randomArray, valuesOf } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';
import { assertRefused, checkAgainstNumpy, needsNumpy, python, type Case } from './against-numpy.js';
import {
  counting,
  dice,
  edgeValues,
  filled,
  INTEGERS,
  listed,
  randomShape,
  range,
  REALS,
  smallValues,
  strided,
} from './samples.js';

/** Writes `source(a, b)` into `target(a)`, in a copy of `a`. Each is given in both languages. */
function setCase(operands, [targetInNumpy, target], [sourceInNumpy, source]): Case {
  return {
    numpy: `assigned(a, lambda a: ${targetInNumpy}, lambda a: ${sourceInNumpy})`,
    operands,
    run(a, b) {
      const written = astype(a, a.dtype);
      target(written).set(source(written, b));
      return written;
    },
  };
}

onEveryBackend('Copies', (backend) => {
  test('contiguous puts any view in C order', needsNumpy, async () => {
    const random = dice(1);
    const cases = range(40).map(() => ({
      numpy: 'a',
      operands: [strided(randomShape(random, 2), random.pick(DTYPES), random, counting)],
      run(a) {
        const packed = contiguous(a);
        const wanted = a.device.empty(a.shape, a.dtype).strides;
        assert.ok(a.shape.every((length, axis) => length === 1 || packed.strides[axis] === wanted[axis]));
        return packed;
      },
    }));
    await checkAgainstNumpy(backend, cases, 10);
  });

  test('concatenate and stack join views of mixed dtypes along any axis', needsNumpy, async () => {
    const random = dice(2);
    const { between, pick } = random;
    const cases = range(40).flatMap(() => {
      const shape = randomShape(random, 1);
      const axis = between(-shape.length, shape.length - 1);
      const newAxis = between(-shape.length - 1, shape.length);
      const parts = (shapeOf) => range(3).map(() => strided(shapeOf(), pick(DTYPES), random));
      return [
        {
          numpy: `np.concatenate([a, b, c], ${axis})`,
          operands: parts(() => shape.with(axis, between(0, 4))),
          run: (a, b, c) => concatenate([a, b, c], { axis }),
        },
        {
          numpy: `np.stack([a, b, c], ${newAxis})`,
          operands: parts(() => shape),
          run: (a, b, c) => stack([a, b, c], { axis: newAxis }),
        },
      ];
    });
    await checkAgainstNumpy(backend, cases, 10);
    await checkAgainstNumpy(backend, [
      {
        numpy: 'np.concatenate([a] * 100)',
        operands: [counting([2, 3], 'int8')],
        run: (a) => concatenate(new Array(100).fill(a)),
      },
      {
        numpy: 'np.concatenate([a, b, c])',
        operands: (['int8', 'uint16', 'float32'] as const).map((dtype) => counting([2], dtype)),
        run: (a, b, c) => concatenate([a, b, c]),
      },
      { numpy: 'np.stack([a, a])', operands: [counting([], 'int8')], run: (a) => stack([a, a]) },
    ]);
  });

  test('pad has the modes and widths of NumPy, also wider than the array', needsNumpy, async () => {
    const random = dice(3);
    const { between, pick } = random;
    const cases = range(100).map((index) => {
      const mode = (['constant', 'edge', 'reflect', 'symmetric', 'wrap'] as const)[index % 5];
      const shape = range(between(1, 3)).map(() => between(1, 5));
      const pair = () => [between(0, 2), between(0, 12)];
      const widths = pick([between(0, 7), pair(), shape.map(pair)]);
      const constantValues = mode === 'constant' ? pick([undefined, 7]) : undefined;
      return {
        numpy: `np.pad(a, ${python(widths)}, '${mode}'${constantValues ? ', constant_values=7' : ''})`,
        operands: [strided(shape, pick(DTYPES), random, counting)],
        run: (a) => pad(a, widths, { mode, constantValues }),
      };
    });
    await checkAgainstNumpy(backend, cases, 15);
    await checkAgainstNumpy(backend, [
      { numpy: 'np.pad(a, 1)', operands: [counting([0, 2], 'int8')], run: (a) => pad(a, 1) },
    ]);
  });

  test('roll shifts one axis, several, or the flattened array', needsNumpy, async () => {
    const random = dice(4);
    const { between, pick } = random;
    const cases = range(60).map(() => {
      const shape = randomShape(random, 1, pick([0, 1, 1]));
      const [one, other] = [between(-80, 80), between(-3, 3)];
      const [shift, axis] = pick([
        [one, undefined],
        [one, between(-shape.length, shape.length - 1)],
        [
          [one, other],
          [0, -1],
        ],
      ]);
      const operands = [strided(shape, pick(DTYPES), random, counting)];
      return { numpy: `np.roll(a, ${python(shift)}, ${python(axis)})`, operands, run: (a) => roll(a, shift, { axis }) };
    });
    await checkAgainstNumpy(backend, cases, 12);
  });

  test('take picks by a number, a list or an array of any integers', needsNumpy, async () => {
    const random = dice(5);
    const { between, pick } = random;
    const cases = range(30).flatMap(() => {
      const shape = randomShape(random, 1);
      const axis = pick([undefined, between(-shape.length, shape.length - 1)]);
      const length = Math.min(100, axis === undefined ? shape.reduce((a, b) => a * b) : shape.at(axis));
      const source = strided(shape, pick(DTYPES), random, counting);
      const indicesOf = (shape, dtype) =>
        filled(shape, dtype, () => between(dtype.startsWith('u') ? 0 : -length, length - 1));
      const indices = strided(pick([[], [0], [7], [2, 3]]), pick(INTEGERS), random, indicesOf);
      return [
        { numpy: `np.take(a, b, ${python(axis)})`, operands: [source, indices], run: (a, b) => take(a, b, { axis }) },
        ...[between(-length, length - 1), [length - 1, 0, -length, -1]].map((given) => ({
          numpy: `np.take(a, ${python(given)}, ${python(axis)})`,
          operands: [source],
          run: (a) => take(a, given, { axis }),
        })),
      ];
    });
    await checkAgainstNumpy(backend, cases, 20);
  });

  test('an index on the device that is out of range gives NaN, or 0 for integers', async () => {
    const device = await backend.open();
    const signed = await device.upload(BigInt64Array.of(3n, -4n, 2n ** 32n, 2n ** 63n - 1n, -(2n ** 63n), -3n));
    const unsigned = await device.upload(BigUint64Array.of(2n ** 64n - 1n, 2n));
    const floats = await device.upload(Float32Array.of(5, 6, 7));
    assert.deepEqual(await valuesOf(take(floats, signed)), [NaN, NaN, NaN, NaN, NaN, 5]);
    assert.deepEqual(await valuesOf(take(floats, unsigned)), [NaN, 7]);
    assert.deepEqual(await valuesOf(take(astype(floats, 'int8'), signed)), [0, 0, 0, 0, 0, 5]);
  });

  test('interp is that of NumPy at fractional indices, along any axis', needsNumpy, async () => {
    const random = dice(6);
    const { between, next, pick } = random;
    const byLine = "np.vectorize(lambda y, x: np.interp(x, np.arange(len(y)), y), signature='(n),(m)->(m)')";
    const cases = range(40).map(() => {
      const shape = randomShape(random, 1);
      const given = pick([undefined, between(0, shape.length - 1)]);
      const axis = given ?? -1;
      const [dtype, precision] = pick([
        ['float32', 'float32'],
        ['float64', 'float64'],
        ['complex64', 'float32'],
      ]);
      const positionsOf = (shape, dtype) =>
        filled(shape, dtype, () => pick([Math.round, Number])((length + 3) * next() - 2));
      const length = shape.at(axis);
      const positions = strided(
        pick([[9], shape.map((each) => pick([each, 1])).with(axis, 9)]),
        precision,
        random,
        positionsOf,
      );
      const lines = `${byLine}(np.moveaxis(a, ${axis}, -1), np.moveaxis(b, ${axis} if b.ndim > 1 else 0, -1))`;
      return {
        numpy: `np.moveaxis(${lines}, -1, ${axis}).astype(a.dtype)`,
        operands: [strided(shape, dtype, random), positions],
        run: (a, b) => interp(a, b, { axis: given }),
        ulps: 4,
        ofLargest: true,
        eitherZero: true,
      };
    });
    await checkAgainstNumpy(backend, cases, 12);
  });

  test('interp holds its ends however far outside, and takes integers', needsNumpy, async () => {
    const shared = { numpy: 'np.interp(b, np.arange(4), a)', run: (a, b) => interp(a, b), ulps: 2 };
    await checkAgainstNumpy(backend, [
      { ...shared, operands: [listed('float64', [1, 2, 4, 8]), edgeValues('float64')] },
      { ...shared, operands: [listed('float64', [1, Infinity, 4, NaN]), listed('float64', [-1, 0, 0.5, 1, 2, 3])] },
      { ...shared, operands: [listed('uint32', [9, 2, 4, 1]), listed('float64', [0.5, 2.25])] },
      { ...shared, operands: [listed('float64', [1, 2, 4, 8]), edgeValues('int32')] },
    ]);
  });
});

onEveryBackend('Writing into a view', (backend) => {
  test('set broadcasts and converts its source, and leaves the rest alone', needsNumpy, async () => {
    const random = dice(7);
    const { between, pick } = random;
    const cases = range(200).flatMap(() => {
      const shape = randomShape(random, 1, pick([0, 1, 1]));
      const { view, ...whole } = strided(shape, pick(DTYPES), random);
      if (!view || /broadcast|windows/.test(view.numpy('a'))) return [];
      const target = [view.numpy('a'), view.apply];
      const positive = (shape, dtype) => filled(shape, dtype, () => between(0, 99));
      const source = strided(
        shape.map((length) => pick([length, 1])).slice(between(0, 1)),
        pick(REALS),
        random,
        positive,
      );
      return [
        pick([true, true, false])
          ? setCase([whole, source], target, ['b', (_, b) => b])
          : setCase([whole], target, ['1', () => 1]),
      ];
    });
    await checkAgainstNumpy(backend, cases, 20);
  });

  test('a source that overlaps its target is read as it was', needsNumpy, async () => {
    const whole = ['a', (a) => a];
    const rows = (start, end, step = 1) => [
      `a[${python(start)}:${python(end)}:${step}]`,
      (a) => a.slice(start, end, { step }),
    ];
    const columns = (start, end) => [`a[:, ${start}:${end}]`, (a) => a.slice(start, end, { axis: 1 })];
    const overlaps = [
      [whole, whole],
      [rows(1, undefined), rows(0, -1)],
      [rows(0, -1), rows(1, undefined)],
      [columns(1, 999), columns(0, -1)],
      [rows(0, undefined, 2), rows(1, undefined, 2)],
      [rows(0, 3), rows(0, 6, 2)],
      [rows(0, 6, 2), rows(0, 3)],
      [whole, ['np.flip(a)', (a) => flip(a)]],
      [whole, ['a.T', (a) => transpose(a)]],
      [whole, ['a[:, 2:3].T', (a) => transpose(a.slice(2, 3, { axis: 1 }))]],
      [whole, ["a.view('int16')[:, :len(a)]", (a) => a.view('int16').slice(0, a.shape[0], { axis: 1 })]],
      [["a.view('int16')[:, :len(a)]", (a) => a.view('int16').slice(0, a.shape[0], { axis: 1 })], whole],
    ];
    const squares = [6, backend.double ? 130 : 600].map((side) => randomArray([side, side], 'int32'));
    await checkAgainstNumpy(
      backend,
      squares.flatMap((square) => overlaps.map(([target, source]) => setCase([square], target, source))),
    );
  });

  test('set is refused exactly where elements of the view overlap', async () => {
    const device = await backend.open();
    const a = await device.upload(counting([6], 'int32'));
    assertRefused(() => broadcastTo(a, [2, 6]).set(0), /overlap/);
    assertRefused(() => slidingWindow(a, 3, { step: 2 }).set(0), /overlap/);
    assert.deepEqual(await valuesOf(a), [1, 2, 3, 4, 5, 6]);
    slidingWindow(a, 2, { step: 3 }).set(0);
    assert.deepEqual(await valuesOf(a), [0, 0, 3, 0, 0, 6]);
    broadcastTo(a, [1, 6]).set(9);
    assert.deepEqual(await valuesOf(a), [9, 9, 9, 9, 9, 9]);
  });

  test('set takes its place in the order of calls', async () => {
    const device = await backend.open();
    const host = smallValues([300, 40], 'int32', dice(8));
    const a = await device.upload(host);
    const [before, flipped] = [a.download(), flip(a).download()];
    transpose(a).set(77);
    assert.deepEqual((await before).data, host.data);
    assert.deepEqual((await flipped).data, host.data.toReversed());
    assert.deepEqual(new Set(await valuesOf(a)), new Set([77]));
  });
});
