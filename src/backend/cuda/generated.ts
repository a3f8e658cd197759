// Loads and launches generated kernels.
import { ARGUMENT_BYTES, PlanArguments } from '../../kernel/gpu/arguments.js';
import { renderModule, type Entry } from '../../kernel/gpu/builder.js';
import { planProgram } from '../../kernel/gpu/plan.js';
import type { Launch, Program } from '../../kernel/gpu/program.js';
import {
  MOST_KERNEL_SCRATCH,
  type KernelArguments,
  type KernelPlan,
  type KernelPlanner,
  type KernelRecipe,
  type LoadedKernel,
} from '../kernels.js';
import { addressOf } from '../os.js';
import type { Card } from './card.js';
import { FUNCTION } from './driver.js';
import type { Stream } from './stream.js';

interface LoadedEntry extends Omit<Entry, 'text'> {
  readonly handle: number;
}

interface LoadedModule extends LoadedKernel {
  readonly entries: readonly LoadedEntry[];
}

/** Made apart from `loadModule`, whose closures would keep the text alive. */
function unloaderOf(card: Card, module: number): () => void {
  return () => card.measured(() => card.undo('cuModuleUnload', module));
}

function loadModule(card: Card, entries: readonly Entry[]): LoadedModule {
  const image = Buffer.from(`${renderModule(entries)}\0`);
  return card.measured(() => {
    const module = card.read('cuModuleLoadData', image);
    try {
      // A driver that loads lazily takes an entry's memory here, and so not at its launch.
      const loaded = entries.map(({ name, threads, parameters, sharedBytes }) => {
        const handle = card.read('cuModuleGetFunction', module, name);
        if (sharedBytes) card.call('cuFuncSetAttribute', handle, FUNCTION.maxDynamicSharedBytes, sharedBytes);
        return { name, threads, parameters, sharedBytes, handle };
      });
      return { entries: loaded, unload: unloaderOf(card, module) };
    } catch (error) {
      card.undo('cuModuleUnload', module);
      throw error;
    }
  });
}

interface PreparedLaunch extends Launch {
  readonly packed: PlanArguments;
  /** To each argument, as the driver takes them. */
  readonly pointers: BigUint64Array;
}

function prepare(launch: Launch, { parameters }: LoadedEntry, values: KernelArguments): PreparedLaunch {
  const packed = new PlanArguments(parameters, launch.settings, values);
  const start = addressOf(packed.bytes);
  const pointers = BigUint64Array.from(parameters, (_, position) => BigInt(start + position * ARGUMENT_BYTES));
  return { ...launch, packed, pointers };
}

export class CudaKernelPlan implements KernelPlan {
  readonly recipe: KernelRecipe;
  readonly scratchBytes: number;
  /** Made at the first run. They suit every later load, whose signatures are the same. */
  private prepared: PreparedLaunch[] | undefined;

  constructor(
    private readonly stream: Stream,
    private readonly program: Program,
  ) {
    const { module, scratchBytes } = program;
    this.recipe = { key: module.key, load: () => loadModule(stream.card, module.generate()) };
    this.scratchBytes = scratchBytes;
  }

  run(kernel: LoadedKernel, values: KernelArguments): void {
    const { entries } = kernel as LoadedModule;
    const { card, handle: stream } = this.stream;
    this.prepared ??= this.program.launches.map((launch) => prepare(launch, entries[launch.entry]!, values));
    for (const { entry, blocks, packed, pointers } of this.prepared) {
      const { handle, threads, sharedBytes = 0 } = entries[entry]!;
      packed.update(values);
      card.call('cuLaunchKernel', handle, blocks[0], blocks[1], 1, threads, 1, 1, sharedBytes, stream, pointers, null);
    }
  }
}

export function cudaKernelPlanner(stream: Stream): KernelPlanner {
  return (description, walk) => new CudaKernelPlan(stream, planProgram(description, walk, MOST_KERNEL_SCRATCH));
}
