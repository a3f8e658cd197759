// The report of any number of watched processes.
import type { Ending } from '../../launch/program.js';
import { onIdling } from '../profile/advice.js';
import type { Log } from '../profile/log.js';
import { describeClock } from '../profile/summary.js';
import { reconcile, summarizeCalls, type CallSummary, type Clock } from '../profile/time.js';
import { formatCount, formatDuration } from '../units.js';
import { bestAdvice, timeAdvice, type ProgramAdvice } from './advice.js';
import { largestAllocations, type Allocation } from './allocations.js';
import { CopyTally, type CopySummary, type KindComparison } from './copies.js';
import { deviceLabel, mergeLogs, type Member } from './events.js';
import type { ProcessLog } from './log-file.js';
import { memoryAdvice } from './memory-advice.js';
import { labelsOf, ledgerCaveats, mergeCaveats, processOf, type ProgramProcess } from './processes.js';
import { dialectOf, remediesIn } from './remedies.js';
import { Sites } from './sites.js';

export interface ProgramReport {
  command: string[];
  processes: ProgramProcess[];
  events: number;
  /** Seconds from the first context to the end of the last process. */
  wall: number;
  /** Null without times on the device. `freesWaited` is how long frees waited for queued work. */
  clock: (Clock & { freesWaited: number }) | null;
  calls: CallSummary[];
  copies: CopySummary[];
  comparisons: KindComparison[];
  /** The largest 10,000. */
  allocations: Allocation[];
  advice: ProgramAdvice[];
  /** What the profile lacks, and why. */
  caveats: string[];
}

export type ProgramProfile = ProgramReport & Ending;

/** A report, and what its page and trace are drawn from. */
export interface Analysis {
  report: ProgramReport;
  members: Member[];
  log: Log;
  sites: Sites;
}

const LACKS =
  'there are no times on the device, no channels, no idle time or overlap, and no speed for copies that do not wait';
const WHY_UNTIMED = {
  'no CUPTI': `Without CUPTI ${LACKS}. It comes with the CUDA toolkit, with "conda install cuda-cupti", or with "pip install nvidia-cuda-cupti-cu12" (for CUDA 13, without "-cu12"). PINLANE_CUPTI_LIBRARY can name its file.`,
  refused: `CUPTI refused to start, so ${LACKS}. Use one as new as the card, and no other profiler at the same time.`,
  yielded: `Another profiler has CUPTI, so ${LACKS}. Run the program without it.`,
};

function caveatsOf(log: ProcessLog): string[] {
  return [
    ...ledgerCaveats(log),
    log.deviceTimes !== 'timed' && WHY_UNTIMED[log.deviceTimes],
    log.ended === null &&
      'The process did not exit in order, or still runs. Its calls are all here, but the last of its times on the device may be missing.',
    log.dropped > 0 &&
      !log.cut &&
      `The log was full, and later calls were only counted. The ledger at the peak and at the end is whole.`,
  ].filter((caveat) => caveat !== false);
}

export function analyse(command: readonly string[], logs: readonly ProcessLog[], caveats: readonly string[]): Analysis {
  const sites = new Sites();
  const processes = logs.map((log) => processOf(log, sites));
  const labels = labelsOf(processes);
  const epoch = Math.min(...logs.map((log) => log.epoch));
  const members = logs.map((log, index) => ({ log, label: labels[index]!, offset: log.epoch - epoch }));

  const tally = new CopyTally();
  let freesWaited = 0;
  const { log, left } = mergeLogs(members, sites, (member, { call, work, waited }) => {
    freesWaited += waited;
    if (call.kind !== 'copy') return;
    tally.add(
      deviceLabel(member, call.card),
      () => sites.describe(member.log, call.site),
      sites.of(member.log, call.site),
      call,
      work,
    );
  });
  const clock = reconcile(log, sites.sources);
  const timed = logs.some(({ deviceTimes }) => deviceTimes === 'timed');
  const [calls, copies] = [summarizeCalls(log, sites.sources), tally.summaries()];
  const advice = bestAdvice([
    ...members.flatMap((member) => memoryAdvice(member, sites)),
    ...timeAdvice(copies, calls, clock.wall, remediesIn(logs[0] ? dialectOf(logs[0]) : '')),
    ...(timed ? onIdling(clock) : []).map(({ site, text }) => ({
      topic: 'idle' as const,
      site,
      text,
      seconds: clock.longestIdle.seconds,
    })),
  ]);
  const allocations = largestAllocations(members, sites);
  const report: ProgramReport = {
    command: [...command],
    processes,
    events: log.count,
    wall: clock.wall,
    clock: timed ? { ...clock, freesWaited } : null,
    calls,
    copies,
    comparisons: tally.comparisons(),
    allocations,
    advice,
    caveats: [
      ...caveats,
      ...mergeCaveats(logs.map(caveatsOf), labels),
      ...(left > 0
        ? [
            `The timeline and the times by line leave out the last ${formatCount(left, 'event')}. Report fewer logs at once.`,
          ]
        : []),
      ...sites.caveats,
    ],
  };
  return { report, members, log, sites };
}

export function describeTimes({ clock, calls, wall }: ProgramReport): string {
  if (!clock)
    return `Wall time ${formatDuration(wall)}, and ${formatDuration(calls.reduce((sum, { inCall }) => sum + inCall, 0))} in calls of the driver.`;
  const frees = clock.freesWaited > 0 ? ` Frees waited ${formatDuration(clock.freesWaited)} for queued work.` : '';
  return describeClock({ clock, calls }) + frees;
}
