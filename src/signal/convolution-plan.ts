// SciPy's rules for the shape of a convolution, and the lengths of the transforms that make it. It is pure.
import { invalidArgument } from '../core/errors.js';
import { checkShape, formatShape, type Shape } from '../core/shape.js';
import { nextFastLen } from '../fft/fast-lengths.js';
import { transformedAxes } from '../fft/steps.js';
import type { Box, Range } from './pieces.js';

export const MODES = ['full', 'same', 'valid'] as const;
export type Mode = (typeof MODES)[number];

/** A frame is this many times as long as the kernel, or more, so that little of it is overlap. */
const KERNELS_A_FRAME = 8;
/** Longer frames take more than one pass, which costs more than their overlap saves. */
const LONGEST_QUICK_FRAME = 8192;
const SHORTEST_FRAME = 64;

/** The signal is cut into frames along `axis`, which then counts them, and a new last axis runs through each. */
export interface Convolution {
  readonly axis: number;
  /** Whether the signal is the second array, which is the longer one there. */
  readonly swapped: boolean;
  /** Where the first frame starts, how long each is, and how many results it gives. */
  readonly first: number;
  readonly frame: number;
  readonly step: number;
  /** Of the transforms of the frames. */
  readonly axes: readonly number[];
  readonly lengths: Shape;
  /** What is right, and wanted, in the circular convolution of a frame. */
  readonly kept: Box;
}

export interface Plan {
  /** The axes that the user chose. */
  readonly chosen: readonly number[];
  /** The part of the second array that the result depends on. */
  readonly used: Box;
  readonly shape: Shape;
  /** Undefined where broadcasting does it all. */
  readonly convolution: Convolution | undefined;
}

/** The part of the full convolution that a mode keeps. */
function wantedBy(mode: Mode, first: number, second: number): NonNullable<Range> {
  if (mode === 'full') return { start: 0, count: first + second - 1 };
  if (mode === 'same') return { start: Math.floor((second - 1) / 2), count: first };
  return { start: Math.min(first, second) - 1, count: Math.abs(first - second) + 1 };
}

function frameFor(taps: number): number {
  const powerFrom = (least: number): number => 2 ** Math.ceil(Math.log2(least));
  const roomy = Math.min(powerFrom(KERNELS_A_FRAME * taps), LONGEST_QUICK_FRAME);
  return Math.max(SHORTEST_FRAME, roomy, powerFrom(2 * taps));
}

function convolutionOf(a: Shape, b: Shape, mode: Mode, axes: readonly number[]): Convolution {
  const wanted = (axis: number): NonNullable<Range> => wantedBy(mode, a[axis]!, b[axis]!);
  /** What wraps around at this length falls on values that are not wanted. */
  function wholeLength(axis: number, most = Infinity): number {
    const { start, count } = wanted(axis);
    return nextFastLen(Math.min(most, Math.max(a[axis]! + b[axis]! - 1 - start, start + count)), { real: true });
  }
  const ratio = (axis: number): number => Math.max(a[axis]! / b[axis]!, b[axis]! / a[axis]!);
  const axis = axes.reduce((best, each) => (ratio(each) >= ratio(best) ? each : best));
  const others = axes.filter((each) => each !== axis);
  const [length, taps] = [Math.max(a[axis]!, b[axis]!), Math.min(a[axis]!, b[axis]!)];
  const whole = wholeLength(axis, 2 * frameFor(taps));
  const n = Math.min(frameFor(taps), whole);
  const isWhole = n === whole;
  const block = isWhole ? wanted(axis) : { start: taps - 1, count: n - taps + 1 };
  return {
    axis,
    swapped: b[axis]! > a[axis]!,
    first: wanted(axis).start - block.start,
    frame: isWhole ? length : n,
    step: block.count,
    axes: [...others, a.length],
    lengths: [...others.map((each) => wholeLength(each)), n],
    kept: [...a.map((_, each) => (others.includes(each) ? wanted(each) : undefined)), block],
  };
}

export function planConvolution(call: string, a: Shape, b: Shape, mode: Mode, given: unknown): Plan {
  const refusal = (wanted: string, advice: string): Error =>
    invalidArgument(`${call} needs ${wanted}, not ${formatShape(a)} and ${formatShape(b)}. ${advice}`);
  if (a.length !== b.length) {
    throw refusal('two arrays with the same number of axes', 'To filter each row, pass taps.reshape([1, -1]).');
  }
  const chosen = transformedAxes(given, a);
  if (chosen.length === 0 && a.length > 0) throw refusal('at least one axis', 'Leave axes out to take all.');
  if (chosen.some((axis) => a[axis] === 0 || b[axis] === 0))
    throw refusal('values along its axes', 'Pad the empty one.');
  // Against a single value, convolving is broadcasting.
  const axes = chosen.filter((axis) => a[axis]! > 1 && b[axis]! > 1).sort((x, y) => x - y);
  if (a.some((length, axis) => !axes.includes(axis) && length !== b[axis] && length !== 1 && b[axis] !== 1)) {
    throw refusal('equal lengths, or a 1, outside its axes', 'Slice or reshape one.');
  }
  const isLonger = (x: Shape, y: Shape): boolean => axes.some((axis) => x[axis]! > y[axis]!);
  if (mode === 'valid' && isLonger(a, b) && isLonger(b, a)) {
    throw refusal('one array to cover the other in the mode valid', 'Use the mode full or same.');
  }
  const used = a.map((length, axis) =>
    mode === 'same' && length === 1 && b[axis]! > 1 ? wantedBy(mode, length, b[axis]!) : undefined,
  );
  const shape = a.map((length, axis) => {
    if (axes.includes(axis)) return wantedBy(mode, length, b[axis]!).count;
    return length === 1 && !used[axis] ? b[axis]! : length;
  });
  const convolution = axes.length > 0 ? convolutionOf(a, b, mode, axes) : undefined;
  return { chosen, used, shape: checkShape(shape), convolution };
}
