// A transform, a product with a response, and the way back, in one pass.
import { itemSize, partDType, type DType } from '../../../core/dtype.js';
import type { Expression, TransformKernel } from '../../../kernel/description.js';
import { alone, planPass } from '../../../kernel/gpu/fft/convolution.js';
import { planGains } from '../../../kernel/gpu/fft/gains.js';
import { complexDType, type FftProblem, type FftRecipe } from '../../fft.js';
import { CudaKernelPlan } from '../generated.js';
import { input, operation } from './expressions.js';
import { hasThinRuns } from './one-pass.js';
import { recipeOf, valueBytes, type Site } from './plan.js';

/** A real line of even length travels as pairs, and one of odd length as complex values. */
function descriptionOf({ kind, n, sourceDType, precision }: FftProblem): TransformKernel {
  const line = { kind: 'transform', n, inverse: false } as const;
  const [value, same]: [Expression, Expression] = [input(0, sourceDType), { kind: 'reduced', dtype: sourceDType }];
  if (kind === 'complex') return { ...line, transform: 'complex', load: value, store: same };
  if (n % 2 === 0) return { ...line, transform: 'fromReal', load: value, store: same };
  const store = operation('real', sourceDType, { kind: 'reduced', dtype: complexDType(precision) });
  return { ...line, transform: 'complex', load: value, store };
}

/** `problem` is the way there. Undefined where the result is not like the source, or a line does not fit the chip. */
export function filterRecipe(site: Site, problem: FftProblem, responseDType: DType): FftRecipe | undefined {
  const { kind, n, outer, inner, sourceDType } = problem;
  const complex = complexDType(site.precision);
  if (sourceDType !== (kind === 'complex' ? complex : partDType(complex))) return undefined;
  const strides = [n * inner, 1, inner];
  const walk = {
    shape: [outer, inner, n],
    inputs: [strides, [0, 0, 1]],
    counters: [],
    targets: [strides],
    keptRank: 2,
    across: inner > 1 ? { load: itemSize(sourceDType), store: itemSize(sourceDType) } : {},
  };
  const pass = planPass(descriptionOf(problem), { gains: 1, prefetches: true }, walk, { chip: site.chip });
  if (!pass || hasThinRuns(problem, pass.form)) return undefined;

  const response = { n, isHalf: kind === 'fromReal', dtype: responseDType, complex };
  const [gains, trip] = [
    new CudaKernelPlan(site.stream, planGains(response)),
    new CudaKernelPlan(site.stream, alone(pass)),
  ];
  return recipeOf(site, [kind, n, outer, inner, responseDType], {
    path: 'one-pass filter kernel',
    tableValues: 0,
    workBytes: n * valueBytes(site),
    build(holdings) {
      const [gainsKernel, tripKernel] = [holdings.load(gains), holdings.load(trip)];
      return ({ source, target, response }, scratch) => {
        gains.run(gainsKernel, { inputs: [response!.address], targets: [scratch], scalars: [], scratch });
        trip.run(tripKernel, { inputs: [source.address, scratch], targets: [target.address], scalars: [], scratch });
      };
    },
  });
}
