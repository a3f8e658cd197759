import assert from 'node:assert/strict';
import { closeSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HostArray } from 'pinlane';
import { bytesOf, typedView } from '#lib/core/host-array.js';
import { scratchFolder } from './environment.js';
import { runPython } from './python.js';

const EVALUATE = `
import json, sys, warnings, numpy as np, scipy.fft
warnings.simplefilter('ignore')
folder = sys.argv[1]
inputs, results = open(folder + '/inputs', 'rb'), open(folder + '/results', 'wb')
def read(shape, dtype):
    return np.frombuffer(inputs.read(int(np.prod(shape)) * np.dtype(dtype).itemsize), dtype).reshape(shape)
def wide(x):
    return x.astype(np.result_type(x.dtype, np.float64))
names, described = dict(np=np, fft=scipy.fft, wide=wide), []
exec(sys.argv[2], names)
for expression, arrays in json.load(open(folder + '/cases')):
    result = np.asarray(eval(expression, dict(zip('abc', [read(*array) for array in arrays]), **names)))
    results.write(np.ascontiguousarray(result))
    described.append([result.shape, result.dtype.name, result.nbytes])
print(json.dumps(described))
`;

/** Evaluates Python expressions over arrays `a`, `b` and `c`, with `np`, `fft`, `wide` and `definitions` in scope. */
export function evaluateWithNumpy(cases: { expression: string; arrays: HostArray[] }[], definitions = ''): HostArray[] {
  const folder = scratchFolder();
  const described = cases.map(({ expression, arrays }) => [
    expression,
    arrays.map(({ shape, dtype }) => [shape, dtype]),
  ]);
  writeFileSync(join(folder, 'cases'), JSON.stringify(described));
  const inputs = openSync(join(folder, 'inputs'), 'w');
  for (const { data } of cases.flatMap(({ arrays }) => arrays)) writeFileSync(inputs, bytesOf(data));
  closeSync(inputs);
  const layouts = JSON.parse(runPython(EVALUATE, folder, definitions));
  const results = openSync(join(folder, 'results'), 'r');
  const found = layouts.map(([shape, dtype, bytes]) => {
    const values = new Uint8Array(bytes);
    assert.equal(readSync(results, values), bytes);
    return { shape, dtype, data: typedView(dtype, values.buffer) };
  });
  closeSync(results);
  // Removed this soon, the files never reach the disk.
  rmSync(folder, { recursive: true });
  return found;
}
