// Launches of kernels/cuda/fft-rows.cuh and fft-chain.cuh.
import { KiB } from '../../../core/size.js';
import type { Address } from '../../address.js';
import type { Precision } from '../../fft.js';
import type { ShippedKernel } from '../card.js';
import type { Fields } from '../struct-arguments.js';
import type { Stream } from '../stream.js';
import { hasKernel, loadKernel, twiddleTable } from './on-chip.js';
import { valueBytes, type Holdings } from './plan.js';

export const LAYOUT = { complex: 0, real: 1, realPairs: 2, halfSpectrum: 3 } as const;
export const LINK = { keep: 0, multiply: 1, mix: 2 } as const;

/** A `RowsJob`. Callers change it in place: a copy by spreading takes microseconds, during which the GPU idles. */
export interface Rows {
  target: Address;
  targetLength: number;
  source: Address;
  sourceLength: number;
  sourceLimit: number;
  layout: number;
  count: number;
  /** In a chain, rows take turns among this many rows of a `multiply` table: a power of two, 1 by default. */
  tableRows?: number;
  conjugateSource?: boolean;
  conjugateTarget: boolean;
  scale: number;
}

export type ChainLink = Readonly<{ conjugateFirst: boolean; kind: number; table: Address }>;

export const KEEP: ChainLink = { conjugateFirst: false, kind: LINK.keep, table: 0 };

export function product(conjugateFirst: boolean, table: Address): ChainLink {
  return { conjugateFirst, kind: LINK.multiply, table };
}

/** For rows that change size by less than half in their own memory. */
export interface Resizing {
  /** `progressBytes` of workspace. */
  readonly progress: Address;
  readonly sourceRowBytes: number;
  readonly targetRowBytes: number;
}

/** How far ahead of its reads a chain fills the cache, for each multiprocessor: enough to hide memory's delay. */
const PREFETCH_BYTES = 16 * KiB;

/** As `ROW_RADIX` and `ROW_BLOCK_VALUES` in the kernel. */
function rowBlock(precision: Precision, n: number): { radix: number; rows: number } {
  const wide = precision === 'single' && n >= 512;
  return { radix: wide ? 32 : 16, rows: Math.max(1, (wide ? 1024 : 2048) / n) };
}

export function progressBytes(precision: Precision, n: number, rows: number): number {
  return 4 * (1 + Math.ceil(rows / rowBlock(precision, n).rows));
}

/** The row and chain kernels of one length. It holds `n` complex values. */
export class RowKernels {
  private readonly stream: Stream;
  private readonly precision: Precision;
  private readonly rowsKernel: ShippedKernel;
  private readonly chainKernel: ShippedKernel | undefined;
  private readonly blockRows: number;
  private readonly threads: number;
  private readonly prefetchBlocks: number;
  private readonly twiddles: Address;

  constructor(
    holdings: Holdings,
    private readonly n: number,
  ) {
    const { site } = holdings;
    const { radix, rows } = rowBlock(site.precision, n);
    this.stream = site.stream;
    this.precision = site.precision;
    this.rowsKernel = loadKernel(site, 'rows', n);
    this.chainKernel = hasKernel('chain', site.precision, n) ? loadKernel(site, 'chain', n) : undefined;
    this.blockRows = rows;
    this.threads = (rows * n) / radix;
    const prefetchBytes = PREFETCH_BYTES * site.stream.card.attribute('multiprocessors');
    this.prefetchBlocks = Math.ceil(prefetchBytes / (rows * n * valueBytes(site)));
    this.twiddles = holdings.upload(twiddleTable(n, radix));
  }

  private rowsJob(rows: Rows): Fields {
    return {
      target: rows.target,
      targetLength: rows.targetLength,
      source: rows.source,
      sourceLength: rows.sourceLength,
      sourceLimit: rows.sourceLimit,
      layout: rows.layout,
      twiddles: this.twiddles,
      rows: rows.count,
      conjugateSource: rows.conjugateSource ?? false,
      conjugateTarget: rows.conjugateTarget,
      scale: rows.scale,
    };
  }

  private launch(kernel: ShippedKernel, count: number, job: Fields): void {
    this.stream.launch(kernel, Math.ceil(count / this.blockRows), this.threads, job);
  }

  rows(rows: Rows): void {
    this.launch(this.rowsKernel, rows.count, this.rowsJob(rows));
  }

  /** A transform runs between each two links. */
  chain(rows: Rows, links: readonly ChainLink[], resizing?: Resizing): void {
    if (resizing) {
      const bytes = progressBytes(this.precision, this.n, rows.count);
      this.stream.card.call('cuMemsetD8Async', resizing.progress, 0, bytes, this.stream.handle);
    }
    const fromTail = resizing !== undefined && resizing.targetRowBytes > resizing.sourceRowBytes;
    this.launch(this.chainKernel!, rows.count, {
      transforms: links.length - 1,
      tableRows: rows.tableRows ?? 1,
      prefetchDistance: fromTail ? -this.prefetchBlocks : this.prefetchBlocks,
      links: [links[0]!, links[1]!, links[2] ?? KEEP],
      progress: resizing?.progress ?? 0,
      sourceRowBytes: resizing?.sourceRowBytes ?? 0,
      targetRowBytes: resizing?.targetRowBytes ?? 0,
      rows: this.rowsJob(rows),
    });
  }
}
