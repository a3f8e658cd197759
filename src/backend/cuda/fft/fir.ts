// Convolves long lines with a few taps in one pass, by overlap-save: each block of a line goes there and back on its
// own, and the results that wrapped round its start are dropped. Real blocks travel in twos.
import { isComplex, itemSize } from '../../../core/dtype.js';
import { Recent } from '../../../core/recent.js';
import { roundUp } from '../../../core/size.js';
import { alone, planPass, type Pass } from '../../../kernel/gpu/fft/convolution.js';
import type { Chip } from '../../../kernel/gpu/fft/form.js';
import type { FirBlocks, FirPlanner, FirProblem } from '../../fft.js';
import { CudaKernelPlan } from '../generated.js';
import type { Stream } from '../stream.js';
import { chipOf } from '../transforms.js';
import { input } from './expressions.js';

const BLOCK_LENGTHS = [64, 256, 512, 1024, 2048, 4096, 8192, 16384];
/** A block is this many times its overlap, where the chip has room. */
const OVERLAPS_A_BLOCK = 8;
/** Overlaps are multiples of it, which keeps runs in memory aligned and lets filters share kernels. */
const OVERLAP_STEP = 32;
/** A kernel counts the places in a line in 32 bits. */
const LONGEST_LINE = 2 ** 31 - 2 ** 17;
const REMEMBERED_PROBLEMS = 64;

function overlapOf({ taps }: FirProblem): number {
  return roundUp(taps - 1, OVERLAP_STEP);
}

/** How many results one transform gives. */
function advanceOf(problem: FirProblem, n: number): number {
  return (n - overlapOf(problem)) * (isComplex(problem.dtype) ? 1 : 2);
}

function passOf(chip: Chip, problem: FirProblem, n: number): Pass | undefined {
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
  return planPass(
    { kind: 'transform', transform: 'complex', n, inverse: false, load, store },
    { gains: 1, prefetches: true, skipped: overlap, twin: isComplex(dtype) ? undefined : n - overlap },
    walk,
    { chip },
    { read: { first: overlap - first, count: sourceLength }, written: { first: overlap, count: length } },
  );
}

function blocksOf(stream: Stream, chip: Chip, problem: FirProblem): FirBlocks | undefined {
  const { inner, sourceLength, sourceDType, dtype, first, length } = problem;
  if (Math.max(sourceLength, first + length) > LONGEST_LINE) return undefined;
  const overlap = overlapOf(problem);
  const wanted = Math.min(OVERLAPS_A_BLOCK * overlap, overlap + length);
  const longest = BLOCK_LENGTHS.find((n) => n >= wanted) ?? Infinity;
  const lengths = BLOCK_LENGTHS.filter((n) => n <= longest).reverse();
  // With less than a quarter of a block new, several passes over longer blocks are faster.
  for (const n of lengths.filter((n) => 4 * overlap <= 3 * n || n >= overlap + length)) {
    const pass = passOf(chip, problem, n);
    if (!pass) continue;
    return {
      n,
      plan: new CudaKernelPlan(stream, alone(pass)),
      sourceOffset: (first - overlap) * inner * itemSize(sourceDType),
      targetOffset: -overlap * inner * itemSize(dtype),
    };
  }
  return undefined;
}

/** A benchmark or a test may pass a smaller `chip` than the card's. */
export function cudaFirPlanner(stream: Stream, chip = chipOf(stream.card)): FirPlanner {
  const known = new Recent<{ readonly blocks: FirBlocks | undefined }>(REMEMBERED_PROBLEMS);
  return (problem) => {
    const key = JSON.stringify(problem);
    return (known.get(key) ?? known.keep(key, { blocks: blocksOf(stream, chip, problem) })).blocks;
  };
}
