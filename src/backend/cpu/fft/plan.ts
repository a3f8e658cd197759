// Runs a job batch by batch: read, transform, write. An inverse is the forward transform between two conjugations.
import { PinlaneError } from '../../../core/errors.js';
import { roundUp } from '../../../core/size.js';
import type { FftJob, FftKind, FftPlan, Precision } from '../../fft.js';
import { Engine, type Slots } from './engine.js';
import type { Layout, Offset } from './layout.js';
import { storeRoots } from './roots.js';
import { Window, type Batch, type Packing, type Tile } from './tile.js';
import type { Transform } from './transform.js';

/** Everything about a plan but its memory. */
export interface Blueprint {
  readonly kind: FftKind;
  readonly precision: Precision;
  readonly n: number;
  readonly layout: Layout;
  readonly tile: Tile;
  readonly transform: Transform;
  /** Set where the real side has an even length, and is transformed as half as many complex values. */
  readonly foldRoots: Offset | undefined;
  /** Lines are read into the slots after the first, and each one's results land in the slot before it. */
  readonly slots: Slots;
  readonly batchLines: number;
}

export function foldRootCount(n: number): number {
  return Math.floor(n / 4) + 1;
}

export class CpuFftPlan implements FftPlan {
  private engine: Engine | undefined;

  constructor(private readonly blueprint: Blueprint) {
    const { precision, n, layout, transform, foldRoots, slots } = blueprint;
    this.engine = new Engine(precision, layout.totalBytes);
    transform.prepare(this.engine, slots.start, slots.pitch);
    if (foldRoots !== undefined) storeRoots(this.engine.reals(foldRoots, 2 * foldRootCount(n)), n);
  }

  run(job: FftJob): void {
    const { engine, blueprint } = this;
    if (!engine) throw new PinlaneError('DISPOSED', 'This FFT plan was destroyed. Make a new one.');
    const { outer, inner } = job;
    if (outer === 0 || inner === 0) return;
    const { batchLines } = blueprint;
    const slabs = Math.max(1, Math.floor(batchLines / inner));
    const columns = roundUp(inner / Math.ceil(inner / batchLines), blueprint.slots.lanes);
    for (let slab = 0; slab < outer; slab += slabs) {
      for (let column = 0; column < inner; column += columns) {
        const batch = {
          slab,
          slabs: Math.min(slabs, outer - slab),
          column,
          columns: Math.min(columns, inner - column),
        };
        if (blueprint.kind === 'toReal') this.runToReal(engine, job, batch);
        else this.runToComplex(engine, job, batch);
      }
    }
  }

  destroy(): void {
    this.engine?.release();
    this.engine = undefined;
  }

  private runToComplex(engine: Engine, job: FftJob, batch: Batch): void {
    const { kind, n, tile, transform, foldRoots, slots } = this.blueprint;
    const { start, pitch, lanes } = slots;
    const count = Math.ceil((batch.slabs * batch.columns) / lanes);
    const sign = job.inverse ? -1 : 1;
    if (foldRoots === undefined) this.read(engine, job, batch, kind === 'complex' ? 'values' : 'reals', n, n, sign);
    else this.read(engine, job, batch, 'pairs', n, n / 2, 1);
    transform.run(engine, start + pitch, start, pitch, count);
    if (foldRoots !== undefined) engine.kernels.fold(start, pitch, lanes, count, n / 2, foldRoots, false);
    const held = foldRoots === undefined ? n : n / 2 + 1;
    new Window(engine, tile, job.target, job.inner, batch, 'values').write(slots, held, job.scale, sign);
  }

  private runToReal(engine: Engine, job: FftJob, batch: Batch): void {
    const { n, tile, transform, foldRoots, slots } = this.blueprint;
    const { start, pitch, lanes } = slots;
    const count = Math.ceil((batch.slabs * batch.columns) / lanes);
    const bins = Math.floor(n / 2) + 1;
    const folded = foldRoots !== undefined;
    this.read(engine, job, batch, 'values', bins, folded ? bins : n, -1);
    // Without folding, the missing bins would add as much again to the real parts, bin 0 aside.
    if (folded) engine.kernels.fold(start + pitch, pitch, lanes, count, n / 2, foldRoots, true);
    else engine.kernels.halveFirst(start + pitch, pitch, lanes, count);
    transform.run(engine, start + pitch, start, pitch, count);
    const target = new Window(engine, tile, job.target, job.inner, batch, folded ? 'pairs' : 'reals');
    target.write(slots, n, folded ? job.scale : 2 * job.scale, -1);
  }

  /** Reads up to `wanted` positions of each line, and pads them with zeros to `values` in the slots. */
  private read(
    engine: Engine,
    job: FftJob,
    batch: Batch,
    packing: Packing,
    wanted: number,
    values: number,
    sign: number,
  ): void {
    const { layout, tile, slots } = this.blueprint;
    const { pitch, lanes } = slots;
    const start = slots.start + pitch;
    const length = Math.min(wanted, job.source.length);
    new Window(engine, tile, job.source, job.inner, batch, packing).read({ start, pitch, lanes }, length, sign);
    const filled = packing === 'pairs' ? Math.ceil(length / 2) : length;
    if (filled === values) return;
    const valueBytes = layout.valueBytes(lanes);
    const count = Math.ceil((batch.slabs * batch.columns) / lanes);
    engine.kernels.clear(start + filled * valueBytes, pitch, count, (values - filled) * valueBytes);
  }
}
