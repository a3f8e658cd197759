// Power-of-two transforms along an axis that is not the last, and those too long for the chip. Both are passes of the
// columns kernel: a pass of radix R turns one transform of length R m into R of length m (Stockham's four-step).
import { isComplex, itemSize } from '../../../core/dtype.js';
import { clamp } from '../../../core/size.js';
import type { FftJob, FftProblem } from '../../fft.js';
import { hasKernel, OnChip, type Columns, type Strides } from './on-chip.js';
import { pieceSize, valueBytes, type Blueprint, type JobRun, type RowsRun, type Site } from './plan.js';

const LONGEST_PASS = 2048;
/** Pieces are cut at multiples of this many lanes, so that their runs in memory stay aligned. */
const LANE_GROUP = 32;

/** `count` lengths of about equal size whose product is `n`. */
function factors(n: number, count: number): number[] {
  const bits = Math.round(Math.log2(n));
  return Array.from({ length: count }, (_, index) => 2 ** Math.floor((bits + index) / count));
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function reading({ source }: FftJob): Pick<Columns, 'sourceIsReal' | 'sourceLimit'> {
  return { sourceIsReal: !isComplex(source.dtype), sourceLimit: source.length };
}

export function onePassColumns(n: number): Blueprint<JobRun> {
  return {
    path: 'one-pass column kernel',
    tableValues: n,
    workBytes: 0,
    build(holdings) {
      const kernels = new OnChip(holdings, n);
      return (job) => {
        const { source, target, outer, inner, inverse, scale } = job;
        const sides = {
          target: target.address,
          to: [n * inner, 0, inner],
          source: source.address,
          from: [source.length * inner, 0, inner],
        } as const;
        kernels.columns({ ...sides, ...reading(job), counts: [outer, 1, inner], turns: false, inverse, scale });
      };
    },
  };
}

export function hasTwoPassColumns(site: Site, n: number): boolean {
  return (
    Number.isInteger(Math.log2(n)) && factors(n, 2).every((factor) => hasKernel('columns', site.precision, factor))
  );
}

/** Piece by piece through a tile that stays in the card's cache, so that memory still sees one pass. */
export function twoPassColumns(site: Site, { n, outer, inner }: FftProblem, scratchLimit: number): Blueprint<JobRun> {
  const [first, second] = factors(n, 2) as [number, number];
  const size = valueBytes(site);
  const linesAtMost = Math.max(1, Math.floor(scratchLimit / (n * size)));
  const lanesAtOnce = Math.min(
    inner,
    linesAtMost < LANE_GROUP ? linesAtMost : linesAtMost - (linesAtMost % LANE_GROUP),
  );
  const slabsAtOnce = lanesAtOnce < inner ? 1 : pieceSize(outer, clamp(linesAtMost / inner, 1, outer));
  return {
    path: 'two-pass column kernels',
    tableValues: first + second,
    workBytes: slabsAtOnce * lanesAtOnce * n * size,
    build(holdings) {
      const [opening, closing] = [new OnChip(holdings, first), new OnChip(holdings, second)];
      function runPiece(job: FftJob, tile: number, slab: number, lane: number): void {
        const { source, target, inverse, scale } = job;
        const [slabs, lanes] = [Math.min(slabsAtOnce, job.outer - slab), Math.min(lanesAtOnce, inner - lane)];
        opening.columns({
          source: source.address + (slab * source.length * inner + lane) * itemSize(source.dtype),
          from: [source.length * inner, inner, second * inner],
          ...reading(job),
          target: tile,
          to: [n * lanes, first * lanes, lanes],
          counts: [slabs, second, lanes],
          ...{ turns: true, inverse, scale: 1 },
        });
        closing.columns({
          source: tile,
          from: [n * lanes, lanes, first * lanes],
          target: target.address + (slab * n * inner + lane) * size,
          to: [n * inner, inner, first * inner],
          counts: [slabs, first, lanes],
          ...{ turns: false, inverse, scale },
        });
      }
      return (job, tile) => {
        for (let slab = 0; slab < job.outer; slab += slabsAtOnce) {
          for (let lane = 0; lane < inner; lane += lanesAtOnce) runPiece(job, tile, slab, lane);
        }
      };
    },
  };
}

/** Rows of a power of two that is too long for the chip. */
export function longRows(site: Site, n: number, rows: number): Blueprint<RowsRun> {
  const radices = factors(n, n <= LONGEST_PASS ** 2 ? 2 : 3);
  return {
    path: 'four-step kernels',
    tableValues: sum(radices),
    workBytes: rows * n * valueBytes(site),
    build(holdings) {
      const passes = radices.map((radix) => new OnChip(holdings, radix));
      return (target, source, inverse, scale, work) => {
        // The last pass writes each line where it read it, so a third needs no further memory.
        const places = [source, work, target, target];
        let lanes = 1;
        for (const [index, radix] of radices.entries()) {
          const middles = n / (lanes * radix);
          const [from, to]: [Strides, Strides] = [
            [n, lanes, lanes * middles],
            [n, lanes * radix, lanes],
          ];
          const sides = { source: places[index]!, from, target: places[index + 1]!, to };
          passes[index]!.columns({
            ...sides,
            counts: [rows, middles, lanes],
            turns: middles > 1,
            inverse,
            scale: middles > 1 ? 1 : scale,
          });
          lanes *= radix;
        }
      };
    },
  };
}
