// Arrays that are made from numbers alone, from arguments that are not checked yet.
import { checkBoolean, checkChoice, checkInteger, show } from '../../core/arguments.js';
import { checkDType, DTYPE_INFO, isComplex, partDType, type DType } from '../../core/dtype.js';
import { invalidArgument } from '../../core/errors.js';
import { checkShape } from '../../core/shape.js';
import { inCOrder } from '../../core/strides.js';
import { broadcastTerm, cast, operate } from './operate.js';
import { isInexact, scalarTerm } from './scalars.js';
import { constant, counter, type Term } from './term.js';

const RANDOM_KINDS = ['uniform', 'normal'] as const;
const RANDOM_DTYPES = ['float32', 'float64', 'complex64', 'complex128'] as const;

/** Numbers take the default of `zeros`. */
function dtypeFor(value: unknown): DType {
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'bigint') return 'int64';
  return typeof value === 'object' ? 'complex64' : 'float32';
}

export function full(call: string, [shape, value, dtype]: readonly [unknown, unknown, unknown]): Term {
  return broadcastTerm(scalarTerm(call, value, checkDType(dtype ?? dtypeFor(value))), checkShape(shape));
}

function checkFinite(what: string, value: unknown): number {
  if (typeof value === 'number' && Number.isFinite(value)) return value;
  throw invalidArgument(`${what} must be a finite number, not ${show(value)}.`);
}

/** `start + index * step`, with every step rounded as NumPy's is. */
function ramp(count: number, start: number, step: number, dtype: 'int64' | 'float64'): Term {
  const index = cast(counter(inCOrder(checkShape(count))), dtype);
  return operate('add', [operate('mul', [index, step]), start]);
}

export function arange(call: string, details: readonly [unknown, unknown, unknown, unknown]): Term {
  const [start, stop, step] = [
    checkFinite('start', details[0]),
    checkFinite('stop', details[1]),
    checkFinite('step', details[2]),
  ];
  if (step === 0) throw invalidArgument('step cannot be 0. To repeat a value, use full.');
  const whole = [start, stop, step].every(Number.isSafeInteger);
  const dtype = checkDType(details[3] ?? (whole ? 'int64' : 'float64'));
  const count = Math.max(0, Math.ceil((stop - start) / step));
  if (count > 0) for (const end of [start, start + (count - 1) * step]) scalarTerm(call, end, dtype);
  return cast(whole ? ramp(count, start, step, 'int64') : ramp(count, start, start + step - start, 'float64'), dtype);
}

export function linspace(call: string, details: readonly [unknown, unknown, unknown, unknown, unknown]): Term {
  const [start, stop] = [checkFinite('start', details[0]), checkFinite('stop', details[1])];
  const count = checkInteger('count', details[2], 0);
  const steps = checkBoolean('endpoint', details[3]) ? count - 1 : count;
  const dtype = checkDType(details[4]);
  for (const end of steps < count ? [start, stop] : [start]) scalarTerm(call, end, dtype);
  let values = ramp(count, start, steps > 0 ? (stop - start) / steps : 0, 'float64');
  if (steps > 0 && steps < count) {
    values = operate('where', [operate('equal', [counter(inCOrder([count])), steps]), stop, values]);
  }
  return cast(isInexact(dtype) || dtype === 'bool' ? values : operate('floor', [values]), dtype);
}

/** Each value follows from the seed and its position alone. */
export function random(_: string, details: readonly [unknown, unknown, unknown, unknown]): Term {
  const shape = checkShape(details[0]);
  const kind = checkChoice('kind', details[1], RANDOM_KINDS);
  const given = details[2];
  const seed = constant(
    BigInt.asUintN(64, typeof given === 'bigint' ? given : BigInt(checkInteger('seed', given))),
    'uint64',
  );
  const dtype = checkChoice('dtype', details[3], RANDOM_DTYPES);
  const name = `${kind}${DTYPE_INFO[partDType(dtype)].bytes === 4 ? 32 : 64}` as const;
  const positions = inCOrder(shape);
  if (!isComplex(dtype)) return operate(name, [seed, counter(positions)]);
  const strides = positions.strides.map((stride) => 2 * stride);
  const parts = [0, 1].map((offset) => operate(name, [seed, counter({ shape, strides, offset })]));
  return operate('complex', parts);
}
