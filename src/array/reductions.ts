// Reductions and running sums, with NumPy's result dtypes.
/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkBoolean, checkOptions, show } from '../core/arguments.js';
import { DTYPE_INFO, isComplex, type DType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { checkAxes, checkAxis, elementCount, formatShape, type Shape } from '../core/shape.js';
import { compute, type Build } from '../device/compute.js';
import { arrayOf, operandOf, type DeviceArray } from '../device/device-array.js';
import { cast, converted, operate } from '../device/terms/operate.js';
import { isInexact, scalarTerm } from '../device/terms/scalars.js';
import { whole, type Term } from '../device/terms/term.js';
import { flattened, reshape } from '../device/terms/views.js';
import { named } from './elementwise.js';

export interface ReduceOptions {
  /** One axis or several; all by default. Negative ones count from the end. */
  axis?: number | readonly number[] | null;
  /** Keeps each reduced axis with length 1, so that the result broadcasts against the input. */
  keepdims?: boolean;
}

export interface SpreadOptions extends ReduceOptions {
  /** The sum of squares is divided by the count less this. It is 0 by default, and 1 in MATLAB. */
  ddof?: number;
}

/** A call's arguments, checked. */
interface Reducing {
  readonly call: string;
  readonly axes: readonly number[];
  /** Of the result. */
  readonly shape: Shape;
  /** How many values make one result. */
  readonly count: number;
  readonly ddof: number;
}

type Formula = (term: Term, how: Reducing) => Term;
type Reduction = 'sum' | 'prod' | 'min' | 'max' | 'argmin' | 'argmax' | 'any' | 'all';
type Reduce<Options = ReduceOptions> = (a: DeviceArray, options?: Options) => DeviceArray;

const OF_NO_VALUES: Partial<Record<Reduction, number>> = { sum: 0, prod: 1, any: 0, all: 1 };
const OPTIONS = ['axis', 'keepdims'] as const;

function reduce(reduction: Reduction, term: Term, { call, axes, shape, count }: Reducing): Term {
  const findsPlace = reduction === 'argmin' || reduction === 'argmax';
  const dtype = findsPlace ? 'int64' : term.dtype;
  if (count > 1) return whole({ kind: 'reduce', reduction, term, axes, shape, dtype });
  if (count === 1 && !findsPlace) return converted(reshape(term, [shape]), dtype);
  const value = count === 1 ? 0 : OF_NO_VALUES[reduction];
  if (value !== undefined) return { ...scalarTerm(call, value, dtype), shape };
  throw invalidArgument(
    `${call} needs at least one value, and the shape ${formatShape(term.shape)} has none to reduce.`,
  );
}

function widened(dtype: DType): DType {
  if (isInexact(dtype)) return dtype;
  return DTYPE_INFO[dtype].kind === 'uint' ? 'uint64' : 'int64';
}

function asFloats(term: Term): Term {
  return isInexact(term.dtype) ? term : cast(term, 'float64');
}

const meanOf: Formula = (term, how) => operate('div', [reduce('sum', asFloats(term), how), how.count]);

/** The mean comes first, since a difference of two large sums would lose the digits of a small spread. */
const varianceOf: Formula = (term, how) => {
  const shape = term.shape.map((length, axis) => (how.axes.includes(axis) ? 1 : length));
  const deviation = operate('sub', [asFloats(term), meanOf(term, { ...how, shape })]);
  const parts = isComplex(term.dtype) ? [operate('real', [deviation]), operate('imag', [deviation])] : [deviation];
  const squares = parts.map((part) => operate('square', [part])).reduce((a, b) => operate('add', [a, b]));
  return operate('div', [reduce('sum', squares, how), Math.max(0, how.count - how.ddof)]);
};

function checkReducing(call: string, { shape }: Term, [axis, keepdims, ddof]: readonly unknown[]): Reducing {
  const axes = axis === undefined || axis === null ? [...shape.keys()] : checkAxes(axis, shape);
  const remnant = checkBoolean('keepdims', keepdims) ? [1] : [];
  if (typeof ddof !== 'number' || !Number.isFinite(ddof))
    throw invalidArgument(`ddof must be a number, not ${show(ddof)}.`);
  const result = shape.flatMap((length, each) => (axes.includes(each) ? remnant : [length]));
  return { call, axes, shape: result, count: elementCount(axes.map((each) => shape[each]!)), ddof };
}

function define(call: string, formula: Formula, known: readonly (keyof SpreadOptions)[]): Reduce<SpreadOptions> {
  const advice = `Options go in one object, as in ${call}(a, { axis: 0 }).`;
  const build: Build<unknown[]> = ([term], details) => formula(term!, checkReducing(call, term!, details));
  return named(call, function (a: DeviceArray, options: SpreadOptions = {}) {
    checkArgumentCount(call, arguments, 2, advice);
    const operands = [operandOf(call, a)];
    checkOptions(call, options, known);
    const { axis, keepdims = false, ddof = 0 } = options;
    return arrayOf(compute({ call, operands, details: [axis, keepdims, ddof], build }));
  });
}

function plain(name: Reduction, dtypeFor = (dtype: DType): DType => dtype): Reduce {
  return define(name, (term, how) => reduce(name, cast(term, dtypeFor(term.dtype)), how), OPTIONS);
}

/** Integers are summed in 64 bits. The same call always gives the same bits. */
export const sum = plain('sum', widened);
export const prod = plain('prod', widened);
/** NaN if any value is. */
export const min = plain('min');
/** NaN if any value is. */
export const max = plain('max');
/** The first place of the least value, counted through the reduced axes in C order. */
export const argmin = plain('argmin');
/** The first place of the greatest value, counted through the reduced axes in C order. */
export const argmax = plain('argmax');
export const any = plain('any', () => 'bool');
export const all = plain('all', () => 'bool');
/** `float64` for integers. */
export const mean: Reduce = define('mean', meanOf, OPTIONS);
export const variance = define('variance', varianceOf, [...OPTIONS, 'ddof']);
/** The standard deviation. */
export const std = define('std', (term, how) => operate('sqrt', [varianceOf(term, how)]), [...OPTIONS, 'ddof']);

const runningSums: Build<unknown[]> = ([given], [along]) => {
  const flat = along === undefined || along === null;
  const term = cast(flat ? flattened(given!) : given!, widened(given!.dtype));
  return whole({
    kind: 'scan',
    term,
    axis: flat ? 0 : checkAxis(along, term.shape),
    shape: term.shape,
    dtype: term.dtype,
  });
};

/** Running sums along an axis, or by default of all values in C order. */
export function cumsum(a: DeviceArray, options: { axis?: number | null } = {}): DeviceArray {
  checkArgumentCount('cumsum', arguments, 2);
  const operands = [operandOf('cumsum', a)];
  checkOptions('cumsum', options, ['axis']);
  return arrayOf(compute({ call: 'cumsum', operands, details: [options.axis], build: runningSums }));
}
