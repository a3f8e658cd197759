// Complex rows too long for the chip, as a grid: its columns are transformed into scratch memory and turned, and then
// its rows are transformed and stored as columns.
import { isComplex, itemSize } from '../../../core/dtype.js';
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
export const PIECES = { bytes: 2 ** 24 };

/** The most even grid, with rows that keep runs in memory aligned where the length allows. */
function heightOf(n: number): number {
  const cost = (height: number): number =>
    Math.abs(Math.log2(n / height ** 2)) + [height, n / height].filter((side) => side % 4 !== 0).length;
  const heights = range(Math.ceil(4 * Math.sqrt(n))).filter((height) => n % height === 0);
  return heights.reduce((best, height) => (cost(height) < cost(best) ? height : best));
}

export function twoPassRecipe(site: Site, problem: FftProblem, scratchLimit: number): FftRecipe | undefined {
  const { kind, n, outer, inner, sourceDType, sourceLength } = problem;
  if (kind !== 'complex' || inner > 1 || sourceLength < n || n > LONGEST || !primeFactors(n)) return undefined;
  const [complex, size] = [complexDType(site.precision), valueBytes(site)];
  const height = heightOf(n);
  const width = n / height;
  const rowsAtOnce = pieceSize(outer, Math.min(scratchLimit * 8, PIECES.bytes) / (n * size));
  const forward = { kind: 'transform', transform: 'complex', inverse: false } as const;
  const opening: TransformKernel = {
    ...forward,
    n: height,
    load: directed(input(0, sourceDType, complex)),
    store: operation('mul', complex, { kind: 'reduced', dtype: complex }, input(1, complex)),
  };
  const closing: TransformKernel = { ...forward, n: width, load: input(0, complex), store: result(complex) };

  function passesFor(rows: number): CudaKernelPlan[] {
    const conditions = { chip: site.chip, mostScratch: 0 };
    const columns = {
      shape: [rows, width, height],
      inputs: [
        [sourceLength, 1, width],
        [0, 1, width],
      ],
      targets: [[n, 1, width]],
      across: { load: isComplex(sourceDType) ? size : itemSize(sourceDType), store: size },
    };
    const turned = {
      shape: [rows, height, width],
      inputs: [[n, width, 1]],
      targets: [[n, 1, height]],
      across: { store: size },
    };
    return [
      planTransform(opening, { ...columns, counters: [], keptRank: 2 }, conditions)!,
      planTransform(closing, { ...turned, counters: [], keptRank: 2 }, conditions)!,
    ].map((program) => new CudaKernelPlan(site.stream, program));
  }

  return recipeOf(site, [n, sourceDType, sourceLength, rowsAtOnce], {
    path: 'two generated kernels',
    tableValues: n,
    workBytes: rowsAtOnce * n * size,
    build(holdings) {
      const whole = passesFor(rowsAtOnce);
      const kernels = whole.map((plan) => holdings.load(plan));
      const turns = holdings.upload(
        range(n).flatMap((index) => rootOfUnity(Math.floor(index / width) * (index % width), n)),
      );
      return ({ source, target, outer: rows, inverse, scale }, scratch) => {
        const scalars = scalarsOf(inverse, scale);
        for (let first = 0; first < rows; first += rowsAtOnce) {
          const [open, close] = first + rowsAtOnce <= rows ? whole : passesFor(rows - first);
          const from = source.address + first * sourceLength * itemSize(sourceDType);
          open!.run(kernels[0]!, { inputs: [from, turns], targets: [scratch], scalars, scratch });
          close!.run(kernels[1]!, {
            inputs: [scratch],
            targets: [target.address + first * n * size],
            scalars,
            scratch,
          });
        }
      };
    },
  });
}
