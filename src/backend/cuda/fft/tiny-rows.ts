// Launches of kernels/cuda/fft-tiny.cu.
import { isPowerOfTwo, SHORTEST } from './on-chip.js';
import type { Blueprint, RowsRun, Site } from './plan.js';

const THREADS = 256;

export function hasTinyKernel(n: number): boolean {
  return n > 1 && n < SHORTEST && isPowerOfTwo(n);
}

export function tinyRows({ stream, precision }: Site, n: number, rows: number): Blueprint<RowsRun> {
  return {
    path: 'tiny-row kernel',
    tableValues: 0,
    workBytes: 0,
    build() {
      const kernel = stream.card.kernel('fft-tiny', `tiny_rows_${precision}`);
      return (target, source, inverse, scale) =>
        stream.launch(kernel, Math.ceil(rows / THREADS), THREADS, { target, source, n, rows, inverse, scale });
    },
  };
}
