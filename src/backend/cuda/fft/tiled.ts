// Any transform as three steps on a tile of lines: gather them into complex rows, transform the rows, scatter them.
import { DTYPES, itemSize, partDType, type DType } from '../../../core/dtype.js';
import { roundUp } from '../../../core/size.js';
import type { Address } from '../../address.js';
import { complexDType, type FftJob, type FftProblem, type Lines } from '../../fft.js';
import { valueBytes, type Blueprint, type JobRun, type RowsRun, type Site } from './plan.js';

/** How a line's values relate to its row's (`kernels/cuda/fft-tiles.cu`). */
const MODE = { plain: 0, pairs: 1, mirrored: 2, folded: 3, realPart: 4 } as const;
type Mode = keyof typeof MODE;

const THREADS = 256;
const TILE = 32;
/** With fewer lines side by side than this, transposing through shared memory wastes more than it saves. */
const TRANSPOSE_FROM = 8;
const WORK_AREA_ALIGNMENT = 512;

/** A real line of even length travels as a complex row of half that length, if it is long enough for that to pay. */
export function rowLength({ kind, n }: FftProblem): number {
  return kind !== 'complex' && n % 2 === 0 && n > 16 ? n / 2 : n;
}

function modesOf(problem: FftProblem): { gather: Mode; scatter: Mode } {
  const { kind } = problem;
  const halved = rowLength(problem) < problem.n;
  if (kind === 'toReal')
    return halved ? { gather: 'folded', scatter: 'pairs' } : { gather: 'mirrored', scatter: 'realPart' };
  return kind === 'fromReal' && halved ? { gather: 'pairs', scatter: 'folded' } : { gather: 'plain', scatter: 'plain' };
}

/** Whether these lines are complex rows as they lie, so that they need not pass through the tile. */
function areRows(site: Site, lines: Lines, mode: Mode, rowBytes: number): boolean {
  const complex = complexDType(site.precision);
  const dtypes: Partial<Record<Mode, DType>> = { plain: complex, pairs: partDType(complex) };
  const fits = lines.dtype === dtypes[mode] && lines.length * itemSize(lines.dtype) === rowBytes;
  return fits && lines.address % valueBytes(site) === 0;
}

type Move = (job: FftJob, tile: Address, firstLine: number, lineCount: number) => void;

function loadMove({ stream, precision }: Site, step: 'gather' | 'scatter', mode: Mode, length: number): Move {
  const direct = stream.card.kernel('fft-tiles', `${step}_${precision}`);
  const transposing = stream.card.kernel('fft-tiles', `${step}_transposing_${precision}`);
  return (job, tile, firstLine, lineCount) => {
    const lines = step === 'gather' ? job.source : job.target;
    const perLine = step === 'gather' ? length : lines.length;
    const transposes = Math.min(job.inner, lineCount) >= TRANSPOSE_FROM;
    const blocks = transposes
      ? Math.ceil(lineCount / TILE) * Math.ceil(perLine / TILE)
      : Math.ceil((lineCount * perLine) / THREADS);
    stream.launch(transposes ? transposing : direct, blocks, THREADS, {
      data: lines.address,
      dtype: DTYPES.indexOf(lines.dtype),
      length: lines.length,
      planar: lines.planar,
      inner: job.inner,
      rows: tile,
      rowLength: length,
      firstLine,
      lineCount,
      perLine,
      mode: MODE[mode],
      scale: job.scale,
    });
  };
}

/** `inside` transforms `rows` rows of the problem's `rowLength`. */
export function throughTiles(
  site: Site,
  problem: FftProblem,
  rows: number,
  inside: Blueprint<RowsRun>,
): Blueprint<JobRun> {
  const [length, modes] = [rowLength(problem), modesOf(problem)];
  const rowBytes = length * valueBytes(site);
  const tileBytes = roundUp(rows * rowBytes, WORK_AREA_ALIGNMENT);
  return {
    path: `${inside.path}, through tiles`,
    tableValues: inside.tableValues,
    workBytes: tileBytes + inside.workBytes,
    build(holdings) {
      const gather = loadMove(site, 'gather', modes.gather, length);
      const scatter = loadMove(site, 'scatter', modes.scatter, length);
      const transform = inside.build(holdings);
      return (job, tile) => {
        const sourceIsRows = job.inner === 1 && areRows(site, job.source, modes.gather, rowBytes);
        const targetIsRows = job.inner === 1 && areRows(site, job.target, modes.scatter, rowBytes);
        const lineCount = job.outer * job.inner;
        for (let first = 0; first < lineCount; first += rows) {
          const count = Math.min(rows, lineCount - first);
          // The row transform always takes `rows` rows, so a shorter last piece goes through the tile.
          const from = count === rows && sourceIsRows ? job.source.address + first * rowBytes : tile;
          const to = count === rows && targetIsRows ? job.target.address + first * rowBytes : tile;
          if (from === tile) gather(job, tile, first, count);
          transform(to, from, job.inverse, to === tile ? 1 : job.scale, tile + tileBytes);
          if (to === tile) scatter(job, tile, first, count);
        }
      };
    },
  };
}
