import type { Address } from '../../backend.js';

/** Unscaled complex transforms of contiguous rows, in place or from one place to another. */
export interface RowTransform {
  run(target: Address, source: Address, inverse: boolean, workArea: Address): void;
  destroy(): void;
}

/** A `RowTransform` of a fixed length and row count that is not made yet. */
export interface RowRecipe {
  readonly path: string;
  readonly tableBytes: number;
  readonly workBytes: number;
  create(): RowTransform;
}
