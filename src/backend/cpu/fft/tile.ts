// Arrays live outside the kernels' memory, so lines pass between them and the slots through a small tile.
import { DTYPES, isComplex, itemSize, partDType, type DType } from '../../../core/dtype.js';
import { KiB } from '../../../core/size.js';
import type { Address } from '../../address.js';
import type { Lines } from '../../fft.js';
import { moveBytes } from '../../os.js';
import type { Engine, Slots, Strided } from './engine.js';
import type { Layout, Offset } from './layout.js';

const TILE_BYTES = 32 * KiB;
/** Copying this many unwanted bytes costs less than the call that it saves. */
const CHEAP_GAP_BYTES = 256;

/** The lines that are transformed together: the same `columns` along inner, in each of `slabs` along outer. */
export interface Batch {
  readonly slab: number;
  readonly slabs: number;
  readonly column: number;
  readonly columns: number;
}

/** What the slots hold of a line: its values, only their real parts, or those in pairs as complex values. */
export type Packing = 'values' | 'reals' | 'pairs';

/** A batch's share of one side of a job. */
export interface Portion {
  readonly side: Lines;
  readonly inner: number;
  readonly batch: Batch;
  readonly packing: Packing;
}

/** Whether a batch of `columns` may read and write whole rows, with the columns of other batches in them. */
export function mayShareRows(inner: number, columns: number, realBytes: number): boolean {
  return (inner - columns) * realBytes <= CHEAP_GAP_BYTES;
}

export interface Tile {
  /** Real numbers that fit. */
  readonly capacity: number;
  readonly start: Offset;
  /** Where the source's bytes land: `start` too, unless they need converting. */
  readonly raw: Offset;
  readonly realBytes: number;
}

export function layOutTile(source: DType, layout: Layout): Tile {
  const { realBytes } = layout;
  const capacity = TILE_BYTES / realBytes;
  const start = layout.scratch(TILE_BYTES);
  const part = partDType(source);
  const native = part === (realBytes === 4 ? 'float32' : 'float64');
  return { capacity, start, raw: native ? start : layout.scratch(capacity * itemSize(part)), realBytes };
}

/** A portion, seen as slabs of rows of real numbers. */
export class Window {
  private readonly side: Lines;
  private readonly batch: Batch;
  private readonly part: DType;
  private readonly partBytes: number;
  /** Rows for each position along a line. */
  private readonly planes: number;
  private readonly columnStep: number;
  private readonly arrayRow: number;
  private readonly tileRow: number;
  /** The tile takes whole rows, with the columns of other batches in them. */
  private readonly shared: boolean;
  /** Positions along a line for each value in a slot. */
  private readonly stride: number;
  private readonly imaginary: number;
  /** The most positions that the tile takes at once. */
  private readonly reach: number;

  constructor(
    private readonly engine: Engine,
    private readonly tile: Tile,
    { side, inner, batch, packing }: Portion,
  ) {
    this.side = side;
    this.batch = batch;
    const complex = isComplex(side.dtype);
    this.part = partDType(side.dtype);
    this.partBytes = itemSize(this.part);
    this.planes = complex && side.planar ? 2 : 1;
    this.columnStep = complex && !side.planar ? 2 : 1;
    this.arrayRow = inner * this.columnStep;
    this.shared = batch.columns < inner && mayShareRows(inner, batch.columns, this.columnStep * tile.realBytes);
    this.tileRow = this.shared ? this.arrayRow : batch.columns * this.columnStep;
    this.stride = packing === 'pairs' ? 2 : 1;
    if (packing === 'pairs') this.imaginary = this.planes * this.tileRow;
    else if (packing === 'values' && complex) this.imaginary = side.planar ? this.tileRow : 1;
    else this.imaginary = 0;
    this.reach = this.stride * Math.floor(tile.capacity / (this.stride * batch.slabs * this.planes * this.tileRow));
  }

  /** Reads the positions from `start` up to `end` of each line. */
  read(slots: Slots, start: number, end: number, sign: number): void {
    const { engine, tile, stride } = this;
    for (let first = start; first < end; first += this.reach) {
      const positions = Math.min(this.reach, end - first);
      this.copy('in', tile.raw, first, positions);
      if (tile.raw !== tile.start) {
        engine.kernels.convert(
          tile.raw,
          tile.start,
          this.batch.slabs * this.slabStep(positions),
          DTYPES.indexOf(this.part),
        );
      }
      const whole = Math.floor(positions / stride);
      engine.gather(this.from(slots, first / stride), this.inTile(positions, 0, whole, 1), sign);
      if (whole * stride < positions) {
        const halfPair = { ...this.inTile(positions, whole, 1, 1), imaginary: 0 };
        engine.gather(this.from(slots, first / stride + whole), halfPair, sign);
      }
    }
  }

  /** Writes those positions. Any from `held` on are earlier ones, mirrored and conjugated. */
  write(slots: Slots, start: number, end: number, held: number, scale: number, sign: number): void {
    const { engine, tile, stride } = this;
    const { length } = this.side;
    for (let first = start; first < end; first += this.reach) {
      const positions = Math.min(this.reach, end - first);
      if (this.shared) this.copy('in', tile.start, first, positions);
      const count = positions / stride;
      const direct = Math.min(count, held - first / stride);
      if (direct > 0)
        engine.scatter(this.from(slots, first / stride), this.inTile(positions, 0, direct, 1), scale, sign);
      if (direct < count) {
        const backwards = this.inTile(positions, count - 1, count - Math.max(direct, 0), -1);
        engine.scatter(this.from(slots, length - (first + count - 1)), backwards, scale, -sign);
      }
      this.copy('out', tile.start, first, positions);
    }
  }

  private from({ start, pitch, lanes }: Slots, value: number): Slots {
    return { start: start + value * 2 * lanes * this.tile.realBytes, pitch, lanes };
  }

  private slabStep(positions: number): number {
    return positions * this.planes * this.tileRow;
  }

  /** `count` values from `value` on, of a tile that holds `positions` of each line. */
  private inTile(positions: number, value: number, count: number, direction: 1 | -1): Strided {
    const { batch, columnStep, imaginary } = this;
    const step = this.slabStep(this.stride);
    const skipped = value * step + (this.shared ? batch.column * columnStep : 0);
    return {
      start: this.tile.start + skipped * this.tile.realBytes,
      lines: batch.slabs * batch.columns,
      columns: batch.columns,
      columnStep,
      slabStep: this.slabStep(positions),
      count,
      step: direction * step,
      imaginary,
    };
  }

  /** Copies in the longest runs that the array allows. */
  private copy(direction: 'in' | 'out', tile: Offset, first: number, positions: number): void {
    const { side, batch, partBytes } = this;
    const rowBytes = this.arrayRow * partBytes;
    const slabBytes = side.length * this.planes * rowBytes;
    const columnBytes = this.shared ? 0 : batch.column * this.columnStep * partBytes;
    const corner: Address = side.address + batch.slab * slabBytes + first * this.planes * rowBytes + columnBytes;

    const wholeRows = this.tileRow === this.arrayRow;
    const wholeSlabs = wholeRows && positions === side.length;
    const slabs = wholeSlabs ? 1 : batch.slabs;
    const runs = wholeRows ? 1 : positions * this.planes;
    const runBytes = (batch.slabs * this.slabStep(positions) * partBytes) / (slabs * runs);

    let inside = this.engine.address + tile;
    for (let slab = 0; slab < slabs; slab++) {
      for (let run = 0; run < runs; run++, inside += runBytes) {
        const outside = corner + slab * slabBytes + run * rowBytes;
        if (direction === 'in') moveBytes(inside, outside, runBytes);
        else moveBytes(outside, inside, runBytes);
      }
    }
  }
}
