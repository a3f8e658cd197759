// Power-of-two transforms along an axis that is not the last.
import { isComplex, itemSize } from '../../../core/dtype.js';
import { clamp, pieceSize } from '../../../core/size.js';
import type { FftJob, FftProblem } from '../../fft.js';
import { COLUMN_RADIX, ColumnKernel, ROLE } from './column-kernel.js';
import { factors } from './long-rows.js';
import { hasKernel, isPowerOfTwo, loadKernel, twiddleTable } from './on-chip.js';
import { valueBytes, type Blueprint, type JobRun, type Site } from './plan.js';

/** Pieces are cut at multiples of this many lanes, so that their runs in memory stay aligned. */
const LANE_GROUP = 32;

export function onePassColumns(n: number): Blueprint<JobRun> {
  return {
    path: 'one-pass column kernel',
    tableValues: n,
    workBytes: 0,
    build(holdings) {
      const kernel = new ColumnKernel(holdings, n);
      return ({ source, target, outer, inner, inverse, scale }) =>
        kernel.run({
          source: source.address,
          from: [source.length * inner, 0, inner],
          sourceIsReal: !isComplex(source.dtype),
          sourceLimit: source.length,
          target: target.address,
          to: [n * inner, 0, inner],
          counts: [outer, 1, inner],
          role: ROLE.whole,
          conjugateSource: inverse,
          conjugateTarget: inverse,
          scale,
        });
    },
  };
}

/** The shape of `kernels/cuda/fft-long-columns.cuh`. */
const RING = { first: 64, threads: 256, blockValues: 4096 };

/** Blocks that open a piece run this far ahead of those that close it, and the ring has room for this many. */
const LAG_BLOCKS = 320;
const RING_BLOCKS = 512;

/** For complex sources of full length, where it has a kernel, enough lanes and room for its ring. */
export function ringColumns(site: Site, problem: FftProblem, scratchLimit: number): Blueprint<JobRun> | undefined {
  const { n, outer, inner, sourceDType, sourceLength } = problem;
  const suits = isComplex(sourceDType) && sourceLength === n && inner >= LANE_GROUP;
  if (!suits || !hasKernel('long_columns', site.precision, n)) return undefined;
  const across = Math.ceil(inner / LANE_GROUP);
  const [pieces, pieceBlocks] = [outer * across, (n * LANE_GROUP) / RING.blockValues];
  const lag = Math.min(pieces, LAG_BLOCKS / pieceBlocks);
  const ringPieces = Math.min(pieces, RING_BLOCKS / pieceBlocks);
  const [ringBytes, progressBytes] = [ringPieces * n * LANE_GROUP * valueBytes(site), 4 * (1 + 2 * pieces)];
  if (ringBytes + progressBytes > scratchLimit) return undefined;
  const second = n / RING.first;
  return {
    path: 'one-pass long column kernel',
    tableValues: RING.first + second,
    workBytes: ringBytes + progressBytes,
    build(holdings) {
      const { stream } = site;
      const kernel = loadKernel(site, 'long_columns', n);
      const openingTwiddles = holdings.upload(twiddleTable(RING.first, COLUMN_RADIX));
      const closingTwiddles = holdings.upload(twiddleTable(second, COLUMN_RADIX));
      return ({ source, target, inverse, scale }, ring) => {
        const progress = ring + ringBytes;
        stream.card.call('cuMemsetD8Async', progress, 0, progressBytes, stream.handle);
        stream.launch(kernel, 2 * pieceBlocks * (pieces + lag), RING.threads, {
          target: target.address,
          source: source.address,
          inner,
          piecesAcross: across,
          pieces,
          ring,
          lag,
          ringPieces,
          progress,
          openingTwiddles,
          closingTwiddles,
          inverse,
          scale,
        });
      };
    },
  };
}

export function hasTwoPassColumns(site: Site, n: number): boolean {
  return isPowerOfTwo(n) && factors(n, 2).every((factor) => hasKernel('columns', site.precision, factor));
}

/** The four-step method, piece by piece through a tile. */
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
      const [opening, closing] = [new ColumnKernel(holdings, first), new ColumnKernel(holdings, second)];
      function runPiece(job: FftJob, tile: number, slab: number, lane: number): void {
        const { source, target, inverse, scale } = job;
        const [slabs, lanes] = [Math.min(slabsAtOnce, job.outer - slab), Math.min(lanesAtOnce, inner - lane)];
        opening.run({
          source: source.address + (slab * source.length * inner + lane) * itemSize(source.dtype),
          from: [source.length * inner, inner, second * inner],
          sourceIsReal: !isComplex(source.dtype),
          sourceLimit: source.length,
          target: tile,
          to: [n * lanes, first * lanes, lanes],
          counts: [slabs, second, lanes],
          role: ROLE.opening,
          conjugateSource: inverse,
          conjugateTarget: false,
          scale: 1,
        });
        closing.run({
          source: tile,
          from: [n * lanes, lanes, first * lanes],
          target: target.address + (slab * n * inner + lane) * size,
          to: [n * inner, inner, first * inner],
          counts: [slabs, first, lanes],
          role: ROLE.whole,
          conjugateSource: false,
          conjugateTarget: inverse,
          scale,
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
