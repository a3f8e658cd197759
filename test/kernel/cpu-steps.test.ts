// Each primitive step as WebAssembly, against the interpreter, under both of V8's compilers.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { Arena, compile } from '#lib/backend/cpu/generated/arena.js';
import { DTYPE_INFO } from '#lib/core/dtype.js';
import { PLANES, WIDEST } from '#lib/kernel/cpu/arena.js';
import { integer, ModuleCode } from '#lib/kernel/cpu/code.js';
import { load, store } from '#lib/kernel/cpu/planes.js';
import { Simd } from '#lib/kernel/cpu/simd.js';
import { interpreter } from './interpreter.js';

const DTYPE_OF = { bool: 'bool', i32: 'int32', i64: 'int64', f32: 'float32', f64: 'float64' };
const [INTEGERS, FLOATS] = [
  ['i32', 'i64'],
  ['f32', 'f64'],
];
const NUMBERS = [...INTEGERS, ...FLOATS];
const reference = interpreter();

const signs = (values) => values.flatMap((value) => [value, -value]);
const integers = signs([0n, 1n, 2n, 7n, 31n, 2n ** 24n + 1n, 2n ** 31n - 1n, 2n ** 31n, 2n ** 32n + 5n, 2n ** 63n]);
integers.push(2n ** 63n - 1n, 2n ** 60n + 2n ** 36n + 1n, 0x9e3779b97f4a7c15n);
const floats = signs([0, 5e-324, 1e-44, 0.1, 0.5, 1.5, 2.5, 3, 2 ** 31, 2 ** 32, 2 ** 63, 2 ** 64, 1e300, Infinity]);
const SAMPLES = { bool: [false, true], i32: integers, i64: integers, f32: [...floats, NaN], f64: [...floats, NaN] };

function combinations(types) {
  const samplesOf = (type) => SAMPLES[type].map((value) => reference.constant(type, value));
  return types.reduce((rows, type) => rows.flatMap((row) => samplesOf(type).map((value) => [...row, value])), [[]]);
}

/** `formula` takes an `Arithmetic` and values of `types`. The interpreter throws for those that a step need not take. */
function assertAgrees(width, name, types, formula) {
  const planeOf = (type, index) => ({ start: PLANES + index * 8 * WIDEST, dtype: DTYPE_OF[type] });
  const planes = types.map(planeOf);
  const module = new ModuleCode();
  module.define('map', 1, (code) => {
    const simd = new Simd(code, width);
    const result = formula(simd, ...planes.map((plane) => load(simd, plane, integer(0))[0]));
    planes.push(planeOf(result.type, planes.length));
    store(simd, planes.at(-1), integer(0), [result]);
  });
  const { arena, functions } = Arena.admit(compile(module.encode()));
  const lanes = planes.map(({ start, dtype }) => new DTYPE_INFO[dtype].Array(arena.view.buffer, start, width));
  const stored = ({ type, value }) => (type === 'i64' ? value : Number(value));
  const rows = combinations(types);
  let compared = 0;
  for (let first = 0; first < rows.length; first += width) {
    const group = rows.slice(first, first + width);
    group.forEach((row, lane) => row.forEach((value, operand) => (lanes[operand][lane] = stored(value))));
    functions.map(width);
    group.forEach((row, lane) => {
      let expected;
      try {
        expected = stored(formula(reference, ...row));
      } catch (error) {
        if (/would trap|than the width/.test(error.message)) return;
        throw error;
      }
      const actual = lanes.at(-1)[lane];
      if (!Object.is(actual, expected))
        assert.fail(`${name} of ${types} ${row.map(stored)} is ${actual}, not ${expected}`);
      compared++;
    });
  }
  assert.ok(compared > 0);
  arena.leave();
}

const UNARY = { neg: NUMBERS, abs: NUMBERS, not: ['bool', ...INTEGERS], leadingZeros: INTEGERS };
for (const step of ['sqrt', 'floor', 'ceil', 'trunc', 'round']) UNARY[step] = FLOATS;
const SHIFTS = ['shiftLeft', 'shiftRight', 'shiftRightUnsigned'];
const BINARY = { add: NUMBERS, sub: NUMBERS, mul: NUMBERS, div: NUMBERS };
for (const step of ['divUnsigned', 'mulHighUnsigned', ...SHIFTS]) BINARY[step] = INTEGERS;
for (const step of ['and', 'or', 'xor']) BINARY[step] = ['bool', ...INTEGERS];
const ALL = ['bool', ...NUMBERS];
const COMPARISONS = { equal: ALL, notEqual: ALL, less: ALL, lessEqual: ALL, lessUnsigned: INTEGERS };

function forEachRow(table, check) {
  for (const [step, types] of Object.entries(table)) for (const type of types) check(step, type);
}

// V8 shares the machine code of equal modules, so each compiler gets another width.
for (const [flag, width] of [
  ['--liftoff', 4],
  ['--no-liftoff', WIDEST],
]) {
  describe(`${width} elements at once, with ${flag}`, () => {
    after(() => setFlagsFromString('--liftoff'));
    const agrees = (name, types, formula) => {
      setFlagsFromString(flag);
      assertAgrees(width, name, types, formula);
    };

    test('steps on one and on two values', () => {
      forEachRow(UNARY, (step, type) => agrees(step, [type], (m, a) => m.unary(step, a)));
      forEachRow(BINARY, (step, type) => agrees(step, [type, type], (m, a, b) => m.binary(step, a, b)));
      forEachRow(COMPARISONS, (step, type) => agrees(step, [type, type], (m, a, b) => m.compare(step, a, b)));
      for (const type of NUMBERS) agrees('multiplyAdd', [type, type], (m, a, b) => m.multiplyAdd(a, b, a));
    });

    test('constants, also as counts of a shift', () => {
      for (const type of ALL) {
        for (const value of SAMPLES[type].slice(-3)) agrees('constant', [], (m) => m.constant(type, value));
      }
      for (const [type, count] of [
        ['i32', 0],
        ['i32', 31],
        ['i64', 33],
        ['i64', 63],
      ]) {
        for (const step of SHIFTS) agrees(step, [type], (m, a) => m.binary(step, a, m.constant(type, count)));
      }
    });

    test('conversions', () => {
      for (const from of NUMBERS) {
        for (const to of NUMBERS) {
          for (const unsigned of [false, true]) agrees(`to ${to}`, [from], (m, a) => m.convert(a, to, unsigned));
        }
      }
      INTEGERS.forEach((type, index) => agrees('reinterpret', [type], (m, a) => m.reinterpret(a, FLOATS[index])));
    });

    test('choices by masks of either width, and of the lesser or the greater value', () => {
      const isSmall = (m, a) => m.compare('less', a, m.constant(a.type, 1));
      for (const first of NUMBERS) {
        for (const type of NUMBERS) {
          agrees('select', [first, type], (m, a, b) => m.select(isSmall(m, a), b, m.unary('neg', b)));
          agrees('xor', [first, type], (m, a, b) => m.binary('xor', isSmall(m, a), isSmall(m, b)));
          agrees('select', [first, type, 'bool'], (m, a, b, c) => m.select(isSmall(m, a), isSmall(m, b), c));
        }
        agrees('lesser', [first, first], (m, a, b) => m.select(m.compare('less', a, b), a, b));
        agrees('greater', [first, first], (m, a, b) => m.select(m.compare('less', a, b), b, a));
      }
    });

    test('rare paths and loops leave the other elements as they are', () => {
      for (const type of INTEGERS) {
        const isPositive = (m, a) => m.compare('less', m.constant(type, 0), a);
        agrees('rarely', [type, type], (m, a, b) => m.rarely(isPositive(m, b), () => [m.binary('div', a, b)], [a])[0]);
        agrees('Euclid in a rare path', [type, type], (m, a, b) => {
          const step = ([x, y]) => [y, m.binary('sub', x, m.binary('mul', y, m.binary('divUnsigned', x, y)))];
          const goesOn = ([, y]) => m.compare('notEqual', y, m.constant(type, 0));
          const [divisor] = m.rarely(isPositive(m, a), () => m.repeat([a, b], goesOn, step), [b, a]);
          return m.binary('add', divisor, a);
        });
      }
    });
  });
}
