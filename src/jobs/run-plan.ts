// Runs a plan's sweeps in turn, from the input through any working files to the output.
import { elementCount, type Shape } from '../core/shape.js';
import { KiB, MiB } from '../core/size.js';
import type { Device } from '../device/device.js';
import type { Norm } from '../fft/steps.js';
import { BLOCK_BYTES } from '../formats/direct-file.js';
import type { ArrayReader } from '../formats/index.js';
import { writeChunk, type FileEnd } from './chunk-io.js';
import { computePiece } from './compute.js';
import { CHUNK_BYTES, requestBytes, stageBytes, storedBytes, type SizedSweep } from './cost.js';
import { boxesOf, isAligned, runLength, targetBox, targetExtent } from './pieces.js';
import { runPieces, type PieceJob } from './pipeline.js';
import type { Plan } from './plan.js';
import {
  inputStore,
  memoryStore,
  outputStore,
  workingStore,
  type Sink,
  type Source,
  type Store,
  type Target,
} from './store.js';
import { worksInPlace, type Side } from './sweep.js';
import { tablesFor } from './twiddles.js';

/** How a pass read or wrote. */
export interface FileTraffic {
  /** The size of a typical request. */
  requestBytes: number;
  /** Whether it went past the page cache. */
  direct: boolean;
  /** Whether the values were in the host's memory, and in no file. */
  inMemory: boolean;
}

/** One pass over the data. */
export interface FilePass {
  /** For people. */
  method: string;
  /** How many pieces each device took. */
  pieces: number[];
  pieceBytes: number;
  reads: FileTraffic;
  writes: FileTraffic;
  seconds: number;
}

/** Bytes written so far, and in all, over every pass. */
export interface FileProgress {
  done: number;
  total: number;
}

export interface Tuning {
  readonly chunkBytes: number;
  /** Smaller files, and smaller requests, are better served by the page cache. */
  readonly directFromBytes: number;
  readonly directFromRequestBytes: number;
}

export const TUNING: Tuning = { chunkBytes: CHUNK_BYTES, directFromBytes: 128 * MiB, directFromRequestBytes: 16 * KiB };

export interface PlanJob {
  readonly reader: ArrayReader;
  readonly writer: Sink;
  readonly devices: readonly Device[];
  readonly norm: Norm;
  /** Where working files go. */
  readonly folder: string;
  /** The most of the host's memory to hold in their place. */
  readonly hostBytes: number;
  readonly tuning: Tuning;
  readonly signal: AbortSignal | undefined;
  readonly onProgress: ((progress: FileProgress) => void) | undefined;
}

/** All of a sweep's writes go one way, since direct and cached writes that meet in a page can undo each other. */
function chooseEnds(
  sweep: SizedSweep,
  source: Source,
  target: Target,
  tuning: Tuning,
): { source: FileEnd<Source>; target: FileEnd<Target> } {
  const isLarge = (side: Side, extent: Shape): boolean => requestBytes(side, extent) >= tuning.directFromRequestBytes;
  const [read, written] = [sweep.extent, targetExtent(sweep, sweep.extent)];
  const startsOnBlock = target.direct !== undefined && target.direct.offset % BLOCK_BYTES === 0;
  const writesDirect = startsOnBlock && isLarge(sweep.target, written) && isAligned(sweep.target, written);
  const isOneRun = runLength(sweep.source.shape, read) === elementCount(read);
  const canReadDirect = isLarge(sweep.source, read) && (isOneRun || isAligned(sweep.source, read));
  const readsDirect = (source as Store) === target ? writesDirect : canReadDirect;
  return {
    source: { side: sweep.source, store: source, direct: readsDirect ? source.direct : undefined },
    target: { side: sweep.target, store: target, direct: writesDirect ? target.direct : undefined },
  };
}

export function trafficOf({ side, store, direct }: FileEnd<Store>, extent: Shape): FileTraffic {
  return {
    requestBytes: requestBytes(side, extent),
    direct: direct?.file.works ?? false,
    inMemory: store.inMemory ?? false,
  };
}

/** `onWritten` is called with the number of the target's elements that were just written. */
function piecesOf(
  sweep: SizedSweep,
  { source, target }: ReturnType<typeof chooseEnds>,
  { norm, tuning, signal }: PlanJob,
  onWritten: (count: number) => void,
): PieceJob {
  return {
    source,
    boxes: boxesOf(sweep.source.shape, sweep.extent),
    seats: sweep.seats,
    pieceBytes: Math.max(...stageBytes(sweep, sweep.extent)),
    chunkBytes: tuning.chunkBytes,
    signal,
    tablesOf: tablesFor(sweep),
    compute: (piece) => computePiece(sweep, piece, norm),
    async deliver(box, chunk, group) {
      await writeChunk(target, targetBox(sweep, box), chunk, group);
      onWritten(chunk.count);
    },
  };
}

/** Whether all that lies between the sweeps fits the host, so that the disk is read once and written once. */
function staysInMemory(plan: Plan, { hostBytes }: PlanJob): boolean {
  const between = plan.slice(0, -1).filter((sweep, index) => index === 0 || !worksInPlace(sweep));
  return between.reduce((bytes, { target }) => bytes + storedBytes(target), 0) <= hostBytes;
}

/** Leaves the writer to be committed. Without memory for it, the output is the working file wherever it can be. */
export async function runPlan(plan: Plan, job: PlanJob): Promise<FilePass[]> {
  const { reader, writer, devices, folder, tuning, onProgress } = job;
  const wantsDirect = plan.some(({ target }) => storedBytes(target) >= tuning.directFromBytes);
  const inMemory = staysInMemory(plan, job);
  const firstInOutput =
    writer.plain && !inMemory ? plan.findLastIndex((sweep) => !worksInPlace(sweep)) : plan.length - 1;
  const total = plan.reduce((bytes, { target }) => bytes + storedBytes(target), 0);
  const passes: FilePass[] = [];
  let done = 0;
  let source: Source = await inputStore(reader, wantsDirect);
  let target: (Source & Target) | undefined;
  try {
    writer.clear?.();
    onProgress?.({ done, total });
    for (const [index, sweep] of plan.entries()) {
      const startedAt = performance.now();
      if (index === Math.max(0, firstInOutput)) target = await outputStore(writer, wantsDirect);
      else if (!target || !worksInPlace(sweep)) {
        const held = inMemory ? memoryStore(sweep.target) : undefined;
        target = held ?? (await workingStore(folder, sweep.target, wantsDirect));
      }
      const ends = chooseEnds(sweep, source, target, tuning);
      let written = 0;
      const onWritten = (count: number): void => {
        const share = (written += count) / elementCount(sweep.target.shape);
        onProgress?.({ done: done + Math.round(share * storedBytes(sweep.target)), total });
      };
      const work = piecesOf(sweep, ends, job, onWritten);
      const pieces = await runPieces(work, devices);
      done += storedBytes(sweep.target);
      const spent = source;
      source = target;
      if (spent !== target) await spent.close();
      passes.push({
        method: sweep.method,
        pieces,
        pieceBytes: work.pieceBytes,
        reads: trafficOf(ends.source, sweep.extent),
        writes: trafficOf(ends.target, targetExtent(sweep, sweep.extent)),
        seconds: (performance.now() - startedAt) / 1000,
      });
    }
    return passes;
  } finally {
    await Promise.all([...new Set([source, target])].map(async (store) => store?.close()));
  }
}
