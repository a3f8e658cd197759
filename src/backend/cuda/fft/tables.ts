// Launches of kernels/cuda/fft-tables.cu.
import { DTYPES } from '../../../core/dtype.js';
import type { Address } from '../../address.js';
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
  private readonly kernels: Record<'chirp' | 'response' | 'product', number>;

  constructor(private readonly site: Site) {
    const load = (name: string): number => site.stream.card.kernel('fft-tables', `${name}_${site.precision}`);
    this.kernels = { chirp: load('make_chirp'), response: load('prepare_response'), product: load('multiply_rows') };
  }

  /** Fills two tables of `padded` values each for Bluestein's method. The second is still to be transformed. */
  makeChirp(chirp: Address, kernel: Address, n: number, padded: number): void {
    this.site.stream.launch(this.kernels.chirp, Math.ceil(padded / THREADS), THREADS, [chirp, kernel, n, padded]);
  }

  prepareResponse(table: Address, { address, dtype }: FilterResponse, count: number, ofRealSignal: boolean): void {
    const fields = [table, address, DTYPES.indexOf(dtype), count, Number(ofRealSignal)];
    this.site.stream.launch(this.kernels.response, Math.ceil(count / THREADS), THREADS, fields);
  }

  multiply({ target, targetLength, source, sourceLength, count, table = 0, scale = 1, ...signs }: Product): void {
    const conjugations = [signs.conjugateSource, signs.conjugateTarget].map((wanted) => Number(wanted === true));
    const fields = [target, targetLength, source, sourceLength, table, ...conjugations];
    const blocks = count * Math.ceil(targetLength / PRODUCTS_PER_BLOCK);
    this.site.stream.launch(this.kernels.product, blocks, THREADS, fields, [scale]);
  }
}
