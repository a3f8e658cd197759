// Launches of our one-pass kernels, which transform a line in registers and shared memory (kernels/cuda/fft-*.cuh).
import type { Address } from '../../backend.js';
import type { Precision } from '../../fft.js';
import type { Holdings } from './plan.js';

const RADIX = 16;
export const SHORTEST = RADIX;

type Family = 'rows' | 'chain' | 'columns';

/** What fits in the 48 KiB of shared memory that every card gives a block. */
const LONGEST: Readonly<Record<Family, Record<Precision, number>>> = {
  rows: { single: 8192, double: 4096 },
  chain: { single: 4096, double: 2048 },
  columns: { single: 2048, double: 2048 },
};

export function isPowerOfTwo(n: number): boolean {
  return n === 2 ** Math.round(Math.log2(n));
}

export function hasKernel(family: Family, precision: Precision, n: number): boolean {
  return n >= SHORTEST && n <= LONGEST[family][precision] && isPowerOfTwo(n);
}

/** The factors of every stage after the first, in the order in which threads read them. */
function twiddleTable(n: number): number[] {
  const table: number[] = [];
  for (let span = RADIX; span < n; span *= RADIX) {
    const radix = Math.min(RADIX, n / span);
    for (let leg = 1; leg < radix; leg++) {
      for (let position = 0; position < span; position++) {
        const angle = (-2 * Math.PI * leg * position) / (span * radix);
        table.push(Math.cos(angle), Math.sin(angle));
      }
    }
  }
  return [...table, ...new Array<number>(2 * RADIX).fill(0)];
}

export const LAYOUT = { complex: 0, real: 1, realPairs: 2, halfSpectrum: 3 } as const;
export const LINK = { keep: 0, multiply: 1, mix: 2 } as const;

/** A `RowsJob`. */
export interface Rows {
  readonly target: Address;
  readonly targetLength: number;
  readonly source: Address;
  readonly sourceLength: number;
  readonly sourceLimit: number;
  readonly layout: number;
  readonly count: number;
  readonly conjugateSource?: boolean;
  readonly conjugateTarget: boolean;
  readonly scale: number;
}

/** A `ChainLink`. */
export type ChainLink = readonly [conjugateFirst: boolean, kind: number, table: Address];

/** For rows that change size in their own memory. */
export interface Resizing {
  /** `progressBytes` of workspace. */
  readonly progress: Address;
  readonly sourceRowBytes: number;
  readonly targetRowBytes: number;
}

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
  readonly counts: readonly [outer: number, middles: number, lanes: number];
  readonly turns: boolean;
  readonly inverse: boolean;
  readonly scale: number;
}

function rowsPerBlock(n: number): number {
  return Math.max(1, 2048 / n);
}

export function progressBytes(n: number, rows: number): number {
  return 4 * (1 + Math.ceil(rows / rowsPerBlock(n)));
}

/** As `COLUMN_BLOCK_VALUES` in the kernel. */
function columnsPerBlock(precision: Precision, n: number): number {
  if (precision === 'double') return (n <= 128 ? 2048 : 4096) / n;
  return (n <= 64 ? 2048 : n <= 512 ? 4096 : 8192) / n;
}

/** The kernels of one length. It holds `n` complex values. */
export class OnChip {
  private readonly twiddles: Address;

  constructor(
    private readonly holdings: Holdings,
    private readonly n: number,
  ) {
    // Loads the module now, since loading can run out of memory.
    this.kernel('rows');
    this.twiddles = holdings.upload(twiddleTable(n));
  }

  private kernel(family: Family): number {
    const { stream, precision } = this.holdings.site;
    return stream.card.kernel(`fft-${precision}-${this.n}`, `${family}_${precision}_${this.n}`);
  }

  private launch(family: Family, lines: number, perBlock: number, fields: (number | boolean)[], scale: number): void {
    const [blocks, threads] = [Math.ceil(lines / perBlock), (perBlock * this.n) / RADIX];
    this.holdings.site.stream.launch(this.kernel(family), blocks, threads, fields.map(Number), [scale]);
  }

  private rowFields(rows: Rows): (number | boolean)[] {
    const { target, targetLength, source, sourceLength, sourceLimit, layout, count } = rows;
    const conjugations = [rows.conjugateSource ?? false, rows.conjugateTarget];
    return [target, targetLength, source, sourceLength, sourceLimit, layout, this.twiddles, count, ...conjugations];
  }

  rows(rows: Rows): void {
    this.launch('rows', rows.count, rowsPerBlock(this.n), this.rowFields(rows), rows.scale);
  }

  /** A transform runs between each two links. */
  chain(rows: Rows, links: readonly ChainLink[], resizing?: Resizing): void {
    const { stream } = this.holdings.site;
    const { progress = 0, sourceRowBytes = 0, targetRowBytes = 0 } = resizing ?? {};
    if (resizing) stream.card.call('cuMemsetD8Async', progress, 0, progressBytes(this.n, rows.count), stream.handle);
    const threeLinks = [0, 1, 2].flatMap((index) => links[index] ?? [false, LINK.keep, 0]);
    const fields = [links.length - 1, ...threeLinks, progress, sourceRowBytes, targetRowBytes, ...this.rowFields(rows)];
    this.launch('chain', rows.count, rowsPerBlock(this.n), fields, rows.scale);
  }

  columns({ target, to, source, from, counts, turns, inverse, scale, ...job }: Columns): void {
    const [outer, middles, lanes] = counts;
    const lines = outer * middles * lanes;
    const reading = [source, ...from, job.sourceIsReal ?? false, job.sourceLimit ?? this.n * middles];
    const fields = [target, ...to, ...reading, lines, middles, lanes, turns, this.twiddles, inverse];
    this.launch('columns', lines, columnsPerBlock(this.holdings.site.precision, this.n), fields, scale);
  }
}
