// The elementwise operations, with NumPy's broadcasting and result dtypes.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkOptions } from '../core/arguments.js';
import { checkDType, type DType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { compute } from '../device/compute.js';
import { arrayOf, consumeOption, operandOf, type DeviceArray } from '../device/device-array.js';
import { converted, operate } from '../device/terms/operate.js';
import { isInexact, isScalar, overflows, type Scalar } from '../device/terms/scalars.js';
import type { Term } from '../device/terms/term.js';
import { binary, elementwise, unary, type ElementwiseOptions, type Formula } from './elementwise.js';

const power: Formula = (operands) => {
  const [base, exponent] = operands as [Term | Scalar, Term | Scalar];
  if (isScalar(base) || !isScalar(exponent)) return operate('pow', operands);
  if (exponent === 2 && base.dtype !== 'bool') return operate('square', [base]);
  const result = operate('pow', operands);
  if (isInexact(result.dtype) || Number(exponent) >= 0) return result;
  throw invalidArgument(`pow cannot raise ${base.dtype} to a negative power. Use astype(a, 'float64') first.`);
};

/** `a + b`. */
export const add = binary('add');
/** `a - b`. */
export const sub = binary('sub');
/** `a * b`. */
export const mul = binary('mul');
/** `a / b`, which gives floats for integers too. */
export const div = binary('div');
/** `a ** b`. */
export const pow = binary('pow', power);
/** The remainder, with the sign of `b` as in NumPy and MATLAB, and unlike JavaScript's `%`. */
export const mod = binary('mod');
/** The smaller of each pair, or NaN if either is. */
export const minimum = binary('minimum');
/** The larger of each pair, or NaN if either is. */
export const maximum = binary('maximum');
/** `sqrt(a * a + b * b)`, with no overflow on the way. */
export const hypot = binary('hypot');
/** The angle of the point whose y is `a` and whose x is `b`. */
export const atan2 = binary('atan2');
/** Joins real parts `a` and imaginary parts `b`. */
export const complex = binary('complex');

export const negative = unary('negative');
export const square = unary('square');
export const sqrt = unary('sqrt');
export const sign = unary('sign');
export const floor = unary('floor');
export const ceil = unary('ceil');
/** To the nearest whole number, and to the even one on a tie. */
export const round = unary('round');
/** The magnitude, which is real for complex values too. */
export const abs = unary('abs');
export const conj = unary('conj');
export const real = unary('real');
/** Zeros for a real array. */
export const imag = unary('imag');
/** The phase, from -π to π. */
export const angle = unary('angle');

export const exp = unary('exp');
/** `exp(a) - 1`, accurate near 0. */
export const expm1 = unary('expm1');
export const log = unary('log');
/** `log(1 + a)`, accurate near 0. */
export const log1p = unary('log1p');
export const log2 = unary('log2');
export const log10 = unary('log10');
export const sin = unary('sin');
export const cos = unary('cos');
export const tan = unary('tan');
export const asin = unary('asin');
export const acos = unary('acos');
export const atan = unary('atan');
export const sinh = unary('sinh');
export const cosh = unary('cosh');
export const tanh = unary('tanh');

export const equal = binary('equal');
export const notEqual = binary('notEqual');
export const less = binary('less');
export const lessEqual = binary('lessEqual');
export const greater = binary('greater');
export const greaterEqual = binary('greaterEqual');
export const logicalAnd = binary('logicalAnd');
export const logicalOr = binary('logicalOr');
export const logicalNot = unary('logicalNot');
export const isnan = unary('isnan');
export const isfinite = unary('isfinite');

/** `a` where the condition holds, and `b` elsewhere. */
export function where(
  condition: DeviceArray | boolean,
  a: DeviceArray | Scalar,
  b: DeviceArray | Scalar,
  options: ElementwiseOptions = {},
): DeviceArray {
  checkArgumentCount('where', arguments, 4);
  return elementwise('where', [condition, a, b], options, (operands) => operate('where', operands));
}

const clipping: Formula = (operands) => {
  const [a, low, high, hasLow, hasHigh] = operands as [Term, Term | Scalar, Term | Scalar, boolean, boolean];
  // An integer bound past the dtype's own range holds already.
  const binds = (bound: Term | Scalar, side: number): boolean =>
    !isScalar(bound) || !overflows(bound, a.dtype) || Math.sign(Number(bound)) !== side;
  const [below, above] = [hasLow && binds(low, -1), hasHigh && binds(high, 1)];
  if (below && above) return operate('clip', [a, low, high]);
  if (below) return operate('maximum', [a, low], 'clip');
  return above ? operate('minimum', [a, high], 'clip') : converted(a, a.dtype);
};

/** Keeps values from `low` to `high`. `null` is no bound. */
export function clip(
  a: DeviceArray,
  low: DeviceArray | Scalar | null | undefined,
  high?: DeviceArray | Scalar | null,
  options: ElementwiseOptions = {},
): DeviceArray {
  checkArgumentCount('clip', arguments, 4);
  operandOf('clip', a);
  const given = [low, high].map((bound) => bound !== null && bound !== undefined);
  return elementwise('clip', [a, low ?? 0, high ?? 0, ...given], options, clipping);
}

/** Converts as NumPy does: towards zero for integers, and without the imaginary part for a real dtype. */
export function astype(a: DeviceArray, dtype: DType, options: ElementwiseOptions = {}): DeviceArray {
  checkArgumentCount('astype', arguments, 3);
  const operands = [operandOf('astype', a)];
  checkOptions('astype', options, ['consume']);
  const build = ([term]: readonly Term[], [wanted]: readonly unknown[]): Term => converted(term!, checkDType(wanted));
  return arrayOf(compute({ call: 'astype', operands, details: [dtype], build, consume: consumeOption(options) }));
}

export { sub as subtract, mul as multiply, div as divide };
