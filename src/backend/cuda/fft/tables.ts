// Launches of kernels/cuda/fft-tables.cu.
import { DTYPES } from '../../../core/dtype.js';
import type { Address } from '../../backend.js';
import type { FilterResponse } from '../../fft.js';
import type { Site } from './plan.js';

const THREADS = 256;
const PRODUCTS_PER_BLOCK = 4 * THREADS;

/** A `ProductJob` on `count` rows. */
export interface Product {
  readonly target: Address;
  readonly targetLength: number;
  readonly source: Address;
  readonly sourceLength: number;
  readonly count: number;
  readonly table?: Address;
  readonly conjugateSource?: boolean;
  readonly conjugateTarget?: boolean;
  readonly scale?: number;
}

export class TableKernels {
  constructor(private readonly site: Site) {
    // Loads the module now, since loading can run out of memory.
    this.kernel('multiply_rows');
  }

  private kernel(name: string): number {
    return this.site.stream.card.kernel('fft-tables', `${name}_${this.site.precision}`);
  }

  /** Fills two tables of `padded` values each for Bluestein's method. The second is still to be transformed. */
  makeChirp(chirp: Address, kernel: Address, n: number, padded: number): void {
    this.site.stream.launch(this.kernel('make_chirp'), Math.ceil(padded / THREADS), THREADS, [
      chirp,
      kernel,
      n,
      padded,
    ]);
  }

  prepareResponse(table: Address, { address, dtype }: FilterResponse, count: number, ofRealSignal: boolean): void {
    const fields = [table, address, DTYPES.indexOf(dtype), count, Number(ofRealSignal)];
    this.site.stream.launch(this.kernel('prepare_response'), Math.ceil(count / THREADS), THREADS, fields);
  }

  multiply({ target, targetLength, source, sourceLength, count, table = 0, scale = 1, ...signs }: Product): void {
    const conjugations = [signs.conjugateSource, signs.conjugateTarget].map((wanted) => Number(wanted === true));
    const fields = [target, targetLength, source, sourceLength, table, ...conjugations];
    const blocks = count * Math.ceil(targetLength / PRODUCTS_PER_BLOCK);
    this.site.stream.launch(this.kernel('multiply_rows'), blocks, THREADS, fields, [scale]);
  }
}
