// Generated kernels on the CPU.
import { KiB, roundUp } from '../../../core/size.js';
import { ARENA_BYTES } from '../../../kernel/cpu/arena.js';
import { generate } from '../../../kernel/cpu/generate.js';
import { lower, type Layout } from '../../../kernel/cpu/layout.js';
import { scheduleOf, type Schedule } from '../../../kernel/cpu/schedule.js';
import { keyOf } from '../../../kernel/slots.js';
import { MOST_KERNEL_SCRATCH, type KernelArguments, type KernelPlanner, type LoadedKernel } from '../../kernels.js';
import type { CpuMemory } from '../memory.js';
import { ParallelTask, threadCount } from '../parallel.js';
import { compile } from './arena.js';
import { RUNNER_URL, startKernel, type KernelJob, type KernelSetup } from './runner.js';

/** V8 does not say what a module holds. This is what loading and running many of them was seen to take. */
function estimateModuleBytes(code: Uint8Array): number {
  return roundUp(24 * KiB + 12 * code.length, 4 * KiB);
}

/** Books a device's kernels: their modules, and an arena for each thread that may have run one of them. */
class Context {
  private readonly kernels = new Set<CpuKernel>();

  constructor(private readonly memory: CpuMemory) {}

  book(kernel: CpuKernel): void {
    this.kernels.add(kernel);
    this.update();
  }

  release(kernel: CpuKernel): void {
    this.kernels.delete(kernel);
    this.update();
  }

  private update(): void {
    let [modules, threads] = [0, 0];
    for (const kernel of this.kernels) {
      modules += kernel.bytes;
      threads = Math.max(threads, kernel.threads);
    }
    this.memory.contextBytes = modules + threads * ARENA_BYTES;
  }
}

class CpuKernel implements LoadedKernel {
  readonly bytes: number;
  threads = 1;
  private task: ParallelTask<KernelSetup, KernelJob> | undefined;

  constructor(
    private readonly context: Context,
    code: Uint8Array,
    layout: Layout,
  ) {
    this.bytes = estimateModuleBytes(code);
    this.task = new ParallelTask(RUNNER_URL, startKernel, { module: compile(code), layout });
    context.book(this);
  }

  run(schedule: Schedule, values: KernelArguments): void {
    const { pieces, shares } = schedule;
    if (Math.min(pieces, threadCount()) > this.threads) {
      this.threads = Math.min(pieces, threadCount());
      this.context.book(this);
    }
    this.task!.run({ schedule, values, joins: false }, pieces);
    if (shares > 1) this.task!.run({ schedule, values, joins: true }, 1);
  }

  unload(): void {
    this.task?.release();
    this.task = undefined;
    this.context.release(this);
  }
}

export function cpuKernelPlanner(memory: CpuMemory): KernelPlanner {
  const context = new Context(memory);
  return (description, walk) => {
    const lowered = lower(description);
    const schedule = scheduleOf(lowered.layout, walk, MOST_KERNEL_SCRATCH);
    const { bands, shares, shareBytes } = schedule;
    return {
      recipe: {
        key: keyOf(description),
        load: () => new CpuKernel(context, generate(description, lowered), lowered.layout),
      },
      scratchBytes: shares > 1 ? bands * shares * shareBytes : 0,
      run(kernel, values) {
        if (!(kernel instanceof CpuKernel)) throw new TypeError('This kernel was not loaded on the CPU.');
        kernel.run(schedule, values);
      },
    };
  };
}
