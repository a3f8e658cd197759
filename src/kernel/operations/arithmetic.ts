// Rows for arithmetic.
import { pow } from '../maths/complex-functions.js';
import * as complex from '../maths/complex.js';
import { maximum, minimum } from '../maths/order.js';
import { integerPower, realPower } from '../maths/power.js';
import { integerRemainder, realRemainder } from '../maths/remainder.js';
import type { Num } from '../num.js';
import type { Quantity } from '../quantity.js';
import {
  binary,
  convertTo,
  forEveryKind,
  NOT_FOR_BOOL,
  NOT_FOR_COMPLEX,
  same,
  ternary,
  TO_FLOAT,
  unary,
} from './row.js';

/** Either zero gives +0, and a NaN stays. */
function sign(a: Num): Num {
  return a.abs().unless(a.greater(0), 1).unless(a.less(0), -1);
}

function clip(a: Quantity, least: Quantity, greatest: Quantity): Quantity {
  return minimum(maximum(a, least), greatest);
}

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
  div: binary({
    result: same,
    bool: convertTo('float64'),
    integer: convertTo('float64'),
    float: (a, b) => a.div(b),
    complex: complex.div,
  }),
  pow: binary({ result: same, bool: convertTo('int8'), integer: integerPower, float: realPower, complex: pow }),
  mod: binary({
    result: same,
    bool: convertTo('int8'),
    integer: integerRemainder,
    float: realRemainder,
    complex: NOT_FOR_COMPLEX,
  }),
  negative: unary({
    result: same,
    bool: { wayOut: 'Use logicalNot(a).' },
    integer: (a) => a.neg(),
    float: (a) => a.neg(),
    complex: (a) => complex.eachPart(a, (part) => part.neg()),
  }),
  square: unary({
    result: same,
    bool: convertTo('int8'),
    integer: (a) => a.mul(a),
    float: (a) => a.mul(a),
    complex: (a) => complex.mul(a, a),
  }),
  sign: unary({ result: same, bool: NOT_FOR_BOOL, integer: sign, float: sign, complex: complex.sign }),
  floor: unary({ result: same, bool: same, integer: same, float: (a) => a.unary('floor'), complex: NOT_FOR_COMPLEX }),
  ceil: unary({ result: same, bool: same, integer: same, float: (a) => a.unary('ceil'), complex: NOT_FOR_COMPLEX }),
  round: unary({
    result: same,
    bool: TO_FLOAT,
    integer: same,
    float: (a) => a.unary('round'),
    complex: (a) => complex.eachPart(a, (part) => part.unary('round')),
  }),
  minimum: binary({ result: same, ...forEveryKind(minimum) }),
  maximum: binary({ result: same, ...forEveryKind(maximum) }),
  clip: ternary({ result: same, ...forEveryKind(clip) }),
};
