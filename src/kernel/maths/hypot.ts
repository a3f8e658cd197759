// The length of a pair of values, also where their squares overflow or vanish.
import { rarely } from '../control.js';
import type { Num } from '../num.js';
import type { Complex } from '../quantity.js';
import { isInfinite, pick, type PerFormat } from './format.js';

/** Sizes above 2 ** `bound` are divided by 2 ** `shift`, and those below its inverse are multiplied by it. */
type Range = PerFormat<{ readonly bound: number; readonly shift: number }>;

/** The shifts are even, so that they have exact roots. */
const SAFE_TO_SQUARE: Range = { f32: { bound: 40, shift: 100 }, f64: { bound: 400, shift: 700 } };

interface Rescaled extends Complex {
  /** `of` the power of two that the value was multiplied by. */
  readonly byFactor: (of: (factor: number) => number) => Num;
}

export function rescale({ re, im }: Complex, range = SAFE_TO_SQUARE): Rescaled {
  const { bound, shift } = pick(re, range);
  const size = re.abs().add(im.abs());
  const [large, small] = [size.greater(2 ** bound), size.less(2 ** -bound)];
  const byFactor: Rescaled['byFactor'] = (of) =>
    large.select(re.like(of(2 ** -shift)), small.select(re.like(of(2 ** shift)), of(1)));
  const factor = byFactor((itself) => itself);
  return { re: re.mul(factor), im: im.mul(factor), byFactor };
}

export function squaredLength({ re, im }: Complex): Num {
  return re.mulAdd(re, im.mul(im));
}

/** Such a value is infinitely long even if its other part is a NaN. */
export function hasInfinity({ re, im }: Complex): Num {
  return isInfinite(re).or(isInfinite(im));
}

export function hypot(re: Num, im: Num): Num {
  function extreme(): Num {
    const scaled = rescale({ re, im });
    const length = squaredLength(scaled).sqrt();
    return length.mul(scaled.byFactor((factor) => 1 / factor)).unless(hasInfinity({ re, im }), Infinity);
  }
  const square = squaredLength({ re, im });
  const safe = square.greater(pick(re, { f32: 2 ** -100, f64: 2 ** -960 })).and(square.less(Infinity));
  return rarely(safe.not(), extreme, square.sqrt());
}
