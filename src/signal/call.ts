// What all signal functions do around their work, and the arguments that several of them take.
import { show } from '../core/arguments.js';
import { isComplex, type DType } from '../core/dtype.js';
import { hasCode, invalidArgument, PinlaneError } from '../core/errors.js';
import { checkAxis, formatShape, type ArrayType } from '../core/shape.js';
import { checkSameDevice } from '../device/compute.js';
import { copy } from '../device/copy.js';
import { DeviceArray, operandOf } from '../device/device-array.js';
import { isTraced, Tracing } from '../device/tracing.js';
import { promote } from '../kernel/promotion.js';

/** Values along one axis: on the device, or on the host. */
export type Values = DeviceArray | Float64Array | Float32Array | readonly number[];

/** Checks that these are live arrays of one device. */
export function checkArrays(call: string, ...arrays: unknown[]): void {
  const homes = arrays
    .map((array) => operandOf(call, array))
    .map((each) => (isTraced(each) ? each.tracing.home : each));
  for (const home of homes) checkSameDevice(call, homes[0]!, home);
}

/** The position of an axis that must have values. */
export function checkSignalAxis(call: string, a: ArrayType, given: unknown): number {
  const axis = checkAxis(given, a.shape);
  if (a.shape[axis]! > 0) return axis;
  throw invalidArgument(`${call} needs at least one value along axis ${axis}, and ${formatShape(a.shape)} has none.`);
}

/** The dtype in which `scipy.fft` transforms these values. */
export function transformedAs(dtype: DType): DType {
  return promote(dtype, dtype === 'float32' || dtype === 'complex64' ? 'float32' : 'float64');
}

/** Frees all that `work` makes but its result. A shortage names the user's call, and not one of its steps. */
export function asOneCall<Result>(call: string, a: DeviceArray, work: () => Result): Result {
  try {
    return a.device.scope(work);
  } catch (cause) {
    if (!hasCode(cause, 'OUT_OF_MEMORY')) throw cause;
    const message = cause.message.replace(/: .+? needs /, `: ${call} needs `).replace(/\n.+ (?=Dispose arrays)/, '\n');
    throw new PinlaneError('OUT_OF_MEMORY', message, { cause });
  }
}

export function isValues(given: unknown): given is Values {
  if (Array.isArray(given)) return typeof given[0] === 'number';
  return given instanceof DeviceArray || given instanceof Float64Array || given instanceof Float32Array;
}

/** Real values with one axis, on the device of `a`. Those of the host are queued, so later work finds them there. */
export function besideArray(call: string, what: string, values: Values, a: DeviceArray): DeviceArray {
  if (values instanceof DeviceArray) {
    checkArrays(call, a, values);
    if (values.ndim === 1 && values.size > 0 && !isComplex(values.dtype)) return values;
    const found = `${values.dtype} ${formatShape(values.shape)}`;
    throw invalidArgument(`${call} needs a ${what} of real values along one axis, not ${found}.`);
  }
  if (Tracing.current) throw invalidArgument(`Inside fuse, ${call} cannot upload its ${what}. Upload it first.`);
  if (values.length === 0 || Array.from<unknown>(values).some((value) => typeof value !== 'number')) {
    throw invalidArgument(`${call} needs a ${what} of one or more numbers, not ${show(values)}.`);
  }
  const uploaded = a.device.empty(values.length, values instanceof Float32Array ? 'float32' : 'float64');
  // It fails only with the device, which the work that reads it then reports.
  copy(uploaded, values instanceof Float32Array ? values.slice() : Float64Array.from(values)).catch(() => undefined);
  return uploaded;
}

/** Inside `fuse`, a table is then computed once, and not again wherever it is read. */
export function inMemory(table: DeviceArray): DeviceArray {
  return table.view(table.dtype);
}

/** One value for each position along an axis, as a view that broadcasts against an array of `rank` axes. */
export function alongAxis(table: DeviceArray, axis: number, rank: number): DeviceArray {
  return table.reshape([table.size, ...Array<number>(rank - axis - 1).fill(1)]);
}
