// scipy.fft's rules, as pure functions from a call's arguments to transforms along single axes.
import { complexDType, type FftKind, type Precision } from '../backend/fft.js';
import { checkChoice, checkInteger, show } from '../core/arguments.js';
import { isComplex, partDType, type DType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { checkAxes, checkShape, elementCount, formatShape, type ArrayType, type Shape } from '../core/shape.js';

export const NORMS = ['backward', 'ortho', 'forward'] as const;

/** Which direction is divided by n; `ortho` divides both by its square root. */
export type Norm = (typeof NORMS)[number];

/** A call, before its arguments are checked. */
export interface Request {
  readonly call: string;
  readonly inverse: boolean;
  /** One side is real, along the last of the axes. */
  readonly real: boolean;
  readonly axes: unknown;
  /** One for each axis, where -1 keeps the default. */
  readonly lengths: unknown;
  readonly norm: unknown;
}

/** A transform along one axis, of an array seen as (outer, length, inner). */
export interface Step {
  readonly kind: FftKind;
  readonly precision: Precision;
  readonly n: number;
  readonly inverse: boolean;
  readonly scale: number;
  readonly axis: number;
  readonly outer: number;
  readonly inner: number;
  readonly source: { readonly length: number; readonly dtype: DType };
  readonly target: { readonly length: number; readonly dtype: DType };
}

export function binCount(n: number): number {
  return Math.floor(n / 2) + 1;
}

function asList(what: string, value: unknown): unknown[] | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === 'number') return [value];
  if (Array.isArray(value)) return value as unknown[];
  throw invalidArgument(`${what} must be a list of whole numbers, not ${show(value)}.`);
}

/** By default all axes; or, where `count` is given, that many from the end. */
export function transformedAxes(value: unknown, shape: Shape, count = shape.length): number[] {
  return checkAxes(asList('axes', value) ?? Array.from({ length: count }, (_, index) => index - count), shape);
}

function scaleOf(norm: Norm, inverse: boolean, n: number): number {
  if (norm === 'ortho') return 1 / Math.sqrt(n);
  return inverse === (norm === 'backward') ? 1 / n : 1;
}

function transformLength(request: Request, kind: FftKind, wanted: unknown, shape: Shape, axis: number): number {
  if (wanted !== undefined && wanted !== -1) return checkInteger('The length of a transform', wanted, 1);
  const n = kind === 'toReal' && wanted === undefined ? 2 * (shape[axis]! - 1) : shape[axis]!;
  if (n >= 1) return n;
  // SciPy refuses a single bin in irfft, and takes it as a single value in irfftn.
  const isIrfftn = request.call === 'irfftn' || (Array.isArray(request.axes) && request.axes.length > 1);
  if (isIrfftn && shape[axis] === 1) return 1;
  const found = `axis ${axis} of the shape ${formatShape(shape)} gives ${Math.max(0, n)}`;
  throw invalidArgument(`${request.call} needs a length of at least 1, and ${found}. Pass the length that you want.`);
}

export function planSteps(request: Request, input: ArrayType): { steps: Step[]; result: ArrayType } {
  const { call, inverse, real } = request;
  const norm = checkChoice('norm', request.norm ?? 'backward', NORMS);
  const lengths = asList('shape', request.lengths);
  const axes = transformedAxes(request.axes, input.shape, lengths?.length);
  if (lengths && lengths.length !== axes.length) {
    throw invalidArgument(
      `${call} needs one length in shape for each of its ${axes.length} axes, and got ${lengths.length}.`,
    );
  }
  if (real && axes.length === 0) throw invalidArgument(`${call} needs at least one axis to transform.`);
  if (real && !inverse && isComplex(input.dtype)) {
    throw invalidArgument(`${call} takes real values, not ${input.dtype}. Use ${call.slice(1)}, or real() first.`);
  }
  const precision = partDType(input.dtype) === 'float32' ? 'single' : 'double';
  // The real axis goes first on the way in and last on the way out.
  const order = real && inverse ? [...axes.keys()] : [...axes.keys()].reverse();
  let result = input;
  const steps = order.map((position): Step => {
    const axis = axes[position]!;
    const { shape, dtype } = result;
    const kind = !real || position < axes.length - 1 ? 'complex' : inverse ? 'toReal' : 'fromReal';
    const n = transformLength(request, kind, lengths?.[position], shape, axis);
    const target = {
      length: kind === 'fromReal' ? binCount(n) : n,
      dtype: kind === 'toReal' ? partDType(complexDType(precision)) : complexDType(precision),
    };
    result = { shape: checkShape(shape.with(axis, target.length)), dtype: target.dtype };
    const [outer, inner] = [elementCount(shape.slice(0, axis)), elementCount(shape.slice(axis + 1))];
    const source = { length: shape[axis]!, dtype };
    return { kind, precision, n, inverse, scale: scaleOf(norm, inverse, n), axis, outer, inner, source, target };
  });
  return { steps, result };
}
