// How the layers above run a generated kernel.
import { MiB } from '../core/size.js';
import type { KernelDescription, ScalarValue, TransformKernel, Walk } from '../kernel/description.js';
import type { Address } from './address.js';

/** Code that a device holds. The layers above keep a bounded number of these. */
export interface KernelRecipe {
  /** The same for every recipe whose code is the same. It depends on the kind of walk, of which there are few. */
  readonly key: string;
  /** Generates and loads the code, and books it under `context`. It throws `OUT_OF_MEMORY` for want of room. */
  load(): LoadedKernel;
}

export interface LoadedKernel {
  /** Never throws. Its queued work has finished. */
  unload(): void;
}

/** Each address is that of the element at position 0, and is aligned to one element only. */
export interface KernelArguments {
  readonly inputs: readonly Address[];
  readonly targets: readonly Address[];
  readonly scalars: readonly ScalarValue[];
  readonly scratch: Address;
}

/** A description on a walk. It holds nothing of the device, so it can be kept and run any number of times. */
export interface KernelPlan {
  readonly recipe: KernelRecipe;
  /** Of the device's shared workspace. It is 0 for a map, and else `MOST_KERNEL_SCRATCH` at most, or `MOST_TRANSFORM_SCRATCH`. */
  readonly scratchBytes: number;
  /** Queues on the compute queue, and cannot run out of memory. `kernel` is what a recipe of this key has loaded. */
  run(kernel: LoadedKernel, values: KernelArguments): void;
}

/** The most scratch that any plan needs. A small walk needs far less. */
export const MOST_KERNEL_SCRATCH = 2 * MiB;

export type KernelPlanner = (description: KernelDescription, walk: Walk) => KernelPlan;

/** The same for a transform that is summed. One that is not needs none. */
export const MOST_TRANSFORM_SCRATCH = 16 * MiB;

/** Undefined where the device has no kernel that does it in one pass. */
export type TransformPlanner = (description: TransformKernel, walk: Walk) => KernelPlan | undefined;
