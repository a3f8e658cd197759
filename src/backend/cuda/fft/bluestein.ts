// Any length, as a convolution with a chirp: exp(-2 pi i jk / n) = c(j) c(k) / c(k - j), for c(j) = exp(-pi i j^2 / n).
import { Recent } from '../../../core/recent.js';
import { alone, type Pass } from '../../../kernel/gpu/fft/convolution.js';
import type { FftProblem, FftRecipe } from '../../fft.js';
import { CudaKernelPlan } from '../generated.js';
import { chirpTables, chirpValues } from './chirp-tables.js';
import { hasThinRuns } from './one-pass.js';
import { gridPasses, gridScalars } from './grid-passes.js';
import { chirpedLengths } from './grids.js';
import { addressesIn, launchesOf, MOST_LINES, pieceOf, type Piece } from './pieces.js';
import { recipeOf, type Site } from './plan.js';

const REMEMBERED_PIECES = 64;

/** In one pass. Undefined where the padded line does not fit the chip. */
export function bluesteinRecipe(site: Site, problem: FftProblem): FftRecipe | undefined {
  const { kind, n, inner, sourceDType, sourceLength, planar = '' } = problem;
  const whole = pieceOf(problem, MOST_LINES);
  const passOf = (length: number, piece: Piece): Pass | undefined =>
    gridPasses(site.chip, problem, { sides: [length], chirped: true }, piece, 1)?.[0];
  const length = chirpedLengths(problem).find((padded) => {
    const pass = passOf(padded, whole);
    return pass && !hasThinRuns(problem, pass.form);
  });
  if (length === undefined) return undefined;
  const planOf = (piece: Piece): CudaKernelPlan => new CudaKernelPlan(site.stream, alone(passOf(length, piece)!));
  return recipeOf(site, [kind, n, inner, sourceDType, sourceLength, planar, length], {
    path: 'one-pass Bluestein kernel',
    tableValues: chirpValues(problem, [length]),
    workBytes: 0,
    build(holdings) {
      const [kernel, tables] = [holdings.load(planOf(whole)), chirpTables(holdings, problem, [length])];
      const plans = new Recent<CudaKernelPlan>(REMEMBERED_PIECES);
      return (job, scratch) => {
        const scalars = gridScalars(problem, job);
        for (const place of launchesOf(job)) {
          const key = `${place.slabs} ${place.lanes}`;
          const inputs = [...addressesIn(job.source, inner, place), ...tables];
          const targets = addressesIn(job.target, inner, place);
          (plans.get(key) ?? plans.keep(key, planOf(place))).run(kernel, { inputs, targets, scalars, scratch });
        }
      };
    },
  });
}
