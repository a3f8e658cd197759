// What a piece of advice is, and those on a program's time, each with the seconds at stake.
import { formatSize, KiB } from '../../core/size.js';
import { MANY_CALLS, MOST_OF_A_TOPIC, TINY_WORK_SECONDS, WORTH_SPEEDING } from '../profile/advice.js';
import type { CallSummary } from '../profile/time.js';
import { formatCount, formatDuration, formatRate } from '../units.js';
import type { CopySummary } from './copies.js';
import { WAITED } from './events.js';
import type { Remedies } from './remedies.js';

const TOPICS = ['cache', 'plans', 'free', 'pin', 'batch', 'wait', 'idle'] as const;

export interface ProgramAdvice {
  topic: (typeof TOPICS)[number];
  /** `file:line`, where there is one. */
  site: string;
  text: string;
  /** What is at stake: one of the two. */
  bytes?: number;
  seconds?: number;
}

const TINY_COPY = 64 * KiB;
const MANY_WAITS = 100;

function onCopying(copy: CopySummary, remedies: Remedies): ProgramAdvice[] {
  const { site, way, memory, count, bytes, inCall, rate } = copy;
  const took = formatDuration(inCall);
  if (bytes / count <= TINY_COPY) {
    const text = `${formatCount(count, `tiny ${way}`)} here, of ${formatSize(Math.round(bytes / count))} each, took ${took}. ${remedies.batch}`;
    return count >= MANY_WAITS ? [{ topic: 'batch', site, seconds: inCall, text }] : [];
  }
  if (memory !== 'ordinary' || way === 'host copy') return [];
  const text = `Ordinary memory took ${took} here: ${formatSize(bytes)} in ${formatCount(count, way)}, at ${formatRate(rate)}. pinlane run speeds up large copies with no change to the program. ${remedies.pin}`;
  return [{ topic: 'pin', site, seconds: inCall, text }];
}

function onCalling(
  { kind, call, site, reason, count, inCall, onDevice }: CallSummary,
  remedies: Remedies,
): ProgramAdvice[] {
  const took = formatDuration(inCall);
  if (kind === 'free' && reason.endsWith(WAITED)) {
    return [
      {
        topic: 'wait',
        site,
        seconds: inCall,
        text: `${formatCount(count, 'free')} here waited ${took} for queued work. ${remedies.waitingFree}`,
      },
    ];
  }
  if (kind === 'wait' && count >= MANY_WAITS) {
    return [
      {
        topic: 'wait',
        site,
        seconds: inCall,
        text: `${formatCount(count, 'wait')} here took ${took}. ${remedies.wait}`,
      },
    ];
  }
  if (kind !== 'kernel' || count < MANY_CALLS || onDevice === 0 || onDevice / count >= TINY_WORK_SECONDS) return [];
  const text = `${formatCount(count, 'tiny call')} of ${call} here took ${took} to make. Give each more data, or capture them in a CUDA graph.`;
  return [{ topic: 'batch', site, seconds: inCall, text }];
}

export function timeAdvice(
  copies: CopySummary[],
  calls: CallSummary[],
  wall: number,
  remedies: Remedies,
): ProgramAdvice[] {
  const costly = ({ inCall }: { inCall: number }): boolean => inCall >= WORTH_SPEEDING * wall;
  return [
    ...copies.filter(costly).flatMap((copy) => onCopying(copy, remedies)),
    ...calls.filter(costly).flatMap((call) => onCalling(call, remedies)),
  ];
}

/** The most at stake of each topic, and of one line only once, as ranks say the same. */
export function bestAdvice(all: readonly ProgramAdvice[]): ProgramAdvice[] {
  const stake = ({ bytes, seconds }: ProgramAdvice): number => bytes ?? seconds ?? 0;
  const gist = ({ site, text }: ProgramAdvice): string => site + text.replace(/[\d.,]+ ?(.?B|.?s)?/g, '');
  return TOPICS.flatMap((topic) =>
    all
      .filter((advice) => advice.topic === topic)
      .sort((a, b) => stake(b) - stake(a))
      .filter((advice, index, sorted) => sorted.findIndex((other) => gist(other) === gist(advice)) === index)
      .slice(0, MOST_OF_A_TOPIC),
  );
}
