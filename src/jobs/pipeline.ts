// Runs one pass. Pieces stream to and from each device through a few pinned buffers, so the host holds the same
// whatever their size; one piece is read and uploaded while others are transformed, downloaded and written.
import { itemSize } from '../core/dtype.js';
import { elementCount } from '../core/shape.js';
import type { Device } from '../device/device.js';
import { liveArray, type DeviceArray } from '../device/device-array.js';
import { deviceEnd } from '../device/opened.js';
import type { PinnedArray } from '../device/host-memory.js';
import { hostEnd, offsetEnd, type CopyEnd } from '../transfer/port.js';
import { transfer } from '../transfer/transfer.js';
import { CHUNK_MARGIN_BYTES, numbersIn, readChunk, valuesIn, type Chunk, type FileEnd } from './chunk-io.js';
import type { Box } from './pieces.js';
import type { Source } from './store.js';
import { Lender, TaskGroup } from './tasks.js';
import type { PieceTables, Table } from './twiddles.js';

const BUFFERS_PER_DEVICE = 8;

export interface Piece {
  /** Replaced by each result. */
  values: DeviceArray;
  readonly weights: DeviceArray[];
  twiddles?: DeviceArray;
}

export interface PieceJob {
  readonly source: FileEnd<Source>;
  /** The parts of the source that become pieces. They may overlap. */
  readonly boxes: Iterator<Box>;
  /** How many pieces a device holds at once. */
  readonly seats: number;
  /** The most that a piece or its result takes. */
  readonly pieceBytes: number;
  /** A multiple of the disk's block. */
  readonly chunkBytes: number;
  readonly signal: AbortSignal | undefined;
  readonly tablesOf?: (box: Box) => PieceTables;
  /** Queues all the work on a piece, and leaves its values contiguous. */
  readonly compute: (piece: Piece, box: Box) => void;
  /** Takes a part of a piece's result. Parts come in any order. */
  readonly deliver: (box: Box, chunk: Chunk, group: TaskGroup) => Promise<void> | void;
}

/** What the devices of a pass share. */
interface Work extends PieceJob {
  readonly group: TaskGroup;
}

function placeOf(array: DeviceArray, { first }: Chunk): CopyEnd {
  return offsetEnd(deviceEnd('fftFile', liveArray('fftFile', array)), first * itemSize(array.dtype));
}

/** One device's part in a pass. It takes a piece whenever it has room for one, so a faster device takes more. */
class Station {
  pieces = 0;
  private readonly buffers: Lender<PinnedArray<'uint8'>>;
  /** Pieces are read one after another, so that the first is written while the next is read. */
  private readonly readingTurn = new Lender(1, () => null);

  constructor(
    private readonly device: Device,
    private readonly work: Work,
  ) {
    const bytes = Math.min(work.chunkBytes, work.pieceBytes);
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
      table.fill(chunk.first, numbersIn(chunk, table.dtype));
      return valuesIn(chunk, itemSize(table.dtype));
    });
  }

  /** Settles once every download is in the device's order, after which the array is not needed. */
  private startWriting(array: DeviceArray, box: Box): Promise<void> {
    const { group, deliver } = this.work;
    return this.startChunks(array, [], async (chunk) => {
      const values = valuesIn(chunk, itemSize(array.dtype));
      await transfer({ target: hostEnd(values), source: placeOf(array, chunk), bytes: values.length }, 'auto');
      await deliver(box, chunk, group);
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
    const { weights = [], twiddles } = tablesOf?.(box) ?? {};
    for (const table of weights) {
      piece.weights.push(this.device.empty(table.shape, table.dtype));
      await this.startTable(piece.weights.at(-1)!, started, table);
    }
    if (twiddles) {
      piece.twiddles = this.device.empty(twiddles.shape, twiddles.dtype);
      await this.startTable(piece.twiddles, started, twiddles);
    }
    await Promise.all(started);
    group.check();
  }

  /** Takes the next piece through, if there is one. */
  async takePiece(): Promise<boolean> {
    const { boxes, group, source, compute } = this.work;
    const next = boxes.next();
    if (next.done || group.stopped) return false;
    const values = this.device.empty(next.value.extent, source.side.dtype, { name: 'a piece' });
    const piece: Piece = { values, weights: [] };
    try {
      await this.load(piece, next.value);
      compute(piece, next.value);
      await this.startWriting(piece.values, next.value);
      this.pieces++;
      return true;
    } finally {
      for (const array of [piece.values, ...piece.weights, piece.twiddles]) array?.dispose();
    }
  }

  close(): void {
    for (const buffer of this.buffers.made) buffer.dispose();
  }
}

/** Returns how many pieces each device took. Whatever the outcome, no request is in flight afterwards. */
export async function runPieces(job: PieceJob, devices: readonly Device[]): Promise<number[]> {
  const group = new TaskGroup(job.signal);
  const work = { ...job, group };
  const stations = devices.map((device) => new Station(device, work));
  try {
    for (let seat = 0; seat < job.seats; seat++) {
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
