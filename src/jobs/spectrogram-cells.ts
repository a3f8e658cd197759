// Reduces a spectrogram of any size, on its devices, to the cells of a picture.
import { pad, roll } from '../array/pad.js';
import { sum } from '../array/reductions.js';
import { contiguous } from '../array/join.js';
import { transpose } from '../array/views.js';
import type { DeviceArray } from '../device/device-array.js';
import { spectrogram } from '../signal/spectra.js';
import { numbersIn, type Chunk } from './chunk-io.js';
import type { Box } from './pieces.js';
import { lineCount, type Collector, type Signal } from './segment-job.js';
import { binsOf } from './segment-plan.js';
import { cellCount, FIELD, type CellAxis } from './spectrogram-picture.js';

function thingsIn({ things, group }: CellAxis, cell: number): number {
  return Math.min(group, things - cell * group);
}

/** A cell is the mean power of some neighbouring bins, in some neighbouring segments of all lines. */
export class Cells implements Collector {
  readonly time: CellAxis;
  readonly frequency: CellAxis;
  readonly group: number;
  private readonly negative: number;
  private readonly sums: Float64Array;

  constructor(private readonly signal: Signal) {
    const { axis, nperseg, step, nfft, onesided } = signal.segments;
    const [count, bins] = [signal.grid[axis]!, binsOf(signal.segments)];
    this.group = Math.ceil(count / FIELD.width);
    this.negative = onesided ? 0 : Math.floor(nfft / 2);
    this.time = { things: count, group: this.group, start: nperseg / 2, step };
    this.frequency = {
      things: bins,
      group: Math.ceil(bins / FIELD.height),
      start: -this.negative / nfft,
      step: 1 / nfft,
    };
    this.sums = new Float64Array(cellCount(this.time) * cellCount(this.frequency));
  }

  /** Gives columns by rows. */
  compute(samples: DeviceArray, { extent }: Box): DeviceArray {
    const { axis } = this.signal.segments;
    const { things: bins, group: binsInRow } = this.frequency;
    const { values } = spectrogram(samples, this.signal.options);
    const last = samples.ndim;
    const asStored = transpose(values, [...values.shape.keys()].with(axis, last).with(last, axis));
    const group = Math.min(this.group, extent[axis]!);
    const grouped = asStored.reshape(asStored.shape.toSpliced(axis, 1, extent[axis]! / group, group));
    const columns = sum(grouped, { axis: [...values.shape.keys()].filter((each) => each !== axis) });
    const rising = this.negative > 0 ? roll(columns, this.negative, { axis: 1 }) : columns;
    if (binsInRow === 1) return contiguous(rising);
    const rows = cellCount(this.frequency);
    const filled = pad(rising, [
      [0, 0],
      [0, rows * binsInRow - bins],
    ]);
    return sum(filled.reshape([-1, rows, binsInRow]), { axis: 2 });
  }

  deliver({ start }: Box, chunk: Chunk): void {
    const column = Math.floor(start[this.signal.segments.axis]! / this.group);
    const first = column * cellCount(this.frequency) + chunk.first;
    const values = numbersIn(chunk, this.signal.spectra.dtype);
    for (let at = 0; at < values.length; at++) this.sums[first + at]! += values[at]!;
  }

  clear(): void {
    this.sums.fill(0);
  }

  /** Column by column. */
  decibels(): Float64Array {
    const [rows, lines] = [cellCount(this.frequency), lineCount(this.signal)];
    return this.sums.map((total, cell) => {
      const count = lines * thingsIn(this.time, Math.floor(cell / rows)) * thingsIn(this.frequency, cell % rows);
      return 10 * Math.log10(total / count);
    });
  }
}
