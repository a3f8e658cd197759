// Launches of kernels/cuda/fft-tables.cu.
import { DTYPES } from '../../../core/dtype.js';
import type { Address } from '../../address.js';
import type { FilterResponse } from '../../fft.js';
import type { ShippedKernel } from '../card.js';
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
  private readonly kernels: Record<'chirp' | 'response' | 'product', ShippedKernel>;

  constructor(private readonly site: Site) {
    const load = (name: string): ShippedKernel => site.stream.card.kernel('fft-tables', `${name}_${site.precision}`);
    this.kernels = { chirp: load('make_chirp'), response: load('prepare_response'), product: load('multiply_rows') };
  }

  /** Fills two tables of `padded` values each for Bluestein's method. The second is still to be transformed. */
  makeChirp(chirp: Address, kernel: Address, n: number, padded: number): void {
    this.site.stream.launch(this.kernels.chirp, Math.ceil(padded / THREADS), THREADS, { chirp, kernel, n, padded });
  }

  prepareResponse(table: Address, { address, dtype }: FilterResponse, count: number, ofRealSignal: boolean): void {
    const fields = { table, response: address, dtype: DTYPES.indexOf(dtype), count, ofRealSignal };
    this.site.stream.launch(this.kernels.response, Math.ceil(count / THREADS), THREADS, fields);
  }

  multiply({ target, targetLength, source, sourceLength, count, table = 0, scale = 1, ...signs }: Product): void {
    const { conjugateSource = false, conjugateTarget = false } = signs;
    const fields = { target, targetLength, source, sourceLength, table, conjugateSource, conjugateTarget, scale };
    const blocks = count * Math.ceil(targetLength / PRODUCTS_PER_BLOCK);
    this.site.stream.launch(this.kernels.product, blocks, THREADS, fields);
  }
}
