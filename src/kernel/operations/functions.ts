// Rows for functions whose results are floats.
import { acos, asin, atan, atan2 } from '../maths/arcs.js';
import * as complex from '../maths/complex-functions.js';
import { eachPart, sqrt } from '../maths/complex.js';
import { cosh, exp, expm1, sinh, tanh } from '../maths/exponential.js';
import { hypot } from '../maths/hypot.js';
import { log, log10, log1p, log2 } from '../maths/logarithm.js';
import { cos, sin, tan } from '../maths/trigonometry.js';
import type { Complex } from '../quantity.js';
import { binary, NOT_FOR_COMPLEX, same, TO_FLOAT, unary } from './row.js';

const IN_FLOATS = { result: same, bool: TO_FLOAT, integer: TO_FLOAT };

function logTimes(factor: number): (z: Complex) => Complex {
  return (z) => eachPart(complex.log(z), (part) => part.mul(factor));
}

export const FUNCTIONS = {
  sqrt: unary({ ...IN_FLOATS, float: (a) => a.sqrt(), complex: sqrt }),
  hypot: binary({ ...IN_FLOATS, float: hypot, complex: NOT_FOR_COMPLEX }),
  exp: unary({ ...IN_FLOATS, float: exp, complex: complex.exp }),
  expm1: unary({ ...IN_FLOATS, float: expm1, complex: { wayOut: 'Use sub(exp(a), 1).' } }),
  log: unary({ ...IN_FLOATS, float: log, complex: complex.log }),
  log1p: unary({ ...IN_FLOATS, float: log1p, complex: { wayOut: 'Use log(add(a, 1)).' } }),
  log2: unary({ ...IN_FLOATS, float: log2, complex: logTimes(Math.LOG2E) }),
  log10: unary({ ...IN_FLOATS, float: log10, complex: logTimes(Math.LOG10E) }),
  sin: unary({ ...IN_FLOATS, float: sin, complex: complex.sin }),
  cos: unary({ ...IN_FLOATS, float: cos, complex: complex.cos }),
  tan: unary({ ...IN_FLOATS, float: tan, complex: { wayOut: 'Use div(sin(a), cos(a)).' } }),
  asin: unary({ ...IN_FLOATS, float: asin, complex: NOT_FOR_COMPLEX }),
  acos: unary({ ...IN_FLOATS, float: acos, complex: NOT_FOR_COMPLEX }),
  atan: unary({ ...IN_FLOATS, float: atan, complex: NOT_FOR_COMPLEX }),
  atan2: binary({ ...IN_FLOATS, float: atan2, complex: { wayOut: 'Use angle(a) for the phase.' } }),
  sinh: unary({ ...IN_FLOATS, float: sinh, complex: complex.sinh }),
  cosh: unary({ ...IN_FLOATS, float: cosh, complex: complex.cosh }),
  tanh: unary({ ...IN_FLOATS, float: tanh, complex: { wayOut: 'Use div(sinh(a), cosh(a)).' } }),
};
