import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import { add, astype, broadcastTo, expandDims, flip, slidingWindow, squeeze, transpose, where } from 'pinlane';
import { DTYPES } from '#lib/core/dtype.js';
import { valuesOf } from '../support/arrays.js';
import { onEveryBackend, type Backend } from '../support/backends.js';
import { affordable, checkAgainstNumpy, needsNumpy, numpyResults, python, type Case } from './against-numpy.js';
import { counting, dice, randomShape, range, REALS, smallValues, strided, type Dice } from './samples.js';

/** Checks values, strides, and that memory is taken exactly where NumPy copies. */
async function checkViews(backend: Backend, all: Case[], mostOnCuda = Infinity) {
  const cases = affordable(backend, all, mostOnCuda);
  const describe = (numpy) => `(lambda v: [np.may_share_memory(v, a), *v.strides, 0])(${numpy})`;
  const layouts = numpyResults(cases.map(({ numpy, operands }) => ({ numpy: describe(numpy), operands })));
  const checked = cases.map((each, index) => ({
    ...each,
    run(a, device) {
      const before = device.memory().live;
      const view = each.run(a);
      const [shares, ...strides] = Array.from(layouts[index].data, Number).slice(0, -1);
      if (view.size === 0) return view;
      // The stride of an axis of one element means nothing.
      const meaningful = (steps) => steps.filter((_, axis) => view.shape[axis] > 1);
      assert.deepEqual(meaningful(view.strides), meaningful(strides));
      assert.equal(device.memory().live === before, shares === 1, shares ? 'it is a copy' : 'it is a view');
      return view;
    },
  }));
  await checkAgainstNumpy(backend, checked);
}

/** The same elements in other axes. */
function regrouped(shape: number[], { between, pick }: Dice) {
  const factorsOf = (length) => (length % 2 === 0 && length > 2 ? [2, length / 2] : [length]);
  const lengths = [1];
  for (const factor of shape.flatMap(factorsOf)) lengths.push(pick([true, false]) ? factor : lengths.pop() * factor);
  return pick([true, false]) ? lengths : lengths.with(between(0, lengths.length - 1), -1);
}

/** A shape that broadcasts to this one. */
function narrowed(shape: number[], { between, pick }: Dice) {
  return shape.map((length) => pick([length, length, 1])).slice(pick([0, 0, between(0, shape.length)]));
}

onEveryBackend('Views', (backend) => {
  test('chains of views have the shape, strides and values of NumPy', needsNumpy, async () => {
    const random = dice(1);
    const cases = range(200).map(() => {
      const operands = [strided(randomShape(random, 1, 0), random.pick(DTYPES), random, counting, 4)];
      return { numpy: 'a[...]', operands, run: (a) => a.slice() };
    });
    await checkViews(backend, cases, 30);
  });

  test('slice has the bounds of Python, also backwards', needsNumpy, async () => {
    const bounds = [undefined, -9, -5, -2, 0, 1, 4, 5, 9];
    const cases = bounds.flatMap((start) =>
      bounds.flatMap((end) =>
        [1, 2, 7, -1, -3].map((step) => ({
          numpy: `a[:, ${python(start)}:${python(end)}:${step}]`,
          operands: [counting([2, 5], 'int16')],
          run: (a) => a.slice(start, end, { axis: -1, step }),
        })),
      ),
    );
    await checkViews(backend, cases, 100);
  });

  test('each view has the defaults of NumPy, and counts axes from the end too', needsNumpy, async () => {
    const calls = {
      'a.T': (a) => transpose(a),
      'a.transpose(-1, 0, 2, 1)': (a) => transpose(a, [-1, 0, 2, 1]),
      'np.flip(a)': (a) => flip(a),
      'np.flip(a, (0, -2))': (a) => flip(a, { axis: [0, -2] }),
      'np.squeeze(a)': (a) => squeeze(a),
      'np.squeeze(a, -1)': (a) => squeeze(a, { axis: -1 }),
      'np.squeeze(a[1:2, :, 3:4])': (a) => squeeze(a.slice(1, 2).slice(3, 4, { axis: 2 })),
      'np.expand_dims(a, 0)': (a) => expandDims(a, 0),
      'np.expand_dims(a, -1)': (a) => expandDims(a, -1),
      'np.broadcast_to(a, (2, 3, 4, 5, 2))': (a) => broadcastTo(a, [2, 3, 4, 5, 2]),
      'np.broadcast_to(a, (3, 0, 5, 1))': (a) => broadcastTo(a, [3, 0, 5, 1]),
      'windows(a.ravel(), 4, 0, 1)': (a) => slidingWindow(a.reshape(-1), 4),
      'windows(np.squeeze(a), 2, -1, 2)': (a) => slidingWindow(squeeze(a), 2, { step: 2 }),
      'windows(a, 5, -2, 1)': (a) => slidingWindow(a, 5, { axis: -2 }),
    };
    const operands = [counting([3, 1, 5, 1], 'float32')];
    await checkViews(
      backend,
      Object.entries(calls).map(([numpy, run]) => ({ numpy, operands, run })),
    );
  });

  test('reshape copies exactly where NumPy does', needsNumpy, async () => {
    const random = dice(2);
    const cases = range(200).map(() => {
      const shape = randomShape(random, 1);
      const wanted = regrouped(shape, random);
      const operands = [strided(shape, 'int32', random, counting)];
      return { numpy: `a.reshape(${python(wanted)})`, operands, run: (a) => a.reshape(wanted) };
    });
    await checkViews(backend, cases, 40);
  });

  test('view reads the same bytes as another dtype', needsNumpy, async () => {
    const reinterpret = (from, to, numpy, view) => ({
      numpy: `${numpy}.view('${to}')`,
      operands: [counting([3, 16], from)],
      run: (a) => view(a).view(to),
    });
    const numeric = DTYPES.filter((dtype) => dtype !== 'bool');
    await checkViews(backend, [
      ...DTYPES.flatMap((from) => numeric.map((to) => reinterpret(from, to, 'a', (a) => a))),
      reinterpret('float32', 'int32', 'a.T', (a) => transpose(a)),
      reinterpret('complex64', 'float32', 'a[::-2]', (a) => a.slice(undefined, undefined, { step: -2 })),
      reinterpret('int16', 'int64', 'a[:, 4:12]', (a) => a.slice(4, 12, { axis: 1 })),
    ]);
  });

  test('a view sees later writes, and keeps the memory after its source is disposed', async () => {
    const device = await backend.open();
    const a = await device.upload(counting([2, 3], 'int32'));
    const view = device.scope(() => transpose(flip(a, { axis: 1 })));
    assert.deepEqual([view.size, view.ndim, view.strides, view.byteLength], [6, 2, [-4, 12], 24]);
    device.scope(() => a.slice(1).set(0));
    a.dispose();
    assert.deepEqual(await valuesOf(view), [3, 0, 2, 0, 1, 0]);
    assert.equal(device.whos().length, 1);
    view.dispose();
    assert.equal(device.memory().live, 0);
  });
});

onEveryBackend('Operations on views', (backend) => {
  test('operands of any layout broadcast as in NumPy, also empty ones and scalars', needsNumpy, async () => {
    const random = dice(3);
    const cases = range(300).map((index) => {
      const shape = randomShape(random, 0, index % 5 === 0 ? 0 : 1);
      const operands = range(3).map(() => strided(narrowed(shape, random), random.pick(REALS), random));
      if (index % 6 === 0) return { numpy: 'np.where(a, b, c)', operands, run: (a, b, c) => where(a, b, c) };
      const name = random.pick(['add', 'multiply', 'divide', 'maximum', 'less']);
      return { numpy: `np.${name}(a, b)`, operands: operands.slice(1), run: (a, b) => pinlane[name](a, b) };
    });
    await checkAgainstNumpy(backend, cases, 60);
  });

  test('every length and offset around a vector is worked through to its ends', needsNumpy, async () => {
    const cases = (['uint8', 'int16', 'float32', 'complex64'] as const).flatMap((dtype) =>
      [1, 3, 4, 15, 16, 17, 65, 1027].flatMap((length) =>
        [0, 1, 4].map((offset) => ({
          numpy: `a[${offset}:${offset + length}] + a[:${length}]`,
          operands: [counting([length + 4], dtype)],
          run: (a) => add(a.slice(offset, offset + length), a.slice(0, length)),
        })),
      ),
    );
    await checkAgainstNumpy(backend, cases);
  });

  test('large views are right across tiles and threads', needsNumpy, async () => {
    const random = dice(4);
    const [wide, tall, row] = [[301, 517], [517, 301], [517]].map((shape) => smallValues(shape, 'float32', random));
    const cube = smallValues([37, 65, 70], 'int16', random);
    await checkAgainstNumpy(backend, [
      { numpy: 'a + b.T', operands: [wide, tall], run: (a, b) => add(a, transpose(b)) },
      { numpy: 'np.flip(a) + b', operands: [wide, row], run: (a, b) => add(flip(a), b) },
      ...[
        [0, 2, 1],
        [2, 1, 0],
        [1, 2, 0],
        [1, 0, 2],
      ].map((axes) => ({
        numpy: `a.transpose(${axes}).astype('complex64')`,
        operands: [cube],
        run: (a) => astype(transpose(a, axes), 'complex64'),
      })),
    ]);
  });

  test('many axes that cannot be merged are walked too', needsNumpy, async () => {
    const operands = [counting(new Array(8).fill(2), 'int32')];
    await checkAgainstNumpy(backend, [{ numpy: 'a + a.T', operands, run: (a) => add(a, transpose(a)) }]);
  });
});
