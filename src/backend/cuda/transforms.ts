// Runs generated transforms whose loads and stores take expressions.
import { arrange, planTransform } from '../../kernel/gpu/fft/plan.js';
import type { Chip } from '../../kernel/gpu/fft/form.js';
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

export function chipOf(card: Card): Chip {
  return { sharedBytes: card.attribute('sharedBytesPerBlock'), multiprocessors: card.attribute('multiprocessors') };
}

class LoadedPair implements LoadedKernel {
  readonly first: LoadedKernel;
  readonly second: LoadedKernel;

  constructor(first: KernelPlan, second: KernelPlan) {
    this.first = first.recipe.load();
    try {
      this.second = second.recipe.load();
    } catch (error) {
      this.first.unload();
      throw error;
    }
  }

  unload(): void {
    this.first.unload();
    this.second.unload();
  }
}

/** Partial sums lie in scratch memory, after what the reduction of them needs. */
function summedInTwoSteps(transform: KernelPlan, reduction: KernelPlan, partialBytes: number): KernelPlan {
  const partialsAt = Math.ceil(reduction.scratchBytes / 256) * 256;
  return {
    recipe: {
      key: `${transform.recipe.key} ${reduction.recipe.key}`,
      load: () => new LoadedPair(transform, reduction),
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
