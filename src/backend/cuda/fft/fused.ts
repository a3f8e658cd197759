// Our one-pass kernels (kernels/cuda/fused-fft.cuh): a row is read once, transformed on the chip, and written once.
import { isComplex } from '../../../core/dtype.js';
import type { Address } from '../../backend.js';
import type { FftJob, FftKind, Precision } from '../../fft.js';
import { addressOf } from '../../os.js';
import type { CudaLink } from '../link.js';
import type { Stream } from '../stream.js';
import type { RowRecipe } from './rows.js';

const RADIX = 16;
const LONGEST = 8192;
const FEWEST_THREADS = 128;
const LAYOUT = { complex: 0, real: 1, halfSpectrum: 2 } as const;

export function hasFusedKernel(n: number, precision: Precision): boolean {
  return precision === 'single' && n >= RADIX && n <= LONGEST && (n & (n - 1)) === 0;
}

export function fusedTableBytes(n: number): number {
  return 8 * n;
}

/** The factors of every stage after the first, in the order in which threads read them. */
function twiddleTable(n: number): Float32Array {
  const table = new Float32Array(2 * n);
  let next = 0;
  for (let span = RADIX; span < n; span *= RADIX) {
    const radix = Math.min(RADIX, n / span);
    for (let leg = 1; leg < radix; leg++) {
      for (let position = 0; position < span; position++) {
        const angle = (-2 * Math.PI * leg * position) / (span * radix);
        table[next++] = Math.cos(angle);
        table[next++] = Math.sin(angle);
      }
    }
  }
  return table;
}

interface FusedSide {
  readonly address: Address;
  readonly length: number;
  readonly layout: number;
}

export class FusedFft {
  private readonly kernel: number;
  private readonly twiddles: Address;

  constructor(
    private readonly stream: Stream,
    link: CudaLink,
    private readonly n: number,
  ) {
    const { card } = stream;
    this.kernel = card.kernel(`fft-${n}`, `fft_${n}`);
    const table = twiddleTable(n);
    // Not on the compute stream, where the driver could make this thread wait for all queued work.
    const side = link.lane(0).stream;
    this.twiddles = card.read('cuMemAlloc_v2', table.byteLength);
    try {
      card.call('cuMemcpyHtoDAsync_v2', this.twiddles, addressOf(table), table.byteLength, side);
      card.call('cuStreamSynchronize', side);
    } catch (error) {
      this.destroy();
      throw error;
    }
  }

  launch(target: FusedSide, source: FusedSide, rows: number, inverse: boolean, scale: number): void {
    const threads = Math.max(FEWEST_THREADS, this.n / RADIX);
    const blocks = Math.ceil(rows / ((threads * RADIX) / this.n));
    const sides = [target, source].flatMap(({ address, length, layout }) => [address, length, layout]);
    this.stream.launch(this.kernel, blocks, threads, [...sides, this.twiddles, rows, Number(inverse)], [scale]);
  }

  /** For a job along the last axis whose source is single precision. */
  run(kind: FftKind, { source, target, outer, inverse, scale }: FftJob): void {
    const spectrum = kind === 'toReal' ? LAYOUT.halfSpectrum : LAYOUT.complex;
    const from = { ...source, layout: isComplex(source.dtype) ? spectrum : LAYOUT.real };
    const to = { ...target, layout: kind === 'toReal' ? LAYOUT.real : LAYOUT.complex };
    this.launch(to, from, outer, inverse, scale);
  }

  destroy(): void {
    this.stream.card.undo('cuMemFree_v2', this.twiddles);
  }
}

export function fusedRows(stream: Stream, link: CudaLink, length: number, rows: number): RowRecipe {
  const side = (address: Address): FusedSide => ({ address, length, layout: LAYOUT.complex });
  return {
    path: 'fused kernel, through tiles',
    tableBytes: fusedTableBytes(length),
    workBytes: 0,
    create() {
      const fused = new FusedFft(stream, link, length);
      return {
        run: (target, source, inverse) => fused.launch(side(target), side(source), rows, inverse, 1),
        destroy: () => fused.destroy(),
      };
    },
  };
}
