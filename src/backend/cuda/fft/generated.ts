// Any axis, dtype and length with small factors in one pass, on a kernel that is generated for it.
import { isComplex, itemSize, partDType } from '../../../core/dtype.js';
import { Recent } from '../../../core/recent.js';
import type { TransformKernel } from '../../../kernel/description.js';
import { binCount, resultLength } from '../../../kernel/gpu/fft/form.js';
import { planTransform, type TransformProgram } from '../../../kernel/gpu/fft/plan.js';
import { complexDType, type FftProblem, type FftRecipe } from '../../fft.js';
import { CudaKernelPlan } from '../generated.js';
import { directed, input, operation, result, scalarsOf } from './expressions.js';
import { recipeOf, type Site } from './plan.js';

/** Jobs may have up to twice a problem's lines, and a kernel counts them in 32 bits. */
const MOST_LINES = 2 ** 29;
const SECTOR_BYTES = 32;
const REMEMBERED_JOBS = 64;

type Sizes = Pick<FftProblem, 'outer' | 'inner' | 'sourceLength'>;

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
  const { outer, inner, sourceLength } = sizes;
  const description = descriptionOf(problem);
  const targetLength = resultLength(description);
  const [sourceBytes, targetBytes] = [itemSize(sourceDType), itemSize(description.store.dtype)];
  const axes = (slabs: number, lanes: number, along: number): number[] =>
    inner > 1 ? [slabs, lanes, along] : [slabs, along];
  const stridesOf = (length: number, parts: number): number[][] =>
    Array.from({ length: parts }, () => axes(parts * length * inner, 1, parts * inner));
  const [sourceParts, targetParts] = [planar === 'source' ? 2 : 1, planar === 'target' ? 2 : 1];
  const walk = {
    shape: axes(outer, inner, Math.min(sourceLength, kind === 'toReal' ? binCount(n) : n)),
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

/** Where a block holds too few columns to fill a sector of memory, several passes are faster. */
export function hasThinRuns({ precision, inner }: FftProblem, { form }: TransformProgram): boolean {
  const runBytes = form.lines * itemSize(complexDType(precision));
  return inner > 2 * form.lines && runBytes < SECTOR_BYTES;
}

function recipeFor(site: Site, problem: FftProblem, resizes: boolean): FftRecipe | undefined {
  const program = programOf(site, problem, problem, resizes);
  if (!program || hasThinRuns(problem, program)) return undefined;
  const { stream } = site;
  const partBytes = itemSize(partDType(complexDType(site.precision)));
  return recipeOf(site, [program.module.key], {
    path: 'generated kernel',
    tableValues: 0,
    workBytes: program.scratchBytes,
    build(holdings) {
      const kernel = holdings.load(new CudaKernelPlan(stream, program));
      const plans = new Recent<CudaKernelPlan>(REMEMBERED_JOBS);
      return ({ source, target, outer, inner, inverse, scale }, scratch) => {
        const [key, sizes] = [`${outer} ${inner} ${source.length}`, { outer, inner, sourceLength: source.length }];
        const plan =
          plans.get(key) ?? plans.keep(key, new CudaKernelPlan(stream, programOf(site, problem, sizes, resizes)!));
        if (resizes) stream.card.call('cuMemsetD8Async', scratch, 0, plan.scratchBytes, stream.handle);
        const [inputs, targets] = [source, target].map(({ address, planar }) =>
          planar ? [address, address + inner * partBytes] : [address],
        );
        plan.run(kernel, { inputs: inputs!, targets: targets!, scalars: scalarsOf(inverse, scale), scratch });
      };
    },
  });
}

/** Undefined where a line does not fit the chip, or its length has a large prime factor. */
export function generatedRecipe(site: Site, problem: FftProblem): FftRecipe | undefined {
  const recipe = problem.outer * problem.inner <= MOST_LINES ? recipeFor(site, problem, false) : undefined;
  return recipe && problem.inner === 1 ? { ...recipe, resizing: () => recipeFor(site, problem, true)! } : recipe;
}
