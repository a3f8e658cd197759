// Chooses the code for a transform. Our kernels serve where they measured faster than cuFFT (npm run bench -- kernels),
// and everywhere when it is missing.
import { isComplex, partDType } from '../../../core/dtype.js';
import { clamp, pieceSize } from '../../../core/size.js';
import { warnOnce } from '../../../core/warning.js';
import { primeFactors } from '../../../kernel/gpu/fft/factors.js';
import { complexDType, PlanRefused, type FftPlanner, type FftProblem, type FftRecipe } from '../../fft.js';
import type { CudaLink } from '../link.js';
import type { Stream } from '../stream.js';
import { bluesteinRecipe } from './bluestein.js';
import { hasTwoPassColumns, onePassColumns, ringColumns, twoPassColumns } from './columns.js';
import { CUFFT_ADVICE, cufftRefuses, cufftRows, hasLargeFactor, missingCufft } from './cufft.js';
import { filterRecipe } from './filter.js';
import { generatedRecipe } from './generated.js';
import { twoPassRecipe } from './two-passes.js';
import { chipOf } from '../transforms.js';
import { hasThreePassBluestein, threePassBluestein } from './long-rows.js';
import { hasKernel, isPowerOfTwo } from './on-chip.js';
import { bluestein, filtering, paddedLength, powerOfTwo, realPowerOfTwo } from './one-pass.js';
import { hasOnePassBluestein, ownRows } from './own-rows.js';
import { recipeOf, valueBytes, type Blueprint, type JobRun, type RowsRun, type Site } from './plan.js';
import { rowLength, throughTiles } from './tiled.js';

/**
 * `either` is what devices use. The others are for measuring: `ours` never takes cuFFT, `shipped` never takes a
 * generated kernel, and `generated` and `cuFFT` take theirs wherever they can.
 */
export type Library = 'either' | 'ours' | 'cuFFT' | 'generated' | 'shipped';

/** A work area may be this many times the scratch limit, as long as it stays under a quarter of the array. */
const WORK_AREA_FACTOR = 8;
/** cuFFT takes only some lengths in a call of more than 2^32 values. */
const MOST_VALUES_AT_ONCE = 2 ** 30;

/** Long rows need several launches, and pieces of few such rows would leave the card idle between them. */
function roomyLimit(site: Site, { n, outer, inner }: FftProblem, scratchLimit: number): number {
  return clamp((outer * inner * n * valueBytes(site)) / 4, scratchLimit, WORK_AREA_FACTOR * scratchLimit);
}

function oursIsFaster(site: Site, length: number): boolean {
  const single = site.precision === 'single';
  if (length === 1 || hasKernel('rows', site.precision, length)) return true;
  if (isPowerOfTwo(length)) return single ? length >= 2 ** 18 && length <= 2 ** 22 : length >= 2 ** 14;
  if (!hasLargeFactor(length)) return false;
  if (!hasOnePassBluestein(site, length)) return length > 2048 && hasThreePassBluestein(site, length);
  // cuFFT has more lengths to pad to, which tells in double precision where ours would be mostly padding.
  return single || 3 * length > paddedLength(length);
}

function usesOurs(site: Site, length: number, library: Library): boolean {
  if (cufftRefuses(site, length)) return true;
  if (library === 'ours' || library === 'cuFFT') return library === 'ours';
  if (oursIsFaster(site, length) || length > MOST_VALUES_AT_ONCE) return true;
  const reason = missingCufft(site.stream.card);
  if (reason) warnOnce('no cuFFT', `Length ${length} takes a slower path without cuFFT (${reason}). ${CUFFT_ADVICE}`);
  return reason !== undefined;
}

/** Kernels that take the array as it lies, where there is one for this problem. */
function directRecipe(site: Site, problem: FftProblem, scratchLimit: number, library: Library): FftRecipe | undefined {
  const { kind, precision, n, outer, inner, sourceDType } = problem;
  if (library === 'cuFFT' || partDType(sourceDType) !== partDType(complexDType(precision))) return undefined;
  if (inner > 1) {
    if (kind !== 'complex') return undefined;
    const withScratch = (blueprint: Blueprint<JobRun>): FftRecipe =>
      recipeOf(site, [n, outer, inner, blueprint.workBytes], blueprint);
    const ring = ringColumns(site, problem, scratchLimit);
    if (ring) return withScratch(ring);
    if (hasKernel('columns', precision, n)) return recipeOf(site, [n], onePassColumns(n));
    return hasTwoPassColumns(site, n) ? withScratch(twoPassColumns(site, problem, scratchLimit)) : undefined;
  }
  if (kind !== 'complex' && hasKernel('chain', precision, n / 2) && isComplex(sourceDType) === (kind === 'toReal')) {
    return {
      ...recipeOf(site, [kind, n], realPowerOfTwo(site, kind, n)),
      resizing: () => recipeOf(site, [kind, n, 'resizing'], realPowerOfTwo(site, kind, n, outer)),
      filtering: () => recipeOf(site, [kind, n], filtering(site, n, true)),
    };
  }
  if (kind === 'toReal') return undefined;
  if (hasKernel('rows', precision, n)) {
    const filters = kind === 'complex' && isComplex(sourceDType) && hasKernel('chain', precision, n);
    const filter = (): FftRecipe => recipeOf(site, [kind, n], filtering(site, n, false));
    return { ...recipeOf(site, [n], powerOfTwo(n)), filtering: filters ? filter : undefined };
  }
  if ((isPowerOfTwo(n) && n > 1) || !usesOurs(site, n, library)) return undefined;
  if (hasOnePassBluestein(site, n)) return recipeOf(site, [n], bluestein(site, n));
  if (!hasThreePassBluestein(site, n) || rowLength(problem) < n) return undefined;
  const rows = pieceSize(outer, roomyLimit(site, problem, scratchLimit) / (paddedLength(n) * valueBytes(site)));
  return recipeOf(site, [n, rows], threePassBluestein(site, n, rows));
}

/** Complex rows that need no tile: pieces of `rows`, and a shorter one with a transform of its own. */
function inPieces(
  total: number,
  rows: number,
  rowBytes: number,
  rowsOf: (count: number) => Blueprint<RowsRun>,
): Blueprint<JobRun> {
  const blueprints = [rows, total % rows].filter(Boolean).map(rowsOf);
  return {
    path: blueprints[0]!.path,
    tableValues: blueprints.reduce((values, { tableValues }) => values + tableValues, 0),
    workBytes: Math.max(...blueprints.map(({ workBytes }) => workBytes)),
    build(holdings) {
      const [whole, rest] = blueprints.map((blueprint) => blueprint.build(holdings));
      return ({ source, target, inverse, scale }, work) => {
        for (let first = 0; first < total; first += rows) {
          const run = first + rows <= total ? whole! : rest!;
          run(target.address + first * rowBytes, source.address + first * rowBytes, inverse, scale, work);
        }
      };
    },
  };
}

function rowsRecipe(site: Site, problem: FftProblem, scratchLimit: number, library: Library): FftRecipe {
  const { kind, n, outer, inner, sourceDType, sourceLength } = problem;
  const length = rowLength(problem);
  const [lines, rowBytes] = [outer * inner, length * valueBytes(site)];
  const ours = usesOurs(site, length, library);
  const rowsOf = (count: number): Blueprint<RowsRun> => (ours ? ownRows : cufftRows)(site, length, count);
  const wholeRows = kind === 'complex' && inner === 1 && sourceLength === n;
  const untiled = wholeRows && isComplex(sourceDType);
  const scratchFor = (count: number): number => rowsOf(count).workBytes + (untiled ? 0 : count * rowBytes);

  const limit = untiled || hasLargeFactor(length) ? roomyLimit(site, problem, scratchLimit) : scratchLimit;
  let rows = pieceSize(lines, untiled ? MOST_VALUES_AT_ONCE / length : limit / rowBytes);
  while (rows > 1 && scratchFor(rows) > limit)
    rows = pieceSize(lines, Math.min(rows - 1, (rows * limit) / scratchFor(rows)));
  if (untiled) return recipeOf(site, [n, lines, rows], inPieces(lines, rows, rowBytes, rowsOf));
  return {
    ...recipeOf(site, [kind, n, rows], throughTiles(site, problem, rows, rowsOf(rows))),
    wantsComplexSource: wholeRows,
  };
}

/** Generated kernels come first, but for rows of a power of two, where those that are shipped can also filter. */
function recipeFor(site: Site, problem: FftProblem, scratchLimit: number, library: Library): FftRecipe {
  const shipped = (): FftRecipe | undefined => directRecipe(site, problem, scratchLimit, library);
  const inRows = (): FftRecipe => rowsRecipe(site, problem, scratchLimit, library);
  if (library === 'cuFFT' || library === 'shipped') return shipped() ?? inRows();
  if (library === 'generated' && !primeFactors(problem.n)) {
    return bluesteinRecipe(site, problem, roomyLimit(site, problem, scratchLimit)) ?? inRows();
  }
  const hasShipped = isPowerOfTwo(problem.n) && library !== 'generated';
  return (
    (hasShipped && problem.inner === 1 ? shipped() : undefined) ??
    generatedRecipe(site, problem) ??
    (hasShipped ? shipped() : undefined) ??
    twoPassRecipe(site, problem, roomyLimit(site, problem, scratchLimit)) ??
    shipped() ??
    inRows()
  );
}

/** A benchmark or a test may pass a smaller `chip` than the card's. */
export function cudaFftPlanner(
  stream: Stream,
  link: CudaLink,
  library: Library = 'either',
  chip = chipOf(stream.card),
): FftPlanner {
  return function plan(problem, scratchLimit): FftRecipe {
    const site = { stream, link, precision: problem.precision, chip };
    try {
      const recipe = recipeFor(site, problem, scratchLimit, library);
      if (library === 'cuFFT' || library === 'shipped') return recipe;
      return { filtering: (responseDType) => filterRecipe(site, problem, responseDType), ...recipe };
    } catch (error) {
      if (error instanceof PlanRefused) return plan(problem, scratchLimit);
      throw error;
    }
  };
}
