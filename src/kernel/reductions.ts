// The table of reductions.
import { DTYPE_INFO, isComplex, type DType } from '../core/dtype.js';
import type { Arithmetic, Machine, Value } from './arithmetic.js';
import { machineOf, type Element } from './element.js';
import { equal, hasNaN, less, maximum, minimum } from './maths/order.js';
import { constant, Num } from './num.js';
import { applyOperation } from './operations.js';
import { choose, elementOf, quantityOf, type Quantity } from './quantity.js';

/** `combine` commutes, and associates but for rounding. Of values that compare equal it may keep either. */
export interface Reducer<V> {
  readonly state: readonly Machine[];
  identity(): V[];
  lift(value: Element<V>, place?: V): V[];
  combine(a: V[], b: V[]): V[];
  result(state: V[]): Element<V>;
}

/** The real part, and the imaginary one where there is one. */
type Identity = (dtype: DType) => readonly [number | bigint, number | bigint];

type Row = { readonly identity: Identity } & (
  | { readonly combine: (a: Quantity, b: Quantity, dtype: DType) => Quantity }
  /** It finds the first place of the best value, or of a NaN. */
  | { readonly beats: (a: Quantity, b: Quantity) => Num }
);

function limits(dtype: DType): Record<'least' | 'greatest', number | bigint> {
  const { kind, bytes } = DTYPE_INFO[dtype];
  const count = kind === 'bool' ? 2n : 1n << BigInt(8 * bytes);
  if (kind === 'int') return { least: -count / 2n, greatest: count / 2n - 1n };
  return kind === 'uint' || kind === 'bool'
    ? { least: 0n, greatest: count - 1n }
    : { least: -Infinity, greatest: Infinity };
}

const least: Identity = (dtype) => [limits(dtype).least, -Infinity];
const greatest: Identity = (dtype) => [limits(dtype).greatest, Infinity];

const SUM: Row = { identity: () => [0, 0], combine: (a, b, dtype) => applyOperation('add', [a, b], dtype) };
const PRODUCT: Row = { identity: () => [1, 0], combine: (a, b, dtype) => applyOperation('mul', [a, b], dtype) };

const REDUCTIONS = {
  sum: SUM,
  prod: PRODUCT,
  min: { identity: greatest, combine: minimum },
  max: { identity: least, combine: maximum },
  argmin: { identity: greatest, beats: less },
  argmax: { identity: least, beats: (a, b) => less(b, a) },
  // These two take `bool`, whose sum is "or" and whose product is "and".
  any: SUM,
  all: PRODUCT,
} satisfies Record<string, Row>;

type ReductionName = keyof typeof REDUCTIONS;

/** `dtype` is that of the values. The result has it too, or is an `int64` place. */
export function reducerOf<V extends Value>(arithmetic: Arithmetic<V>, reduction: string, dtype: DType): Reducer<V> {
  const row: Row = REDUCTIONS[reduction as ReductionName];
  const machines = Array<Machine>(isComplex(dtype) ? 2 : 1).fill(machineOf(dtype));
  const valueOf = (state: V[]): Quantity => quantityOf(arithmetic, state.slice(0, machines.length), dtype);
  const identity = (): V[] =>
    machines.map((machine, part) => constant(arithmetic, machine, row.identity(dtype)[part]!).value as V);
  if ('combine' in row) {
    return {
      state: machines,
      identity,
      lift: (value) => [...value],
      combine: (a, b) => [...elementOf<V>(row.combine(valueOf(a), valueOf(b), dtype))],
      result: (state) => state,
    };
  }
  const placeOf = (state: V[]): Num => new Num(arithmetic, state.at(-1)!);
  return {
    state: [...machines, 'i64'],
    identity: () => [...identity(), arithmetic.constant('i64', limits('int64').greatest)],
    lift: (value, place) => [...value, place!],
    combine(a, b) {
      const [x, y] = [valueOf(a), valueOf(b)];
      const earlier = placeOf(a).less(placeOf(b));
      const byValue = row.beats(x, y).or(equal(x, y).and(earlier));
      const wins = machines[0]!.startsWith('f') ? byValue.or(hasNaN(x).and(earlier.or(hasNaN(y).not()))) : byValue;
      return [...elementOf<V>(choose(wins, x, y)), wins.select(placeOf(a), placeOf(b)).value as V];
    },
    result: (state) => state.slice(-1),
  };
}
