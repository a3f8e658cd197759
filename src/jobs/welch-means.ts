// Joins the mean spectra of pieces into those of whole lines, and writes each as soon as it is complete.
import { contiguous } from '../array/join.js';
import { transpose } from '../array/views.js';
import { bytesOf } from '../core/host-array.js';
import type { Shape } from '../core/shape.js';
import type { DeviceArray } from '../device/device-array.js';
import type { Order } from '../formats/index.js';
import { welch } from '../signal/spectra.js';
import { numbersIn, type Chunk } from './chunk-io.js';
import { requestBytes } from './cost.js';
import { runsOf, type Box } from './pieces.js';
import type { FileTraffic } from './run-plan.js';
import { axesAs, type Collector, type Signal } from './segment-job.js';
import { binsOf } from './segment-plan.js';
import type { Sink } from './store.js';
import type { Side } from './sweep.js';

export class WelchMeans implements Collector {
  readonly group: number;
  private readonly axes: readonly number[];
  private readonly target: Side;
  /** By the place of their first value. Only the lines of the pieces that are under way are here. */
  private readonly unfinished = new Map<string, { readonly sums: Float64Array; segments: number }>();

  constructor(
    private readonly signal: Signal,
    private readonly sink: Sink,
    order: Order,
  ) {
    this.group = signal.grid[signal.segments.axis]!;
    this.axes = axesAs(order, signal);
    this.target = { shape: this.asWritten(signal.grid), dtype: signal.spectra.dtype };
  }

  private asWritten(lengths: Shape, ofBins = binsOf(this.signal.segments)): Shape {
    return this.axes.map((axis) => (axis === this.signal.segments.axis ? ofBins : lengths[axis]!));
  }

  compute(samples: DeviceArray): DeviceArray {
    return contiguous(transpose(welch(samples, this.signal.options).values, this.axes));
  }

  async deliver({ start, extent }: Box, chunk: Chunk): Promise<void> {
    const { dtype } = this.target;
    const box = { start: this.asWritten(start, 0), extent: this.asWritten(extent) };
    const key = `${box.start.join()} ${chunk.first}`;
    const part = this.unfinished.get(key) ?? { sums: new Float64Array(chunk.count), segments: 0 };
    this.unfinished.set(key, part);
    const values = numbersIn(chunk, dtype);
    const count = extent[this.signal.segments.axis]!;
    for (let at = 0; at < values.length; at++) part.sums[at]! += values[at]! * (count / this.group);
    if ((part.segments += count) < this.group) return;
    this.unfinished.delete(key);
    values.set(part.sums);
    for (const run of runsOf(this.target, box, chunk.first, chunk.count)) {
      await this.sink.write(run.first!, bytesOf(values.subarray(run.at, run.at + run.count)));
    }
  }

  clear(): void {
    this.unfinished.clear();
    this.sink.clear?.();
  }

  writes(extent: Shape): FileTraffic {
    return { requestBytes: requestBytes(this.target, this.asWritten(extent)), direct: false, inMemory: false };
  }
}
