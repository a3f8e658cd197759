// Launches of kernels/cuda/fft-columns.cuh.
import type { Address } from '../../address.js';
import type { Precision } from '../../fft.js';
import type { ShippedKernel } from '../card.js';
import type { Fields } from '../struct-arguments.js';
import type { Stream } from '../stream.js';
import { loadKernel, twiddleTable } from './on-chip.js';
import type { Holdings } from './plan.js';

export const COLUMN_RADIX = 16;
export const ROLE = { whole: 0, opening: 1, closing: 2 } as const;

/** Steps in values, from one outer line, middle line or position to the next. */
export type Strides = readonly [outer: number, middle: number, position: number];

/** A `ColumnsJob`. */
export interface Columns {
  readonly target: Address;
  readonly to: Strides;
  readonly source: Address;
  readonly from: Strides;
  readonly sourceIsReal?: boolean;
  readonly sourceLimit?: number;
  readonly targetLimit?: number;
  readonly counts: readonly [outer: number, middles: number, lanes: number];
  readonly role: number;
  readonly chirp?: Address;
  readonly conjugateSource: boolean;
  readonly conjugateTarget: boolean;
  readonly scale: number;
}

function namedStrides([outer, middle, position]: Strides): Fields {
  return { outer, middle, position };
}

/** As `COLUMN_BLOCK_VALUES` in the kernel. */
function blockValues(precision: Precision, n: number): number {
  if (precision === 'double') return n <= 128 ? 2048 : 4096;
  return n <= 64 ? 2048 : n <= 512 ? 4096 : 8192;
}

/** The column kernel of one length. It holds `n` complex values. */
export class ColumnKernel {
  private readonly stream: Stream;
  private readonly kernel: ShippedKernel;
  private readonly blockValues: number;
  private readonly twiddles: Address;

  constructor(
    holdings: Holdings,
    private readonly n: number,
  ) {
    const { site } = holdings;
    this.stream = site.stream;
    this.kernel = loadKernel(site, 'columns', n);
    this.blockValues = blockValues(site.precision, n);
    this.twiddles = holdings.upload(twiddleTable(n, COLUMN_RADIX));
  }

  run(job: Columns): void {
    const [outer, middles, lanes] = job.counts;
    const [lines, all] = [outer * middles * lanes, this.n * middles];
    const blocks = Math.ceil((lines * this.n) / this.blockValues);
    this.stream.launch(this.kernel, blocks, this.blockValues / COLUMN_RADIX, {
      target: job.target,
      to: namedStrides(job.to),
      source: job.source,
      from: namedStrides(job.from),
      sourceIsReal: job.sourceIsReal ?? false,
      sourceLimit: job.sourceLimit ?? all,
      targetLimit: job.targetLimit ?? all,
      lines,
      middles,
      lanes,
      role: job.role,
      chirp: job.chirp ?? 0,
      twiddles: this.twiddles,
      conjugateSource: job.conjugateSource,
      conjugateTarget: job.conjugateTarget,
      scale: job.scale,
    });
  }
}
