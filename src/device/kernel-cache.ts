import type { Fence } from '../backend/fence.js';
import type { KernelRecipe, LoadedKernel } from '../backend/kernels.js';

const MOST_KERNELS = 256;

interface Entry {
  readonly kernel: LoadedKernel;
  lastUse: number;
  fence: Fence | undefined;
}

/** A device's generated kernels. Past a bound, those that were used longest ago are unloaded. */
export class KernelCache {
  private readonly entries = new Map<string, Entry>();
  private uses = 0;

  /** It stays loaded until the next `trim` at least. */
  load(recipe: KernelRecipe): LoadedKernel {
    let entry = this.entries.get(recipe.key);
    if (!entry) this.entries.set(recipe.key, (entry = { kernel: recipe.load(), lastUse: 0, fence: undefined }));
    entry.lastUse = ++this.uses;
    return entry.kernel;
  }

  /** `fence` is the end of work that runs the kernel. */
  noteWork(recipe: KernelRecipe, fence: Fence): void {
    this.entries.get(recipe.key)!.fence = fence;
  }

  /** Call it only between operations. */
  trim(most = MOST_KERNELS): void {
    if (this.entries.size <= most) return;
    const oldestFirst = [...this.entries].sort(([, a], [, b]) => a.lastUse - b.lastUse);
    for (const [key, { kernel, fence }] of oldestFirst.slice(0, this.entries.size - most)) {
      fence?.wait();
      kernel.unload();
      this.entries.delete(key);
    }
  }
}
