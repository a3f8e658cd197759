// Runs one sweep. Pieces stream to and from each device through a few pinned buffers, so the host holds the same
// whatever their size; one piece is read and uploaded while others are transformed, downloaded and written.
import { itemSize } from '../core/dtype.js';
import { typedView } from '../core/host-array.js';
import { elementCount } from '../core/shape.js';
import type { Device } from '../device/device.js';
import { liveArray, type DeviceArray } from '../device/device-array.js';
import { deviceEnd } from '../device/opened.js';
import type { PinnedArray } from '../device/host-memory.js';
import type { Norm } from '../fft/steps.js';
import { hostEnd, offsetEnd, type CopyEnd } from '../transfer/port.js';
import { transfer } from '../transfer/transfer.js';
import { CHUNK_MARGIN_BYTES, readChunk, valuesIn, writeChunk, type Chunk, type FileEnd } from './chunk-io.js';
import { computePiece, type Piece } from './compute.js';
import { stageBytes, type SizedSweep } from './cost.js';
import { boxesOf, targetBox, type Box } from './pieces.js';
import type { Source, Target } from './store.js';
import { Lender, TaskGroup } from './tasks.js';
import { tablesFor, type PieceTables, type Table } from './twiddles.js';

const BUFFERS_PER_DEVICE = 8;

export interface SweepJob {
  readonly sweep: SizedSweep;
  readonly source: FileEnd<Source>;
  readonly target: FileEnd<Target>;
  readonly norm: Norm;
  /** A multiple of the disk's block. */
  readonly chunkBytes: number;
  readonly signal: AbortSignal | undefined;
  /** Called with the number of the target's elements that were just written. */
  readonly onWritten: (count: number) => void;
}

/** What the devices of a sweep share. */
interface Work extends SweepJob {
  readonly group: TaskGroup;
  readonly boxes: Iterator<Box>;
  readonly tablesOf: (box: Box) => PieceTables;
}

function placeOf(array: DeviceArray, { first }: Chunk): CopyEnd {
  return offsetEnd(deviceEnd('fftFile', liveArray('fftFile', array)), first * itemSize(array.dtype));
}

/** One device's part in a sweep. It takes a piece whenever it has room for one, so a faster device takes more. */
class Station {
  pieces = 0;
  private readonly buffers: Lender<PinnedArray<'uint8'>>;
  /** Pieces are read one after another, so that the first is written while the next is read. */
  private readonly readingTurn = new Lender(1, () => null);

  constructor(
    private readonly device: Device,
    private readonly work: Work,
  ) {
    const bytes = Math.min(work.chunkBytes, Math.max(...stageBytes(work.sweep, work.sweep.extent)));
    this.buffers = new Lender(BUFFERS_PER_DEVICE, () => device.allocHost(CHUNK_MARGIN_BYTES + bytes, 'uint8'));
  }

  /** Starts `action` on each chunk as a buffer comes free, and adds the ends of those actions to `started`. */
  private async startChunks(
    array: DeviceArray,
    started: Promise<void>[],
    action: (chunk: Chunk) => Promise<void>,
  ): Promise<void> {
    const { group, chunkBytes } = this.work;
    const [total, most] = [elementCount(array.shape), chunkBytes / itemSize(array.dtype)];
    for (let first = 0; first < total && !group.stopped; first += most) {
      const lent = await this.buffers.borrow();
      const chunk = { first, count: Math.min(most, total - first), buffer: lent.data };
      started.push(group.run(() => action(chunk)).finally(() => this.buffers.giveBack(lent)));
    }
  }

  private startUpload(
    array: DeviceArray,
    started: Promise<void>[],
    valuesOf: (chunk: Chunk) => Uint8Array | Promise<Uint8Array>,
  ): Promise<void> {
    return this.startChunks(array, started, async (chunk) => {
      const values = await valuesOf(chunk);
      await transfer({ target: placeOf(array, chunk), source: hostEnd(values), bytes: values.length }, 'auto');
    });
  }

  private startTable(array: DeviceArray, started: Promise<void>[], table: Table): Promise<void> {
    return this.startUpload(array, started, (chunk) => {
      const values = valuesIn(chunk, itemSize(table.dtype));
      table.fill(chunk.first, typedView(table.dtype, values.buffer, values.byteOffset, values.length) as Float64Array);
      return values;
    });
  }

  /** Settles once every download is in the device's order, after which the array is not needed. */
  private startWriting(array: DeviceArray, box: Box): Promise<void> {
    const { target, group, onWritten } = this.work;
    return this.startChunks(array, [], async (chunk) => {
      const values = valuesIn(chunk, itemSize(array.dtype));
      await transfer({ target: hostEnd(values), source: placeOf(array, chunk), bytes: values.length }, 'auto');
      await writeChunk(target, box, chunk, group);
      onWritten(chunk.count);
    });
  }

  private async load(piece: Piece, box: Box): Promise<void> {
    const { source, group, tablesOf } = this.work;
    const started: Promise<void>[] = [];
    const turn = await this.readingTurn.borrow();
    try {
      await this.startUpload(piece.values, started, (chunk) => readChunk(source, box, chunk, group));
    } finally {
      this.readingTurn.giveBack(turn);
    }
    const tables = tablesOf(box);
    for (const name of ['weights', 'twiddles'] as const) {
      const table = tables[name];
      if (table) await this.startTable((piece[name] = this.device.empty(table.shape, table.dtype)), started, table);
    }
    await Promise.all(started);
    group.check();
  }

  /** Takes the next piece through, if there is one. */
  async takePiece(): Promise<boolean> {
    const { boxes, group, sweep, norm } = this.work;
    const next = boxes.next();
    if (next.done || group.stopped) return false;
    const piece: Piece = { values: this.device.empty(next.value.extent, sweep.source.dtype, { name: 'a piece' }) };
    try {
      await this.load(piece, next.value);
      computePiece(sweep, piece, norm);
      await this.startWriting(piece.values, targetBox(sweep, next.value));
      this.pieces++;
      return true;
    } finally {
      for (const array of [piece.values, piece.weights, piece.twiddles]) array?.dispose();
    }
  }

  close(): void {
    for (const buffer of this.buffers.made) buffer.dispose();
  }
}

/** Returns how many pieces each device took. Whatever the outcome, no request is in flight afterwards. */
export async function runSweep(job: SweepJob, devices: readonly Device[]): Promise<number[]> {
  const { sweep, signal } = job;
  const group = new TaskGroup(signal);
  const work = { ...job, group, boxes: boxesOf(sweep.source.shape, sweep.extent), tablesOf: tablesFor(sweep) };
  const stations = devices.map((device) => new Station(device, work));
  try {
    for (let seat = 0; seat < sweep.seats; seat++) {
      for (const station of stations) {
        void group.run(async () => {
          while (await station.takePiece());
        });
      }
    }
    await group.finish();
    return stations.map(({ pieces }) => pieces);
  } finally {
    for (const station of stations) station.close();
  }
}
