import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as pinlane from 'pinlane';
import { astype, clip, complex, where } from 'pinlane';
import { DTYPES, isComplex } from '#lib/core/dtype.js';
import { randomArray } from '../support/arrays.js';
import { onEveryBackend } from '../support/backends.js';
import { checkAgainstNumpy, needsNumpy, python, type Case } from './against-numpy.js';
import {
  COMPLEXES,
  dice,
  edgePairs,
  edgeValues,
  filled,
  FLOATS,
  INTEGERS,
  listed,
  NUMBERS,
  REALS,
  smallValues,
} from './samples.js';

const UNARY = {
  negative: NUMBERS,
  square: DTYPES,
  abs: DTYPES,
  conj: DTYPES,
  real: DTYPES,
  imag: DTYPES,
  sign: [...INTEGERS, ...FLOATS],
  floor: REALS,
  ceil: REALS,
  round: [...INTEGERS, ...FLOATS],
  isnan: DTYPES,
  isfinite: DTYPES,
  logicalNot: DTYPES,
};

const BINARY = {
  add: DTYPES,
  subtract: NUMBERS,
  multiply: DTYPES,
  divide: DTYPES,
  mod: REALS,
  minimum: REALS,
  maximum: REALS,
  equal: DTYPES,
  notEqual: DTYPES,
  less: REALS,
  lessEqual: REALS,
  greater: REALS,
  greaterEqual: REALS,
  logicalAnd: DTYPES,
  logicalOr: DTYPES,
};

const inNumpy = (name: string) => `np.${name.replace(/[A-Z]/, (letter) => `_${letter.toLowerCase()}`)}`;

/** NumPy rounds complex products differently from one processor to the next. */
function toleranceOf(name: string, complexValues: boolean) {
  const rounds = complexValues && ['square', 'abs', 'multiply', 'divide'].includes(name);
  return { ulps: rounds ? 4 : 0, eitherZero: /minimum|maximum/.test(name) };
}

function callCase(name: string, operands): Case {
  return {
    numpy: `${inNumpy(name)}(${['a', 'b'].slice(0, operands.length)})`,
    operands,
    run: (...arrays) => pinlane[name](...arrays.slice(0, -1)),
    ...toleranceOf(
      name,
      operands.some(({ dtype }) => isComplex(dtype)),
    ),
  };
}

function scalarCases(name: string, array, scalar): Case[] {
  const shared = { operands: [array], ...toleranceOf(name, isComplex(array.dtype) || typeof scalar === 'object') };
  return [
    { ...shared, numpy: `${inNumpy(name)}(a, ${python(scalar)})`, run: (a) => pinlane[name](a, scalar) },
    { ...shared, numpy: `${inNumpy(name)}(${python(scalar)}, a)`, run: (a) => pinlane[name](scalar, a) },
  ];
}

const pairsOf = (dtypes) => dtypes.flatMap((a) => dtypes.map((b) => [a, b]));

onEveryBackend('Elementwise operations', (backend) => {
  test('those of one operand agree with NumPy at the edges of every dtype', needsNumpy, async () => {
    const cases = Object.entries(UNARY).flatMap(([name, dtypes]) =>
      dtypes.map((dtype) => callCase(name, [edgeValues(dtype)])),
    );
    await checkAgainstNumpy(backend, cases, 60);
  });

  test('those of two agree on overflow, division by zero, NaN, infinities and signed zeros', needsNumpy, async () => {
    const cases = Object.entries(BINARY).flatMap(([name, dtypes]) =>
      dtypes.map((dtype) => callCase(name, edgePairs(dtype))),
    );
    await checkAgainstNumpy(backend, cases, 100);
  });

  test('mixed dtypes give the dtype and values of NumPy', needsNumpy, async () => {
    const { pick } = dice(1);
    const mixed = pairsOf(DTYPES).filter(([a, b]) => a !== b);
    const cases = mixed.flatMap(([a, b]) => {
      const others = Object.keys(BINARY).filter((name) => BINARY[name].includes(a) && BINARY[name].includes(b));
      return ['add', pick(others), pick(others)].map((name) =>
        callCase(name, [randomArray([19], a, 1), randomArray([19], b, 2)]),
      );
    });
    await checkAgainstNumpy(backend, cases, 25);
  });

  test('signed and unsigned 64-bit integers compare exactly', needsNumpy, async () => {
    const cases = ['equal', 'less', 'greaterEqual'].flatMap((name) => [
      callCase(name, edgePairs('int64', 'uint64')),
      callCase(name, edgePairs('uint64', 'int64')),
    ]);
    await checkAgainstNumpy(backend, cases, 3);
  });

  test('powers of integers wrap', needsNumpy, async () => {
    const cases = ['bool' as const, ...INTEGERS].map((dtype) => {
      const [bases, exponents] = edgePairs(dtype);
      return callCase('pow', [bases, filled(exponents.shape, dtype, (index) => (5 * index) % 67)]);
    });
    await checkAgainstNumpy(backend, cases, 4);
  });

  test('a scalar on either side is weak, as a number of Python is', needsNumpy, async () => {
    const { pick } = dice(2);
    const cases = DTYPES.flatMap((dtype) =>
      [true, 3, 100n, 0.1, NaN, { re: 0.5, im: -2 }].flatMap((scalar) => {
        const fit = (name) =>
          BINARY[name].includes(dtype) && (typeof scalar !== 'object' || BINARY[name].includes('complex64'));
        return ['multiply', pick(Object.keys(BINARY).filter(fit))].flatMap((name) =>
          scalarCases(name, randomArray([19], dtype), scalar),
        );
      }),
    );
    await checkAgainstNumpy(backend, cases, 25);
  });

  test('scalars at and past the ends of a dtype are taken where NumPy takes them', needsNumpy, async () => {
    const cases = [
      ...scalarCases('add', edgeValues('uint64'), 2n ** 64n - 2n),
      ...scalarCases('subtract', edgeValues('int64'), -(2n ** 63n)),
      ...scalarCases('multiply', edgeValues('float32'), 1e300),
      ...scalarCases('divide', edgeValues('float32'), -0),
      ...scalarCases('divide', edgeValues('int16'), 32768),
      ...scalarCases('mod', edgeValues('int32'), 0),
      ...scalarCases('less', edgeValues('uint8'), 300),
      ...scalarCases('greater', edgeValues('uint8'), -1),
      ...scalarCases('equal', edgeValues('uint64'), -1),
      ...scalarCases('equal', edgeValues('float32'), 0.1),
    ];
    await checkAgainstNumpy(backend, cases, 10);
  });

  test('astype agrees with NumPy from every dtype to every other', needsNumpy, async () => {
    const cases = pairsOf(DTYPES).map(([from, to]) => {
      // NumPy leaves open what becomes of a float that the integer cannot hold.
      const fitting = [0, -0, 0.5, -0.5, 1.5, 2.99, 127.5, 100, ...(to.startsWith('int') ? [-1.5, -128.5] : [])];
      const truncates = [...FLOATS, ...COMPLEXES].includes(from) && INTEGERS.includes(to);
      const operands = [truncates ? listed(from, fitting) : edgeValues(from)];
      return { numpy: `a.astype('${to}')`, operands, run: (a) => astype(a, to) };
    });
    await checkAgainstNumpy(backend, cases, 35);
  });

  test('where chooses by the truth of any dtype, between arrays and scalars', needsNumpy, async () => {
    const random = dice(3);
    const cases = DTYPES.flatMap((dtype) => {
      const condition = edgeValues(dtype);
      const [yes, no] = [[2, 1], condition.shape].map((shape) => smallValues(shape, random.pick(DTYPES), random));
      return [
        { numpy: 'np.where(a, b, c)', operands: [condition, yes, no], run: (a, b, c) => where(a, b, c) },
        { numpy: 'np.where(a, a, 2)', operands: [condition], run: (a) => where(a, a, 2) },
        { numpy: 'np.where(a, 0.5, a)', operands: [condition], run: (a) => where(a, 0.5, a) },
        { numpy: 'np.where(a, 1, -1)', operands: [condition], run: (a) => where(a, 1, -1) },
      ];
    });
    await checkAgainstNumpy(backend, cases, 12);
  });

  test('clip takes scalars, arrays and no bound, and passes NaN on', needsNumpy, async () => {
    const bounds = [
      [1, 7],
      [null, 2],
      [2, null],
      [7, 1],
      [0.5, 2.5],
      [NaN, 1],
      [-1000, 1000],
    ];
    const cases = [...INTEGERS, ...FLOATS].flatMap((dtype) => [
      ...bounds.map(([low, high]) => ({
        numpy: `np.clip(a, ${python(low)}, ${python(high)})`,
        operands: [edgeValues(dtype)],
        run: (a) => clip(a, low, high),
      })),
      { numpy: 'np.clip(a, b, 3)', operands: edgePairs(dtype), run: (a, b) => clip(a, b, 3), eitherZero: true },
    ]);
    await checkAgainstNumpy(backend, cases, 12);
  });

  test('complex joins two parts as they are', needsNumpy, async () => {
    const joined = (part, whole) => `np.stack([a, b], -1).astype('${part}').view('${whole}')[:, 0]`;
    const run = (a, b) => complex(a, b);
    await checkAgainstNumpy(backend, [
      { numpy: joined('float32', 'complex64'), operands: edgePairs('float32'), run },
      { numpy: joined('float32', 'complex64'), operands: edgePairs('int16'), run },
      { numpy: joined('float64', 'complex128'), operands: edgePairs('float32', 'float64'), run },
      { numpy: '2 + 1j * a', operands: [listed('float32', [1, -3])], run: (a) => complex(2, a) },
    ]);
  });

  test('sub, mul and div are the short names', async () => {
    const a = await (await backend.open()).upload(Float32Array.of(6));
    assert.deepEqual(await Promise.all(['sub', 'mul', 'div'].map((name) => pinlane[name](a, 2).item())), [4, 12, 3]);
  });
});
