// The mean power of a stored spectrum along one axis, in bounded memory.
import { isComplex, itemSize, type DType } from '../core/dtype.js';
import { typedView } from '../core/host-array.js';
import { elementCount } from '../core/shape.js';
import { binCount } from '../fft/steps.js';
import type { ArrayLayout } from '../formats/array-file.js';
import type { ArrayReader } from '../formats/index.js';
import type { Sink } from './store.js';
import type { Measure } from './sweep.js';

/** Beyond this many bins, neighbours are averaged. */
const MOST_POINTS = 2 ** 21;
const BLOCK_ELEMENTS = 2 ** 18;

const TO_POWER: Record<Measure, (value: number) => number> = {
  magnitude: (value) => value ** 2,
  power: (value) => value,
  db: (value) => 10 ** (value / 10),
};

export interface Spectrum {
  /** Power by rising frequency: the mean over all lines, or each line's own. */
  readonly curves: readonly Float64Array[];
  /** The frequencies of the first point and between points, in cycles a sample. */
  readonly start: number;
  readonly step: number;
  readonly lines: number;
}

export interface SpectrumAxis {
  readonly axis: number;
  readonly n: number;
  /** It has no negative frequencies. */
  readonly oneSided: boolean;
  /** What the values are, if not the bins themselves. */
  readonly measure?: Measure;
  /** Up to this many lines get a curve each. */
  readonly mostCurves?: number;
}

/** Takes the values of a spectrum as a file would, each once and in any order, and keeps only their sums. */
export class PowerSum implements Sink {
  readonly dtype: DType;
  private readonly bins: number;
  private readonly negative: number;
  private readonly perPoint: number;
  private readonly lines: number;
  private readonly sums: Float64Array[];

  constructor(
    private readonly layout: ArrayLayout,
    private readonly along: SpectrumAxis,
  ) {
    const { axis, n, oneSided, mostCurves = 1 } = along;
    this.dtype = layout.dtype;
    this.bins = oneSided ? binCount(n) : n;
    this.negative = oneSided ? 0 : Math.floor(n / 2);
    this.perPoint = Math.ceil(this.bins / MOST_POINTS);
    this.lines = elementCount(layout.shape.toSpliced(axis, 1));
    const length = this.lines > 0 && this.lines <= mostCurves ? this.lines : 1;
    this.sums = Array.from({ length }, () => new Float64Array(Math.ceil(this.bins / this.perPoint)));
  }

  clear(): void {
    for (const sum of this.sums) sum.fill(0);
  }

  readonly write = (first: number, bytes: Uint8Array): Promise<void> => {
    const { dtype, bins, negative, perPoint, sums } = this;
    const { shape, order } = this.layout;
    const { axis, measure = 'magnitude' } = this.along;
    const length = shape[axis]!;
    const inner = elementCount(order === 'C' ? shape.slice(axis + 1) : shape.slice(0, axis));
    const values = typedView(dtype, bytes.buffer, bytes.byteOffset, bytes.length);
    const parts = isComplex(dtype) ? 2 : 1;
    const toPower = TO_POWER[measure];
    let within = first % inner;
    let bin = Math.floor(first / inner) % length;
    let slab = Math.floor(first / inner / length);
    for (let at = 0; at < values.length; at += parts) {
      const power = toPower(Number(values[at])) + (parts === 2 ? toPower(Number(values[at + 1])) : 0);
      const place = bin + negative - (bin + negative < bins ? 0 : bins);
      if (bin < bins) sums[sums.length > 1 ? slab * inner + within : 0]![Math.floor(place / perPoint)]! += power;
      if (++within < inner) continue;
      within = 0;
      if (++bin < length) continue;
      bin = 0;
      slab++;
    }
    return Promise.resolve();
  };

  spectrum(): Spectrum {
    const { bins, negative, perPoint, lines, sums } = this;
    const { n } = this.along;
    const countAt = (point: number): number => (lines / sums.length) * Math.min(perPoint, bins - point * perPoint);
    const curves = sums.map((sum) => sum.map((total, point) => total / countAt(point)));
    return { curves, start: ((perPoint - 1) / 2 - negative) / n, step: perPoint / n, lines };
  }
}

export async function meanSpectrum(reader: ArrayReader, along: SpectrumAxis): Promise<Spectrum> {
  const sum = new PowerSum(reader, along);
  const [total, size] = [elementCount(reader.shape), itemSize(reader.dtype)];
  const block = new Uint8Array(Math.min(total, BLOCK_ELEMENTS) * size);
  for (let first = 0; first < total; first += BLOCK_ELEMENTS) {
    const bytes = block.subarray(0, (total - first) * size);
    await reader.read(first, bytes);
    await sum.write(first, bytes);
  }
  return sum.spectrum();
}
