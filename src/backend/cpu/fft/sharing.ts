// How threads share a plan's work and memory. The memory holds the tables, each thread's scratch, and then the slots.
import { clamp, KiB, MiB, roundUp } from '../../../core/size.js';
import type { FftProblem } from '../../fft.js';
import { threadCount } from '../parallel.js';
import type { Blueprint } from './design.js';
import { WASM_MAX_BYTES, WASM_PAGE_BYTES, type Offset } from './layout.js';
import { PIECE_VALUES } from './stages.js';
import { mayShareRows } from './tile.js';

/** Short lines are batched up to this, to spread the cost of each call. */
const SHORT_BATCH_BYTES = 32 * KiB;
/** Strided lines are batched until a row of them is this long, or the batch has the most bytes. */
const STRIDED_RUN_BYTES = 1 * KiB;
/** Shorter rows than this would lose more than further threads gain. */
const SHORTEST_RUN_BYTES = 128;
const MOST_BATCH_BYTES = 128 * MiB;
/** So that a thread which is held up leaves its share to the others. */
const BATCHES_PER_THREAD = 4;
/**
 * Within this every length gets its best method. Such a limit gets one thread, so a budget takes the threads away
 * before it changes the method, and with that the rounding.
 */
const TIGHT_SCRATCH_BYTES = 2 * MiB;

export interface Sharing {
  readonly threads: number;
  /** Each thread has slots, and takes whole batches. If not, all work on the calling thread's slots, step by step. */
  readonly ownSlots: boolean;
  /** The slots that a batch fills. There is one more, for the first results. */
  readonly slotCount: number;
}

export interface MemoryMap extends Sharing {
  readonly scratchStart: Offset;
  readonly scratchBytes: number;
  readonly slotsStart: Offset;
  readonly slotsBytes: number;
  readonly totalBytes: number;
}

/** Sizes count only by their power of two, so that few plans serve every shape. */
function powerOfTwoIn(value: number): number {
  return 2 ** Math.floor(Math.log2(Math.max(1, value)));
}

function slotsForRuns({ layout, lanes }: Blueprint, inner: number, runBytes: number): number {
  let slots = 1;
  while (slots * lanes < inner && slots * layout.valueBytes(lanes) < runBytes) slots *= 2;
  return slots;
}

function chooseSlotCount(blueprint: Blueprint, inner: number, bytes: number, most = Infinity): number {
  const { pitch, layout } = blueprint;
  const forRuns = Math.min(most, slotsForRuns(blueprint, inner, STRIDED_RUN_BYTES));
  const wanted = Math.max(forRuns, Math.floor(SHORT_BATCH_BYTES / pitch));
  return clamp(Math.floor(Math.min(bytes - layout.scratchBytes, MOST_BATCH_BYTES) / pitch) - 1, 1, wanted);
}

export function chooseSharing(blueprint: Blueprint, { n, outer, inner }: FftProblem, scratchLimit: number): Sharing {
  const { layout, lanes, pitch } = blueprint;
  const alone = { threads: 1, ownSlots: false, slotCount: chooseSlotCount(blueprint, inner, scratchLimit) };
  const wanted = Math.min(threadCount(), powerOfTwoIn((outer * n * inner) / (2 * PIECE_VALUES)));
  if (wanted === 1 || scratchLimit <= TIGHT_SCRATCH_BYTES) return alone;

  const limit = Math.min(scratchLimit, (WASM_MAX_BYTES - mapMemory(blueprint, alone).totalBytes) / 2);
  const leastSlots = slotsForRuns(blueprint, inner, SHORTEST_RUN_BYTES);
  const fitting = Math.floor(limit / (layout.scratchBytes + (leastSlots + 1) * pitch));
  const batches = mayShareRows(inner, leastSlots * lanes, layout.realBytes) ? outer : (outer * inner) / leastSlots;
  if (lanes === 1 && Math.min(fitting, batches) < wanted) {
    return { ...alone, threads: clamp(Math.floor(limit / layout.scratchBytes), 1, wanted) };
  }
  const threads = Math.min(wanted, fitting);
  if (threads < 2) return alone;
  const even = Math.max(leastSlots, powerOfTwoIn((outer * inner) / (lanes * threads * BATCHES_PER_THREAD)));
  return { threads, ownSlots: true, slotCount: chooseSlotCount(blueprint, inner, limit / threads, even) };
}

export function mapMemory({ layout, pitch }: Blueprint, sharing: Sharing): MemoryMap {
  const { threads, ownSlots, slotCount } = sharing;
  const { tableBytes, scratchBytes } = layout;
  const slotsStart = tableBytes + threads * scratchBytes;
  const slotsBytes = (slotCount + 1) * pitch;
  const totalBytes = roundUp(slotsStart + (ownSlots ? threads : 1) * slotsBytes, WASM_PAGE_BYTES);
  return { ...sharing, scratchStart: tableBytes, scratchBytes, slotsStart, slotsBytes, totalBytes };
}
