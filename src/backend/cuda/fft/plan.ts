// What every CUDA plan is made of.
import type { Chip } from '../../../kernel/gpu/fft/form.js';
import type { Address } from '../../address.js';
import type { FftPlan, FftRecipe, Precision } from '../../fft.js';
import type { KernelPlan, LoadedKernel } from '../../kernels.js';
import { addressOf } from '../../os.js';
import type { CudaLink } from '../link.js';
import type { Stream } from '../stream.js';

/** Where and in which precision plans run. */
export interface Site {
  readonly stream: Stream;
  readonly link: CudaLink;
  readonly precision: Precision;
  readonly chip: Chip;
}

/** The bytes of one complex value. */
export function valueBytes({ precision }: Pick<Site, 'precision'>): number {
  return precision === 'single' ? 8 : 16;
}

/** The tables and kernels of one plan, which go together. */
export class Holdings {
  private readonly undo: (() => void)[] = [];

  constructor(private readonly site: Site) {}

  /** A table of interleaved complex values, in the plan's precision. */
  upload(values: ArrayLike<number>): Address {
    const { stream, link, precision } = this.site;
    const table = precision === 'single' ? new Float32Array(values) : new Float64Array(values);
    const address = stream.card.read('cuMemAlloc_v2', table.byteLength);
    this.undo.push(() => stream.card.undo('cuMemFree_v2', address));
    // Not on the compute stream, where the driver could make this thread wait for all queued work.
    const side = link.lane(0).stream;
    stream.card.call('cuMemcpyHtoDAsync_v2', address, addressOf(table), table.byteLength, side);
    stream.card.call('cuStreamSynchronize', side);
    return address;
  }

  load({ recipe }: KernelPlan): LoadedKernel {
    const kernel = recipe.load();
    this.undo.push(() => kernel.unload());
    return kernel;
  }

  destroy(): void {
    for (const step of this.undo.splice(0)) step();
  }
}

export type JobRun = FftPlan['run'];

/** What a recipe says of its plan. */
interface Parts {
  /** Which code runs, for people. */
  readonly path: string;
  /** Complex values that it holds. */
  readonly tableValues: number;
  /** Bytes of workspace that each run uses. */
  readonly workBytes: number;
  build(holdings: Holdings): JobRun;
}

/** `variant` is whatever else than path and precision tells plans apart. */
export function recipeOf(site: Site, variant: readonly (string | number)[], parts: Parts): FftRecipe {
  const { path, tableValues, workBytes } = parts;
  return {
    key: [path, site.precision, ...variant].join(' '),
    path,
    held: { plans: tableValues * valueBytes(site), workspace: 0 },
    borrowedBytes: workBytes,
    create() {
      const holdings = new Holdings(site);
      try {
        return { run: parts.build(holdings), destroy: () => holdings.destroy() };
      } catch (error) {
        holdings.destroy();
        throw error;
      }
    },
  };
}
