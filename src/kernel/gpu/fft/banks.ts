// Where values lie in shared memory during an exchange: the padding that a model of the banks finds best.
import { WARP } from '../builder.js';
import { range } from '../lists.js';
import type { Schedule } from './schedule.js';

const BANK_ROW_BYTES = 128;
/** The pattern of conflicts repeats, so the first few warps tell. */
const SAMPLED_THREADS = 4 * WARP;

/** Position p of line l lies in cell `l * lineStep + (p + gap * floor(p / period)) * positionStep`. */
export interface Padding {
  readonly period: number;
  readonly gap: number;
  readonly lineStep: number;
  readonly positionStep: number;
  readonly cells: number;
}

/** One side of an exchange. */
export interface Visit {
  /** Whether neighbouring threads have different lines. */
  readonly across: boolean;
  /** Of the first value of a line's thread of this number. The others lie a constant further. */
  position(thread: number): number;
}

export function cellOf({ period, gap, positionStep }: Padding, position: number): number {
  return (position + gap * Math.trunc(position / period)) * positionStep;
}

/** How many turns the banks take to serve one access by each sampled thread. */
function turnsOf(padding: Padding, { lines, lineThreads }: Schedule, visit: Visit, banks: number): number {
  const threads = Math.min(SAMPLED_THREADS, lines * lineThreads);
  const hits = new Uint8Array(banks);
  let turns = 0;
  for (let first = 0; first < threads; first += banks) {
    let most = 0;
    hits.fill(0);
    for (let thread = first; thread < Math.min(threads, first + banks); thread++) {
      const line = visit.across ? thread % lines : Math.floor(thread / lineThreads);
      const number = visit.across ? Math.floor(thread / lines) : thread % lineThreads;
      most = Math.max(most, ++hits[(line * padding.lineStep + cellOf(padding, visit.position(number))) % banks]!);
    }
    turns += most;
  }
  return turns;
}

export interface Trade {
  readonly length: number;
  /** Gaps may follow runs of this many positions. */
  readonly period: number;
  readonly visits: readonly Visit[];
}

/** The least padding with the fewest conflicts, within `mostBytes` if any is. */
export function paddingOf(schedule: Schedule, trade: Trade, cellBytes: number, mostBytes: number): Padding {
  const { lines } = schedule;
  const { length, period, visits } = trade;
  const banks = BANK_ROW_BYTES / cellBytes;
  const across = visits.every((visit) => visit.across);
  const candidates = range(Math.min(banks, period < length ? period / 2 : 1) | 0 || 1).flatMap((gap): Padding[] => {
    const padded = length + gap * (length / period - 1);
    if (across || lines === 1) return [{ period, gap, lineStep: 1, positionStep: lines, cells: padded * lines }];
    return range(banks).map((extra) => {
      return { period, gap, lineStep: padded + extra, positionStep: 1, cells: (padded + extra) * lines };
    });
  });
  const costs = candidates.map((padding) => {
    if (padding.cells * cellBytes > mostBytes) return Infinity;
    const turns = visits.reduce((sum, visit) => sum + turnsOf(padding, schedule, visit, banks), 0);
    return (turns * padding.cells) / (length * lines);
  });
  return candidates[costs.indexOf(Math.min(...costs))]!;
}
