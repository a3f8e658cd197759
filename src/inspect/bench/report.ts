// What a run of comparisons gives, and the sentences that sum it up.
import { formatCount } from '../units.js';
import type { Comparison, Condition, Question, Way } from './questions.js';
import { RISK } from './statistics.js';

/** The median over allocations. Both ways at once, `rate` is the sum of the two. */
export interface Speed extends Condition {
  way: Way;
  bytes: number;
  seconds: number;
  /** Bytes a second. */
  rate: number;
}

export interface BenchReport {
  device: string;
  name: string;
  seconds: number;
  allocations: number;
  /** How many intervals there are. With 99% confidence, all of them hold at once. */
  comparisons: number;
  questions: (Question & { answer: string; comparisons: Comparison[] })[];
  speeds: Speed[];
  /** The kinds of memory and the policies that could not be had, each with its reason. */
  skipped: string[];
  /** Where some comparisons lack data: about how long a run would settle half of those, and all. */
  secondsNeeded?: { half: number; all: number };
}

export function describeRun({ device, name, allocations, seconds, comparisons }: BenchReport): string {
  return (
    `${device} (${name}): ${formatCount(allocations, 'fresh allocation')} in ${seconds.toFixed(1)} s. ` +
    `With ${100 * (1 - RISK)}% confidence, all ${comparisons} intervals hold at once.`
  );
}

export function describeNeed({ secondsNeeded }: BenchReport): string | undefined {
  if (!secondsNeeded) return undefined;
  const { half, all } = secondsNeeded;
  const most = half < all ? `, and --time ${half} half of them` : '';
  return `At this noise, --time ${all} should settle the cases that have not enough data${most}. Fewer sizes take less.`;
}
