// A sweep reads a stored array once, piece by piece, and writes another. Arrays here are in storage order.
import type { FftKind, Precision } from '../backend/fft.js';
import type { DType } from '../core/dtype.js';
import { sameShape, type Shape } from '../core/shape.js';

/** For a file that holds other slabs than the sweep sees. Beyond `kept`, reads give zeros and writes are dropped. */
export interface Crop {
  /** Elements in one slab as the sweep sees it, as the file stores it, and in the start that they share. */
  readonly seen: number;
  readonly stored: number;
  readonly kept: number;
}

export interface Side {
  readonly shape: Shape;
  readonly dtype: DType;
  readonly crop?: Crop;
}

export const MEASURES = ['magnitude', 'power', 'db'] as const;

/** What is kept of each bin: its magnitude, the square of that, or the same in decibels. */
export type Measure = (typeof MEASURES)[number];

/** The factor for each place of a line. */
export type Taper = (index: number) => number;

export interface AxisTransform {
  readonly axis: number;
  readonly kind: FftKind;
  readonly precision: Precision;
  readonly n: number;
  readonly inverse: boolean;
  /** The source is converted to this first, where it has another. */
  readonly sourceDType: DType;
  readonly sourceLength: number;
  readonly target: { readonly length: number; readonly dtype: DType };
  readonly window?: Taper;
  /** It makes the target real. */
  readonly measure?: Measure;
}

/** The factors between the two halves of a four-step transform of length `n`. */
export interface Twiddle {
  readonly n: number;
  readonly inverse: boolean;
  /** The source is half a spectrum, whose other half is made up for by counting each bin twice. */
  readonly halfSpectrum: boolean;
  /** Of the whole line. */
  readonly window?: Taper;
}

export interface Sweep {
  /** For people. */
  readonly method: string;
  readonly source: Side;
  readonly target: Side;
  /** A piece holds the whole of each axis that is transformed. */
  readonly transforms: readonly AxisTransform[];
  readonly twiddle?: Twiddle;
  /** Axis i of the target is axis `order[i]` of the source. */
  readonly order: readonly number[];
}

export function isReordered({ order }: Sweep): boolean {
  return order.some((axis, position) => axis !== position);
}

export function isTransformed({ transforms }: Sweep, axis: number): boolean {
  return transforms.some((transform) => transform.axis === axis);
}

/** Whether a transform has more to do before or after it, which takes memory for one more piece. */
export function hasExtraSteps({ source, transforms, twiddle }: Sweep): boolean {
  const converts = transforms.length > 0 && transforms[0]!.sourceDType !== source.dtype;
  return converts || twiddle?.window !== undefined || transforms.some(({ window, measure }) => window ?? measure);
}

/** Whether each piece is written where it was read, so that one file can be both source and target. */
export function worksInPlace(sweep: Sweep): boolean {
  const { source, target } = sweep;
  if (isReordered(sweep) || source.crop || target.crop) return false;
  return source.dtype === target.dtype && sameShape(source.shape, target.shape);
}
