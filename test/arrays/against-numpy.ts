// Runs cases on a device and in NumPy, and compares shapes, dtypes and values.
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import type { DeviceArray, HostArray } from 'pinlane';
import { isComplex } from '#lib/core/dtype.js';
import { assertLedgerAddsUp, assertSameBytes } from '../support/arrays.js';
import type { Backend } from '../support/backends.js';
import { evaluateWithNumpy } from '../support/numpy.js';
import { runPython, withoutPython } from '../support/python.js';
import { dice, type Operand } from './samples.js';

const IS_OLD = "import numpy; print(end='old' * (numpy.lib.NumpyVersion(numpy.__version__) < '2.1.0'))";
export const needsNumpy = {
  skip: withoutPython || (runPython(IS_OLD) !== '' && 'needs NumPy 2.1 or later: run scripts/toolchain.sh'),
};

export const DEFINITIONS = `
from numpy import inf as Infinity, nan as NaN
def precisely(function, *operands, **options):
    """In extended precision, from and to the dtype of NumPy's result, with float32 for float16."""
    dtype = np.promote_types(function(*operands, **options).dtype, np.float32)
    given = [np.asarray(x) if np.iscomplexobj(x) and dtype.kind == 'f' else np.asarray(x).astype(dtype) for x in operands]
    return function(*[x.astype(np.promote_types(x.dtype, np.longdouble)) for x in given], **options).astype(dtype)
def windows(a, size, axis, step):
    every = np.lib.stride_tricks.sliding_window_view(a, size, axis)
    return every[(slice(None),) * (axis % a.ndim) + (slice(None, None, step),)]
def assigned(a, target, source):
    a = a.copy()
    target(a)[...] = np.array(source(a))
    return a
`;

export interface Tolerance {
  /** In the last place of each value, or of a complex one's magnitude. Without it, the bits must be the same. */
  ulps?: number;
  /** Measures `ulps` by the largest value of the array, as suits a transform. */
  ofLargest?: boolean;
  /** For results whose zeros have a sign that NumPy leaves to the processor. */
  eitherZero?: boolean;
}

export interface Case extends Tolerance {
  /** Over the operands `a`, `b` and `c`. */
  numpy: string;
  operands: Operand[];
  /** Gets the operands, and then the device. */
  run(...operands): DeviceArray;
}

/** A value as Python writes it. */
export function python(value): string {
  if (value === undefined || value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'string') return `'${value}'`;
  if (Array.isArray(value)) return `(${value.map((item) => `${python(item)},`).join(' ')})`;
  if (typeof value === 'object') return `complex(${python(value.re)}, ${python(value.im)})`;
  return Object.is(value, -0) ? '-0.0' : String(value);
}

function lastPlace(magnitude: number, single: boolean) {
  const exponent = Math.floor(Math.log2(magnitude));
  return single ? 2 ** Math.max(exponent - 23, -149) : 2 ** Math.max(exponent - 52, -1074);
}

/** Where and how two arrays differ, if they do. Any NaN is as good as another. */
export function differenceOf(actual: HostArray, expected: HostArray, tolerance: Tolerance = {}) {
  const [got, wanted] = [actual, expected].map(({ dtype, shape }) => `${dtype}[${shape}]`);
  if (got !== wanted) return { index: undefined, text: `${got}, not ${wanted}` };
  const { ulps = 0, ofLargest, eitherZero } = tolerance;
  const [found, values] = [actual.data as Float64Array, expected.data as Float64Array];
  const parts = isComplex(expected.dtype) ? 2 : 1;
  const inexact = /float|complex/.test(expected.dtype);
  const largest = inexact && ofLargest && values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const isClose = (at: number) => {
    const [x, y, other] = [found[at], values[at], parts === 2 ? values[at ^ 1] : 0];
    if (x === y) return eitherZero || (ulps > 0 && parts === 2);
    // C leaves open the sign of an infinite part beside a NaN.
    if (!Number.isFinite(y)) return ulps > 0 && Number.isNaN(other) && x === -y;
    const magnitude = largest || Math.max(Math.abs(y), Number.isFinite(other) ? Math.abs(other) : 0);
    return Math.abs(x - y) <= ulps * lastPlace(magnitude, values instanceof Float32Array);
  };
  for (let at = 0; at < values.length; at++) {
    if (Object.is(found[at], values[at]) || (inexact && isClose(at))) continue;
    const index = Math.floor(at / parts);
    return { index, text: `${elementText(actual, index)}, not ${elementText(expected, index)}, at ${index}` };
  }
  return undefined;
}

function elementText({ data, dtype }: HostArray, index: number) {
  return isComplex(dtype) ? inspect([data[2 * index], data[2 * index + 1]]) : inspect(data[index]);
}

export async function assertSameValues(actual: DeviceArray, expected: DeviceArray, label = '', tolerance?: Tolerance) {
  const difference = differenceOf(await actual.download(), await expected.download(), tolerance);
  assert.ok(!difference, `${label} gives ${difference?.text}`);
}

function expressionOf({ numpy, operands }: Pick<Case, 'numpy' | 'operands'>) {
  if (operands.every(({ view }) => !view)) return numpy;
  const names = operands.map((_, index) => 'abc'[index]);
  return `(lambda ${names}: ${numpy})(${operands.map(({ view }, index) => view?.numpy(names[index]) ?? names[index])})`;
}

export function numpyResults(cases: Pick<Case, 'numpy' | 'operands'>[]) {
  const expressions = cases.map((each) => ({ expression: expressionOf(each), arrays: each.operands }));
  return evaluateWithNumpy(expressions, DEFINITIONS);
}

async function faultOf(device, each: Case, expected: HostArray) {
  const { operands, run } = each;
  const arrays = await Promise.all(operands.map(({ data, shape, dtype }) => device.upload({ data, shape, dtype })));
  try {
    using result = device.scope(() => run(...arrays.map((a, i) => operands[i].view?.apply(a) ?? a), device));
    const difference = differenceOf(await result.download(), expected, each);
    for (const [i, a] of arrays.entries())
      assertSameBytes((await a.download()).data, operands[i].data, 'an input changed');
    if (difference?.index === undefined) return difference?.text;
    const aligned = operands.filter(({ shape, view }) => !view && `${shape}` === `${expected.shape}`);
    return `${difference.text} ${aligned.map((operand) => `from ${elementText(operand, difference.index)}`).join(' ')}`;
  } catch (error) {
    return error.code ? `${error.code}: ${error.message}` : error.stack;
  } finally {
    for (const array of arrays) array.dispose();
  }
}

/** A driver takes long over each new kernel, so CUDA gets a seeded sample of what the CPU gets. */
export function affordable<T>({ id }: Backend, cases: T[], mostOnCuda: number) {
  return id === 'cpu' ? cases : dice(cases.length).shuffled(cases).slice(0, mostOnCuda);
}

/** Also checks that no operand changes, and that no memory is left. */
export async function checkAgainstNumpy(backend: Backend, all: Case[], mostOnCuda = Infinity) {
  const cases = affordable(backend, all, mostOnCuda);
  assert.ok(cases.length > 0);
  const expected = numpyResults(cases);
  const device = await backend.open();
  const faults = [];
  for (const [index, each] of cases.entries()) {
    const fault = await faultOf(device, each, expected[index]);
    const operands = each.operands.map(({ dtype, shape }) => `${dtype}[${shape}]`).join(', ');
    if (fault) faults.push(`${expressionOf(each)} of ${operands}: ${fault}`);
  }
  assert.ok(
    faults.length === 0,
    `${faults.length} of ${cases.length} cases differ:\n${faults.slice(0, 40).join('\n')}`,
  );
  assert.equal(assertLedgerAddsUp(device).live, 0);
}

/** The message must name the cause. */
export function assertRefused(action: () => unknown, message: RegExp) {
  assert.throws(action, { name: 'PinlaneError', code: 'INVALID_ARGUMENT', message }, `${action}`);
}
