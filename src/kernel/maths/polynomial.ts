// Short polynomials, derived from power series.
import type { Num } from '../num.js';
import { pick, type PerFormat } from './format.js';

/** Coefficients, from the constant term up. */
type Polynomial = readonly number[];

type Term = (k: number) => number;
type Interval = readonly [number, number];

/** Every series here has converged by then. */
export const SERIES_TERMS = 48;

export function factorial(n: number): number {
  return n < 2 ? 1 : n * factorial(n - 1);
}

/**
 * Chebyshev's points. On an interval from 0 the polynomial is one that its user multiplies by the variable. That product
 * has no error at 0, so 0 counts as one more point.
 */
function pointsIn([from, to]: Interval, count: number): number[] {
  const all = from === 0 ? count + 1 : count;
  const points = Array.from({ length: all }, (_, k) => -Math.cos((Math.PI * (k + 0.5)) / all));
  const start = from === 0 ? points.shift()! : -1;
  return points.map((point) => from + ((to - from) * (point - start)) / (1 - start));
}

/** The polynomial that agrees with a series at these points: its remainder by the one that has them as roots. */
function interpolate(series: readonly number[], points: readonly number[]): number[] {
  let divisor = [1];
  for (const point of points) divisor = [0, ...divisor].map((lower, k) => lower - point * (divisor[k] ?? 0));
  const rest = [...series];
  while (rest.length > points.length) {
    const leading = rest.pop()!;
    for (let k = 0; k < points.length; k++) rest[rest.length - points.length + k]! -= leading * divisor[k]!;
  }
  return rest;
}

/** Nearly the best polynomial of this length for the series whose coefficient of x ** k is `term(k)`. */
export function fit(term: Term, interval: Interval, length: number): Polynomial {
  const series = Array.from({ length: SERIES_TERMS }, (_, k) => term(k));
  return interpolate(series, pointsIn(interval, length));
}

export function fitEach(term: Term, interval: Interval, lengths: PerFormat<number>): PerFormat<Polynomial> {
  return { f32: fit(term, interval, lengths.f32), f64: fit(term, interval, lengths.f64) };
}

export function polynomialAt(x: Num, polynomial: Polynomial | PerFormat<Polynomial>): Num {
  const [highest, ...others] = ('f32' in polynomial ? pick(x, polynomial) : polynomial).toReversed();
  return others.reduce((sum, coefficient) => sum.mulAdd(x, coefficient), x.like(highest!));
}

/** x + x ** 3 * tail(x ** 2). A negative tail turns -0 into +0. */
export function oddSeriesAt(x: Num, tail: PerFormat<Polynomial>, square = x.mul(x)): Num {
  return polynomialAt(square, tail).mul(square).mulAdd(x, x);
}
