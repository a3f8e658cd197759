// Runs a job batch by batch: read, transform, write. An inverse is the forward transform between two conjugations.
import { roundUp } from '../../../core/size.js';
import type { FftJob } from '../../fft.js';
import type { Blueprint } from './design.js';
import type { Engine, Slots } from './engine.js';
import type { Offset } from './layout.js';
import type { Sharing } from './sharing.js';
import { PIECE_VALUES } from './stages.js';
import { layOutSteps, type Steps } from './steps.js';
import { mayShareRows, type Batch, type Packing } from './tile.js';

/** A job, cut into batches of `slabs` by `columns` lines. */
interface Grid {
  readonly job: FftJob;
  readonly slabs: number;
  readonly columns: number;
}

export class BatchRunner {
  private readonly steps: Steps;
  private readonly runBatches;
  /** Lines are read into the slots after the first, and each one's results land in the slot before it. */
  private readonly inputs: Slots;
  private readonly results: Slots;

  constructor(
    readonly engine: Engine,
    readonly blueprint: Blueprint,
    slotsStart: Offset,
    private readonly sharing: Sharing,
  ) {
    const { pitch, lanes, stages } = blueprint;
    this.results = { start: slotsStart, pitch, lanes };
    this.inputs = { start: slotsStart + pitch, pitch, lanes };
    this.steps = layOutSteps(engine, blueprint);
    this.runBatches = stages.add<Grid>((_, grid, first, end) => {
      for (let index = first; index < end; index++) this.runBatch(grid, index);
    });
  }

  run(job: FftJob): void {
    const { n, lanes, layout } = this.blueprint;
    const { outer, inner } = job;
    const batchLines = this.sharing.slotCount * lanes;
    const slabs = Math.max(1, Math.floor(batchLines / inner));
    const columns = roundUp(inner / Math.ceil(inner / batchLines), lanes);
    const across = Math.ceil(inner / columns);
    const count = Math.ceil(outer / slabs) * across;
    // Batches that write whole rows write each other's columns too, so those of one slab stay on one thread.
    const together = mayShareRows(inner, columns, layout.realBytes) ? across : 1;
    const step = this.sharing.ownSlots ? roundUp(PIECE_VALUES / (batchLines * n), together) : count;
    this.runBatches(this.engine, { job, slabs, columns }, count, step);
  }

  private runBatch({ job, slabs, columns }: Grid, index: number): void {
    const across = Math.ceil(job.inner / columns);
    const slab = Math.floor(index / across) * slabs;
    const column = (index % across) * columns;
    const batch = {
      slab,
      slabs: Math.min(slabs, job.outer - slab),
      column,
      columns: Math.min(columns, job.inner - column),
    };
    const count = Math.ceil((batch.slabs * batch.columns) / this.blueprint.lanes);
    if (this.blueprint.kind === 'toReal') this.runToReal(job, batch, count);
    else this.runToComplex(job, batch, count);
  }

  private runToComplex(job: FftJob, batch: Batch, count: number): void {
    const { engine, steps, inputs, results } = this;
    const { kind, n, transform, folded, pitch } = this.blueprint;
    const sign = job.inverse ? -1 : 1;
    if (folded) this.read(job, batch, count, 'pairs', n, n / 2, 1);
    else this.read(job, batch, count, kind === 'complex' ? 'values' : 'reals', n, n, sign);
    transform.run(engine, inputs.start, results.start, pitch, count);
    if (folded) steps.fold(results, count, false);
    const target = { side: job.target, inner: job.inner, batch, packing: 'values' } as const;
    steps.write(target, results, folded ? n / 2 + 1 : n, job.scale, sign);
  }

  private runToReal(job: FftJob, batch: Batch, count: number): void {
    const { engine, steps, inputs, results } = this;
    const { n, transform, folded, pitch, lanes } = this.blueprint;
    const bins = Math.floor(n / 2) + 1;
    this.read(job, batch, count, 'values', bins, folded ? bins : n, -1);
    // Without folding, the missing bins would add as much again to the real parts, bin 0 aside.
    if (folded) steps.fold(inputs, count, true);
    else engine.kernels.halveFirst(inputs.start, pitch, lanes, count);
    transform.run(engine, inputs.start, results.start, pitch, count);
    const target = { side: job.target, inner: job.inner, batch, packing: folded ? 'pairs' : 'reals' } as const;
    steps.write(target, results, n, folded ? job.scale : 2 * job.scale, -1);
  }

  /** Reads up to `wanted` positions of each line, and pads them with zeros to `values` in the `count` slots. */
  private read(
    { source, inner }: FftJob,
    batch: Batch,
    count: number,
    packing: Packing,
    wanted: number,
    values: number,
    sign: number,
  ): void {
    const length = Math.min(wanted, source.length);
    this.steps.read({ side: source, inner, batch, packing }, this.inputs, length, sign);
    const filled = packing === 'pairs' ? Math.ceil(length / 2) : length;
    if (filled < values) this.steps.clear(this.inputs, count, filled, values);
  }
}
