// Every row of the table against NumPy: dtypes, refusals, and the values at the edges of each dtype.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import type { DType, HostArray } from 'pinlane';
import { DTYPE_INFO, DTYPES, isComplex, partDType } from '#lib/core/dtype.js';
import { OPERATIONS, signatureOf, type OperationName } from '#lib/kernel/operations.js';
import { evaluateWithNumpy } from '../support/numpy.js';
import { runPython, withoutPython } from '../support/python.js';
import {
  arrayOf,
  combinations,
  compute,
  edgeValues,
  input,
  interpret,
  MACHINES,
  operationOn,
  partsAt,
} from './support.js';

const needsPython = { skip: withoutPython };

const RANDOM = /^(uniform|normal)/;
const ROWS = (Object.keys(OPERATIONS) as OperationName[]).filter((name) => !RANDOM.test(name));
const ROUNDED = /^(pow|hypot|angle|exp|log(\d|$)|a?(sin|cos|tan))/;
const ROUNDED_IF_COMPLEX = /^(mul|div|square|sqrt|abs|sign)$/;
const NUMPY_NAMES = { sub: 'subtract', mul: 'multiply', div: 'divide', pow: 'power' };
/** NumPy has these for complex values, and we do not. */
const REAL_ONLY = ['expm1', 'log1p', 'tan', 'asin', 'acos', 'atan', 'tanh'];

function inNumpy(name: OperationName): string {
  // NumPy has no such function. Ours takes the dtypes that `hypot` takes.
  if (name === 'complex') return "np.vectorize(complex)(a, b).astype(np.result_type(np.hypot(a, b), 'c8'))";
  const numpyName = NUMPY_NAMES[name] ?? name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return `np.${numpyName}(${[...'abc'].slice(0, OPERATIONS[name].arity)})`;
}

const RESULT_DTYPES = `
import json, sys, warnings, numpy as np
warnings.simplefilter('ignore')
def dtype(expression, dtypes):
    try: return eval(expression, dict(zip('abc', [np.ones(1, each) for each in dtypes]), np=np)).dtype.name
    except TypeError: return 'refused'
print(json.dumps([dtype(*case).replace('float16', 'float32') for case in json.loads(sys.argv[1])]))`;

test('result dtypes and refusals are those of NumPy', needsPython, () => {
  const cases = ROWS.flatMap((name) => {
    const lists = combinations(Array(OPERATIONS[name].arity).fill(DTYPES) as DType[][]);
    return lists[0].map((_, index) => ({ name, dtypes: lists.map((list) => list[index]) }));
  });
  const asked = cases.map(({ name, dtypes }) => [inNumpy(name), dtypes]);
  const expected = JSON.parse(runPython(RESULT_DTYPES, JSON.stringify(asked)));
  for (const [index, { name, dtypes }] of cases.entries()) {
    const signature = signatureOf(name, dtypes);
    const wanted = REAL_ONLY.includes(name) && isComplex(dtypes[0]) ? 'refused' : expected[index];
    assert.equal(typeof signature === 'string' ? 'refused' : signature.result, wanted, `${name} of ${dtypes}`);
    if (typeof signature === 'string')
      assert.match(signature, new RegExp(`^${name} is not defined for \\w+\\. \\w.+\\.$`));
    else assert.deepEqual(signatureOf(name, signature.operands), signature);
  }
});

function assertSame(actual: HostArray, expected: HostArray, label: (index: number) => string, agree) {
  assert.equal(actual.dtype, expected.dtype);
  for (let index = 0; index < expected.shape[0]; index++) {
    const [found, wanted] = [partsAt(actual, index), partsAt(expected, index)];
    if (!agree(found, wanted, index)) assert.fail(`${label(index)} is ${shown(found)}, not ${shown(wanted)}`);
  }
}

const shown = (parts: number[]) => `(${parts.map((part) => (Object.is(part, -0) ? '-0' : part))})`;
const identical = (found, wanted) => found.every((part, index) => Object.is(part, wanted[index]));

/** Real zeros, infinities and NaNs must be identical. A complex value that is not finite must only be so too. */
function agreementOf(name: OperationName, operands: DType, result: DType) {
  const { kind } = DTYPE_INFO[operands];
  // Which of two zeros is the lesser depends on NumPy's build.
  if (/^(minimum|maximum|clip)$/.test(name))
    return (found, wanted) => identical(found, wanted) || `${found}` === `${wanted}`;
  if (!/float|complex/.test(result) || !(ROUNDED.test(name) || (kind === 'complex' && ROUNDED_IF_COMPLEX.test(name))))
    return identical;
  const [epsilon, least] = partDType(result) === 'float32' ? [2 ** -23, 2 ** -149] : [2 ** -52, 2 ** -1074];
  const ulps = name === 'pow' && kind === 'complex' ? 64 : 4;
  return (found: number[], wanted: number[]) => {
    if (identical(found, wanted)) return true;
    if (!wanted.every(Number.isFinite)) return isComplex(result) && !found.every(Number.isFinite);
    if (wanted[0] === 0 && !isComplex(result)) return false;
    const allowed = ulps * Math.max(epsilon * Math.max(...wanted.map(Math.abs)), least);
    return found.every((part, index) => Math.abs(part - wanted[index]) <= allowed);
  };
}

const MIXED: DType[][] = [
  ['int64', 'uint64'],
  ['uint64', 'int8'],
  ['uint32', 'int16'],
  ['bool', 'float32'],
];

function operandsOf(name: OperationName, dtypes: DType[]): HostArray[] {
  const lists = dtypes.map((dtype) => edgeValues(dtype, dtypes.length));
  // NumPy refuses negative powers of integers, and leaves complex operands that are not finite to the C library.
  if (name === 'pow' && dtypes[1].startsWith('int')) lists[1] = lists[1].filter((value) => value >= 0);
  if (name === 'pow' && isComplex(dtypes[1]))
    lists.fill(edgeValues(dtypes[1], 1).filter((value) => [value].flat().every((part) => Number.isInteger(2 * part))));
  return combinations(lists).map((values, slot) => arrayOf(dtypes[slot], values));
}

for (const name of ROWS) {
  test(`${name} agrees with NumPy at the edges of every dtype`, needsPython, () => {
    const { arity } = OPERATIONS[name];
    const cases = [...DTYPES.map((dtype) => Array<DType>(arity).fill(dtype)), ...(arity === 2 ? MIXED : [])].flatMap(
      (dtypes) => {
        const node = operationOn(name, dtypes);
        if (typeof node === 'string') return [];
        // Where NumPy would compute in float16, it gets float32 operands.
        const halves = node.dtype === 'float32' && dtypes.every((dtype) => DTYPE_INFO[dtype].bytes === 1);
        const expression = halves ? inNumpy(name).replace('(a', "(a.astype('f4')") : inNumpy(name);
        return [{ node, expression, arrays: operandsOf(name, dtypes) }];
      },
    );
    const expected = evaluateWithNumpy(cases);
    for (const [number, { node, arrays }] of cases.entries()) {
      const label = (index) => `${name} of ${arrays.map((array) => `${array.dtype} ${shown(partsAt(array, index))}`)}`;
      const agree = agreementOf(name, arrays[0].dtype, node.dtype);
      for (const machine of MACHINES) assertSame(interpret(machine, node, arrays), expected[number], label, agree);
    }
  });
}

function resultsOf(name: OperationName, dtype: DType, ...operands: unknown[][]) {
  const arrays = operands.map((values) => arrayOf(dtype, values));
  return [...compute(MACHINES[0], name, arrays).data].map(Number);
}

test('a negative power of an integer is cut towards zero', () => {
  for (const dtype of ['int8', 'int32', 'int64'] as const)
    assert.deepEqual(resultsOf('pow', dtype, [1, -1, -1, 2, -3, 0], [-5, -3, -128, -1, -2, -1]), [1, -1, 1, 0, 0, 0]);
});

test('complex division by zero and by infinity gives what NumPy gives', () => {
  const quotients = resultsOf(
    'div',
    'complex64',
    [
      [1, -2],
      [0, 0],
      [1, 1],
    ],
    [
      [0, 0],
      [0, 0],
      [Infinity, 1],
    ],
  );
  assert.deepEqual(quotients, [Infinity, -Infinity, NaN, NaN, 0, 0]);
});

test('the sign of a zero chooses the side of a branch cut', () => {
  const sides = [
    [-4, 0],
    [-4, -0],
  ];
  assert.deepEqual(resultsOf('sqrt', 'complex128', sides), [0, 2, 0, -2]);
  assert.deepEqual(resultsOf('log', 'complex128', sides), [Math.log(4), Math.PI, Math.log(4), -Math.PI]);
});

const castOf = (from: DType, to: DType) => ({ kind: 'cast', dtype: to, of: input(0, from) }) as const;

test('casts agree with NumPy from every dtype to every other', needsPython, () => {
  const cases = DTYPES.flatMap((from) =>
    DTYPES.map((to) => {
      // NumPy leaves a float that does not fit an integer undefined.
      const fits = (value) => [value].flat().every((part) => part >= (to.startsWith('u') ? 0 : -128) && part < 128);
      const values = edgeValues(from, 1).filter(
        (value) => !/float|complex/.test(from) || !/int/.test(to) || fits(value),
      );
      return { expression: `a.astype('${to}')`, arrays: [arrayOf(from, values)], node: castOf(from, to) };
    }),
  );
  const expected = evaluateWithNumpy(cases);
  for (const [number, { node, arrays, expression }] of cases.entries()) {
    const label = (index) => `${expression} of ${arrays[0].dtype} ${shown(partsAt(arrays[0], index))}`;
    for (const machine of MACHINES) assertSame(interpret(machine, node, arrays), expected[number], label, identical);
  }
});

test('a float that does not fit an integer wraps around, and one that is not finite gives 0', () => {
  const sizes = [
    300.5,
    2 ** 31,
    2 ** 31 + 0.5,
    3e9,
    2 ** 32 - 0.5,
    2 ** 40 + 2 ** 20,
    2 ** 63,
    1.5e19,
    1e20,
    1e38,
    Infinity,
    NaN,
  ];
  for (const from of ['float32', 'float64'] as const) {
    const floats = arrayOf(
      from,
      sizes.flatMap((size) => [size, -size]),
    );
    const whole = Array.from(floats.data as Float64Array, (value) => (Number.isFinite(value) ? Math.trunc(value) : 0));
    // Typed arrays wrap whole numbers around.
    for (const to of DTYPES.filter((dtype) => dtype.includes('int')))
      for (const machine of MACHINES)
        assert.deepEqual(interpret(machine, castOf(from, to), [floats]), arrayOf(to, whole));
  }
});
