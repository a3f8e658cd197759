// Complex arithmetic.
import type { Complex } from '../quantity.js';

/** Without fused steps it commutes, has the same bits on every back end, and is real for a value and its conjugate. */
export function mul(a: Complex, b: Complex): Complex {
  return { re: a.re.mul(b.re).sub(a.im.mul(b.im)), im: a.re.mul(b.im).add(a.im.mul(b.re)) };
}
