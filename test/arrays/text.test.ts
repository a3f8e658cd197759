import assert from 'node:assert/strict';
import { test } from 'node:test';
import { typedView } from '#lib/core/host-array.js';
import { formatPreview, shownIndices } from '#lib/core/preview.js';
import { runPython, withoutPython } from '../support/python.js';

const PRINT = `
import json, warnings, numpy as np
warnings.simplefilter('ignore')
random = np.random.default_rng(1)
EDGES = [0, -0.0, np.nan, np.inf, -np.inf, 1, 1000, 0.1, 1e-4, 1e6, 1e8, 1e16, 1e23, 1e-100, 5e-324, 2 ** -9, 0.999999999]
def floats(shape):
    scale = 10.0 ** random.integers(-6, 18)
    return [
        lambda: random.normal(size=shape),
        lambda: random.uniform(1, 10, shape) * scale,
        lambda: np.round(random.uniform(-99, 99, shape), random.integers(4)),
        lambda: random.integers(-9, 9, shape) * scale,
        lambda: 2.0 ** random.integers(-140, 120, shape),
        lambda: random.choice(random.choice(EDGES, 3), shape),
    ][random.integers(6)]()
def sample(shape, dtype):
    a = np.empty(shape, dtype)
    if a.dtype.kind == 'c': a.real, a.imag = floats(shape), floats(shape)
    elif a.dtype.kind == 'f': a[...] = floats(shape)
    elif a.dtype.kind == 'b': a[...] = random.integers(2, size=shape)
    else: a[...] = np.array(random.integers(-2 ** 63, 2 ** 63, shape) >> random.integers(64))
    return a
SHAPES = [(), (), (), (0,), (2, 0, 3), (1,), (3,), (40,), (2, 3), (3, 20), (2, 2, 9), (2, 1, 2, 2), (1,) * 31 + (3,)]
LARGE = [(1000,), (1001,), (200, 6), (7, 200), (2, 7, 80)]
cases = []
for dtype in map(np.dtype, '?bhilBHILfdFD'):
    for shape in SHAPES * (30 if dtype.kind in 'fc' else 2) + LARGE:
        a = sample(shape, dtype)
        cases.append([shape, dtype.name, a.tobytes().hex(), str(a)])
# Before 2.3, NumPy wrote float32 with an exponent only from the magnitude where it does so for float64.
if np.lib.NumpyVersion(np.__version__) < '2.3.0': cases = [case for case in cases if case[1] not in ('float32', 'complex64')]
print(json.dumps(cases))
`;

test('Arrays of every dtype and rank print as in NumPy', { skip: withoutPython }, () => {
  const cases = JSON.parse(runPython(PRINT));
  assert.ok(cases.length > 1000);
  for (const [shape, dtype, hex, expected] of cases) {
    const indices = shownIndices(shape);
    let places = [0];
    for (const [axis, length] of shape.entries())
      places = places.flatMap((place) => indices[axis].map((index) => place * length + index));
    const digits = hex.length / shape.reduce((a, b) => a * b, 1);
    const picked = places.map((place) => hex.slice(place * digits, (place + 1) * digits));
    const data = typedView(dtype, Uint8Array.from(Buffer.from(picked.join(''), 'hex')).buffer);
    assert.equal(formatPreview(shape, { data, dtype, shape: indices.map(({ length }) => length) }), expected);
  }
});

test('A preview of a huge or an empty array asks for few elements', () => {
  assert.deepEqual(shownIndices([2, 2 ** 40]), [
    [0, 1],
    [0, 1, 2, 2 ** 40 - 3, 2 ** 40 - 2, 2 ** 40 - 1],
  ]);
  assert.deepEqual(shownIndices([0, 2 ** 40]), [[], []]);
});
