// Any axis, dtype and length with small factors in one pass, on a kernel that is generated for it.
import { isComplex, itemSize, partDType } from '../../../core/dtype.js';
import { Recent } from '../../../core/recent.js';
import type { TransformKernel } from '../../../kernel/description.js';
import { binCount, resultLength, type Form } from '../../../kernel/gpu/fft/form.js';
import { planTransform, type TransformProgram } from '../../../kernel/gpu/fft/plan.js';
import { complexDType, type FftProblem, type FftRecipe } from '../../fft.js';
import { CudaKernelPlan } from '../generated.js';
import { directed, input, operation, result, scalarsOf } from './expressions.js';
import { addressesIn, launchesOf, MOST_LINES, pieceOf, type Piece } from './pieces.js';
import { recipeOf, type Site } from './plan.js';

const REMEMBERED_JOBS = 64;
const THIN_RUN_BYTES = 64;

type Sizes = Piece & Pick<FftProblem, 'inner' | 'sourceLength'>;

function descriptionOf({ kind, precision, n, sourceDType, planar }: FftProblem): TransformKernel {
  const complex = complexDType(precision);
  const real = partDType(complex);
  const value =
    planar === 'source'
      ? operation('complex', complex, input(0, real), input(1, real))
      : input(0, sourceDType, isComplex(sourceDType) ? complex : real);
  return {
    kind: 'transform',
    transform: kind,
    n,
    inverse: kind === 'toReal',
    load: kind === 'complex' ? directed(value) : value,
    store: result(kind === 'toReal' ? real : complex),
  };
}

function programOf(site: Site, problem: FftProblem, sizes: Sizes, resizes: boolean): TransformProgram | undefined {
  const { kind, n, sourceDType, planar } = problem;
  const { inner, sourceLength } = sizes;
  const description = descriptionOf(problem);
  const targetLength = resultLength(description);
  const [sourceBytes, targetBytes] = [itemSize(sourceDType), itemSize(description.store.dtype)];
  const axes = (slabs: number, lanes: number, along: number): number[] =>
    inner > 1 ? [slabs, lanes, along] : [slabs, along];
  const stridesOf = (length: number, parts: number): number[][] =>
    Array.from({ length: parts }, () => axes(parts * length * inner, 1, parts * inner));
  const [sourceParts, targetParts] = [planar === 'source' ? 2 : 1, planar === 'target' ? 2 : 1];
  const walk = {
    shape: axes(sizes.slabs, sizes.lanes, Math.min(sourceLength, kind === 'toReal' ? binCount(n) : n)),
    inputs: stridesOf(sourceLength, sourceParts),
    counters: [],
    targets: stridesOf(targetLength, targetParts),
    keptRank: inner > 1 ? 2 : 1,
    across: inner > 1 ? { load: sourceBytes / sourceParts, store: targetBytes / targetParts } : {},
  };
  const lineBytes = { sourceLineBytes: sourceLength * sourceBytes, targetLineBytes: targetLength * targetBytes };
  return planTransform(description, walk, {
    chip: site.chip,
    mostScratch: 0,
    resizing: resizes ? lineBytes : undefined,
  });
}

/** Where a block holds too few columns to fill two sectors of memory, several passes are faster. */
export function hasThinRuns({ precision, inner }: FftProblem, form: Form): boolean {
  const runBytes = form.lines * itemSize(complexDType(precision));
  return inner > 2 * form.lines && runBytes < THIN_RUN_BYTES;
}

function recipeFor(site: Site, problem: FftProblem, resizes: boolean): FftRecipe | undefined {
  const program = programOf(site, problem, { ...problem, ...pieceOf(problem, MOST_LINES) }, resizes);
  if (!program || hasThinRuns(problem, program.form)) return undefined;
  const { stream } = site;
  return recipeOf(site, [program.module.key], {
    path: 'one-pass kernel',
    tableValues: 0,
    workBytes: program.scratchBytes,
    build(holdings) {
      const kernel = holdings.load(new CudaKernelPlan(stream, program));
      const plans = new Recent<CudaKernelPlan>(REMEMBERED_JOBS);
      return (job, scratch) => {
        const { source, target, inner, inverse, scale } = job;
        for (const place of launchesOf(job)) {
          const key = `${place.slabs} ${place.lanes} ${inner} ${source.length}`;
          const sizes = { ...place, inner, sourceLength: source.length };
          const plan =
            plans.get(key) ?? plans.keep(key, new CudaKernelPlan(stream, programOf(site, problem, sizes, resizes)!));
          if (resizes) stream.card.call('cuMemsetD8Async', scratch, 0, plan.scratchBytes, stream.handle);
          const [inputs, targets] = [addressesIn(source, inner, place), addressesIn(target, inner, place)];
          plan.run(kernel, { inputs, targets, scalars: scalarsOf(inverse, scale), scratch });
        }
      };
    },
  });
}

/** Undefined where a line does not fit the chip, or its length has a large prime factor. */
export function onePassRecipe(site: Site, problem: FftProblem): FftRecipe | undefined {
  const recipe = recipeFor(site, problem, false);
  const canResize = recipe && problem.inner === 1 && problem.outer <= MOST_LINES;
  return canResize ? { ...recipe, resizing: () => recipeFor(site, problem, true)! } : recipe;
}
