// Any length, as a convolution with a chirp: exp(-2 pi i jk / n) = c(j) c(k) / c(k - j), for c(j) = exp(-pi i j^2 / n).
import { itemSize } from '../../../core/dtype.js';
import { Recent } from '../../../core/recent.js';
import { elementCount } from '../../../core/shape.js';
import { clamp, pieceSize, roundDown } from '../../../core/size.js';
import { costOf, paddedLengths } from '../../../kernel/gpu/fft/padding.js';
import { TRIP } from '../../../kernel/gpu/fft/round-trip.js';
import { range } from '../../../kernel/gpu/lists.js';
import type { Address } from '../../address.js';
import type { FftProblem, FftRecipe, Lines } from '../../fft.js';
import { CudaKernelPlan } from '../generated.js';
import {
  chirpPasses,
  columnsOf,
  countsOf,
  edgeScalars,
  type ChirpPass,
  type Piece,
  type Sides,
} from './chirp-passes.js';
import { chirpOf, gainsOf, turnsOf } from './chirp-tables.js';
import { scalarsOf } from './expressions.js';
import { hasThinRuns } from './generated.js';
import { recipeOf, valueBytes, type Holdings, type JobRun, type Site } from './plan.js';

/** Columns up to the first length are the fastest, and every card holds enough of the second side by side. */
const FAST_COLUMN = 256;
const LONGEST_COLUMN = 1024;
/** Every card holds a row of this many bytes. */
const MOST_ROW_BYTES = 32768;
/** Pieces are cut at multiples of this many lanes, so that their runs in memory stay aligned. */
const LANE_GROUP = 32;
const REMEMBERED_PIECES = 16;

interface PlannedPass {
  readonly plan: CudaKernelPlan;
  /** Its inputs from the chirp on. */
  readonly tables: readonly Address[];
}

/** The differences k - j must not meet round the circle, but for the two farthest, where the chirp is the same. */
function leastPadded(problem: FftProblem): number {
  const { reads, writes } = countsOf(problem);
  return Math.max(2, reads + writes - (reads === writes ? 2 : 1));
}

function onChip(site: Site, problem: FftProblem): Sides | undefined {
  const piece = { slabs: problem.outer, lanes: problem.inner, pitch: 1 };
  const cost = (length: number): number => costOf(length, valueBytes(site));
  const fits = (length: number): boolean => {
    const { program } = chirpPasses(site.chip, problem, [length], piece)[0]!;
    return program !== undefined && !hasThinRuns(problem, program);
  };
  const length = paddedLengths(leastPadded(problem))
    .sort((a, b) => cost(a) - cost(b))
    .find(fits);
  return length === undefined ? undefined : [length];
}

/** Passes over grids are bound by memory, so the shortest padded line is the fastest. */
function asGrids(site: Site, problem: FftProblem): Sides {
  const least = leastPadded(problem);
  const wanted = 2 ** Math.ceil(Math.log2(least / FAST_COLUMN));
  const [narrowest, widest] = [(8 * TRIP.width) / valueBytes(site), MOST_ROW_BYTES / valueBytes(site)];
  const sides = [problem.inner > 1 ? FAST_COLUMN : clamp(wanted, narrowest, widest)];
  while (least / elementCount(sides) > LONGEST_COLUMN) sides.unshift(FAST_COLUMN);
  return [paddedLengths(Math.max(2, Math.ceil(least / elementCount(sides))))[0]!, ...sides];
}

function pieceOf({ outer, inner }: FftProblem, mostLines: number): Piece {
  if (mostLines >= inner) return { slabs: pieceSize(outer, mostLines / inner), lanes: inner, pitch: inner };
  const lanes = roundDown(mostLines, LANE_GROUP) || Math.max(1, Math.floor(mostLines));
  return { slabs: 1, lanes, pitch: lanes };
}

/** Apart from `runOf`, whose closures would keep the tables alive on the host. */
function build(holdings: Holdings, problem: FftProblem, sides: Sides, whole: Piece): JobRun {
  const counts = countsOf(problem);
  const chirp = chirpOf(problem.n, Math.max(counts.reads, counts.writes));
  const tables = [chirp, gainsOf(chirp, counts, sides)].map((table) => holdings.upload(table));
  return runOf(holdings, problem, sides, whole, tables);
}

function runOf(
  holdings: Holdings,
  problem: FftProblem,
  sides: Sides,
  whole: Piece,
  tables: readonly Address[],
): JobRun {
  const { site } = holdings;
  const { kind, inner } = problem;
  const turns = range(sides.length - 1).map((level) => turnsOf(sides, level).map((table) => holdings.upload(table)));
  const pieces = new Recent<PlannedPass[]>(REMEMBERED_PIECES);
  const planned = ({ program, level }: ChirpPass): PlannedPass => ({
    plan: new CudaKernelPlan(site.stream, program!),
    tables: [...tables, ...(turns[level] ?? [0, 0])],
  });
  const plansFor = (piece: Piece): PlannedPass[] => {
    const key = `${piece.slabs} ${piece.lanes}`;
    return pieces.get(key) ?? pieces.keep(key, chirpPasses(site.chip, problem, sides, piece).map(planned));
  };
  const kernels = plansFor(whole).map(({ plan }) => holdings.load(plan));
  const partsAt = ({ address, dtype, length, planar }: Lines, slab: number, lane: number): Address[] => {
    const step = planar ? valueBytes(site) / 2 : itemSize(dtype);
    const start = address + slab * length * inner * itemSize(dtype) + lane * step;
    return planar ? [start, start + inner * step] : [start];
  };

  return ({ source, target, outer, inverse, scale }, scratch) => {
    const scalars = [...scalarsOf(inverse, kind === 'toReal' ? 2 * scale : scale), ...edgeScalars(problem)];
    const slabsAtOnce = sides.length === 1 ? outer : whole.slabs;
    for (let slab = 0; slab < outer; slab += slabsAtOnce) {
      for (let lane = 0; lane < inner; lane += whole.lanes) {
        const [slabs, lanes] = [Math.min(slabsAtOnce, outer - slab), Math.min(whole.lanes, inner - lane)];
        plansFor({ ...whole, slabs, lanes }).forEach(({ plan, tables }, index) => {
          const [first, second = 0] = index === 0 ? partsAt(source, slab, lane) : [scratch];
          const targets = index === kernels.length - 1 ? partsAt(target, slab, lane) : [scratch];
          plan.run(kernels[index]!, { inputs: [first!, second, ...tables], targets, scalars, scratch });
        });
      }
    }
  };
}

/** Undefined where a kernel could not count the problem's lines, or the elements of one, in 32 bits. */
export function bluesteinRecipe(site: Site, problem: FftProblem, scratchLimit: number): FftRecipe | undefined {
  const { kind, n, outer, inner, sourceDType, sourceLength, planar = '' } = problem;
  const sides = onChip(site, problem) ?? asGrids(site, problem);
  const [padded, isOnChip] = [elementCount(sides), sides.length === 1];
  const piece = pieceOf(problem, isOnChip ? outer * inner : scratchLimit / (padded * valueBytes(site)));
  if (chirpPasses(site.chip, problem, sides, piece).some(({ program }) => !program)) return undefined;
  const { reads, writes } = countsOf(problem);
  const turnValues = sides.slice(0, -1).map((height, level) => {
    const { groups, groupSize } = columnsOf(sides, level);
    return height * (groups + groupSize);
  });
  const variant = [kind, n, inner, sourceDType, sourceLength, planar, ...(isOnChip ? [] : [piece.slabs, piece.lanes])];
  return recipeOf(site, [...variant, ...sides], {
    path: isOnChip ? 'one-pass Bluestein kernel' : 'Bluestein kernels',
    tableValues: turnValues.reduce((sum, count) => sum + count, padded + Math.max(reads, writes)),
    workBytes: isOnChip ? 0 : piece.slabs * padded * piece.pitch * valueBytes(site),
    build: (holdings) => build(holdings, problem, sides, piece),
  });
}
