// The inverses of sin, cos and tan.
import type { Num } from '../num.js';
import { HALF_PI, piecesOf } from './constants.js';
import { hasSignBit, pick, timesSignOf } from './format.js';
import { factorial, fitEach, oddSeriesAt } from './polynomial.js';

/** The terms after the first, in the square of an argument of 1/2 at most. */
const ATAN_TAIL = fitEach((k) => (-1) ** (k + 1) / (2 * k + 3), [0, 0.25], { f32: 5, f64: 12 });
const ASIN_TAIL = fitEach(
  (k) => factorial(2 * k + 2) / (4 ** (k + 1) * factorial(k + 1) ** 2 * (2 * k + 3)),
  [0, 0.25],
  {
    f32: 5,
    f64: 12,
  },
);

/** The first piece times a count of up to 4 is exact. */
const EIGHTH_TURN = { f32: piecesOf(HALF_PI / 2n, [22, 24]), f64: piecesOf(HALF_PI / 2n, [51, 53]) };

/** The angle eighths * pi / 4 + rest, which is rounded only at the end. */
interface Angle {
  readonly eighths: Num;
  readonly rest: Num;
}

/** Where the condition holds, that many eighths of a turn less the angle. */
function mirror({ eighths, rest }: Angle, condition: Num, from: number): Angle {
  return {
    eighths: eighths.unless(condition, eighths.like(from).sub(eighths)),
    rest: rest.unless(condition, rest.neg()),
  };
}

function radians({ eighths, rest }: Angle): Num {
  return pick(rest, EIGHTH_TURN).reduceRight((sum, piece) => eighths.mulAdd(piece, sum), rest);
}

export function atan2(y: Num, x: Num): Num {
  const [across, up] = [x.abs(), y.abs()];
  const steep = up.greater(across);
  const [small, large] = [steep.select(across, up), steep.select(up, across)];
  // Near the diagonal the angle is measured from there. Halving keeps the sum finite.
  const diagonal = small.add(small).greater(large).or(small.equal(Infinity));
  const scale = large.greater(1).select(x.like(0.5), 1);
  const numerator = small.unless(diagonal, small.sub(large).mul(scale));
  const denominator = large.unless(diagonal, small.mulAdd(scale, large.mul(scale)));
  const slope = numerator.div(denominator).unless(small.equal(large), 0);
  const inOctant = { eighths: diagonal.select(x.like(1), 0), rest: oddSeriesAt(slope, ATAN_TAIL) };
  return timesSignOf(radians(mirror(mirror(inOctant, steep, 2), hasSignBit(x), 4)), y);
}

export function atan(x: Num): Num {
  return atan2(x, x.like(1));
}

/** asin(|x|). Above 1/2 it is pi / 2 - 2 * asin(sqrt((1 - |x|) / 2)). */
function arcsineOfSize(x: Num): Angle {
  const size = x.abs();
  const steep = size.greater(0.5);
  const square = steep.select(size.mulAdd(-0.5, 0.5), size.mul(size));
  const arc = oddSeriesAt(steep.select(square.sqrt(), size), ASIN_TAIL, square);
  return { eighths: steep.select(x.like(2), 0), rest: arc.unless(steep, arc.mul(-2)) };
}

export function asin(x: Num): Num {
  return timesSignOf(radians(arcsineOfSize(x)), x);
}

export function acos(x: Num): Num {
  const { eighths, rest } = arcsineOfSize(x);
  return radians({ eighths: x.like(2).sub(timesSignOf(eighths, x)), rest: timesSignOf(rest, x).neg() });
}
