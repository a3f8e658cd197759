// Copies that add to the ends of an axis, or move values around them.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkChoice, checkInteger, checkOptions, show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { checkAxis, checkShape, formatShape } from '../core/shape.js';
import { compute, type Build } from '../device/compute.js';
import { arrayOf, operandOf, type DeviceArray } from '../device/device-array.js';
import { operate } from '../device/terms/operate.js';
import { scalarTerm, type Scalar } from '../device/terms/scalars.js';
import { counter, type Term } from '../device/terms/term.js';
import { flattened, reshape } from '../device/terms/views.js';
import { fromRuns, rolled, type Run } from './runs.js';
import { takeWithin } from './take.js';
import type { AxesOptions } from './views.js';

const MODES = ['constant', 'edge', 'reflect', 'symmetric', 'wrap'] as const;
type Mode = (typeof MODES)[number];

/** One value for every end, `[before, after]` for every axis, or such a pair for each axis. */
export type PerEnd<Value> = Value | readonly Value[] | readonly (readonly Value[])[];

export interface PadOptions {
  /** `constant` by default. `reflect` mirrors about the end value, and `symmetric` repeats it. */
  mode?: Mode;
  /** 0 by default. */
  constantValues?: PerEnd<Scalar>;
}

function perEnd(what: string, given: unknown, rank: number): [unknown, unknown][] {
  const list: unknown[] = Array.isArray(given) ? given : [given];
  const pairs = list.every((each): each is unknown[] => Array.isArray(each)) ? list : [list];
  if ((pairs.length === 1 || pairs.length === rank) && pairs.every(({ length }) => length === 1 || length === 2)) {
    return Array.from({ length: rank }, (_, axis) => {
      const pair = pairs[axis] ?? pairs[0]!;
      return [pair[0], pair.at(-1)];
    });
  }
  throw invalidArgument(
    `${what} must be one value, [before, after], or such a pair for each of the ${rank} axes, not ${show(given)}.`,
  );
}

/** The runs before and after an axis of `length`, if one run serves each. */
function margins(
  mode: Exclude<Mode, 'constant'>,
  length: number,
  before: number,
  after: number,
): [Run, Run] | undefined {
  const run = (start: number, step: number, count: number): Run => ({ start, step, length: count });
  if (mode === 'edge' || length === 1) return [run(0, 0, before), run(length - 1, 0, after)];
  const skipped = mode === 'reflect' ? 1 : 0;
  if (Math.max(before, after) > length - skipped) return undefined;
  if (mode === 'wrap') return [run(length - before, 1, before), run(0, 1, after)];
  return [run(before - 1 + skipped, -1, before), run(length - 1 - skipped, -1, after)];
}

/** For margins that go through the axis more than once. */
function periodicIndices(mode: Mode, length: number, before: number, after: number): Term {
  const positions = counter({ shape: checkShape(before + length + after), strides: [1], offset: -before });
  if (mode === 'wrap') return operate('mod', [positions, length]);
  const period = mode === 'reflect' ? 2 * length - 2 : 2 * length;
  const phase = operate('mod', [positions, period]);
  return operate('minimum', [phase, operate('sub', [mode === 'reflect' ? period : period - 1, phase])]);
}

const padded: Build<unknown[]> = ([given], details) => {
  let term = given!;
  const { shape, dtype } = term;
  const widths = perEnd('The widths', details[0], shape.length);
  const mode = checkChoice('mode', details[1], MODES);
  if (mode !== 'constant' && details[2] !== undefined)
    throw invalidArgument(`constantValues has no use in the mode ${mode}.`);
  const fills = perEnd('constantValues', details[2] ?? 0, shape.length);
  const runsOf = new Map<number, Run[]>();
  shape.forEach((length, axis) => {
    const [before, after] = widths[axis]!.map((width) => checkInteger('Each width', width, 0)) as [number, number];
    if (before + after === 0) return;
    if (mode !== 'constant' && length === 0) {
      throw invalidArgument(
        `The mode ${mode} needs values, and axis ${axis} of ${formatShape(shape)} has none. Use constant.`,
      );
    }
    const filled = (count: number, end: number): Run => ({
      length: count,
      fill: scalarTerm('pad', fills[axis]![end], dtype),
    });
    const ends: [Run, Run] | undefined =
      mode === 'constant' ? [filled(before, 0), filled(after, 1)] : margins(mode, length, before, after);
    if (ends) runsOf.set(axis, [ends[0], { start: 0, step: 1, length }, ends[1]]);
    else term = takeWithin('pad', term, periodicIndices(mode, length, before, after), axis);
  });
  return fromRuns(term, runsOf);
};

/** A copy with `widths` more values at the ends of each axis. */
export function pad(a: DeviceArray, widths: PerEnd<number>, options: PadOptions = {}): DeviceArray {
  checkArgumentCount('pad', arguments, 3);
  const operands = [operandOf('pad', a)];
  checkOptions('pad', options, ['mode', 'constantValues']);
  const details = [widths, options.mode ?? 'constant', options.constantValues];
  return arrayOf(compute({ call: 'pad', operands, details, build: padded }));
}

const rolledBy: Build<unknown[]> = ([given], [shift, along]) => {
  const flat = along === undefined || along === null;
  const term = flat ? flattened(given!) : given!;
  const [moves, axes] = [[shift].flat(), flat ? [0] : [along].flat()];
  if (moves.length !== axes.length && moves.length !== 1 && axes.length !== 1) {
    throw invalidArgument(`roll needs one shift, or one for each of the axes ${show(along)}, not ${show(shift)}.`);
  }
  const shifts = term.shape.map(() => 0);
  for (let index = 0; index < (moves.length === 1 ? axes : moves).length; index++) {
    const axis = checkAxis(axes[axes.length === 1 ? 0 : index], term.shape);
    shifts[axis]! += checkInteger('A shift', moves[moves.length === 1 ? 0 : index]);
  }
  return reshape(rolled(term, shifts), [given!.shape]);
};

/** A copy with the values moved on by `shift`, around the ends of each axis, or by default of all values in C order. */
export function roll(a: DeviceArray, shift: number | readonly number[], options: AxesOptions = {}): DeviceArray {
  checkArgumentCount('roll', arguments, 3);
  const operands = [operandOf('roll', a)];
  checkOptions('roll', options, ['axis']);
  return arrayOf(compute({ call: 'roll', operands, details: [shift, options.axis], build: rolledBy }));
}
