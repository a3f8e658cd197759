// The memory of a take: how much, and taking and giving it back. It is in the ledger as `workspace` and `pinned`.
import { MAX_ENCODINGS, RESULT_BYTES, type EncoderMemory, type EncoderPlan } from '../backend/frame-encoder.js';
import { maxFrameBytes, type FrameFormat } from '../backend/utvideo.js';
import { invalidArgument } from '../core/errors.js';
import { clamp, formatSize, KiB, MiB, roundDown, roundUp } from '../core/size.js';
import { warnOnce } from '../core/warning.js';
import type { Engine } from '../device/engine.js';
import { allocatePinnedArray, type PinnedArray } from '../device/host-memory.js';
import type { Block } from '../memory/block.js';
import type { CopyEnd } from '../transfer/port.js';
import { EXTENT_ALIGNMENT } from './frame-ring.js';
import type { Settings } from './options.js';
import { pictureBytes } from './source.js';

const BUFFER_SECONDS = 2;
/** With the encoder's scratch, a 4K take then stays within 1 GiB. */
const LARGEST_DEFAULT_BUFFER = 960 * MiB;
const SMALLEST_DEFAULT_BUFFER = 4 * MiB;
const SPOOL_FRAMES = 4;
const SMALLEST_SPOOL = 256 * KiB;
const LARGEST_SPOOL = 128 * MiB;
const ALL_RESULTS_BYTES = RESULT_BYTES * MAX_ENCODINGS;

/** Where in its extent a frame's pixels lie. The encoded frame starts at 0. */
export function pictureOffset(format: FrameFormat, plan: EncoderPlan): number {
  return plan.inPlace ? 0 : roundUp(maxFrameBytes(format), EXTENT_ALIGNMENT);
}

/** The room that a frame needs until it is encoded. */
export function extentBytes(format: FrameFormat, plan: EncoderPlan, pixelBytes: number): number {
  return roundUp(Math.max(maxFrameBytes(format), pictureOffset(format, plan) + pixelBytes), EXTENT_ALIGNMENT);
}

export function tooSmallBuffer(buffer: number, extent: number): Error {
  return invalidArgument(
    `One frame needs ${formatSize(extent)} of the buffer, which is ${formatSize(buffer)}. Make it larger.`,
  );
}

/** The default leaves half of what is `available` to the caller's own arrays, unless two frames need more. */
function chooseBufferBytes({ format, fps, layout, buffer }: Settings, plan: EncoderPlan, available: number): number {
  const extent = extentBytes(format, plan, pictureBytes(format, layout.pitch));
  if (buffer !== undefined) {
    if (buffer < extent) throw tooSmallBuffer(buffer, extent);
    return buffer;
  }
  const wanted = clamp(BUFFER_SECONDS * fps * maxFrameBytes(format), SMALLEST_DEFAULT_BUFFER, LARGEST_DEFAULT_BUFFER);
  const least = available >= 2 * extent ? 2 * extent : extent;
  return Math.max(least, roundDown(Math.min(wanted, available / 2), EXTENT_ALIGNMENT));
}

/** A smaller ring that is pinned is faster than a large one that is not. */
function allocateHost({ port, warned }: Engine, format: FrameFormat): PinnedArray<'uint8'> {
  let bytes = Math.min(SPOOL_FRAMES * maxFrameBytes(format), LARGEST_SPOOL, port.pinned.room / 2);
  for (; ; bytes /= 4) {
    const spoolBytes = Math.max(SMALLEST_SPOOL, roundDown(bytes, SMALLEST_SPOOL));
    const host = allocatePinnedArray(port.pinned, [spoolBytes + ALL_RESULTS_BYTES], 'uint8', false);
    if (host.pinned) return host;
    if (spoolBytes === SMALLEST_SPOOL) {
      if (port.gpu)
        warnOnce('record unpinned', `Recording through ordinary memory, which is slower: ${host.reason!}.`, warned);
      return host;
    }
    host.dispose();
  }
}

export class Rings {
  readonly bufferBytes: number;
  readonly spool: Uint8Array;
  readonly encoderMemory: EncoderMemory;
  /** The encoder's scratch, then the frames. */
  readonly block: Block;
  private readonly host: PinnedArray<'uint8'>;
  private readonly scratchBytes: number;

  constructor(
    private readonly engine: Engine,
    settings: Settings,
    plan: EncoderPlan,
  ) {
    this.scratchBytes = roundUp(plan.scratchBytes, EXTENT_ALIGNMENT);
    this.bufferBytes = chooseBufferBytes(settings, plan, engine.report().largest - this.scratchBytes);
    this.block = engine.allocate('record', this.scratchBytes + this.bufferBytes, 'workspace');
    try {
      this.host = allocateHost(engine, settings.format);
    } catch (error) {
      engine.pool.release(this.block);
      throw error;
    }
    const { data, pinned } = this.host;
    this.spool = data.subarray(0, data.length - ALL_RESULTS_BYTES);
    const results = new Uint32Array(data.buffer, this.spool.length, ALL_RESULTS_BYTES / 4);
    this.encoderMemory = { scratch: this.block.address, results, resultsArePinned: pinned };
  }

  /** A place in the buffer of frames. */
  at(offset: number): CopyEnd {
    return {
      address: this.block.address + this.scratchBytes + offset,
      usage: this.block.usage,
      port: this.engine.port,
    };
  }

  release(): void {
    this.engine.pool.release(this.block);
    this.host.dispose();
  }
}
