// Which kernels there are that transform a line in registers and shared memory (kernels/cuda/fft-*.cuh).
import type { Precision } from '../../fft.js';
import type { ShippedKernel } from '../card.js';
import type { Site } from './plan.js';

export const SHORTEST = 16;

type Family = 'rows' | 'chain' | 'columns' | 'long_columns';

/** What fits in the 48 KiB of shared memory that every card gives a block. */
const LONGEST: Readonly<Record<Family, Record<Precision, number>>> = {
  rows: { single: 8192, double: 4096 },
  chain: { single: 4096, double: 2048 },
  columns: { single: 2048, double: 2048 },
  long_columns: { single: 8192, double: 0 },
};

/** Below this length the column kernel holds enough lines side by side, and is at least as fast. */
const SHORTEST_LONG_COLUMN = 2048;

export function isPowerOfTwo(n: number): boolean {
  return n === 2 ** Math.round(Math.log2(n));
}

export function hasKernel(family: Family, precision: Precision, n: number): boolean {
  const shortest = family === 'long_columns' ? SHORTEST_LONG_COLUMN : SHORTEST;
  return n >= shortest && n <= LONGEST[family][precision] && isPowerOfTwo(n);
}

/** Loads a kernel, which can run out of memory: so plans do it when they are built. */
export function loadKernel({ stream, precision }: Site, family: Family, n: number): ShippedKernel {
  return stream.card.kernel(`fft-${precision}-${n}`, `${family}_${precision}_${n}`);
}

/** The factors of every stage after the first, in the order in which threads read them, padded to `n` values. */
export function twiddleTable(n: number, radix: number): number[] {
  const table: number[] = [];
  for (let span = radix; span < n; span *= radix) {
    const legs = Math.min(radix, n / span);
    for (let leg = 1; leg < legs; leg++) {
      for (let position = 0; position < span; position++) {
        const angle = (-2 * Math.PI * leg * position) / (span * legs);
        table.push(Math.cos(angle), Math.sin(angle));
      }
    }
  }
  return [...table, ...new Array<number>(2 * radix).fill(0)];
}
