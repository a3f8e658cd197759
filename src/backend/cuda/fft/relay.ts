// Lines too long for the chip, in one launch whose passes hand pieces on through a ring in the card's cache.
import { Recent } from '../../../core/recent.js';
import { elementCount } from '../../../core/shape.js';
import { clamp } from '../../../core/size.js';
import type { Pass } from '../../../kernel/gpu/fft/convolution.js';
import {
  counterBytes,
  MOST_RING_PIECES,
  planRelay,
  residentBlocks,
  roundBlocks,
  type Ring,
} from '../../../kernel/gpu/fft/relay.js';
import { floorPowerOfTwo } from '../../../kernel/gpu/packing.js';
import type { Address } from '../../address.js';
import type { FftJob, FftProblem, FftRecipe, Lines } from '../../fft.js';
import { CudaKernelPlan } from '../generated.js';
import { chirpTables, chirpValues } from './chirp-tables.js';
import { gridPasses, gridScalars, type Grid } from './grid-passes.js';
import { addressesIn, LANE_GROUP, pieceOf, stepsIn, type Piece, type Place } from './pieces.js';
import { recipeOf, valueBytes, type Holdings, type JobRun, type Site } from './plan.js';

const REMEMBERED_JOBS = 64;
/** A piece aims at one part in this many of the card's cache, and takes up to the second for columns to lie side by side. */
const PIECES_IN_CACHE = 32;
const WIDE_PIECES_IN_CACHE = 8;
const LEAST_LANES = 8;
/** In blocks that the card runs at once: how far a pass follows the one before, and what the ring holds beyond that. */
const LAG = 1.2;
const SLACK = 0.6;
/** A ring of long rows may be this many times the scratch limit, as long as it stays under a quarter of the array. */
const ROOMY_FACTOR = 8;

interface Launch {
  readonly plan: CudaKernelPlan;
  /** Of its first piece. */
  readonly place: Place;
}

/** Pieces are small beside the cache, unless that would leave columns with short runs in memory. */
function wholePiece(site: Site, problem: FftProblem, lineBytes: number, scratchLimit: number): Piece {
  const inShare = (share: number): number => site.chip.cacheBytes / share / lineBytes;
  const lanes = clamp(floorPowerOfTwo(Math.max(1, inShare(WIDE_PIECES_IN_CACHE))), LEAST_LANES, LANE_GROUP);
  const wanted = Math.max(inShare(PIECES_IN_CACHE), Math.min(problem.inner, lanes));
  const lines = Math.max(1, Math.min(wanted, scratchLimit / lineBytes / 3));
  return pieceOf(problem, lines < Math.min(problem.inner, LANE_GROUP) ? floorPowerOfTwo(lines) : lines);
}

/** A pass follows the one before by about as many blocks as the card runs at once, so that it seldom waits. */
function ringOf(site: Site, passes: readonly Pass[], pieceBytes: number, pieces: number, limit: number): Ring {
  const running = (site.chip.multiprocessors * residentBlocks(passes)) / roundBlocks(passes);
  const gaps = passes.length - 1;
  const room = clamp(
    Math.floor((limit - counterBytes(passes.length)) / pieceBytes),
    1,
    Math.min(pieces, MOST_RING_PIECES),
  );
  const [lag, slack] = [Math.max(1, Math.round(LAG * running)), 1 + Math.max(1, Math.round(SLACK * running))];
  const wanted = gaps * lag + slack;
  if (wanted <= room) return { pieces: wanted, pieceBytes, lag };
  return { pieces: room, pieceBytes, lag: Math.min(Math.round((lag * room) / wanted), Math.floor((room - 1) / gaps)) };
}

class Relay {
  private readonly launches = new Recent<Launch[]>(REMEMBERED_JOBS);

  constructor(
    private readonly site: Site,
    private readonly problem: FftProblem,
    private readonly grid: Grid,
    private readonly whole: Piece,
    private readonly ring: Ring,
    private readonly resizes: boolean,
  ) {}

  /** Whole pieces are one launch, and those that are left another. Lines that grow in place go from the tail. */
  private plan({ source, target, outer, inner }: FftJob): Launch[] {
    const { site, problem, grid, whole, ring, resizes } = this;
    const backwards = resizes && stepsIn(target, inner)[0] > stepsIn(source, inner)[0];
    const cut = (count: number, size: number): { first: number; size: number; pieces: number }[] =>
      [
        { first: 0, size, pieces: Math.floor(count / size) },
        { first: count - (count % size), size: count % size, pieces: 1 },
      ].filter(({ size, pieces }) => size * pieces > 0);
    const launches = cut(outer, whole.slabs).flatMap((down) =>
      cut(inner, whole.lanes).map((across): Launch => {
        const piece = { slabs: down.size, lanes: across.size };
        const steps = (lines: Lines): [number, number] => {
          const [slabStep, laneStep] = stepsIn(lines, inner);
          return [(backwards ? -1 : 1) * piece.slabs * slabStep, piece.lanes * laneStep];
        };
        const program = planRelay(gridPasses(site.chip, problem, grid, piece, whole.lanes)!, ring, {
          rows: down.pieces,
          across: across.pieces,
          source: steps(source),
          target: steps(target),
          overwritesEarlier: resizes,
        });
        const slab = down.first + (backwards ? (down.pieces - 1) * piece.slabs : 0);
        return { plan: new CudaKernelPlan(site.stream, program), place: { ...piece, slab, lane: across.first } };
      }),
    );
    return backwards ? launches.reverse() : launches;
  }

  build(holdings: Holdings, model: CudaKernelPlan, counters: number): JobRun {
    const { site, problem, grid, launches } = this;
    const { card, handle } = site.stream;
    const kernel = holdings.load(model);
    const tables: Address[] = grid.chirped ? chirpTables(holdings, problem, grid.sides) : [];
    return (job, scratch) => {
      const { source, target, outer, inner } = job;
      const scalars = gridScalars(problem, job);
      for (const { plan, place } of launches.get(`${outer}`) ?? launches.keep(`${outer}`, this.plan(job))) {
        card.call('cuMemsetD8Async', scratch, 0, counters, handle);
        const inputs = [...addressesIn(source, inner, place), ...tables];
        plan.run(kernel, { inputs, targets: addressesIn(target, inner, place), scalars, scratch });
      }
    };
  }
}

/** Undefined where a side of the grid does not fit the chip. The ring has room for one line, whatever the limit. */
export function relayRecipe(site: Site, problem: FftProblem, grid: Grid, scratchLimit: number): FftRecipe | undefined {
  const { kind, n, outer, inner, sourceDType, sourceLength, planar = '' } = problem;
  const lineBytes = elementCount(grid.sides) * valueBytes(site);
  const whole = wholePiece(site, problem, lineBytes, scratchLimit);
  const passes = gridPasses(site.chip, problem, grid, whole, whole.lanes);
  if (!passes) return undefined;
  const pieces = Math.ceil(outer / whole.slabs) * Math.ceil(inner / whole.lanes);
  const limit = inner > 1 ? scratchLimit : clamp((outer * lineBytes) / 4, scratchLimit, ROOMY_FACTOR * scratchLimit);
  const ring = ringOf(site, passes, whole.slabs * whole.lanes * lineBytes, pieces, limit);
  const still = [0, 0] as const;
  const model = planRelay(passes, ring, { rows: 1, across: 1, source: still, target: still, overwritesEarlier: false });
  const variant = [kind, n, inner, sourceDType, sourceLength, planar, whole.slabs, whole.lanes, ring.pieces, ring.lag];
  const recipe = (resizes: boolean): FftRecipe =>
    recipeOf(site, [...variant, ...grid.sides, Number(resizes)], {
      path: grid.chirped ? 'Bluestein relay' : 'relay kernel',
      tableValues: grid.chirped ? chirpValues(problem, grid.sides) : 0,
      workBytes: model.scratchBytes,
      build: (holdings) =>
        new Relay(site, problem, grid, whole, ring, resizes).build(
          holdings,
          new CudaKernelPlan(site.stream, model),
          counterBytes(passes.length),
        ),
    });
  return { ...recipe(false), resizing: whole.lanes === inner ? () => recipe(true) : undefined };
}
