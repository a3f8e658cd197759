import type { Ending } from '../../launch/program.js';
import { formatCount, formatDuration } from '../units.js';
import { adviceFor, type Advice } from './advice.js';
import type { Log } from './log.js';
import { summarizeMemory, type DeviceMemory } from './memory.js';
import type { Sources } from './sources.js';
import { reconcile, summarizeCalls, type CallSummary, type Clock } from './time.js';

export interface ProfileReport extends Ending {
  script: string;
  events: number;
  clock: Clock;
  calls: CallSummary[];
  memory: DeviceMemory[];
  advice: Advice[];
  /** What the profile lacks, and why. */
  caveats: string[];
}

function caveatsOf(log: Log, { status, signal }: Ending): string[] {
  let unfinished = 0;
  for (let id = 0; id < log.count; id++) if (log.value(id, 'stream') !== 0 && !log.worked(id)) unfinished++;
  return [
    status !== 0 && `The script ended ${signal ? `on ${signal}` : `with status ${status}`}.`,
    !log.closed && 'Its last calls may be missing, as it ended before they were written.',
    log.count === 0 && 'No call to pinlane was seen. Worker threads and child processes are not profiled.',
    log.dropped > 0 &&
      `The profile stops after ${formatCount(log.count, 'event')}; ${log.dropped} more were only counted.`,
    unfinished > 0 && `No device time is known for ${formatCount(unfinished, 'call')} whose work had not ended.`,
  ].filter((caveat) => caveat !== false);
}

export function summarize(script: string, ending: Ending, log: Log, sources: Sources): ProfileReport {
  const clock = reconcile(log, sources);
  const calls = summarizeCalls(log, sources);
  const memory = summarizeMemory(log, sources);
  const advice = adviceFor(log, sources, clock, calls, memory);
  return { script, ...ending, events: log.count, clock, calls, memory, advice, caveats: caveatsOf(log, ending) };
}

/** How the times add up. */
export function describeClock({ clock, calls }: Pick<ProfileReport, 'clock' | 'calls'>): string {
  const deferred = calls.reduce((count, call) => count + call.deferred, 0);
  return (
    `Wall time ${formatDuration(clock.wall)} = busy ${formatDuration(clock.busy)} + idle ${formatDuration(clock.idle)}. ` +
    `Copies and kernels add up to ${formatDuration(clock.work)}, of which ${formatDuration(clock.overlap)} overlapped.` +
    (deferred > 0 ? ` Frees deferred behind queued work: ${deferred}.` : '')
  );
}

/** Such as `upload`, or `allocate (upload)`. */
export function nameOfCall({ kind, call }: Pick<CallSummary, 'kind' | 'call'>): string {
  return kind === 'allocate' ? `allocate (${call})` : call;
}
