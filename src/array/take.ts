// Values picked by their indices along an axis: whole ones, or fractions in between.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkInteger, checkOptions, show } from '../core/arguments.js';
import { DTYPE_INFO, isComplex, partDType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { checkAxis, checkShape, elementCount, formatShape } from '../core/shape.js';
import { rearranged, sliced } from '../core/strides.js';
import { compute, type Build } from '../device/compute.js';
import { arrayOf, DeviceArray, operandOf } from '../device/device-array.js';
import { cast, converted, gather, operate } from '../device/terms/operate.js';
import { isInexact } from '../device/terms/scalars.js';
import { inMemory, restride, type Stored, type Term } from '../device/terms/term.js';
import { flattened } from '../device/terms/views.js';
import { promote } from '../kernel/promotion.js';
import { fromRuns } from './runs.js';

/** A list is copied run by run, with a launch for each, so a long one is better uploaded. */
const MOST_LISTED = 2048;

function newAxes(count: number): undefined[] {
  return Array.from({ length: count }, () => undefined);
}

/** The view with `axis` held at 0, and `count` axes of length 1 in its place. */
function firstAlong(from: Stored, axis: number, count: number): Stored {
  const view = rearranged(
    from,
    [...from.shape.keys()].flatMap((each) => (each === axis ? newAxes(count) : [each])),
  );
  return { ...from, ...view, shape: checkShape(view.shape) };
}

/** So that they broadcast against the axes that follow them. */
function followedBy(indices: Term, count: number): Term {
  return restride(indices, (view) => rearranged(view, [...indices.shape.keys(), ...newAxes(count)]));
}

/** `indices` are `int64` values inside the axis, and their axes take its place. */
export function takeWithin(call: string, term: Term, indices: Term, axis: number): Term {
  const from = inMemory(term);
  const offsets = followedBy(operate('mul', [indices, from.strides[axis]!]), term.shape.length - axis - 1);
  return gather(call, firstAlong(from, axis, indices.shape.length), offsets);
}

function checkHasValues(call: string, term: Term, axis: number, wanted: Term): void {
  if (term.shape[axis]! > 0 || elementCount(wanted.shape) === 0) return;
  throw invalidArgument(`${call} needs values to pick from, and axis ${axis} of ${formatShape(term.shape)} has none.`);
}

/** The device cannot raise an error, so an index outside the axis gives a value that shows it. */
function takeAny(term: Term, given: Term, axis: number): Term {
  const { kind } = DTYPE_INFO[given.dtype];
  if (kind !== 'int' && kind !== 'uint') {
    throw invalidArgument(`take needs indices that are integers, not ${given.dtype}. Use astype, where or interp.`);
  }
  checkHasValues('take', term, axis, given);
  const length = term.shape[axis]!;
  const wide = cast(given, 'int64');
  const indices =
    kind === 'int' ? operate('where', [operate('less', [wide, 0]), operate('add', [wide, length]), wide]) : wide;
  const inside = operate('less', [cast(indices, 'uint64'), length]);
  const values = takeWithin('take', term, operate('where', [inside, indices, 0]), axis);
  const missing = isInexact(term.dtype) ? NaN : false;
  return operate('where', [followedBy(inside, term.shape.length - axis - 1), values, missing], 'take');
}

function takeListed(term: Term, given: unknown, axis: number): Term {
  const length = term.shape[axis]!;
  function checkIndex(value: unknown): number {
    const index = checkInteger('An index', value);
    if (index >= -length && index < length) return (index + length) % length;
    throw invalidArgument(
      `The index ${index} is outside axis ${axis} of ${formatShape(term.shape)}. Indices count from 0.`,
    );
  }
  if (!Array.isArray(given)) {
    const [index, others] = [checkIndex(given), [...term.shape.keys()].toSpliced(axis, 1)];
    const slab = restride(term, (view) => rearranged(sliced(view, axis, index, 1), others));
    return converted(slab, term.dtype);
  }
  const runs: { start: number; step: number; length: number }[] = [];
  for (const index of Array.from(given, checkIndex)) {
    const last = runs.at(-1);
    if (last?.length === 1) last.step = index - last.start;
    if (last && index === last.start + last.length * last.step) last.length++;
    else runs.push({ start: index, step: 1, length: 1 });
  }
  return fromRuns(term, new Map([[axis, runs]]));
}

const taken: Build<unknown[]> = ([given, indices], [listed, along]) => {
  const flat = along === undefined || along === null;
  const term = flat ? flattened(given!) : given!;
  const axis = flat ? 0 : checkAxis(along, term.shape);
  return indices ? takeAny(term, indices, axis) : takeListed(term, listed, axis);
};

/**
 * A copy of the values at `indices` along an axis, or by default among all values in C order. Negative ones count from
 * the end. An index of a device array that is out of range gives NaN, or 0 for integers.
 */
export function take(
  a: DeviceArray,
  indices: DeviceArray | number | readonly number[],
  options: { axis?: number | null } = {},
): DeviceArray {
  checkArgumentCount('take', arguments, 3);
  const isListed = typeof indices === 'number' || Array.isArray(indices);
  if (!isListed && !(indices instanceof DeviceArray)) {
    throw invalidArgument(
      `take needs indices as a DeviceArray, a number or a list, not ${show(indices)}. Upload them first.`,
    );
  }
  if (Array.isArray(indices) && indices.length > MOST_LISTED) {
    throw invalidArgument(
      `take takes a list of ${MOST_LISTED} indices at most, not ${indices.length}. Upload them as an Int32Array.`,
    );
  }
  const operands = (isListed ? [a] : [a, indices]).map((each) => operandOf('take', each));
  checkOptions('take', options, ['axis']);
  return arrayOf(
    compute({ call: 'take', operands, details: [isListed ? indices : undefined, options.axis], build: taken }),
  );
}

const interpolated: Build<unknown[]> = ([term, given], [along]) => {
  const from = inMemory(term!);
  const { shape } = from;
  const axis = checkAxis(along, shape);
  const rank = given!.shape.length;
  if (isComplex(given!.dtype) || (rank > 1 && rank !== shape.length)) {
    const found = `${given!.dtype} ${formatShape(given!.shape)}`;
    throw invalidArgument(
      `interp needs real positions with one axis, or with as many as ${formatShape(shape)}, not ${found}.`,
    );
  }
  checkHasValues('interp', from, axis, given!);
  const positions = rank > 1 ? given! : followedBy(given!, shape.length - axis - 1);
  const last = shape[axis]! - 1;
  const dtype = promote(from.dtype, 'float32');
  const inside = operate('clip', [cast(positions, promote(positions.dtype, 'float32')), 0, last]);
  const below = operate('floor', [inside]);
  const fraction = cast(operate('sub', [inside, below]), partDType(dtype));
  // Clipped again as integers, since a float32 cannot hold every index, and a NaN is none.
  const first = operate('clip', [cast(below, 'int64'), 0, last]);
  const [low, high] = [first, operate('minimum', [operate('add', [first, 1]), last])].map((indices) => {
    const offsets = operate('mul', [indices, from.strides[axis]!]);
    return cast(gather('interp', firstAlong(from, axis, Math.min(rank, 1)), offsets), dtype);
  }) as [Term, Term];
  const between = operate('add', [operate('mul', [operate('sub', [high, low]), fraction]), low]);
  // An infinite neighbour must not spoil a value that is hit exactly.
  return operate('where', [operate('equal', [fraction, 0]), low, between]);
};

/**
 * Linear interpolation along an axis, by default the last, at fractional indices. Positions with one axis serve every
 * line; with the array's own number of axes, each line has its own. Outside the axis the end values hold.
 */
export function interp(a: DeviceArray, positions: DeviceArray, options: { axis?: number } = {}): DeviceArray {
  checkArgumentCount('interp', arguments, 3);
  const operands = [operandOf('interp', a), operandOf('interp', positions)];
  checkOptions('interp', options, ['axis']);
  return arrayOf(compute({ call: 'interp', operands, details: [options.axis ?? -1], build: interpolated }));
}
