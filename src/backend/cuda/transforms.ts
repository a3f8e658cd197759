// Runs generated transforms whose loads and stores take expressions.
import { roundUp } from '../../core/size.js';
import { arrange } from '../../kernel/gpu/fft/arrange.js';
import type { Chip } from '../../kernel/gpu/fft/form.js';
import { planTransform } from '../../kernel/gpu/fft/plan.js';
import {
  MOST_KERNEL_SCRATCH,
  MOST_TRANSFORM_SCRATCH,
  type KernelPlan,
  type LoadedKernel,
  type TransformPlanner,
} from '../kernels.js';
import type { Card } from './card.js';
import { CudaKernelPlan, cudaKernelPlanner } from './generated.js';
import type { Stream } from './stream.js';

const PARTIALS_ALIGNMENT = 256;

export function chipOf(card: Card): Chip {
  return {
    sharedBytes: card.attribute('sharedBytesPerBlock'),
    multiprocessors: card.attribute('multiprocessors'),
    cacheBytes: card.attribute('cacheBytes'),
  };
}

interface LoadedPair extends LoadedKernel {
  readonly first: LoadedKernel;
  readonly second: LoadedKernel;
}

function loadPair(transform: KernelPlan, reduction: KernelPlan): LoadedPair {
  const first = transform.recipe.load();
  try {
    const second = reduction.recipe.load();
    return { first, second, unload: () => [first, second].forEach((kernel) => kernel.unload()) };
  } catch (error) {
    first.unload();
    throw error;
  }
}

/** Partial sums lie in scratch memory, after what the reduction of them needs. */
function summedInTwoSteps(transform: KernelPlan, reduction: KernelPlan, partialBytes: number): KernelPlan {
  const partialsAt = roundUp(reduction.scratchBytes, PARTIALS_ALIGNMENT);
  return {
    recipe: {
      key: `${transform.recipe.key} ${reduction.recipe.key}`,
      load: () => loadPair(transform, reduction),
    },
    scratchBytes: partialsAt + partialBytes,
    run(kernel, values) {
      const { first, second } = kernel as LoadedPair;
      const partials = [values.scratch + partialsAt];
      transform.run(first, { ...values, targets: partials });
      reduction.run(second, { ...values, inputs: partials });
    },
  };
}

/** A benchmark or a test may pass a smaller `chip` than the card's. */
export function cudaTransformPlanner(stream: Stream, chip = chipOf(stream.card)): TransformPlanner {
  const conditions = { chip, mostScratch: MOST_TRANSFORM_SCRATCH - MOST_KERNEL_SCRATCH };
  return (description, walk) => {
    const program = planTransform(description, arrange(description, walk), conditions);
    if (!program) return undefined;
    const [plan, { closing }] = [new CudaKernelPlan(stream, program), program];
    if (!closing) return plan;
    return summedInTwoSteps(plan, cudaKernelPlanner(stream)(closing.description, closing.walk), closing.bytes);
  };
}
