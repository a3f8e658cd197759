// Rows that take a complex value apart, or put one together.
import { partDType } from '../../core/dtype.js';
import { atan2 } from '../maths/arcs.js';
import { hypot } from '../maths/hypot.js';
import { promote } from '../promotion.js';
import { binary, convertTo, NOT_FOR_COMPLEX, same, TO_FLOAT, unary } from './row.js';

export const PARTS = {
  abs: unary({
    result: partDType,
    bool: same,
    integer: (a) => (a.unsigned ? a : a.abs()),
    float: (a) => a.abs(),
    complex: ({ re, im }) => hypot(re, im),
  }),
  conj: unary({
    result: same,
    bool: convertTo('int8'),
    integer: same,
    float: same,
    complex: ({ re, im }) => ({ re, im: im.neg() }),
  }),
  real: unary({ result: partDType, bool: same, integer: same, float: same, complex: ({ re }) => re }),
  imag: unary({
    result: partDType,
    bool: (a) => a.like(false),
    integer: (a) => a.like(0),
    float: (a) => a.like(0),
    complex: ({ im }) => im,
  }),
  angle: unary({
    result: partDType,
    bool: convertTo('float64'),
    integer: TO_FLOAT,
    float: (a) => atan2(a.like(0), a),
    complex: ({ re, im }) => atan2(im, re),
  }),
  complex: binary({
    result: (dtype) => promote(dtype, 'complex64'),
    bool: TO_FLOAT,
    integer: TO_FLOAT,
    float: (re, im) => ({ re, im }),
    complex: NOT_FOR_COMPLEX,
  }),
};
