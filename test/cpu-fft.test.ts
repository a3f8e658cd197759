import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { planCpuFft } from '#lib/backend/cpu/fft/planner.js';
import { addressOf, addressSpace, allocatePages, moveBytes } from '#lib/backend/os.js';
import { DTYPE_INFO, DTYPES, isComplex } from '#lib/core/dtype.js';
import { readPrebuilt } from '#lib/core/prebuilt.js';
import { GiB, KiB, MiB } from '#lib/core/size.js';
import { needsUnix, root, scratchFolder } from './support/environment.js';
import { runPython, withoutPython } from './support/python.js';

// Plans depend on the number of threads, and are to be the same on every machine.
process.env['PINLANE_CPU_THREADS'] = '4';

const KINDS = ['complex', 'fromReal', 'toReal'];
const PRECISIONS = ['single', 'double'];
const TOLERANCE = { single: 1e-6, double: 1e-14 };
const REAL = { single: 'float32', double: 'float64' };
const COMPLEX = { single: 'complex64', double: 'complex128' };
const GUARD = 77;

/** A whole case from the fields that differ from the usual. */
function caseOf(fields) {
  const { kind = 'complex', precision = 'single', n } = fields;
  const bins = Math.floor(n / 2) + 1;
  return {
    ...{ kind, precision, outer: 1, inner: 1, scale: 1, scratchLimit: 16 * MiB, planarIn: false, planarOut: false },
    sourceDType: (kind === 'fromReal' ? REAL : COMPLEX)[precision],
    length: kind === 'toReal' ? bins : n,
    ...fields,
    inverse: kind === 'complex' ? (fields.inverse ?? false) : kind === 'toReal',
    targetDType: (kind === 'toReal' ? REAL : COMPLEX)[precision],
    results: kind === 'fromReal' ? bins : n,
  };
}

/** An array of lines, between two guard values that leave it aligned to one part only. */
function sideOf(dtype, { outer, inner }, length, planar) {
  const parts = isComplex(dtype) ? 2 : 1;
  const guarded = new DTYPE_INFO[dtype].Array(outer * length * inner * parts + 2);
  guarded.fill(/int64/.test(dtype) ? BigInt(GUARD) : GUARD);
  const data = guarded.subarray(1, -1);
  const indexOf = (line, position, part) => {
    const row = Math.floor(line / inner) * length + position;
    return planar ? (row * parts + part) * inner + (line % inner) : (row * inner + (line % inner)) * parts + part;
  };
  const at = (line, position, part) =>
    position < length && part < parts ? Number(data[indexOf(line, position, part)]) : 0;
  return { address: addressOf(guarded) + data.byteOffset, dtype, length, planar, guarded, data, parts, indexOf, at };
}

function randomSource(c) {
  const source = sideOf(c.sourceDType, c, c.length, c.planarIn);
  const { data } = source;
  const { kind, bytes } = DTYPE_INFO[c.sourceDType];
  const whole = /int/.test(kind);
  const wide = whole && bytes === 8;
  // A loop that sees many kinds of typed array is several times slower.
  const values = wide ? data : new Float64Array(data.length);
  for (let index = 0, state = c.n; index < values.length; index++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    if (kind === 'bool') values[index] = state >>> 31;
    else if (wide) values[index] = BigInt(state) * 0x9e3779b97f4a7c15n;
    else values[index] = whole ? state >> (32 - 8 * bytes) : state / 2 ** 31;
  }
  data.set(values);
  return source;
}

function runJob(c, source, target) {
  const plan = planCpuFft(c, c.scratchLimit).create();
  const linesOf = ({ address, dtype, length, planar }) => ({ address, dtype, length, planar });
  const { outer, inner, inverse, scale } = c;
  plan.run({ source: linesOf(source), target: linesOf(target), outer, inner, inverse, scale }, 0);
  plan.destroy();
}

function transform(c, source) {
  const target = sideOf(c.targetDType, c, c.results, c.planarOut);
  runJob(c, source, target);
  assert.deepEqual([target.guarded[0], target.guarded.at(-1)], [GUARD, GUARD]);
  return target;
}

/** The DFT of one line by its definition, as interleaved values. */
function naiveDft({ kind, n, results, inverse, scale }, source, line) {
  const re = Float64Array.from({ length: n }, (_, j) => source.at(line, kind === 'toReal' ? Math.min(j, n - j) : j, 0));
  const im = re.map((_, j) => {
    if (kind === 'complex') return source.at(line, j, 1);
    if (kind === 'fromReal' || j === 0 || 2 * j === n) return 0;
    return 2 * j < n ? source.at(line, j, 1) : -source.at(line, n - j, 1);
  });
  const angles = re.map((_, j) => ((inverse ? 2 : -2) * Math.PI * (2 * j > n ? j - n : j)) / n);
  const [cos, sin] = [angles.map(Math.cos), angles.map(Math.sin)];
  const bins = new Float64Array(2 * results);
  for (let k = 0; k < results; k++) {
    for (let j = 0, turn = 0; j < n; j++, turn = (turn + k) % n) {
      bins[2 * k] += re[j] * cos[turn] - im[j] * sin[turn];
      bins[2 * k + 1] += re[j] * sin[turn] + im[j] * cos[turn];
    }
  }
  return bins.map((value) => value * scale);
}

function assertClose(c, actual, expected) {
  let error = 0;
  let size = 0;
  for (let index = 0; index < expected.length; index++) {
    error += (actual[index] - expected[index]) ** 2;
    size += expected[index] ** 2;
  }
  const close = Math.sqrt(error) <= TOLERANCE[c.precision] * Math.sqrt(size);
  assert.ok(close, `error ${Math.sqrt(error / size)} in ${JSON.stringify(c)}`);
}

function assertMatchesNaive(c) {
  const source = randomSource(c);
  const before = source.guarded.slice();
  const target = transform(c, source);
  assert.deepEqual(source.guarded, before);
  const expected = new Float64Array(target.data.length);
  for (let line = 0; line < c.outer * c.inner; line++) {
    naiveDft(c, source, line).forEach((value, index) => {
      if (index % 2 < target.parts) expected[target.indexOf(line, index >> 1, index % 2)] = value;
    });
  }
  assertClose(c, target.data, expected);
}

function everyKind(fields) {
  return PRECISIONS.flatMap((precision) => KINDS.map((kind) => caseOf({ kind, precision, ...fields })));
}

test('every short length matches the definition', () => {
  for (let n = 1; n <= 130; n++) everyKind({ n, inverse: n % 3 === 0 }).forEach(assertMatchesNaive);
});

test('every source dtype is read, in either precision', () => {
  for (const sourceDType of DTYPES) {
    for (const n of [9, 12]) everyKind({ n, sourceDType, outer: 2, inner: 3 }).forEach(assertMatchesNaive);
  }
});

test('any shape, cut or padded, planar or not, matches the definition', () => {
  const cases = fc.record({
    kind: fc.constantFrom(...KINDS),
    precision: fc.constantFrom(...PRECISIONS),
    sourceDType: fc.constantFrom('int16', 'float32', 'float64', 'complex64', 'complex128'),
    n: fc.integer({ min: 1, max: 24 }),
    length: fc.integer({ min: 0, max: 30 }),
    shape: fc.constantFrom([1, 1], [7, 1], [700, 1], [5, 2], [90, 3], [1, 8], [3, 13], [2, 150], [1, 701]),
    inverse: fc.boolean(),
    planarIn: fc.boolean(),
    planarOut: fc.boolean(),
    scale: fc.constantFrom(1, 0.3),
    scratchLimit: fc.constantFrom(0, 40 * KiB, MiB),
  });
  const check = ({ shape: [outer, inner], ...fields }) => assertMatchesNaive(caseOf({ outer, inner, ...fields }));
  fc.assert(fc.property(cases, check), { seed: 2, numRuns: 200 });
});

const SCIPY_REFERENCE = `
import json, sys, numpy as np, scipy.fft as sf
for index, c in enumerate(json.loads(sys.argv[2])):
    path = f'{sys.argv[1]}/{index}'
    x = np.fromfile(path, c['sourceDType']).reshape(c['outer'], c['length'], c['inner'])
    x = x.astype(np.result_type(x, np.float64))
    call = {'fromReal': sf.rfft, 'toReal': sf.irfft, 'complex': sf.ifft if c['inverse'] else sf.fft}[c['kind']]
    call(x, c['n'], axis=1, norm='forward' if c['inverse'] else 'backward').tofile(path)
`;

test('long lines, primes and strided long lines match SciPy', { skip: withoutPython }, () => {
  const cases = [
    ...[1000, 1009, 2048, 2 * 1009, 97 * 89].flatMap((n) => everyKind({ n, outer: 5 })),
    ...[3 ** 9, 36 * 1009, 6 * 10007, 211 * 223, 65537, 100003].flatMap((n) => everyKind({ n, inverse: true })),
    ...PRECISIONS.flatMap((precision) => [
      caseOf({ n: 2 ** 20, precision }),
      caseOf({ n: 2 ** 16, precision, kind: 'fromReal' }),
      caseOf({ n: 2048, precision, sourceDType: REAL[precision], outer: 9, inverse: true }),
      caseOf({ n: 40000, precision, sourceDType: REAL[precision], inner: 2 }),
    ]),
    ...everyKind({ n: 20000, length: 15001, outer: 2, inner: 3, sourceDType: 'int16' }),
    ...everyKind({ n: 20000, inner: 3, scratchLimit: 0 }),
    ...everyKind({ n: 1025, inner: 41, scratchLimit: 0 }),
    ...everyKind({ n: 256, inner: 270 }),
  ];
  const folder = scratchFolder();
  const results = cases.map((c, index) => {
    const source = randomSource(c);
    writeFileSync(join(folder, `${index}`), source.data);
    return transform(c, source).data;
  });
  runPython(SCIPY_REFERENCE, folder, JSON.stringify(cases));
  cases.forEach((c, index) => {
    assertClose(c, results[index], new Float64Array(new Uint8Array(readFileSync(join(folder, `${index}`))).buffer));
  });
});

test('a job in place gives the same bits as one out of place', () => {
  const shapes = [
    { n: 12, outer: 900 },
    { n: 300, outer: 2, inner: 270 },
    { n: 20000, inner: 3, scratchLimit: 0 },
  ];
  const cases = shapes.flatMap((shape) => {
    const bins = shape.n / 2 + 1;
    return PRECISIONS.flatMap((precision) => [
      caseOf({ ...shape, precision }),
      caseOf({ ...shape, precision, sourceDType: REAL[precision], length: 2 * shape.n, planarOut: true }),
      caseOf({ ...shape, precision, kind: 'fromReal', length: 2 * bins, planarOut: true }),
      caseOf({ ...shape, precision, kind: 'toReal', length: bins - 1, planarIn: true }),
    ]);
  });
  for (const c of cases) {
    const source = randomSource(c);
    const expected = transform(c, source);
    runJob(c, source, { ...expected, address: source.address });
    assert.deepEqual(source.guarded, expected.guarded, JSON.stringify(c));
  }
});

test('a NaN or a huge value stays in its line', () => {
  for (const shape of [{ outer: 7 }, { inner: 7 }]) {
    for (const c of [16, 15, 1009, 20000].flatMap((n) => everyKind({ n, ...shape }))) {
      const source = randomSource(c);
      const clean = transform(c, source);
      source.data[source.indexOf(1, 3, 0)] = NaN;
      source.data[source.indexOf(4, 2, 0)] = 3e38;
      const spoilt = transform(c, source);
      assert.ok(Number.isNaN(spoilt.at(1, 0, 0)));
      const isSpoilt = (index) => {
        const value = Math.floor(index / spoilt.parts);
        return [1, 4].includes(c.inner > 1 ? value % c.inner : Math.floor(value / c.results));
      };
      assert.ok(spoilt.data.every((value, index) => value === clean.data[index] || isSpoilt(index)));
    }
  }
});

test('toReal ignores the imaginary parts of the first and the middle bin', () => {
  for (const n of [1, 2, 9, 16, 20000, 20001]) {
    const c = caseOf({ kind: 'toReal', n });
    const source = randomSource(c);
    const expected = transform(c, source).data;
    source.data[1] = NaN;
    if (n % 2 === 0) source.data[n + 1] = NaN;
    assert.deepEqual(transform(c, source).data, expected);
  }
});

test('lines more than 4 GiB and 2^32 elements apart are found', { skip: !addressSpace && 'needs lazy pages' }, () => {
  const length = 3 * GiB;
  const pages = addressSpace.reserve(3 * length);
  const line = new Uint8Array(2);
  for (let slab = 0; slab < 3; slab++) {
    assert.ok(addressSpace.commit(pages.address + slab * length, 64 * KiB));
    line.set([10 * (slab + 1), 1]);
    moveBytes(pages.address + slab * length, addressOf(line), 2);
  }
  const c = caseOf({ kind: 'fromReal', precision: 'double', sourceDType: 'uint8', n: 2, outer: 3 });
  const { data } = transform(c, { address: pages.address, dtype: 'uint8', length, planar: false });
  pages.free();
  assert.deepEqual([...data], [11, 0, 9, 0, 21, 0, 19, 0, 31, 0, 29, 0]);
});

test('a recipe reports exactly the memory that its plan takes', (t) => {
  const { Memory } = WebAssembly;
  const made = [];
  t.mock.method(WebAssembly, 'Memory', function (limits) {
    return made[made.push(new Memory(limits)) - 1];
  });
  for (const c of [1, 1000, 1009, 100003].flatMap((n) => everyKind({ n, inner: n === 1000 ? 500 : 5 }))) {
    const recipe = planCpuFft(c, c.scratchLimit);
    assert.equal(made.length, 0);
    recipe.create().destroy();
    assert.equal(made.pop().buffer.byteLength, recipe.held.plans + recipe.held.workspace);
    assert.equal(recipe.borrowedBytes, 0);
  }
});

test('the kernels have no static data, for which the layout leaves no place', () => {
  const LINKER_DATA_START = 1024;
  const env = { memory: new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }) };
  for (const precision of PRECISIONS) {
    const module = new WebAssembly.Module(readPrebuilt(`fft-${precision}.wasm`));
    assert.equal(new WebAssembly.Instance(module, { env }).exports.__heap_base.value, LINKER_DATA_START);
  }
});

test('small plans are small, and scratch keeps to its limit where one line allows', () => {
  for (const c of [1, 16, 1000].flatMap((n) => everyKind({ n, outer: 100 }))) {
    const { plans, workspace } = planCpuFft(c, GiB).held;
    assert.ok(plans + workspace <= 256 * KiB, JSON.stringify(c));
  }
  for (const c of [100, 1009, 4096, 8191, 2 ** 16, 100003].flatMap((n) => everyKind({ n, inner: 1000 }))) {
    const oneLine = planCpuFft(c, 0).held.workspace;
    for (const limit of [128 * KiB, 300 * KiB, MiB, 8 * MiB]) {
      const forThreads = limit > 2 * MiB ? limit : 0;
      assert.ok(planCpuFft(c, limit).held.workspace <= Math.max(limit, oneLine) + forThreads, JSON.stringify(c));
    }
  }
});

test('one plan serves every small outer, one every large one, and one every wide inner', () => {
  const keyOf = (fields) => planCpuFft(caseOf({ n: 2048, ...fields }), 16 * MiB).key;
  assert.equal(keyOf({ outer: 1 }), keyOf({ outer: 60 }));
  assert.equal(keyOf({ outer: 200 }), keyOf({ outer: 1e9 }));
  assert.equal(keyOf({ inner: 2100 }), keyOf({ inner: 1e9, outer: 7 }));
  assert.notEqual(keyOf({}), keyOf({ sourceDType: 'float32' }));
});

test('a line that is too long is refused, and the lengths that the error promises are not', () => {
  for (const [precision, smooth, prime] of [
    ['single', 250e6, 59_999_999],
    ['double', 125e6, 29_999_999],
  ]) {
    const message = new RegExp(`4 GiB.* ${Math.round(prime / 1e6)} million.* ${smooth / 1e6} million`);
    for (const n of [2 ** 30, 2 ** 31 - 1, 2 ** 53 - 1]) {
      assert.throws(() => planCpuFft(caseOf({ n, precision }), GiB), { code: 'UNSUPPORTED', message });
    }
    for (const c of [smooth, prime].flatMap((n) => KINDS.map((kind) => caseOf({ n, kind, precision, inner: 9 })))) {
      const { plans, workspace } = planCpuFft(c, Infinity).held;
      assert.ok(plans + workspace <= 4 * GiB);
    }
  }
});

test('destroy gives the pages back at once, and the plan then refuses to run', { skip: !addressSpace }, () => {
  const c = caseOf({ n: 2 ** 22 });
  const pages = allocatePages(8 * c.n);
  const lines = { address: pages.address, dtype: 'complex64', length: c.n, planar: false };
  const job = { source: lines, target: lines, outer: 1, inner: 1, inverse: false, scale: 1 };
  const recipe = planCpuFft(c, 0);
  const plan = recipe.create();
  plan.run(job, 0);
  const before = process.memoryUsage.rss();
  plan.destroy();
  plan.destroy();
  assert.ok(before - process.memoryUsage.rss() > 0.9 * recipe.held.workspace);
  assert.throws(() => plan.run(job, 0), { code: 'DISPOSED' });
  pages.free();
});

test('destroyed plans do not use up the address space', { skip: needsUnix('/proc') || !addressSpace }, () => {
  const addressBytes = () => KiB * Number(/VmSize:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'latin1'))[1]);
  const recipe = planCpuFft(caseOf({ n: 4 }), 0);
  const before = addressBytes();
  for (let round = 0; round < 1000; round++) recipe.create().destroy();
  // Each reserves up to 10 GiB, and a collection frees them a little late.
  assert.ok(addressBytes() - before < 600 * 10 * GiB);
});

test('a plan that cannot get its memory is OUT_OF_MEMORY', () => {
  const program = `
    import { planCpuFft } from '#lib/backend/cpu/fft/planner.js';
    try { planCpuFft(${JSON.stringify(caseOf({ n: 2 ** 20 }))}, 0).create(); } catch (error) { console.log(error.code); }`;
  const flags = ['--wasm-max-mem-pages=16', '--input-type=module', '-e', program];
  assert.equal(spawnSync(process.execPath, flags, { cwd: root, encoding: 'utf8' }).stdout, 'OUT_OF_MEMORY\n');
});
