// Complex lines too long for the chip, each as a grid. Piece by piece, its columns are transformed into scratch memory
// and turned, and then its rows are transformed and stored as columns.
import { itemSize } from '../../../core/dtype.js';
import { pieceSize } from '../../../core/size.js';
import type { TransformKernel } from '../../../kernel/description.js';
import { rootOfUnity } from '../../../kernel/gpu/fft/butterflies.js';
import { primeFactors } from '../../../kernel/gpu/fft/factors.js';
import { planTransform } from '../../../kernel/gpu/fft/plan.js';
import { range } from '../../../kernel/gpu/lists.js';
import { complexDType, type FftProblem, type FftRecipe } from '../../fft.js';
import { CudaKernelPlan } from '../generated.js';
import { directed, input, operation, result, scalarsOf } from './expressions.js';
import { recipeOf, valueBytes, type Site } from './plan.js';

/** Its table has a value for each position, and should stay in the card's cache. */
const LONGEST = 2 ** 18;
/** A kernel counts the elements from one end of a line to the other in 32 bits. */
const MOST_SLAB_VALUES = 2 ** 30;
/** Pieces are cut at multiples of this many lanes, so that their runs in memory stay aligned. */
const LANE_GROUP = 32;

/** The most even grid, with rows that keep runs in memory aligned where the length allows. */
function heightOf(n: number): number {
  const cost = (height: number): number =>
    Math.abs(Math.log2(n / height ** 2)) + [height, n / height].filter((side) => side % 4 !== 0).length;
  const heights = range(Math.ceil(4 * Math.sqrt(n))).filter((height) => n % height === 0);
  return heights.reduce((best, height) => (cost(height) < cost(best) ? height : best));
}

/** The plans of both passes, for a piece of this many slabs and lanes. Scratch memory has room for `pitch` lanes. */
function passesOf(site: Site, problem: FftProblem, pitch: number, slabs: number, lanes: number): CudaKernelPlan[] {
  const { n, inner, sourceDType, sourceLength } = problem;
  const [complex, size] = [complexDType(site.precision), valueBytes(site)];
  const height = heightOf(n);
  const width = n / height;
  const forward = { kind: 'transform', transform: 'complex', inverse: false } as const;
  const opening: TransformKernel = {
    ...forward,
    n: height,
    load: directed(input(0, sourceDType, complex)),
    store: operation('mul', complex, { kind: 'reduced', dtype: complex }, input(1, complex)),
  };
  const closing: TransformKernel = { ...forward, n: width, load: input(0, complex), store: result(complex) };
  const columns = {
    shape: [slabs, width, lanes, height],
    inputs: [
      [sourceLength * inner, inner, 1, width * inner],
      [0, 1, 0, width],
    ],
    targets: [[n * pitch, pitch, 1, width * pitch]],
    across: { load: itemSize(sourceDType), store: size },
  };
  const rows = {
    shape: [slabs, height, lanes, width],
    inputs: [[n * pitch, width * pitch, 1, pitch]],
    targets: [[n * inner, inner, 1, height * inner]],
    across: { load: pitch > 1 ? size : undefined, store: size },
  };
  const conditions = { chip: site.chip, mostScratch: 0 };
  return [
    planTransform(opening, { ...columns, counters: [], keptRank: 3 }, conditions)!,
    planTransform(closing, { ...rows, counters: [], keptRank: 3 }, conditions)!,
  ].map((program) => new CudaKernelPlan(site.stream, program));
}

/** Large pieces measured faster than those that would stay in the card's cache. */
export function twoPassRecipe(site: Site, problem: FftProblem, scratchLimit: number): FftRecipe | undefined {
  const { kind, n, outer, inner, sourceDType, sourceLength } = problem;
  const suits = kind === 'complex' && sourceLength >= n && n <= LONGEST && n * inner <= MOST_SLAB_VALUES;
  if (!suits || !primeFactors(n)) return undefined;
  const size = valueBytes(site);
  const linesAtMost = Math.max(1, Math.floor(scratchLimit / (n * size)));
  const lanesAtOnce = Math.min(
    inner,
    linesAtMost < LANE_GROUP ? linesAtMost : linesAtMost - (linesAtMost % LANE_GROUP),
  );
  const slabsAtOnce = lanesAtOnce < inner ? 1 : pieceSize(outer, linesAtMost / inner);

  return recipeOf(site, [n, inner, sourceDType, sourceLength, slabsAtOnce, lanesAtOnce], {
    path: 'two generated kernels',
    tableValues: n,
    workBytes: slabsAtOnce * n * lanesAtOnce * size,
    build(holdings) {
      const whole = passesOf(site, problem, lanesAtOnce, slabsAtOnce, lanesAtOnce);
      const kernels = whole.map((plan) => holdings.load(plan));
      const width = n / heightOf(n);
      const turns = holdings.upload(range(n).flatMap((at) => rootOfUnity(Math.floor(at / width) * (at % width), n)));
      return ({ source, target, outer: slabCount, inverse, scale }, scratch) => {
        const scalars = scalarsOf(inverse, scale);
        for (let slab = 0; slab < slabCount; slab += slabsAtOnce) {
          for (let lane = 0; lane < inner; lane += lanesAtOnce) {
            const [slabs, lanes] = [Math.min(slabsAtOnce, slabCount - slab), Math.min(lanesAtOnce, inner - lane)];
            const [open, close] =
              slabs === slabsAtOnce && lanes === lanesAtOnce
                ? whole
                : passesOf(site, problem, lanesAtOnce, slabs, lanes);
            const from = source.address + (slab * sourceLength * inner + lane) * itemSize(sourceDType);
            const to = target.address + (slab * n * inner + lane) * size;
            open!.run(kernels[0]!, { inputs: [from, turns], targets: [scratch], scalars, scratch });
            close!.run(kernels[1]!, { inputs: [scratch], targets: [to], scalars, scratch });
          }
        }
      };
    },
  });
}
