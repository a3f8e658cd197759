import { test } from 'node:test';
import * as pinlane from 'pinlane';
import { onEveryBackend } from '../support/backends.js';
import { checkAgainstNumpy, needsNumpy, type Case } from './against-numpy.js';
import { COMPLEXES, dice, edgePairs, edgeValues, filled, FLOATS, INTEGERS, listed } from './samples.js';

const OF_ONE = 'sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh'.split(' ');
const OF_TWO = ['pow', 'atan2', 'hypot'];
const SAMPLES = 2000;

function callCase(name: string, operands, ulps = 4): Case {
  const numpy = `precisely(np.${name}, ${['a', 'b'].slice(0, operands.length)})`;
  return { numpy, operands, run: (...arrays) => pinlane[name](...arrays.slice(0, -1)), ulps };
}

/** Of every magnitude, and thick near 0, 1, the multiples of a right angle, and the overflow of `exp`. */
function spread(dtype, seed: number) {
  const { next, between, pick } = dice(seed);
  const [exponents, overflow] = dtype === 'float32' ? [127, 88.7] : [1023, 709.7];
  const kinds = [
    () => next(),
    () => 20 * next(),
    () => 1.2 * overflow * next(),
    () => overflow + 2 * next() - 1,
    () => 1 + (next() - 0.5) * 2 ** -between(0, 50),
    () => (between(1, 10 ** between(1, 9)) * Math.PI) / 2,
    () => (1 + next()) * 2 ** between(-40, 40),
    () => (1 + next()) * 2 ** between(-exponents - 20, exponents),
  ];
  return filled([SAMPLES], dtype, () => pick([1, 1, -1]) * pick(kinds)());
}

function uniform(dtype, low: number, high: number, seed = 0) {
  const { next } = dice(seed);
  return filled([SAMPLES], dtype, () => low + (high - low) * next());
}

onEveryBackend('Functions', (backend) => {
  test('they are within 4 ulp over all floats, and sqrt is exact', needsNumpy, async () => {
    const cases = FLOATS.flatMap((dtype) => [
      ...OF_ONE.map((name) => callCase(name, [spread(dtype, 1)])),
      ...OF_TWO.map((name) => callCase(name, [spread(dtype, 2), spread(dtype, 3)])),
      callCase('pow', [uniform(dtype, 0, 3), uniform(dtype, -90, 90, 1)]),
      callCase('pow', [uniform(dtype, 0.999, 1.001), uniform(dtype, -8e4, 8e4, 1)]),
      { numpy: 'np.sqrt(a)', operands: [spread(dtype, 4)], run: (a) => pinlane.sqrt(a) },
    ]);
    await checkAgainstNumpy(backend, cases);
  });

  test('sin, cos and tan keep their accuracy for huge angles', needsNumpy, async () => {
    const angles = [1e10, -1e10, 1e15, 1e22, 3e38, 16367173 * 2 ** 72, 6381956970095103 * 2 ** 797, 1e300];
    const cases = FLOATS.flatMap((dtype) =>
      ['sin', 'cos', 'tan'].map((name) => callCase(name, [listed(dtype, angles)])),
    );
    await checkAgainstNumpy(backend, cases);
  });

  test('NaN, infinities and signed zeros go as in NumPy', needsNumpy, async () => {
    const cases = FLOATS.flatMap((dtype) => [
      ...[...OF_ONE, 'angle'].map((name) => callCase(name, [edgeValues(dtype)])),
      ...OF_TWO.map((name) => callCase(name, edgePairs(dtype))),
    ]);
    await checkAgainstNumpy(backend, cases);
  });

  test('integers become the float that NumPy chooses, or float32 for float16', needsNumpy, async () => {
    const { shuffled } = dice(1);
    const cases = ['bool' as const, ...INTEGERS].flatMap((dtype) => [
      ...[...shuffled(OF_ONE).slice(0, 4), 'angle'].map((name) => callCase(name, [edgeValues(dtype)])),
      ...['atan2', 'hypot'].map((name) => callCase(name, edgePairs(dtype))),
    ]);
    await checkAgainstNumpy(backend, cases, 15);
  });

  test('a scalar base or exponent is as accurate as an array', needsNumpy, async () => {
    const cases = FLOATS.flatMap((dtype) => {
      const shared = { operands: [spread(dtype, 5)], ulps: 4 };
      return [
        ...[2, 3, -1, 0, 0.5].map((n) => ({
          ...shared,
          numpy: `precisely(np.pow, a, ${n})`,
          run: (a) => pinlane.pow(a, n),
        })),
        { ...shared, numpy: 'precisely(np.pow, 10, a)', run: (a) => pinlane.pow(10, a) },
      ];
    });
    await checkAgainstNumpy(backend, cases);
  });

  test('complex values are within 4 ulp of their magnitude', needsNumpy, async () => {
    const cases = COMPLEXES.flatMap((dtype) => [
      ...['exp', 'log', 'sqrt', 'abs', 'angle'].map((name) => callCase(name, [uniform(dtype, -30, 30)])),
      ...['multiply', 'divide'].map((name) => callCase(name, [uniform(dtype, -9, 9), uniform(dtype, -9, 9, 1)])),
      // The error of a logarithm grows with the exponent that multiplies it, in NumPy too.
      callCase('pow', [uniform(dtype, -3, 3), uniform(dtype, -2, 2, 1)], 32),
    ]);
    await checkAgainstNumpy(backend, cases);
  });

  test('complex values neither overflow nor vanish on the way', needsNumpy, async () => {
    const cases = COMPLEXES.flatMap((dtype) =>
      (dtype === 'complex64' ? [1e38, 1e-37] : [5e307, 1e-306]).flatMap((scale) => [
        ...['log', 'sqrt', 'abs', 'angle'].map((name) => callCase(name, [uniform(dtype, -scale, scale)])),
        callCase('divide', [uniform(dtype, scale / 9, scale), uniform(dtype, scale / 9, scale, 1)]),
      ]),
    );
    await checkAgainstNumpy(backend, cases);
  });

  test('branch cuts and values that are not finite go as in NumPy', needsNumpy, async () => {
    const cases = COMPLEXES.flatMap((dtype) => [
      ...['exp', 'log', 'sqrt', 'angle'].map((name) => callCase(name, [edgeValues(dtype)])),
      callCase('pow', [
        listed(dtype, [0, 0, 0, 0, 2, 3, -4, 0, 0, 1]),
        listed(dtype, [0, 0, 2, 0, 0, 0, 0.5, 0, 2, 0]),
      ]),
    ]);
    await checkAgainstNumpy(backend, cases);
  });
});
