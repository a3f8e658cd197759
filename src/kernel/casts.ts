// Conversions between dtypes.
import { DTYPE_INFO, isComplex, partDType, type DType } from '../core/dtype.js';
import { rarely } from './control.js';
import { machineOf } from './element.js';
import { constant, Num } from './num.js';
import type { Quantity } from './quantity.js';

/** Gives an integer the dtype's signedness, and wraps it around to a narrow dtype's range. Others stay as they are. */
export function wrapAround(value: Num, dtype: DType): Num {
  const { kind, bytes } = DTYPE_INFO[dtype];
  if (kind !== 'int' && kind !== 'uint') return value;
  const integer = value.asUnsigned(kind === 'uint');
  const spareBits = 32 - 8 * bytes;
  if (spareBits <= 0) return integer;
  return kind === 'uint' ? integer.and(2 ** (8 * bytes) - 1) : integer.shiftLeft(spareBits).shiftRight(spareBits);
}

/** Towards zero, and then around as an integer would go. A NaN or an infinity gives 0. */
function floatToInteger(value: Num, dtype: DType): Num {
  const machine = machineOf(dtype);
  const period = machine === 'i64' ? 2 ** 64 : 2 ** 32;
  function withinRange(): Num {
    const whole = value.unary('trunc');
    const periods = whole.mul(1 / period).unary('round');
    const rest = periods.mulAdd(-period, whole);
    return rest.unless(rest.equal(period / 2), -period / 2);
  }
  return rarely(value.abs().greaterEqual(period / 2), withinRange, value).convert(machine);
}

function castReal(value: Num, from: DType, to: DType): Num {
  if (from === to) return value;
  if (to === 'bool') return value.notEqual(0);
  const machine = machineOf(to);
  if (from === 'bool') return value.select(constant(value.arithmetic, machine, 1), 0).asUnsigned(to.startsWith('u'));
  if (DTYPE_INFO[to].kind !== 'float')
    return wrapAround(value.isFloat ? floatToInteger(value, to) : value.convert(machine), to);
  // A narrow integer reads the same with a sign, which processors convert faster.
  return (DTYPE_INFO[from].bytes < 4 ? value.asUnsigned(false) : value).convert(machine);
}

export function cast(value: Quantity, from: DType, to: DType): Quantity {
  const castPart = (part: Num): Num => castReal(part, partDType(from), partDType(to));
  if (value instanceof Num) {
    const re = castPart(value);
    return isComplex(to) ? { re, im: re.like(0) } : re;
  }
  if (to === 'bool') return castPart(value.re).or(castPart(value.im));
  return isComplex(to) ? { re: castPart(value.re), im: castPart(value.im) } : castPart(value.re);
}
