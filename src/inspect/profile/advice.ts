// Advice, each piece only where the log shows that it applies.
import { formatSize, MiB } from '../../core/size.js';
import { formatCount, formatDuration, formatRate } from '../units.js';
import type { Log } from './log.js';
import type { DeviceMemory } from './memory.js';
import type { Sources } from './sources.js';
import type { CallSummary, Clock } from './time.js';

export interface Advice {
  topic: 'consume' | 'dispose' | 'pin' | 'batch' | 'idle';
  /** `file:line`, where there is one. */
  site: string;
  text: string;
}

export const MOST_OF_A_TOPIC = 5;
export const WORTH_SAVING = MiB;
/** Of the wall time. */
export const WORTH_SPEEDING = 0.05;
/** Pinning costs about as much as a few staged copies. */
const REPEATS_THAT_PAY = 4;
export const MANY_CALLS = 1000;
export const TINY_WORK_SECONDS = 20e-6;

/** An operation that was the last to use its input could have had that memory. */
function onConsuming(log: Log, sources: Sources): Advice[] {
  if (!log.closed || log.dropped > 0) return [];
  const savings = new Map<string, { id: number; bytes: number; always: boolean }>();
  for (let id = 0; id < log.count; id++) {
    if (log.kind(id) !== 'kernel') continue;
    const input = log.value(id, 'subject');
    if (input < 0) continue;
    const key = `${log.value(id, 'site')} ${log.value(id, 'call')}`;
    const saving = savings.get(key) ?? { id, bytes: 0, always: true };
    savings.set(key, saving);
    saving.bytes = Math.max(saving.bytes, Math.min(log.value(input, 'bytes'), log.value(id, 'bytes')));
    saving.always &&= log.lastUser[input] === id;
  }
  return [...savings.values()]
    .filter(({ bytes, always }) => always && bytes >= WORTH_SAVING)
    .sort((a, b) => b.bytes - a.bytes)
    .map(({ id, bytes }) => ({
      topic: 'consume',
      site: sources.name(log.text(id, 'site')),
      text: `{ consume: true } here saves ${formatSize(bytes)}: ${log.text(id, 'call')} is the last to use ${log.arrayOf(id)}.`,
    }));
}

function onDisposing(memory: readonly DeviceMemory[]): Advice[] {
  // One array that lives to the end costs nothing. A line that keeps making them does.
  const lines = new Map<string, { site: string; count: number; bytes: number }>();
  for (const { site, count, bytes } of memory.flatMap(({ neverDisposed }) => neverDisposed)) {
    const sum = lines.get(site) ?? { count: 0, bytes: 0 };
    lines.set(site, { site, count: sum.count + count, bytes: sum.bytes + bytes });
  }
  return [...lines.values()]
    .sort((a, b) => b.bytes - a.bytes)
    .filter(({ count, bytes }) => count > 1 && bytes >= WORTH_SAVING)
    .map(({ site, count, bytes }) => ({
      topic: 'dispose',
      site,
      text: `${formatCount(count, 'array')} made here, ${formatSize(bytes)} in all, were never disposed. Declare them with \`using\`.`,
    }));
}

function onPinning(calls: readonly CallSummary[], { wall }: Clock): Advice[] {
  return calls
    .filter(({ policy }) => policy !== 'host')
    .filter(
      ({ stream, count, onDevice }) =>
        /^(up|down)load threads$/.test(stream) && count >= REPEATS_THAT_PAY && onDevice >= WORTH_SPEEDING * wall,
    )
    .map(({ site, call, count, bytes, onDevice }) => ({
      topic: 'pin',
      site,
      text: `${formatCount(count, call)} here went through host threads, at ${formatRate(bytes / onDevice)}. One reused array from allocHost goes by the copy engine alone.`,
    }));
}

function onBatching(calls: readonly CallSummary[], { wall }: Clock): Advice[] {
  return calls
    .filter(
      ({ stream, count, onDevice }) => stream !== '' && count >= MANY_CALLS && onDevice / count < TINY_WORK_SECONDS,
    )
    .filter(({ inCall }) => inCall >= WORTH_SPEEDING * wall)
    .map(({ site, call, count, inCall }) => ({
      topic: 'batch',
      site,
      text: `${formatCount(count, 'tiny call')} of ${call} here took ${formatDuration(inCall)} to make. Put the data in one array, and call it once.`,
    }));
}

export function onIdling({ wall, longestIdle: { seconds, before } }: Clock): Advice[] {
  if (!before || seconds < 0.1 || seconds < wall / 4) return [];
  const text = `Nothing ran on any device for ${formatDuration(seconds)} before this line's work, of ${formatDuration(wall)} in all. Faster copies and kernels cannot shorten that.`;
  return [{ topic: 'idle', site: before, text }];
}

export function adviceFor(
  log: Log,
  sources: Sources,
  clock: Clock,
  calls: CallSummary[],
  memory: DeviceMemory[],
): Advice[] {
  const topics = [
    onConsuming(log, sources),
    onDisposing(memory),
    onPinning(calls, clock),
    onBatching(calls, clock),
    onIdling(clock),
  ];
  return topics.flatMap((advice) => advice.slice(0, MOST_OF_A_TOPIC));
}
