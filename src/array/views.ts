// Views: they share their array's memory, and copy nothing.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkInteger, checkOptions, show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { checkAxes, checkAxis, checkShape, formatShape, type Shape } from '../core/shape.js';
import { broadcast, rearranged, sliced, windowed, type Restride } from '../core/strides.js';
import { computeView } from '../device/compute.js';
import { arrayOf, operandOf, type DeviceArray } from '../device/device-array.js';
import { restride } from '../device/terms/term.js';

export interface AxesOptions {
  /** One axis or several. Negative ones count from the end. */
  axis?: number | readonly number[] | null;
}

export interface WindowOptions {
  /** The last by default. */
  axis?: number;
  /** From the start of one window to that of the next; 1 by default. */
  step?: number;
}

/** `choose` checks the details against the array's shape. */
function view(
  call: string,
  a: DeviceArray,
  details: unknown[],
  choose: (shape: Shape, details: unknown[]) => Restride,
): DeviceArray {
  return arrayOf(
    computeView(call, operandOf(call, a), details, (term, kept) => restride(term, choose(term.shape, kept))),
  );
}

function axesOr(axis: unknown, shape: Shape, otherwise: number[]): number[] {
  return axis === undefined || axis === null ? otherwise : checkAxes(axis, shape);
}

/** Axis i of the result is axis `axes[i]` of `a`. By default their order is reversed. */
export function transpose(a: DeviceArray, axes?: readonly number[]): DeviceArray {
  checkArgumentCount('transpose', arguments, 2, 'Give the axes as one list.');
  return view('transpose', a, [axes], (shape, [given]) => {
    const order = axesOr(given, shape, [...shape.keys()].reverse());
    if (order.length === shape.length) return (each) => rearranged(each, order);
    throw invalidArgument(`transpose needs a list of all the axes of ${formatShape(shape)}, not ${show(given)}.`);
  });
}

/** Reverses some axes, or by default all. */
export function flip(a: DeviceArray, options: AxesOptions = {}): DeviceArray {
  checkArgumentCount('flip', arguments, 2);
  checkOptions('flip', options, ['axis']);
  return view('flip', a, [options.axis], (shape, [given]) => {
    const axes = axesOr(given, shape, [...shape.keys()]);
    return (each) =>
      axes.reduce((part, axis) => sliced(part, axis, Math.max(0, shape[axis]! - 1), shape[axis]!, -1), each);
  });
}

/** Drops some axes of length 1, or by default all. */
export function squeeze(a: DeviceArray, options: AxesOptions = {}): DeviceArray {
  checkArgumentCount('squeeze', arguments, 2);
  checkOptions('squeeze', options, ['axis']);
  return view('squeeze', a, [options.axis], (shape, [given]) => {
    const axes = [...shape.keys()];
    const single = axes.filter((axis) => shape[axis] === 1);
    const dropped = axesOr(given, shape, single);
    const kept = axes.filter((axis) => !dropped.includes(axis));
    const long = dropped.find((axis) => !single.includes(axis));
    if (long === undefined) return (each) => rearranged(each, kept);
    throw invalidArgument(
      `squeeze drops axes of length 1, and axis ${long} of ${formatShape(shape)} is none. Slice it first.`,
    );
  });
}

/** The view with new axes of length 1, at these places of the result. */
export function withNewAxes(shape: Shape, places: unknown): Restride {
  const result = checkShape([...shape, ...[places].flat().map(() => 1)]);
  const added = checkAxes(places, result);
  let next = 0;
  const axes = result.map((_, axis) => (added.includes(axis) ? undefined : next++));
  return (each) => rearranged(each, axes);
}

/** Adds axes of length 1, at these places of the result. */
export function expandDims(a: DeviceArray, axis: number | readonly number[]): DeviceArray {
  checkArgumentCount('expandDims', arguments, 2, 'Give several axes as one list.');
  return view('expandDims', a, [axis], (shape, [places]) => withNewAxes(shape, places));
}

/** Repeats `a` to fill a shape, without taking memory. */
export function broadcastTo(a: DeviceArray, shape: Shape | number): DeviceArray {
  checkArgumentCount('broadcastTo', arguments, 2, 'Give the lengths as one list.');
  return view('broadcastTo', a, [shape], (from, [given]) => {
    const to = checkShape(given);
    const added = to.length - from.length;
    if (added >= 0 && from.every((length, axis) => length === 1 || length === to[axis + added]))
      return (each) => broadcast(each, to);
    throw invalidArgument(
      `broadcastTo cannot make ${formatShape(to)} of ${formatShape(from)}: counted from the end, each length must stay ` +
        'as it is or be 1. Reshape the array first.',
    );
  });
}

/** Windows of `size` values along an axis, which may overlap. That axis counts them, and a new last axis runs through each. */
export function slidingWindow(a: DeviceArray, size: number, options: WindowOptions = {}): DeviceArray {
  checkArgumentCount('slidingWindow', arguments, 3);
  checkOptions('slidingWindow', options, ['axis', 'step']);
  return view('slidingWindow', a, [size, options.axis ?? -1, options.step ?? 1], (shape, given) => {
    const length = checkInteger('size', given[0], 0);
    const axis = checkAxis(given[1], shape);
    const step = checkInteger('step', given[2], 1);
    if (length <= shape[axis]!) return (each) => windowed(each, axis, length, step);
    throw invalidArgument(
      `A window of ${length} is longer than axis ${axis} of ${formatShape(shape)}. Pad the array first.`,
    );
  });
}
