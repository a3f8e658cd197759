// Rows for arithmetic.
import * as complex from '../maths/complex.js';
import { binary, NOT_FOR_BOOL, same } from './row.js';

export const ARITHMETIC = {
  add: binary({
    result: same,
    bool: (a, b) => a.or(b),
    integer: (a, b) => a.add(b),
    float: (a, b) => a.add(b),
    complex: (a, b) => ({ re: a.re.add(b.re), im: a.im.add(b.im) }),
  }),
  sub: binary({
    result: same,
    bool: NOT_FOR_BOOL,
    integer: (a, b) => a.sub(b),
    float: (a, b) => a.sub(b),
    complex: (a, b) => ({ re: a.re.sub(b.re), im: a.im.sub(b.im) }),
  }),
  mul: binary({
    result: same,
    bool: (a, b) => a.and(b),
    integer: (a, b) => a.mul(b),
    float: (a, b) => a.mul(b),
    complex: complex.mul,
  }),
};
