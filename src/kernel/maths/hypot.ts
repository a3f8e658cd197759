import { rarely } from '../control.js';
import type { Num } from '../num.js';

/** The length of (x, y), also where the squares overflow or vanish. */
export function hypot(x: Num, y: Num): Num {
  const [least, scale] = x.type === 'f32' ? [2 ** -100, 2 ** 90] : [2 ** -960, 2 ** 600];
  const squareOf = (a: Num, b: Num): Num => a.mulAdd(a, b.mul(b));
  const square = squareOf(x, y);
  function scaled(): Num {
    const small = square.less(1);
    const factor = small.select(x.like(scale), 1 / scale);
    const length = squareOf(x.mul(factor), y.mul(factor)).sqrt();
    const infinite = x.abs().equal(Infinity).or(y.abs().equal(Infinity));
    return length.mul(small.select(x.like(1 / scale), scale)).unless(infinite, Infinity);
  }
  return rarely(square.greater(least).and(square.less(Infinity)).not(), scaled, square.sqrt());
}
