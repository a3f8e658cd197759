// Which frequency each bin stands for, and spectra put in the order of their frequencies.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkInteger, checkOptions, show } from '../core/arguments.js';
import { itemSize } from '../core/dtype.js';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { contiguousStrides } from '../core/shape.js';
import { collapse } from '../device/broadcast.js';
import { liveArray, type DeviceArray } from '../device/device-array.js';
import { elementwisePass, unaryPlan } from '../device/elementwise-pass.js';
import { checkHostRoom } from '../device/host-memory.js';
import { runOperation, type ConsumeOptions, type Pass } from '../device/operation.js';
import { binCount, checkAxes } from './steps.js';

export interface ShiftOptions extends ConsumeOptions {
  /** All by default. */
  axes?: number | readonly number[];
}

function binWidth(n: number, spacing: unknown): number {
  checkInteger('n', n, 1);
  if (typeof spacing === 'number' && Number.isFinite(spacing) && spacing !== 0) return 1 / (n * spacing);
  throw invalidArgument(`The sample spacing must be a number other than 0, such as 1 / rate, not ${show(spacing)}.`);
}

function tabulate(count: number, frequency: (bin: number) => number): Float64Array {
  checkHostRoom(count * Float64Array.BYTES_PER_ELEMENT);
  let values: Float64Array;
  try {
    values = new Float64Array(count);
  } catch (cause) {
    const message = `Out of host memory: one Float64Array cannot hold ${count} frequencies here. Use a shorter length.`;
    throw new PinlaneError('OUT_OF_MEMORY', message, { cause });
  }
  for (let bin = 0; bin < count; bin++) values[bin] = frequency(bin);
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

function rotate(
  call: string,
  array: DeviceArray,
  options: ShiftOptions,
  half: (length: number) => number,
): DeviceArray {
  const input = liveArray(call, array);
  checkOptions(call, options, ['axes', 'consume']);
  const { shape, dtype, bytes } = input.view;
  const axes = checkAxes(options.axes, shape);
  const shifts = shape.map((length, axis) => (axes.includes(axis) ? half(length / 2) % length : 0));
  function passes(inPlace: boolean, limit: number): Pass[] {
    const walk = collapse(shape, [contiguousStrides(shape)], shifts);
    const plan = unaryPlan('copy', bytes / itemSize(dtype), dtype, dtype);
    const operands = (address: number): ReturnType<typeof plan.operands> => [
      { address, dtype, strides: walk.strides[0]! },
    ];
    return [
      elementwisePass(
        input.engine.backend,
        { ...plan, shape: walk.shape, shifts: walk.shifts, operands },
        inPlace,
        limit,
      ),
    ];
  }
  const obstacle = 'a shift moves every value at once';
  return runOperation({ call, input, consume: options.consume, shape, dtype, obstacle, passes });
}

/** Moves the zero frequency to the middle. */
export function fftshift(a: DeviceArray, options: ShiftOptions = {}): DeviceArray {
  checkArgumentCount('fftshift', arguments, 2);
  return rotate('fftshift', a, options, Math.ceil);
}

/** The inverse of `fftshift`. */
export function ifftshift(a: DeviceArray, options: ShiftOptions = {}): DeviceArray {
  checkArgumentCount('ifftshift', arguments, 2);
  return rotate('ifftshift', a, options, Math.floor);
}
