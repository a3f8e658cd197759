import { isComplex } from '../../../core/dtype.js';
import { clamp } from '../../../core/size.js';
import type { FftPlanner, FftProblem, FftRecipe } from '../../fft.js';
import type { CudaLink } from '../link.js';
import type { Stream } from '../stream.js';
import { cufftRows, cufftWorkPerRow } from './cufft.js';
import { FusedFft, fusedRows, fusedTableBytes, hasFusedKernel } from './fused.js';
import type { RowRecipe } from './rows.js';
import { complexBytes, rowLength, tileBytes, TiledFft } from './tiled.js';

function fusedRecipe(stream: Stream, link: CudaLink, { kind, n }: FftProblem): FftRecipe {
  return {
    key: `fused ${kind} ${n}`,
    path: 'fused kernel',
    held: { plans: fusedTableBytes(n), workspace: 0 },
    borrowedBytes: 0,
    create() {
      const fused = new FusedFft(stream, link, n);
      return { run: (job) => fused.run(kind, job), destroy: () => fused.destroy() };
    },
  };
}

/** The transform of length 1 is the value itself. */
function identityRows(stream: Stream, bytes: number): RowRecipe {
  return {
    path: 'copy',
    tableBytes: 0,
    workBytes: 0,
    create: () => ({
      run(target, source) {
        if (target !== source) stream.card.call('cuMemcpyDtoDAsync_v2', target, source, bytes, stream.handle);
      },
      destroy: () => undefined,
    }),
  };
}

/** Pieces of equal size, so that the last one wastes little. */
function rowsPerPiece(lines: number, bytesPerRow: number, scratchLimit: number): number {
  const most = clamp(Math.floor(scratchLimit / bytesPerRow), 1, lines);
  return Math.ceil(lines / Math.ceil(lines / most));
}

function tiledRecipe(stream: Stream, link: CudaLink, problem: FftProblem, scratchLimit: number): FftRecipe {
  const { kind, precision, n, outer, inner } = problem;
  const length = rowLength(problem);
  const fused = hasFusedKernel(length, precision);
  const valuesPerRow = length + (fused ? 0 : cufftWorkPerRow(length));
  const rows = rowsPerPiece(outer * inner, valuesPerRow * complexBytes(problem), scratchLimit);
  let transform: RowRecipe;
  if (length === 1) transform = identityRows(stream, rows * complexBytes(problem));
  else transform = fused ? fusedRows(stream, link, length, rows) : cufftRows(stream, precision, length, rows);
  return {
    key: `tiled ${kind} ${precision} ${n} ${rows}`,
    path: transform.path,
    held: { plans: transform.tableBytes, workspace: 0 },
    borrowedBytes: tileBytes(problem, rows) + transform.workBytes,
    create: () => new TiledFft(stream, problem, rows, () => transform.create()),
  };
}

export function cudaFftPlanner(stream: Stream, link: CudaLink): FftPlanner {
  return (problem, scratchLimit) => {
    const { kind, precision, n, inner, sourceDType } = problem;
    const readable = kind !== 'toReal' || isComplex(sourceDType);
    if (inner === 1 && readable && hasFusedKernel(n, precision)) return fusedRecipe(stream, link, problem);
    return tiledRecipe(stream, link, problem, scratchLimit);
  };
}
