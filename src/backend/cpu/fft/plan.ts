// A plan is one WebAssembly memory, in which each of its threads has an instance of the kernels and scratch of its own.
import { PinlaneError } from '../../../core/errors.js';
import type { FftJob, FftPlan } from '../../fft.js';
import { ParallelTask, type PieceRunner } from '../parallel.js';
import { BatchRunner } from './batches.js';
import { foldRootCount, layOutDesign, type Design } from './design.js';
import { Engine } from './engine.js';
import { createHome, releaseHome, type Home } from './home.js';
import { storeRoots } from './roots.js';
import type { MemoryMap } from './sharing.js';
import type { StageJob } from './stages.js';

interface Setup {
  readonly design: Design;
  readonly map: MemoryMap;
  readonly home: Home;
}

/** One thread's part in a plan. */
export function joinPlan(
  { design, map, home }: Setup,
  thread: number,
): PieceRunner<StageJob> & { batches: BatchRunner } {
  const blueprint = layOutDesign(design, map.scratchStart + thread * map.scratchBytes);
  const engine = new Engine(home, blueprint.layout.stackTop);
  const slotsStart = map.slotsStart + (map.ownSlots ? thread * map.slotsBytes : 0);
  return {
    batches: new BatchRunner(engine, blueprint, slotsStart, map),
    run: (job, piece) => blueprint.stages.runPiece(engine, job, piece),
  };
}

export class CpuFftPlan implements FftPlan {
  private live: { home: Home; task: ParallelTask<Setup, StageJob, ReturnType<typeof joinPlan>> } | undefined;

  constructor(design: Design, map: MemoryMap) {
    const home = createHome(design.precision, map.totalBytes);
    const task = new ParallelTask(import.meta.url, joinPlan, { design, map, home });
    const { engine, blueprint } = task.runner.batches;
    const { n, stages, transform, foldRoots, pitch } = blueprint;
    if (map.threads > 1) stages.share = (job, pieces) => task.run(job, pieces, map.threads);
    transform.prepare(engine, map.slotsStart, pitch);
    if (foldRoots !== undefined) storeRoots(engine.reals(foldRoots, 2 * foldRootCount(n)), n);
    this.live = { home, task };
  }

  run(job: FftJob): void {
    if (!this.live) throw new PinlaneError('DISPOSED', 'This FFT plan was destroyed. Make a new one.');
    if (job.outer > 0 && job.inner > 0) this.live.task.runner.batches.run(job);
  }

  destroy(): void {
    if (!this.live) return;
    this.live.task.release();
    releaseHome(this.live.home);
    this.live = undefined;
  }
}
