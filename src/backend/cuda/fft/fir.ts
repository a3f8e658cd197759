// Convolves long lines with a few taps in one pass, by overlap-save: each block of a line goes there and back on its
// own, and the results that wrapped round its start are dropped. Real blocks travel in twos.
import { isComplex, itemSize, partDType } from '../../../core/dtype.js';
import { roundUp } from '../../../core/size.js';
import { planConvolution } from '../../../kernel/gpu/fft/convolution.js';
import type { Chip } from '../../../kernel/gpu/fft/form.js';
import { costOf } from '../../../kernel/gpu/fft/padding.js';
import type { TransformProgram } from '../../../kernel/gpu/fft/plan.js';
import { TRIP } from '../../../kernel/gpu/fft/round-trip.js';
import type { FirPlanner, FirProblem } from '../../fft.js';
import { CudaKernelPlan } from '../generated.js';
import type { Stream } from '../stream.js';
import { chipOf } from '../transforms.js';
import { input } from './expressions.js';

const BLOCK_LENGTHS = [64, 256, 512, 1024, 2048, 4096, 8192, 16384];
/** Overlaps are multiples of it, which keeps runs in memory aligned and lets filters share kernels. */
const OVERLAP_STEP = 32;
/** A kernel counts the places in a line in 32 bits. */
const LONGEST_LINE = 2 ** 31 - 2 ** 17;

function overlapOf({ taps }: FirProblem): number {
  return roundUp(taps - 1, OVERLAP_STEP);
}

/** How many results one transform gives. */
function advanceOf(problem: FirProblem, n: number): number {
  return (n - overlapOf(problem)) * (isComplex(problem.dtype) ? 1 : 2);
}

function programOf(chip: Chip, problem: FirProblem, n: number): TransformProgram | undefined {
  const { outer, inner, sourceLength, sourceDType, dtype, first, length } = problem;
  const [overlap, advance] = [overlapOf(problem), advanceOf(problem, n)];
  const lying = (lineLength: number): number[] => [lineLength * inner, advance * inner, 1, inner];
  const walk = {
    shape: [outer, Math.ceil(length / advance), inner, n],
    inputs: [lying(sourceLength), [0, 0, 0, 1]],
    counters: [[0, advance, 0, 1]],
    targets: [lying(length)],
    keptRank: 3,
    across: inner > 1 ? { load: itemSize(sourceDType), store: itemSize(dtype) } : {},
  };
  const [load, store] = [input(0, sourceDType, dtype), { kind: 'reduced', dtype } as const];
  return planConvolution(
    { kind: 'transform', transform: 'complex', n, inverse: false, load, store },
    { gains: 1, skipped: overlap, twin: isComplex(dtype) ? undefined : n - overlap },
    walk,
    chip,
    { read: { first: overlap - first, count: sourceLength }, written: { first: overlap, count: length } },
  );
}

/** A benchmark or a test may pass a smaller `chip` than the card's. */
export function cudaFirPlanner(stream: Stream, chip = chipOf(stream.card)): FirPlanner {
  return (problem) => {
    const { inner, sourceLength, sourceDType, dtype, first, length } = problem;
    if (Math.max(sourceLength, first + length) > LONGEST_LINE) return undefined;
    const overlap = overlapOf(problem);
    const cost = (n: number): number =>
      n === TRIP.block ? 0 : Math.ceil(length / advanceOf(problem, n)) * costOf(n, 2 * itemSize(partDType(dtype)));
    // With less than a quarter of a block new, several passes over longer blocks are faster.
    for (const n of BLOCK_LENGTHS.filter((n) => 4 * overlap <= 3 * n).sort((a, b) => cost(a) - cost(b))) {
      const program = programOf(chip, problem, n);
      if (!program) continue;
      return {
        n,
        plan: new CudaKernelPlan(stream, program),
        sourceOffset: (first - overlap) * inner * itemSize(sourceDType),
        targetOffset: -overlap * inner * itemSize(dtype),
      };
    }
    return undefined;
  };
}
