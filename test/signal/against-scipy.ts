// Runs one call on a device and in SciPy, with the same options in each one's spelling.
import assert from 'node:assert/strict';
import * as pinlane from 'pinlane';
import type { DType, HostArray } from 'pinlane';
import { affordable, DEFINITIONS, python } from '../arrays/against-numpy.js';
import { strided, type Dice, type Operand } from '../arrays/samples.js';
import { assertLedgerAddsUp, assertSameBytes, randomArray, relativeError } from '../support/arrays.js';
import type { Backend } from '../support/backends.js';
import { evaluateWithNumpy } from '../support/numpy.js';
import { withoutPython } from '../support/python.js';

export const needsScipy = { skip: withoutPython };

export interface Case {
  call: string;
  operands: Operand[];
  /** What comes between the arrays and the options. */
  numbers?: number[];
  options?: Record<string, unknown>;
  /** SciPy's side, over `a` and `b`, where it is not the call of the same name. */
  scipy?: string;
  /** Of a call that gives several arrays: their names, in SciPy's order. */
  fields?: string[];
  /** As a multiple of the usual error. */
  slack?: number;
}

const IMPORTS = `
from scipy.signal import *
from scipy.fft import *
`;

export const snakeCase = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

export function keywords(options: Case['options'] = {}) {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const spelt = (value) => (value instanceof Float64Array ? `np.array([${value}], 'f8')` : python(value));
  return given.map(([name, value]) => `${snakeCase(name)}=${spelt(value)}`).join(', ');
}

/** Random values, half of the time through some views. */
export function signalOf(shape: number[], dtype: DType, dice: Dice): Operand {
  const fill = (from: number[]) => randomArray(from, dtype, dice.between(0, 1e6));
  const operand = strided(shape, dtype, dice, fill, dice.pick([0, 2]));
  // Of a constant, detrending leaves only rounding errors.
  return operand.view?.numpy('a').includes('broadcast') ? signalOf(shape, dtype, dice) : operand;
}

function expressionOf({ call, operands, numbers = [], options, scipy }: Case) {
  const names = operands.map((_, index) => 'abc'[index]);
  const body = scipy ?? `${snakeCase(call)}(${[...names, ...numbers]}, ${keywords(options)})`;
  return `(lambda ${names}: ${body})(${operands.map(({ view }, index) => view?.numpy(names[index]) ?? names[index])})`;
}

function faultOf(actual: HostArray, expected: HostArray, slack: number) {
  const [got, wanted] = [actual, expected].map(({ dtype, shape }) => `${dtype}[${shape}]`);
  if (got !== wanted) return `${got}, not ${wanted}`;
  const error = relativeError(actual.data, expected.data);
  return error <= slack * (expected.data instanceof Float32Array ? 2e-6 : 1e-13) ? undefined : `an error of ${error}`;
}

export interface Conditions {
  /** How many of the cases CUDA gets, where each kernel takes long to compile. */
  mostOnCuda?: number;
  budget?: number;
  /** Calls it inside a fused function. */
  fused?: boolean;
}

/** Also checks that no operand changes, and that no memory is left. */
export async function checkAgainstScipy(backend: Backend, all: Case[], conditions: Conditions = {}) {
  const { mostOnCuda = Infinity, budget, fused } = conditions;
  const cases = affordable(backend, all, mostOnCuda);
  const questions = cases.flatMap((each) =>
    (each.fields?.map((_, index) => `[${index}]`) ?? ['']).map((part) => ({
      expression: expressionOf(each) + part,
      arrays: each.operands,
    })),
  );
  const answers = evaluateWithNumpy(questions, IMPORTS + DEFINITIONS);
  const device = await backend.open({ budget });
  const faults = [];
  for (const each of cases) {
    const { call, operands, numbers = [], options = {}, fields = ['values'], slack = 1 } = each;
    const expected = answers.splice(0, fields.length);
    const report = (fault) =>
      faults.push(`${expressionOf(each)} of ${operands.map((a) => `${a.dtype}[${a.shape}]`)}: ${fault}`);
    await device
      .scope(async () => {
        const arrays = await Promise.all(
          operands.map(({ data, shape, dtype }) => device.upload({ data, shape, dtype })),
        );
        const views = arrays.map((a, index) => operands[index].view?.apply(a) ?? a);
        let found;
        function run(...given) {
          const result = pinlane[call](...given, ...numbers, options);
          found = each.fields ? result : { values: result };
          return found.values;
        }
        const holders = device.whos().length;
        const values = (fused ? pinlane.fuse(run) : run)(...views);
        assert.equal(device.whos().length, holders + 1, `${call} holds only its result`);
        for (const [index, field] of fields.entries()) {
          const onHost = { data: found[field], shape: [found[field].length], dtype: 'float64' } as const;
          const fault = faultOf(field === 'values' ? await values.download() : onHost, expected[index], slack);
          if (fault) report(`${field} has ${fault}`);
        }
        for (const [index, a] of arrays.entries()) assertSameBytes((await a.download()).data, operands[index].data);
      })
      .catch((error) => report(error.code ? error.message : error.stack));
  }
  assert.ok(
    faults.length === 0,
    `${faults.length} faults in ${cases.length} cases:\n${faults.slice(0, 12).join('\n')}`,
  );
  assert.equal(assertLedgerAddsUp(device).live, 0);
}
