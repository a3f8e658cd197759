// sin, cos and tan.
import type { Num } from '../num.js';
import { flipSign } from './format.js';
import { factorial, fitEach, oddSeriesAt, polynomialAt, SERIES_TERMS } from './polynomial.js';
import { reduceAngle, type Reduced } from './quadrant.js';

/** A little more than (pi / 4) ** 2, since the count of quarter turns comes from a rounded product. */
const SQUARES = [0, 0.625] as const;

/** The coefficients of x, x ** 3 and so on, from tan' = 1 + tan ** 2. */
const TANGENT_SERIES = [1];
for (let k = 1; k <= SERIES_TERMS; k++)
  TANGENT_SERIES.push(TANGENT_SERIES.reduce((sum, term, i, all) => sum + term * all[k - 1 - i]!, 0) / (2 * k + 1));

/** The terms after the first, in the square of the angle. */
const SINE_TAIL = fitEach((k) => (-1) ** (k + 1) / factorial(2 * k + 3), SQUARES, { f32: 3, f64: 6 });
const COSINE_TAIL = fitEach((k) => (-1) ** (k + 1) / factorial(2 * k + 2), SQUARES, { f32: 3, f64: 7 });
const TANGENT_TAIL = fitEach((k) => TANGENT_SERIES[k + 1]!, SQUARES, { f32: 6, f64: 14 });

function isOdd(quadrant: Num): Num {
  return quadrant.and(1).notEqual(0);
}

/** The sine of the angle after that many more quarter turns. */
export function sinesOf({ quadrant, rest }: Reduced): (turned: 0 | 1) => Num {
  const square = rest.mul(rest);
  const sine = polynomialAt(square, SINE_TAIL).mulAdd(square, 1).mul(rest);
  const cosine = polynomialAt(square, COSINE_TAIL).mulAdd(square, 1);
  return (turned) => {
    const total = turned ? quadrant.add(1) : quadrant;
    return flipSign(isOdd(total).select(cosine, sine), total.shiftLeft(rest.width - 2));
  };
}

export function sin(x: Num): Num {
  return sinesOf(reduceAngle(x))(0);
}

export function cos(x: Num): Num {
  return sinesOf(reduceAngle(x))(1);
}

export function sinAndCos(x: Num): [Num, Num] {
  const sineAfter = sinesOf(reduceAngle(x));
  return [sineAfter(0), sineAfter(1)];
}

export function tan(x: Num): Num {
  const { quadrant, rest } = reduceAngle(x);
  const tangent = oddSeriesAt(rest, TANGENT_TAIL);
  return tangent.unless(isOdd(quadrant), x.like(-1).div(tangent));
}
