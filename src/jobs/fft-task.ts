// From SciPy's terms to those of the stored arrays.
import { isComplex, partDType, type DType } from '../core/dtype.js';
import { planSteps, transformedAxes, type Norm } from '../fft/steps.js';
import type { ArrayLayout } from '../formats/array-file.js';
import type { ArrayReader, Order } from '../formats/index.js';
import { checkWindow, getWindow, windowAt, type WindowName } from '../signal/windows.js';
import type { FileJobOptions } from './file-job.js';
import type { Problem } from './plan.js';
import type { AxisTransform, Measure, Taper } from './sweep.js';

export interface FftChoices extends Pick<FileJobOptions, 'axis' | 'single'> {
  inverse?: boolean;
  /** Real values to half a spectrum; with `inverse`, back. */
  real?: boolean;
  /** Several axes, of which the last is the real one. */
  axes?: readonly number[];
  /** The length of the transform along the axis, or the last of `axes`. The input is cut or padded with zeros. */
  n?: number;
  norm?: Norm;
  /** Multiplies the input along each of the axes, after it is cut and before it is padded. As for `getWindow`. */
  window?: WindowName;
  /** Keeps a real value for each bin: its magnitude, the square of that, or 10 log10 of the square. */
  outputAs?: Measure;
}

export interface FftTask {
  readonly call: string;
  readonly axes: number[];
  /** The last of the axes, never negative, and the length of its transform. */
  readonly last: { readonly axis: number; readonly n: number };
  readonly result: ArrayLayout;
  readonly problem: Problem;
}

/** A window up to this length is computed once. A longer one would take too much of the host's memory. */
const MOST_TABULATED = 2 ** 22;

export function singleOf(dtype: DType): DType {
  return isComplex(dtype) ? 'complex64' : 'float32';
}

/** The dtype that the first transform gets. Without a window, it converts integers itself. */
function startingDType(dtype: DType, { single, window }: FftChoices): DType {
  if (single) return singleOf(dtype);
  return window === undefined || partDType(dtype).startsWith('float') ? dtype : 'float64';
}

function taperOf(name: WindowName, length: number): Taper {
  const window = checkWindow('fftFile', name);
  if (length > MOST_TABULATED) return (index) => (index < length ? windowAt(index, window, length) : 0);
  const values = getWindow(name, length);
  return (index) => values[index] ?? 0;
}

/** The output keeps the input's order where its format can. */
export function describeTask(input: ArrayReader, orders: readonly Order[], choices: FftChoices): FftTask {
  const { inverse = false, real = false, norm, n, window, outputAs } = choices;
  const call = `${inverse ? 'i' : ''}${real ? 'r' : ''}fft`;
  const axes = [...(choices.axes ?? [choices.axis ?? input.defaultAxis])];
  const lengths = n === undefined ? undefined : axes.map(() => -1).with(-1, n);
  const start = { shape: input.shape, dtype: startingDType(input.dtype, choices) };
  const { steps, result } = planSteps({ call, inverse, real, axes, lengths, norm }, start);
  const dtype = outputAs ? partDType(result.dtype) : result.dtype;
  const positions = transformedAxes(axes, input.shape);
  const stepAxes = real && inverse ? positions : positions.toReversed();
  const isFortran = input.order === 'F';
  const transforms = steps.map(({ kind, precision, n, source, target }, index): AxisTransform => {
    const isLast = index === steps.length - 1;
    return {
      axis: isFortran ? input.shape.length - 1 - stepAxes[index]! : stepAxes[index]!,
      kind,
      precision,
      n,
      inverse,
      sourceDType: source.dtype,
      sourceLength: source.length,
      target: isLast ? { ...target, dtype } : target,
      window: window === undefined ? undefined : taperOf(window, Math.min(n, source.length)),
      measure: isLast ? outputAs : undefined,
    };
  });
  const order = orders.includes(input.order) ? input.order : orders[0]!;
  const source = { shape: isFortran ? input.shape.toReversed() : input.shape, dtype: input.dtype };
  const reverse = order !== input.order && result.shape.filter((length) => length > 1).length > 1;
  const last = { axis: positions.at(-1)!, n: steps[stepAxes.indexOf(positions.at(-1)!)]!.n };
  return { call, axes, last, result: { shape: result.shape, dtype, order }, problem: { source, transforms, reverse } };
}
