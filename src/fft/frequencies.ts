// Which frequency each bin stands for, and spectra put in the order of their frequencies.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { rolled } from '../array/runs.js';
import { checkArgumentCount, checkInteger, checkOptions, show } from '../core/arguments.js';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { compute, type Build } from '../device/compute.js';
import { arrayOf, consumeOption, operandOf, type DeviceArray } from '../device/device-array.js';
import { checkHostRoom } from '../device/host-memory.js';
import type { ConsumeOptions } from '../device/operation.js';
import { binCount, transformedAxes } from './steps.js';

export interface ShiftOptions extends ConsumeOptions {
  /** All by default. */
  axes?: number | readonly number[];
}

function binWidth(n: number, spacing: unknown): number {
  checkInteger('n', n, 1);
  if (typeof spacing === 'number' && Number.isFinite(spacing) && spacing !== 0) return 1 / (n * spacing);
  throw invalidArgument(`The sample spacing must be a number other than 0, such as 1 / rate, not ${show(spacing)}.`);
}

export function tabulate(count: number, valueAt: (index: number) => number): Float64Array {
  checkHostRoom(count * Float64Array.BYTES_PER_ELEMENT);
  let values: Float64Array;
  try {
    values = new Float64Array(count);
  } catch (cause) {
    const message = `Out of host memory: one Float64Array cannot hold ${count} values here. Use a shorter length.`;
    throw new PinlaneError('OUT_OF_MEMORY', message, { cause });
  }
  for (let index = 0; index < count; index++) values[index] = valueAt(index);
  return values;
}

/** The frequency of each bin of `fft`, for `n` samples that are `spacing` apart. */
export function fftfreq(n: number, spacing = 1): Float64Array {
  checkArgumentCount('fftfreq', arguments, 2, 'The second is the sample spacing.');
  const width = binWidth(n, spacing);
  return tabulate(n, (bin) => (2 * bin < n ? bin : bin - n) * width);
}

/** The frequency of each bin of `rfft`, for `n` samples that are `spacing` apart. */
export function rfftfreq(n: number, spacing = 1): Float64Array {
  checkArgumentCount('rfftfreq', arguments, 2, 'The second is the sample spacing.');
  const width = binWidth(n, spacing);
  return tabulate(binCount(n), (bin) => bin * width);
}

function rotate(call: string, array: DeviceArray, options: ShiftOptions, direction: 1 | -1): DeviceArray {
  const operands = [operandOf(call, array)];
  checkOptions(call, options, ['axes', 'consume']);
  const build: Build<unknown[]> = ([term], [given]) => {
    const axes = transformedAxes(given, term!.shape);
    const shifts = term!.shape.map((length, axis) => (axes.includes(axis) ? direction * Math.floor(length / 2) : 0));
    return rolled(term!, shifts);
  };
  return arrayOf(compute({ call, operands, details: [options.axes], build, consume: consumeOption(options) }));
}

/** Moves the zero frequency to the middle. */
export function fftshift(a: DeviceArray, options: ShiftOptions = {}): DeviceArray {
  checkArgumentCount('fftshift', arguments, 2);
  return rotate('fftshift', a, options, 1);
}

/** The inverse of `fftshift`. */
export function ifftshift(a: DeviceArray, options: ShiftOptions = {}): DeviceArray {
  checkArgumentCount('ifftshift', arguments, 2);
  return rotate('ifftshift', a, options, -1);
}
