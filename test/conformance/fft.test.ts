import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import * as pinlane from 'pinlane';
import { fft, fftfreq, filter, fftshift, ifft, ifftshift, irfft, irfftn, load, rfft, rfftfreq, rfftn } from 'pinlane';
import { assertSameBytes, MiB, randomArray, relativeError, valuesOf, warningsOf } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';
import { scratchFolder, sharedData, withoutSharedData } from '../support/environment.js';
import { evaluateWithNumpy } from '../support/numpy.js';
import { withoutPython } from '../support/python.js';

const needsPython = { skip: withoutPython };

function pythonOptions(options) {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return given.map(([name, value]) => `, ${name === 'shape' ? 's' : name}=${JSON.stringify(value)}`).join('');
}

/** Checks each case, with and without `consume`, against SciPy in double precision. */
async function checkAgainstScipy(device, cases) {
  const inputs = cases.map(({ shape, dtype }, seed) => randomArray(shape, dtype, seed));
  const expected = evaluateWithNumpy(
    cases.flatMap(({ call, options = {} }, index) => [
      { expression: `fft.${call}(wide(a)${pythonOptions(options)})`, arrays: [inputs[index]] },
      { expression: `fft.${call}(a${pythonOptions(options)}).ravel()[:0]`, arrays: [inputs[index]] },
    ]),
  );
  const warnings = await warningsOf(async () => {
    for (const [index, { call, options }] of cases.entries()) {
      const [values, { dtype }] = expected.slice(2 * index);
      using input = await device.upload(inputs[index]);
      for (const consume of [false, true]) {
        const label = JSON.stringify({ ...cases[index], consume });
        using result = pinlane[call](input, { ...options, consume });
        assert.deepEqual([result.shape, result.dtype], [values.shape, dtype], label);
        const error = relativeError((await result.download()).data, values.data);
        assert.ok(error <= (['float32', 'complex64'].includes(dtype) ? 1e-6 : 1e-14), `error ${error} in ${label}`);
        if (!consume) assertSameBytes((await input.download()).data, inputs[index].data, `input changed in ${label}`);
      }
    }
  });
  assert.deepEqual(warnings, []);
}

const REAL_DTYPES = ['float32', 'float32', 'float64', 'uint8', 'int16', 'int64', 'bool'];
const ALL_DTYPES = [...REAL_DTYPES, 'complex64', 'complex64', 'complex128'];
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const lengths = fc.oneof(fc.integer({ min: 2, max: 13 }), fc.constantFrom(16, 17, 32, 34));

const anyCase = fc
  .tuple(
    fc.constantFrom('fft', 'ifft', 'rfft', 'irfft'),
    fc.boolean(),
    fc.array(lengths, { minLength: 1, maxLength: 3 }),
  )
  .chain(([base, several, shape]) => {
    const axis = fc.integer({ min: -shape.length, max: shape.length - 1 });
    const norm = optional(fc.constantFrom('backward', 'ortho', 'forward'));
    const n = fc.oneof(fc.constant(1), lengths);
    const overAxes = fc
      .shuffledSubarray([...shape.keys()], { minLength: 1 })
      .chain((axes) =>
        fc.record({ axes: optional(fc.constant(axes)), shape: optional(fc.tuple(...axes.map(() => n))), norm }),
      );
    return fc.record({
      call: fc.constant(several ? `${base}n` : base),
      shape: fc.constant(shape),
      dtype: fc.constantFrom(...(base === 'rfft' ? REAL_DTYPES : ALL_DTYPES)),
      options: several ? overAxes : fc.record({ axis: optional(axis), n: optional(n), norm }),
    });
  });

function everyKind(shape, precisions, options = {}) {
  return precisions.flatMap(([real, complex]) => [
    { call: 'fft', shape, dtype: real, options },
    { call: 'ifft', shape, dtype: complex, options },
    { call: 'rfft', shape, dtype: real, options },
    { call: 'irfft', shape, dtype: complex, options: { n: shape.at(options.axis ?? -1), ...options } },
  ]);
}

const SINGLE = [['float32', 'complex64']];
const BOTH = [...SINGLE, ['float64', 'complex128']];

onEveryBackend('FFT', (backend) => {
  test('any call, dtype, axis, length and norm agrees with SciPy', needsPython, async () => {
    await checkAgainstScipy(await backend.open(), fc.sample(anyCase, { seed: 7, numRuns: backend.double ? 150 : 300 }));
  });

  test('each power of two from 16 to 16384 agrees with SciPy, also cut and padded', needsPython, async () => {
    const cases = Array.from({ length: 11 }, (_, power) => 16 << power).flatMap((n) => [
      ...everyKind([n < 1024 ? 2048 / n + 3 : 2, n], BOTH),
      ...everyKind([3, n / 2 - 3], SINGLE, { n }),
      { call: 'fft', shape: [2, n + 5], dtype: 'complex64', options: { n } },
    ]);
    await checkAgainstScipy(await backend.open(), cases);
  });

  test('length 1, primes and long lines agree with SciPy', needsPython, async () => {
    const long = backend.double || backend.id === 'cpu' ? [] : [65537, 100003, 2 ** 20];
    const cases = [1, 127, 131, 1000, 1009, 2018, 4099, ...long].flatMap((n) => everyKind([2, n], BOTH));
    await checkAgainstScipy(await backend.open(), cases);
  });

  test('each power of two along other axes agrees with SciPy, also cut and padded', needsPython, async () => {
    const cases = Array.from({ length: 10 }, (_, power) => 16 << power).flatMap((n) => [
      ...everyKind([n, n < 256 ? 133 : 5], BOTH, { axis: 0 }).filter(({ call }) => n === 64 || !call.includes('r')),
      { call: 'fft', shape: [3, n - 5, 2], dtype: 'float32', options: { axis: 1, n } },
      { call: 'ifft', shape: [2, n + 1, 3], dtype: 'complex64', options: { axis: 1, n } },
    ]);
    // More pieces than the ring of the long column kernel holds, and a last one that is not full.
    const wide = [
      [2, 4096, 290],
      [8192, backend.double ? 33 : 1000],
      [2048, backend.double ? 40 : 3000],
    ];
    cases.push(
      ...wide.map((shape, index) => ({
        call: ['fft', 'ifft'][index % 2],
        shape,
        dtype: 'complex64',
        options: { axis: -2 },
      })),
    );
    await checkAgainstScipy(await backend.open(), cases);
  });

  test('the shortest lengths, and awkward ones, agree with SciPy', needsPython, async () => {
    const long = backend.double ? [] : [65537, 100003, 2 ** 22 + 1, 2 ** 23];
    const cases = [1, 2, 3, 4, 8, 12, 17, 1000, 1025, 2049, 2 * 4099, 9000, ...long].flatMap((n) => [
      ...everyKind([n > 2 ** 20 ? 1 : n <= 8 ? 301 : 3, n], n > 2 ** 20 ? SINGLE : BOTH).slice(
        0,
        n > 2 ** 20 ? 1 : undefined,
      ),
      ...(n > 2049 ? [] : everyKind([n, 3], SINGLE, { axis: 0 })),
    ]);
    await checkAgainstScipy(await backend.open(), cases);
  });

  test('lengths 2, 4 and 8 are exact where only sums are needed', needsPython, async () => {
    // Length 8 multiplies the odd positions by roots of 2, so those are zeros.
    const lines = [
      [3, 7],
      [1, 2, 3, 5],
      [1, 0, 2, 0, 3, 0, 5, 0],
    ];
    const inputs = lines.flatMap((line) => [
      { data: Float32Array.from(line), shape: [line.length], dtype: 'float32' as const },
      { data: Float64Array.from(line), shape: [line.length], dtype: 'float64' as const },
    ]);
    const expected = evaluateWithNumpy(inputs.map((input) => ({ expression: 'fft.fft(a)', arrays: [input] })));
    const exactly = (values) => Array.from(values, (value: number) => value + 0);
    const device = await backend.open();
    for (const [index, input] of inputs.entries()) {
      const spectrum = fft(await device.upload(input));
      assert.deepEqual(exactly(await valuesOf(spectrum)), exactly(expected[index].data));
      assert.deepEqual(
        exactly(await valuesOf(ifft(spectrum))),
        [...input.data].flatMap((value) => [value, 0]),
      );
    }
  });

  test('filter agrees with a transform, a product and the way back in SciPy', needsPython, async () => {
    const device = await backend.open();
    const cases = [
      [70, 32],
      [5, 256],
      [3, 2048],
      [2, 8192],
      [3, 100],
      [3, 15],
      [64, 3],
      [2, 1],
    ].flatMap((shape) =>
      [
        ['float32', 'float32'],
        ['float32', 'complex128'],
        ['complex64', 'complex64'],
        ['float64', 'complex128'],
        ['complex128', 'float64'],
        ['int16', 'bool'],
      ].flatMap(([dtype, gainType]) => {
        const axis = shape[0] === 64 ? 0 : 1;
        const n = shape[axis];
        const real = !dtype.startsWith('complex');
        const gains = `wide(b)${axis === 0 ? '[:, None]' : ''}`;
        const variant = (r, bins) => ({
          axis,
          expression: `fft.i${r}fft(fft.${r}fft(wide(a), axis=${axis}) * ${gains}, ${n}, axis=${axis})`,
          arrays: [randomArray(shape, dtype as pinlane.DType), randomArray([bins], gainType as pinlane.DType, 1)],
        });
        return [...(real ? [variant('r', (n >> 1) + 1)] : []), ...(!real || n === 256 ? [variant('', n)] : [])];
      }),
    );
    const expected = evaluateWithNumpy(cases);
    for (const [index, { arrays, axis }] of cases.entries()) {
      const [array, response] = await Promise.all(arrays.map((host) => device.upload(host)));
      const single = /float32|complex64/.test(array.dtype);
      const label = `${array.dtype} ${array.shape} by ${response.dtype} ${response.shape}`;
      for (const consume of [false, true]) {
        const { data, shape } = await filter(array, response, { axis, consume }).download();
        assert.deepEqual([shape, data instanceof Float32Array], [expected[index].shape, single], label);
        assert.ok(relativeError(data, expected[index].data) < (single ? 1e-6 : 1e-14), label);
      }
    }
    assert.throws(() => filter(device.zeros([8]), device.zeros([4])), {
      code: 'INVALID_ARGUMENT',
      message: /length 5, as rfftfreq gives, or 8/,
    });
  });

  test('empty input is padded with zeros', needsPython, async () => {
    await checkAgainstScipy(await backend.open(), everyKind([3, 0], SINGLE, { n: 4 }));
  });

  // Each leaves too little room for a second array, or for one slab of it as scratch.
  const tight = [
    { call: 'fft', shape: [1100, 256], dtype: 'float32' },
    { call: 'fft', shape: [1400, 200], dtype: 'float32' },
    { call: 'rfft', shape: [4000, 250], dtype: 'float32' },
    { call: 'rfft', shape: [3000, 340], dtype: 'float32' },
    { call: 'rfft', shape: [2, 34, 6000], dtype: 'float64', options: { axis: 1 } },
    { call: 'fft', shape: [6000, 45], dtype: 'complex64', options: { axis: 0 } },
    { call: 'ifft', shape: [17, 16800], dtype: 'complex64' },
    { call: 'rfft', shape: [9001, 64], dtype: 'float32' },
    { call: 'ifft', shape: [4096, 70], dtype: 'complex64', options: { axis: 0 } },
    { call: 'irfft', shape: [4000, 129], dtype: 'complex64' },
    { call: 'fft', shape: [64, 4400], dtype: 'float32', options: { axis: 0 } },
    { call: 'fft', shape: [2, 50, 2700], dtype: 'float64', options: { axis: 1, n: 30 } },
    { call: 'ifft', shape: [3, 20, 2400], dtype: 'complex64', options: { axis: 1, n: 27 } },
    { call: 'rfft', shape: [2, 30, 6000], dtype: 'float64', options: { axis: 1 } },
    { call: 'rfft', shape: [3, 31, 4000], dtype: 'int32', options: { axis: 1, n: 33 } },
    { call: 'irfft', shape: [2, 17, 9000], dtype: 'complex64', options: { axis: 1 } },
    { call: 'irfft', shape: [2, 17, 9000], dtype: 'complex64', options: { axis: 1, n: 21 } },
    { call: 'rfftn', shape: [600, 800], dtype: 'float32' },
  ];
  for (const { call, shape, dtype, options = {} } of tight) {
    test(`${call} ${JSON.stringify(options)} of ${shape} ${dtype} runs in its own memory`, needsPython, async () => {
      const input = randomArray(shape, dtype);
      const [expected] = evaluateWithNumpy([
        { expression: `fft.${call}(wide(a)${pythonOptions(options)})`, arrays: [input] },
      ]);
      const resultBytes = expected.data.byteLength / (/32|x64/.test(dtype) && dtype !== 'int32' ? 2 : 1);
      const granule = backend.id === 'cpu' ? MiB / 16 : 2 * MiB;
      const block = Math.ceil((1.07 * Math.max(input.data.byteLength, resultBytes)) / granule) * granule;
      const device = await backend.open({ budget: block + (backend.id === 'cpu' ? 0.9 : 0.4) * MiB });
      const array = await device.upload(input);
      const { address } = array;
      const result = pinlane[call](array, { ...options, consume: true });
      assert.equal(result.address, address);
      assert.ok(relativeError((await result.download()).data, expected.data) < 1e-6);
    });
  }

  test('rfft of the ECG record has the known bins', { skip: withoutSharedData }, async () => {
    const device = await backend.open();
    const { data, shape, dtype } = await rfft(
      await device.upload(await load(join(sharedData, 'signals/ecg.npz'))),
    ).download();
    assert.deepEqual([shape, dtype], [[54001], 'complex128']);
    const found = [data[0], data[2 * 17996], data[2 * 17996 + 1]] as number[];
    [107025651, -95978.611091, 6789.978449].forEach((value, index) => assert.ok(Math.abs(found[index] - value) < 1e-5));
  });

  test('irfftn leaves its input alone', async () => {
    const device = await backend.open();
    const spectrum = rfftn(await device.upload(Float64Array.of(0, 1, 2, 3), { shape: [2, 2] }));
    assert.deepEqual(await valuesOf(irfftn(spectrum)), [0, 1, 2, 3]);
    assert.deepEqual(await valuesOf(spectrum), [6, 0, -2, 0, -4, 0, 0, 0]);
  });

  test('irfftn takes a single bin as a single value, and irfft refuses it, as in SciPy', needsPython, async () => {
    const device = await backend.open();
    const cases = [[[3, 1]], [[1]], [[2, 16, 1], { norm: 'ortho' }], [[1, 5], { axes: [1, 0] }]];
    await checkAgainstScipy(
      device,
      cases.flatMap(([shape, options]) =>
        ['complex64', 'float64'].map((dtype) => ({ call: 'irfftn', shape, dtype, options })),
      ),
    );
    irfftn(device.zeros([1]), { axes: [-1] });
    assert.throws(() => irfft(device.zeros([1])), { code: 'INVALID_ARGUMENT' });

    const [input, output] = ['in.npy', 'out.npy'].map((name) => join(scratchFolder(), name));
    await pinlane.save(input, { data: Float64Array.of(6, 0, 0, 1, 0, -1), shape: [3, 1], dtype: 'complex128' });
    await pinlane.fftFile(input, output, { inverse: true, real: true, axes: [0, 1], device });
    assert.ok(relativeError((await load(output)).data, Float64Array.of(2, 2 - 3 ** -0.5, 2 + 3 ** -0.5)) < 1e-14);
  });

  test('an empty axis is refused, and an empty batch is not', async () => {
    const device = await backend.open();
    assert.throws(() => fft(device.empty([0])), { code: 'INVALID_ARGUMENT', message: /length of at least 1/ });
    assert.deepEqual(rfft(device.empty([0, 2, 16])).shape, [0, 2, 9]);
  });

  test('a real view that starts at an odd element transforms as a copy of it does', needsPython, async () => {
    const device = await backend.open();
    for (const n of [64, 100]) {
      const input = randomArray([n + 1], 'float32');
      const [expected] = evaluateWithNumpy([{ expression: 'fft.rfft(wide(a)[1:])', arrays: [input] }]);
      const { data } = await rfft((await device.upload(input)).slice(1)).download();
      assert.ok(relativeError(data, expected.data) < 1e-6);
    }
  });

  test('a NaN stays in its row', async () => {
    const device = await backend.open();
    for (const n of [16, 15, 100, 256, 1009]) {
      const input = randomArray([4, n], 'float32');
      input.data[n + 1] = NaN;
      for (const transform of [fft, ifft, rfft, irfft]) {
        const values = await valuesOf(transform(await device.upload(input), { n }));
        const rowLength = values.length / 4;
        const spoilt = [0, 1, 2, 3].map((row) =>
          values.slice(row * rowLength, (row + 1) * rowLength).some(Number.isNaN),
        );
        assert.deepEqual(spoilt, [false, true, false, false], `${transform.name} of length ${n}`);
      }
    }
  });

  test('bad arguments are refused, and leave even a consumed input as it was', async () => {
    const device = await backend.open();
    const array = await device.upload(Float32Array.of(1, 2), { dtype: 'complex64' });
    const refusals: [string, object, RegExp][] = [
      ['fft', { axis: 1 }, /out of range.*use -1 to 0/],
      ['fft', { n: 0 }, /n must be a whole number of at least 1/],
      ['fft', { n: 2.5 }, /whole number/],
      ['fft', { norm: 'unit' }, /backward, ortho, forward/],
      ['fft', { axes: [0] }, /no option 'axes'/],
      ['rfft', {}, /takes real values/],
      ['irfft', {}, /length of at least 1/],
      ['fftn', { axes: [0, -1] }, /twice/],
      ['fftn', { axes: [0], shape: [2, 2] }, /one length in shape for each/],
    ];
    for (const [call, options, message] of refusals) {
      assert.throws(() => pinlane[call](array, { ...options, consume: true }), { code: 'INVALID_ARGUMENT', message });
    }
    const tooLong = { code: /OUT_OF_MEMORY|UNSUPPORTED/ };
    for (const n of [2 ** 40, 3 * 2 ** 40 + 1]) assert.throws(() => fft(array, { n, consume: true }), tooLong);
    assert.throws(() => fft(new Float32Array(4) as never), /Upload it first/);
    assert.deepEqual(await valuesOf(array), [1, 2]);
  });

  test('fftshift and ifftshift agree with NumPy', needsPython, async () => {
    const device = await backend.open();
    const cases = [
      [[7]],
      [[4, 5]],
      [[3, 4, 5], [1]],
      [
        [3, 1, 6],
        [0, -1],
      ],
      [[5, 2, 3], 0],
    ].flatMap(([shape, axes], seed) =>
      [fftshift, ifftshift].map((shift) => ({
        shift,
        axes,
        input: randomArray(shape as number[], seed % 2 ? 'complex64' : 'int16'),
      })),
    );
    const expected = evaluateWithNumpy(
      cases.map(({ shift, axes, input }) => ({
        expression: `fft.${shift.name}(a${pythonOptions({ axes })})`,
        arrays: [input],
      })),
    );
    for (const [index, { shift, axes, input }] of cases.entries()) {
      assert.deepEqual(await shift(await device.upload(input), { axes }).download(), expected[index]);
    }
  });
});

test('fftfreq and rfftfreq give the frequency of each bin', () => {
  assert.deepEqual([...fftfreq(4, 0.5)], [0, 0.5, -1, -0.5]);
  assert.deepEqual([...fftfreq(5, 0.2)], [0, 1, 2, -2, -1]);
  assert.deepEqual([...rfftfreq(5, 0.2)], [0, 1, 2]);
  assert.throws(() => fftfreq(4, 0), { code: 'INVALID_ARGUMENT' });
});
