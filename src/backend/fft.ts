import type { DType } from '../core/dtype.js';
import type { Address } from './address.js';
import type { KernelPlan } from './kernels.js';

export type Precision = 'single' | 'double';

export function complexDType(precision: Precision): DType {
  return precision === 'single' ? 'complex64' : 'complex128';
}

/**
 * - `complex`: n values to n bins. The source may be real.
 * - `fromReal`: n real values to the first floor(n / 2) + 1 bins.
 * - `toReal`: the first floor(n / 2) + 1 bins to n real values. The imaginary parts of bin 0, and of bin n / 2 for an
 *   even n, are ignored.
 */
export type FftKind = 'complex' | 'fromReal' | 'toReal';

/** One side of a transform: an array of shape (outer, length, inner) in C order, whose lines run along the middle. */
export interface Lines {
  /** Aligned to one element only. */
  readonly address: Address;
  readonly dtype: DType;
  readonly length: number;
  /** Complex values lie as (outer, length, 2, inner) real ones, so that a line covers two real rows for each bin. */
  readonly planar: boolean;
}

/**
 * What a plan is made for. A plan runs any job whose problem gives the same `key`. Where lines change size, a job may
 * have another `outer`.
 */
export interface FftProblem {
  readonly kind: FftKind;
  readonly precision: Precision;
  readonly n: number;
  readonly outer: number;
  readonly inner: number;
  readonly sourceDType: DType;
  readonly sourceLength: number;
  /** Which side is planar, if one is. */
  readonly planar?: 'source' | 'target';
}

/** One gain for each bin, side by side. */
export interface FilterResponse {
  readonly address: Address;
  readonly dtype: DType;
}

/**
 * Transforms every line of `source` into `target`. A source line is cut, or padded with zeros, to what `n` needs. The
 * target has the plan's precision, and its length is exactly the number of results.
 *
 * The two sides do not overlap, or else every line is written onto bytes that only that line is read from.
 */
export interface FftJob {
  readonly source: Lines;
  readonly target: Lines;
  readonly outer: number;
  readonly inner: number;
  /** Uses exp(+2 pi i jk / n). Either way for `complex`, always false for `fromReal` and true for `toReal`. */
  readonly inverse: boolean;
  /** Multiplies each result. */
  readonly scale: number;
  /** For a `filtering` plan only. */
  readonly response?: FilterResponse;
}

export interface FftPlan {
  /** Queues the job on the compute queue. `workspace` has the recipe's `borrowedBytes`. */
  run(job: FftJob, workspace: Address): void;
  /** Frees what the plan holds, and never throws. Its queued work has finished. */
  destroy(): void;
}

/** What a plan would cost, known before anything is allocated so that the budget can refuse it. */
export interface FftRecipe {
  readonly key: string;
  /** Which code runs, for people. */
  readonly path: string;
  /** Bytes that the plan itself holds from `create` to `destroy`, by ledger line. */
  readonly held: { readonly plans: number; readonly workspace: number };
  /** Bytes of the device's shared workspace that each run uses. */
  readonly borrowedBytes: number;
  create(): FftPlan;
  /**
   * A plan for the problem's lines that also works when both sides start at one address and differ in line size
   * by less than half.
   */
  readonly resizing?: (() => FftRecipe) | undefined;
  /** A plan that goes on to multiply by the job's `response` and transform back. Its target is like its source. */
  readonly filtering?: ((responseDType: DType) => FftRecipe | undefined) | undefined;
}

/** Picks a plan whose scratch stays within a small multiple of `scratchLimit`, or is that of one line. */
export type FftPlanner = (problem: FftProblem, scratchLimit: number) => FftRecipe;

/** Of each line along the middle of (outer, sourceLength, inner): `length` values of its full convolution, from `first` on. */
export interface FirProblem {
  readonly outer: number;
  readonly inner: number;
  readonly sourceLength: number;
  readonly sourceDType: DType;
  /** How many the filter has. */
  readonly taps: number;
  readonly first: number;
  readonly length: number;
  /** Of the result, which sets the precision. */
  readonly dtype: DType;
}

export interface FirBlocks {
  /** Its inputs are the source, and the transform of length `n` of the taps, divided by `n`. It needs no scratch. */
  readonly plan: KernelPlan;
  readonly n: number;
  /** Bytes from the start of each array to the address that the plan takes, which is where the first block would start. */
  readonly sourceOffset: number;
  readonly targetOffset: number;
}

/** Undefined where the device has no kernel that does it in one pass. */
export type FirPlanner = (problem: FirProblem) => FirBlocks | undefined;
