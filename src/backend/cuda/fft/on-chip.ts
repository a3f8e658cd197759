// Launches of our one-pass kernels, which transform a line in registers and shared memory (kernels/cuda/fft-*.cuh).
import type { Address } from '../../backend.js';
import type { Precision } from '../../fft.js';
import type { Stream } from '../stream.js';
import type { Holdings, Site } from './plan.js';

const RADIX = 16;
export const SHORTEST = RADIX;

type Family = 'rows' | 'chain' | 'columns' | 'long_columns';

/** What fits in the 48 KiB of shared memory that every card gives a block. */
const LONGEST: Readonly<Record<Family, Record<Precision, number>>> = {
  rows: { single: 8192, double: 4096 },
  chain: { single: 4096, double: 2048 },
  columns: { single: 2048, double: 2048 },
  long_columns: { single: 8192, double: 0 },
};

export function isPowerOfTwo(n: number): boolean {
  return n === 2 ** Math.round(Math.log2(n));
}

export function hasKernel(family: Family, precision: Precision, n: number): boolean {
  return n >= SHORTEST && n <= LONGEST[family][precision] && isPowerOfTwo(n);
}

/** The factors of every stage after the first, in the order in which threads read them. */
export function twiddleTable(n: number): number[] {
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
export const ROLE = { whole: 0, opening: 1, closing: 2 } as const;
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
  /** In a chain, rows take turns among this many rows of a `multiply` table: a power of two, 1 by default. */
  readonly tableRows?: number;
  readonly conjugateSource?: boolean;
  readonly conjugateTarget: boolean;
  readonly scale: number;
}

/** A `ChainLink`. */
export type ChainLink = readonly [conjugateFirst: boolean, kind: number, table: Address];

export const KEEP: ChainLink = [false, LINK.keep, 0];

/** For rows that change size by less than half in their own memory. */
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
  readonly targetLimit?: number;
  readonly counts: readonly [outer: number, middles: number, lanes: number];
  readonly role: number;
  readonly chirp?: Address;
  readonly conjugateSource: boolean;
  readonly conjugateTarget: boolean;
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

/** Loads a kernel, which can run out of memory: so plans do it when they are built. */
export function loadKernel({ stream, precision }: Site, family: Family, n: number): number {
  return stream.card.kernel(`fft-${precision}-${n}`, `${family}_${precision}_${n}`);
}

/** The kernels of one length. It holds `n` complex values. */
export class OnChip {
  private readonly stream: Stream;
  private readonly kernels: Partial<Record<Family, number>> = {};
  private readonly columnLanes: number;
  private readonly twiddles: Address;

  constructor(
    holdings: Holdings,
    private readonly n: number,
  ) {
    const { site } = holdings;
    this.stream = site.stream;
    for (const family of ['rows', 'chain', 'columns'] as const) {
      if (hasKernel(family, site.precision, n)) this.kernels[family] = loadKernel(site, family, n);
    }
    this.columnLanes = columnsPerBlock(site.precision, n);
    this.twiddles = holdings.upload(twiddleTable(n));
  }

  private launch(family: Family, lines: number, perBlock: number, fields: number[], scale: number): void {
    this.stream.launch(this.kernels[family]!, Math.ceil(lines / perBlock), (perBlock * this.n) / RADIX, fields, [
      scale,
    ]);
  }

  private launchRows(family: Family, fields: number[], rows: Rows): void {
    fields.push(rows.target, rows.targetLength, rows.source, rows.sourceLength, rows.sourceLimit, rows.layout);
    fields.push(this.twiddles, rows.count, rows.conjugateSource ? 1 : 0, rows.conjugateTarget ? 1 : 0);
    this.launch(family, rows.count, rowsPerBlock(this.n), fields, rows.scale);
  }

  rows(rows: Rows): void {
    this.launchRows('rows', [], rows);
  }

  /** A transform runs between each two links. */
  chain(rows: Rows, links: readonly ChainLink[], resizing?: Resizing): void {
    const { card, handle } = this.stream;
    if (resizing) card.call('cuMemsetD8Async', resizing.progress, 0, progressBytes(this.n, rows.count), handle);
    const fields = [links.length - 1, rows.tableRows ?? 1];
    for (let index = 0; index < 3; index++) {
      const link = links[index] ?? KEEP;
      fields.push(link[0] ? 1 : 0, link[1], link[2]);
    }
    fields.push(resizing?.progress ?? 0, resizing?.sourceRowBytes ?? 0, resizing?.targetRowBytes ?? 0);
    this.launchRows('chain', fields, rows);
  }

  columns(job: Columns): void {
    const [outer, middles, lanes] = job.counts;
    const [lines, all] = [outer * middles * lanes, this.n * middles];
    const fields = [job.target, ...job.to, job.source, ...job.from, job.sourceIsReal ? 1 : 0];
    fields.push(job.sourceLimit ?? all, job.targetLimit ?? all, lines, middles, lanes, job.role, job.chirp ?? 0);
    fields.push(this.twiddles, job.conjugateSource ? 1 : 0, job.conjugateTarget ? 1 : 0);
    this.launch('columns', lines, this.columnLanes, fields, job.scale);
  }
}
