// Arguments at which functions are hard to get right, and the distance of results from the true ones.
import type { DType, HostArray } from 'pinlane';
import { partDType } from '#lib/core/dtype.js';
import type { OperationName } from '#lib/kernel/operations.js';
import { randomSource } from '../support/arrays.js';
import { evaluateWithNumpy } from '../support/numpy.js';
import { arrayOf, partsAt } from './support.js';

function formatOf(dtype: DType) {
  return partDType(dtype) === 'float32' ? { precision: 24, top: 128 } : { precision: 53, top: 1024 };
}

/** Ways to draw the operands of one element. */
function drawsOf(dtype: DType, seed: number): Partial<Record<OperationName, (() => unknown[])[]>> {
  const { precision, top } = formatOf(dtype);
  const source = randomSource(seed);
  const between = (from: number, to: number) => from + (to - from) * (source() + source() * 2 ** -32);
  const signed = (size: number) => (source() < 0.5 ? -size : size);
  const size = (from = 3 - top - precision, to = top - 0.001) => 2 ** between(from, to);
  const any = () => signed(size());
  const moderate = () => signed(size(-8, 8));
  const nearOne = () => 1 + signed(size(-precision, -1));
  const nearQuarterTurn = () => (signed(Math.round(size(0, 46))) * Math.PI) / 2;
  const upToOverflow = () => between(-top - precision, top + 2) * Math.LN2;
  const beside = (value: number) =>
    [value, value * moderate()].map((part) => Math.min(Math.abs(part), 2 ** (top - 1)) * signed(1));
  const withPower = (base: number) => [base, upToOverflow() / Math.log(base)];
  const one = (...draws: (() => unknown)[]) => draws.map((draw) => () => [draw()]);

  if (dtype.startsWith('complex')) {
    const onCircle = (angle: number, radius: number) => [radius * Math.cos(angle), radius * Math.sin(angle)];
    const wide = one(
      () => [any(), any()],
      () => beside(any()),
      () => onCircle(moderate(), nearOne()),
    );
    const near = one(
      () => [between(-80, 80), between(-80, 80)],
      () => [moderate() / 4, moderate() / 4],
    );
    const div = [
      () => [beside(any()), beside(any())],
      () => [beside(signed(2 ** (top - 1))), beside(size(top - 9))],
      () => [beside(size(-top - 20, -top)), beside(size(-top - 9, -top))],
    ];
    const exp = one(
      () => [upToOverflow() - 2, any()],
      () => [moderate() / 4, moderate()],
    );
    return {
      abs: wide,
      sqrt: wide,
      log: wide,
      angle: wide,
      sign: wide,
      div,
      exp,
      sin: near,
      cos: near,
      sinh: near,
      cosh: near,
    };
  }
  const growing = one(any, moderate, upToOverflow, () => between(-2, 2));
  const logarithm = one(size, nearOne, () => between(0.25, 4));
  const periodic = one(any, moderate, nearQuarterTurn, () => signed(size(8, 48)));
  const arc = one(
    () => signed(size(-top, 0)),
    () => between(-1, 1),
    () => signed(1 - size(-precision, -1)),
  );
  const pairs = [() => [any(), any()], () => beside(any()), () => [between(-1, 1), between(-1, 1)]];
  const pow = [
    () => withPower(size()),
    () => withPower(nearOne()),
    () => withPower(between(0.5, 2)),
    () => [moderate(), Math.round(between(-9, 9))],
  ];
  return {
    ...{ exp: growing, expm1: growing, sinh: growing, cosh: growing, tanh: growing },
    ...{
      log: logarithm,
      log2: logarithm,
      log10: logarithm,
      log1p: one(
        size,
        () => signed(size(-60, 0)),
        () => between(-1, 3),
      ),
    },
    ...{
      sin: periodic,
      cos: periodic,
      tan: periodic,
      asin: arc,
      acos: arc,
      atan: one(any, moderate, () => between(-3, 3)),
    },
    ...{ atan2: pairs, hypot: pairs, mod: pairs, pow },
  };
}

export function samplesOf(dtype: DType, count: number, seed = 0): [OperationName, HostArray[]][] {
  return Object.entries(drawsOf(dtype, seed)).map(([name, draws]) => {
    const rows = Array.from({ length: count }, (_, index) => draws[index % draws.length]());
    const columns = rows[0].map((_, slot) => rows.map((row) => row[slot]));
    return [name as OperationName, columns.map((column) => arrayOf(dtype, column))];
  });
}

/** The true results from NumPy's long doubles, as the nearest float64 and what that misses. */
export function trueValues(name: OperationName, arrays: HostArray[]): HostArray[] {
  const operands = [...'ab'].slice(0, arrays.length).map((array) => `${array}.astype(np.result_type(${array}, 'g'))`);
  const exact = `np.${name === 'div' ? 'divide' : name}(${operands})`;
  const nearest = (of: string) => `(lambda x: x.astype('D' if np.iscomplexobj(x) else 'd'))(${of})`;
  const missed = `(lambda exact: ${nearest(`exact - ${nearest('exact')}`)})(${exact})`;
  return evaluateWithNumpy([nearest(exact), missed].map((expression) => ({ expression, arrays })));
}

/** The largest error in units in the last place, which for a complex value is that of its larger part. */
export function worstError(actual: HostArray, [nearest, missed]: HostArray[]): { ulps: number; index: number } {
  const { precision, top } = formatOf(actual.dtype);
  const rounded = precision === 24 ? Math.fround : Number;
  let worst = { ulps: 0, index: 0 };
  for (let index = 0; index < actual.shape[0]; index++) {
    const [found, wanted, rest] = [actual, nearest, missed].map((array) => partsAt(array, index));
    const exponent = Math.floor(Math.log2(Math.max(...wanted.map(Math.abs))));
    const ulp = 2 ** (Math.min(Math.max(exponent, 2 - top), 1023) + 1 - precision);
    const errors = found.map((part, k) => {
      if (!Number.isFinite(rounded(wanted[k]))) return Object.is(part, rounded(wanted[k])) ? 0 : Infinity;
      return Number.isNaN(part) ? Infinity : Math.abs(part - wanted[k] - rest[k]) / ulp;
    });
    if (Math.max(...errors) > worst.ulps) worst = { ulps: Math.max(...errors), index };
  }
  return worst;
}
