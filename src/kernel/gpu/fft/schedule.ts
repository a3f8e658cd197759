// How a block shares out its lines: the radices, the threads of a line, and the lines of a block. A model of the
// instructions and of the values that a multiprocessor holds picks among all that fit.
import { clamp, KiB, roundUp } from '../../../core/size.js';
import { WARP } from '../builder.js';
import { range } from '../lists.js';
import { factorings, primeFactors } from './factors.js';

/** Threads that blocks aim at, and the bytes of a run in memory that is as good as a longer one. */
const ROW_THREADS = 128;
const COLUMN_THREADS = 256;
const FULL_RUN_BYTES = 256;
/** Of values in a block, so that a multiprocessor holds two. */
const ROOMY_BLOCK_BYTES = 64 * KiB;
/** The same in a relay, whose blocks also wait for each other. */
const RELAYED_BLOCK_BYTES = 32 * KiB;
/** Columns give up length of run down to this many bytes for that room. */
const FAIR_RUN_BYTES = 128;
/** Rows whose threads would meet memory in shorter runs than this are taken flat. */
export const SHORT_RUN_BYTES = 64;
/** Below this length a thread has many addresses to keep, and is better off with fewer values. */
const SHORT_LENGTH = 512;

const REGISTERS = 65536;
const MOST_THREADS = 1024;
const MOST_THREAD_REGISTERS = 255;
/** Every card runs this many blocks, and `MOST_THREADS` threads, in a multiprocessor. */
const MOST_RESIDENT_BLOCKS = 16;
/** Registers that a thread needs at the least beside its values. */
const LEAST_SPARE_REGISTERS = 16;
/** Of a thread's registers, for lines that fit in no other way. */
const MOST_VALUE_REGISTERS = 100;
/** Of a multiprocessor's registers, for the values of one block of columns. */
const MOST_VALUE_SHARE = 0.76;
/** Registers beside a thread's values that keep it from spilling: as a rule, in a short row, and where it is busy. */
const SPARE_REGISTERS = { plain: 20, short: 44, busy: 56 };
/** Of values in a multiprocessor: with fewer, memory idles while they are transformed. */
const WANTED_RESIDENT_BYTES = 96 * KiB;

/** Instructions for each value: of a butterfly for each prime in its radix, and of a stage's twiddles and exchange. */
const SMALL_PRIME_COST: Readonly<Record<number, number>> = { 2: 2.3, 3: 4.5, 5: 7 };
const primeCost = (prime: number): number => SMALL_PRIME_COST[prime] ?? prime + 2.5;
const STAGE_COST = 12;

/** What is to be scheduled. */
export interface Demand {
  /** Complex values in a line. */
  readonly length: number;
  readonly valueBytes: number;
  /** Where neighbours in memory belong to different lines: the bytes of one. */
  readonly acrossBytes: number | undefined;
  /** Bytes that stay in registers for each value, beside the value. */
  readonly keptBytes: number;
  /** Whether the loads or stores compute for long, with branches whose delays only more threads can hide. */
  readonly busy: boolean;
  /** The most values that a block can exchange. */
  readonly mostValues: number;
  /** In a relay, blocks of rows share a launch with blocks of columns, and aim at as many threads. */
  readonly isRelayed: boolean;
}

export interface Schedule {
  readonly radices: readonly number[];
  readonly lineThreads: number;
  readonly lines: number;
  /** As far as registers go. */
  readonly residentBlocks: number;
}

/** How many butterflies of this radix a thread has. */
export function roundsOf(length: number, radix: number, lineThreads: number): number {
  return Math.ceil(length / radix / lineThreads);
}

/** Registers go to warps in fours, and to threads in eights. */
function registersEach(threads: number, blocks: number): number {
  const resident = roundUp(blocks * roundUp(threads, WARP), 4 * WARP);
  return Math.min(MOST_THREAD_REGISTERS, 8 * Math.floor(REGISTERS / resident / 8));
}

/** Odd radices go to the ends: the first then needs no padding, and both leave the runs in memory aligned. */
function ordered(falling: readonly number[]): number[] {
  const [first = 1, last, ...middle] = falling.toSorted((a, b) => (a & -a) - (b & -b));
  if (falling.every((radix) => radix === (radix & -radix))) return falling.length > 0 ? [...falling] : [first];
  return last === undefined ? [first] : [first, ...middle, last];
}

function idleShare(threads: number): number {
  return roundUp(threads, WARP) / threads;
}

/** Rows fill a small block, with as few idle threads as may be. */
function rowsInBlock({ length, mostValues, isRelayed }: Demand, lineThreads: number): number {
  const rowThreads = isRelayed ? COLUMN_THREADS : ROW_THREADS;
  const most = clamp(Math.floor(Math.min((2 * rowThreads) / lineThreads, mostValues / length)), 1, MOST_THREADS);
  const cost = (lines: number): number =>
    idleShare(lines * lineThreads) + 0.05 * Math.abs(Math.log2((lines * lineThreads) / rowThreads));
  return range(most).reduce((best, index) => (cost(index + 1) < cost(best) ? index + 1 : best), 1);
}

/** Columns want long runs in memory, and two blocks in a multiprocessor unless that leaves the runs too short. */
function columnsInBlock({ length, valueBytes, mostValues, isRelayed }: Demand, acrossBytes: number): number {
  let lines = FULL_RUN_BYTES / acrossBytes;
  const roomyBytes = isRelayed ? RELAYED_BLOCK_BYTES : ROOMY_BLOCK_BYTES;
  while (lines * acrossBytes > FAIR_RUN_BYTES && lines * length * valueBytes > roomyBytes) lines /= 2;
  while (lines > 1 && lines * length > mostValues) lines /= 2;
  return lines;
}

function rate(demand: Demand, radices: number[], lineThreads: number, lines: number): [number, Schedule] | undefined {
  const { length, valueBytes, keptBytes } = demand;
  const threads = lines * lineThreads;
  const held = radices.map((radix) => radix * roundsOf(length, radix, lineThreads));
  const registers = (Math.max(...held) * (valueBytes + keptBytes)) / 4;
  const fits = registers <= MOST_VALUE_REGISTERS && registers + LEAST_SPARE_REGISTERS <= registersEach(threads, 1);
  if (threads > MOST_THREADS || !fits) return undefined;

  const isRow = demand.acrossBytes === undefined;
  const isShortRow = isRow && length < SHORT_LENGTH;
  const wanted = 1.25 * registers + SPARE_REGISTERS[isShortRow ? 'short' : demand.busy && isRow ? 'busy' : 'plain'];
  let residentBlocks = Math.min(MOST_RESIDENT_BLOCKS, Math.floor(MOST_THREADS / roundUp(threads, WARP)));
  while (residentBlocks > 1 && registersEach(threads, residentBlocks) < wanted) residentBlocks--;

  const instructions = radices.reduce((total, radix, stage) => {
    const each = primeFactors(radix)!.reduce((sum, prime) => sum + primeCost(prime), STAGE_COST);
    return total + (each * held[stage]! * lineThreads) / length;
  }, 0);
  const excess = (ratio: number): number => Math.max(0, Math.log2(ratio));
  const mostBytes = isShortRow || demand.busy ? 128 : 256;
  // A short run that is stored in several rounds leaves parts of sectors behind.
  const run = lineThreads * valueBytes;
  const isBroken = isShortRow && run >= SHORT_RUN_BYTES && held.at(-1)! > radices.at(-1)!;
  const penalty =
    (isBroken ? 0.25 * excess(FULL_RUN_BYTES / run) : 0) +
    0.3 * excess(WANTED_RESIDENT_BYTES / (residentBlocks * lines * length * valueBytes)) +
    1.5 * excess(wanted / registersEach(threads, residentBlocks)) +
    2 * excess((Math.max(...held) * valueBytes) / mostBytes) +
    0.02 * excess(registers / 32);
  return [instructions * idleShare(threads) * (1 + penalty), { radices, lineThreads, lines, residentBlocks }];
}

function cheapest(demand: Demand, linesFor: (lineThreads: number) => number): Schedule | undefined {
  const { length, valueBytes } = demand;
  const largest = Math.max(256 / valueBytes, ...primeFactors(length)!);
  const stages = Math.ceil(Math.log(length) / Math.log(largest)) + 2;
  let best: [number, Schedule] | undefined;
  for (const radices of factorings(length, stages, largest).map(ordered)) {
    const counts = radices.flatMap((radix) =>
      range(Math.ceil((1.5 * largest) / radix)).map((round) => Math.ceil(length / radix / (round + 1))),
    );
    for (const lineThreads of new Set(counts)) {
      const rated = lineThreads > MOST_THREADS ? undefined : rate(demand, radices, lineThreads, linesFor(lineThreads));
      if (rated && (!best || rated[0] < best[0])) best = rated;
    }
  }
  return best?.[1];
}

/** Undefined where a line does not fit a block. */
export function scheduleOf(demand: Demand): Schedule | undefined {
  const { length, acrossBytes, mostValues } = demand;
  if (length > mostValues || !primeFactors(length)) return undefined;
  if (acrossBytes === undefined) {
    const known: number[] = [];
    return cheapest(demand, (lineThreads) => (known[lineThreads] ??= rowsInBlock(demand, lineThreads)));
  }
  const roomy = Math.min(mostValues, (MOST_VALUE_SHARE * 4 * REGISTERS) / (demand.valueBytes + demand.keptBytes));
  for (let lines = columnsInBlock({ ...demand, mostValues: roomy }, acrossBytes); lines >= 1; lines /= 2) {
    const schedule = cheapest(demand, (lineThreads) => {
      let count = lines;
      while (2 * count * lineThreads <= COLUMN_THREADS && 2 * count * length <= mostValues) count *= 2;
      return count;
    });
    if (schedule) return schedule;
  }
  return undefined;
}
