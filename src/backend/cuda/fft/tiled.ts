// Any transform as three steps on a tile of lines: gather them into complex rows, transform the rows, scatter them.
import { DTYPES, itemSize, type DType } from '../../../core/dtype.js';
import { roundUp } from '../../../core/size.js';
import type { Address } from '../../backend.js';
import type { FftJob, FftPlan, FftProblem, Lines } from '../../fft.js';
import type { Stream } from '../stream.js';
import type { RowTransform } from './rows.js';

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

export function complexBytes(problem: Pick<FftProblem, 'precision'>): number {
  return problem.precision === 'single' ? 8 : 16;
}

export function tileBytes(problem: FftProblem, rows: number): number {
  return roundUp(rows * rowLength(problem) * complexBytes(problem), WORK_AREA_ALIGNMENT);
}

export class TiledFft implements FftPlan {
  private readonly kernels: Record<'gather' | 'scatter', { direct: number; transposing: number }>;
  private readonly modes: { gather: Mode; scatter: Mode };
  private readonly rowBytes: number;
  private readonly transform: RowTransform;

  constructor(
    private readonly stream: Stream,
    private readonly problem: FftProblem,
    private readonly rows: number,
    createTransform: () => RowTransform,
  ) {
    const load = (step: string): { direct: number; transposing: number } => ({
      direct: stream.card.kernel('fft-tiles', `${step}_${problem.precision}`),
      transposing: stream.card.kernel('fft-tiles', `${step}_transposing_${problem.precision}`),
    });
    this.kernels = { gather: load('gather'), scatter: load('scatter') };
    this.modes = modesOf(problem);
    this.rowBytes = rowLength(problem) * complexBytes(problem);
    this.transform = createTransform();
  }

  /** Whether these lines are complex rows as they lie, so that they need not pass through the tile. */
  private areRows(lines: Lines, mode: Mode, inner: number): boolean {
    const single = this.problem.precision === 'single';
    const dtypes: Partial<Record<Mode, DType>> = {
      plain: single ? 'complex64' : 'complex128',
      pairs: single ? 'float32' : 'float64',
    };
    const fits = lines.dtype === dtypes[mode] && lines.length * itemSize(lines.dtype) === this.rowBytes;
    return fits && inner === 1 && lines.address % complexBytes(this.problem) === 0;
  }

  private move(step: 'gather' | 'scatter', job: FftJob, rowsAt: Address, firstLine: number, lineCount: number): void {
    const lines = step === 'gather' ? job.source : job.target;
    const length = rowLength(this.problem);
    const perLine = step === 'gather' ? length : lines.length;
    const transposing = Math.min(job.inner, lineCount) >= TRANSPOSE_FROM;
    const blocks = transposing
      ? Math.ceil(lineCount / TILE) * Math.ceil(perLine / TILE)
      : Math.ceil((lineCount * perLine) / THREADS);
    const fields = [
      ...[lines.address, DTYPES.indexOf(lines.dtype), lines.length, Number(lines.planar), job.inner],
      ...[rowsAt, length, firstLine, lineCount, perLine, MODE[this.modes[step]]],
    ];
    const kernel = this.kernels[step][transposing ? 'transposing' : 'direct'];
    this.stream.launch(kernel, blocks, THREADS, fields, [job.scale]);
  }

  run(job: FftJob, workspace: Address): void {
    const workArea = workspace + tileBytes(this.problem, this.rows);
    const sourceIsRows = this.areRows(job.source, this.modes.gather, job.inner);
    const targetIsRows = this.areRows(job.target, this.modes.scatter, job.inner);
    const lineCount = job.outer * job.inner;
    for (let first = 0; first < lineCount; first += this.rows) {
      const count = Math.min(this.rows, lineCount - first);
      // The row transform always takes `rows` rows, so a shorter last piece goes through the tile.
      const whole = count === this.rows;
      const from = whole && sourceIsRows ? job.source.address + first * this.rowBytes : workspace;
      const to = whole && targetIsRows ? job.target.address + first * this.rowBytes : workspace;
      if (from === workspace) this.move('gather', job, from, first, count);
      this.transform.run(to, from, job.inverse, workArea);
      if (to === workspace || job.scale !== 1) this.move('scatter', job, to, first, count);
    }
  }

  destroy(): void {
    this.transform.destroy();
  }
}
