// What a kernel computes, whatever the device. Sizes, strides, addresses and scalars belong to a run, not to this.
import type { DType } from '../core/dtype.js';

/** The value at one position of a kernel's shape. A node that is used twice is the same object, and is computed once. */
export type Expression<Operation extends string = string> = { readonly dtype: DType } & (
  | { readonly kind: 'input'; readonly slot: number }
  /** The input's element at `offset`, an `int64` count of elements past the position's own. It is always within bounds. */
  | { readonly kind: 'gather'; readonly slot: number; readonly offset: Expression<Operation> }
  | { readonly kind: 'scalar'; readonly slot: number }
  /** The position as an `int64`: the sum, over the axes, of its index times the stride of that counter. */
  | { readonly kind: 'counter'; readonly slot: number }
  /** In a `finish`: what was reduced. In a transform's `store`: the transformed value. */
  | { readonly kind: 'reduced' }
  | { readonly kind: 'cast'; readonly of: Expression<Operation> }
  /** Its operands already have the dtypes that its row of the table asks for. */
  | { readonly kind: 'operation'; readonly name: Operation; readonly operands: readonly Expression<Operation>[] }
);

/** Writes one target for each result. A target may lie exactly on an input of its item size, and else overlaps none. */
export interface MapKernel<Operation extends string = string> {
  readonly kind: 'map';
  readonly results: readonly Expression<Operation>[];
}

/**
 * Combines `value` along the axes where the target's stride is 0, none of which is empty, and writes `finish`. The
 * order of combining depends on the shape and strides alone, and its error grows no faster than that of pairwise sums.
 */
export interface ReduceKernel<Operation extends string = string, Reduction extends string = string> {
  readonly kind: 'reduce';
  readonly reduction: Reduction;
  readonly value: Expression<Operation>;
  /** For a reduction that finds a place: an `int64` that rises along the reduced axes in C order. */
  readonly place?: Expression<Operation>;
  /** It reads `reduced` and scalars only. */
  readonly finish: Expression<Operation>;
}

/** Running sums of `value` along the walk's `axis`, in an order that depends on the shape and strides alone. */
export interface ScanKernel<Operation extends string = string> {
  readonly kind: 'scan';
  readonly value: Expression<Operation>;
}

export type KernelDescription = MapKernel | ReduceKernel | ScanKernel;

/**
 * A discrete Fourier transform of each line along the walk's `axis`, whose length there is how many values are read: the
 * rest of the line is zeros. A real line's spectrum has `floor(n / 2) + 1` values, and the imaginary parts that symmetry
 * makes 0 are ignored in it. A slot belongs to `load` or to `store`, never to both. A line is read before any of it is
 * written, so the target may overlap what that same line reads.
 */
export interface TransformKernel<Operation extends string = string> {
  readonly kind: 'transform';
  readonly transform: 'complex' | 'fromReal' | 'toReal';
  readonly n: number;
  /** Whether the exponent is positive. Nothing is scaled but by `scale`. */
  readonly inverse: boolean;
  /** A real or complex float, which sets the precision. Its inputs and counters go by the source's index. */
  readonly load: Expression<Operation>;
  /** A real of that precision, which reads scalars only. */
  readonly scale?: Expression<Operation>;
  /** It reads `reduced`, the transformed and scaled value. Its inputs and counters, and the target, go by the result's index. */
  readonly store: Expression<Operation>;
  /**
   * With it, `store` is a float that is summed over the other axes where the target's stride is 0, in an order that
   * depends on the walk and the card alone, and this is written. It reads `reduced`, the sum, and scalars only.
   */
  readonly finish?: Expression<Operation>;
}

/** Steps in elements, one for each axis of a walk. They may be 0 or negative. */
export type Strides = readonly number[];

/** The positions that a kernel visits, none of them twice. No axis is empty. Back ends merge and reorder the axes. */
export interface Walk {
  readonly shape: readonly number[];
  readonly inputs: readonly Strides[];
  readonly counters: readonly Strides[];
  readonly targets: readonly Strides[];
  /** Of a scan or a transform. */
  readonly axis?: number;
}

/** Already of its node's dtype: a `bigint` for `bool` and integers. */
export type ScalarValue = bigint | number | { readonly re: number; readonly im: number };
