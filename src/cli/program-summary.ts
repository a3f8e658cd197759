// What the commands that watch other programs print.
import { formatSize } from '../core/size.js';
import { nameOfCall } from '../inspect/profile/summary.js';
import { rateOf, type CallSummary } from '../inspect/profile/time.js';
import {
  describeFailure,
  describeLedger,
  labelsOf,
  type Holder,
  type ProgramProcess,
} from '../inspect/program/processes.js';
import { describeTimes, type ProgramReport } from '../inspect/program/report.js';
import { formatCount, formatDuration, formatRate } from '../inspect/units.js';
import { formatTable } from './output.js';

const ROWS_PRINTED = 10;
const WIDEST_CALL = 40;
const WIDEST_SITE = 60;

export function formatCalls(calls: readonly CallSummary[]): string {
  const rows = calls
    .slice(0, ROWS_PRINTED)
    .map((call) => [
      nameOfCall(call).slice(0, WIDEST_CALL),
      call.site.slice(-WIDEST_SITE),
      call.policy,
      String(call.count),
      formatDuration(call.inCall),
      ...[call.inQueue, call.onDevice].map((seconds) => (call.stream ? formatDuration(seconds) : '')),
      formatRate(rateOf(call)),
    ]);
  return formatTable([['call', 'line', 'policy', 'count', 'in call', 'in queue', 'on device', 'speed'], ...rows], 3);
}

function formatHolders(holders: readonly Holder[]): string[] {
  const rows = holders
    .slice(0, ROWS_PRINTED)
    .map(({ bytes, site, library, line, code }) => [
      '',
      formatSize(bytes).padStart(7),
      line === 'cached' ? `${library}, cached` : library,
      site,
      code,
    ]);
  const rest = holders.slice(ROWS_PRINTED);
  if (rest.length > 0)
    rows.push([
      '',
      formatSize(rest.reduce((sum, { bytes }) => sum + bytes, 0)).padStart(7),
      '',
      formatCount(rest.length, 'other line'),
    ]);
  return rows.length > 0 ? [formatTable(rows, Infinity)] : [];
}

function eachDevice(
  processes: readonly ProgramProcess[],
  lines: (label: string, device: ProgramProcess['devices'][number], budget: number | null) => string[],
): string[] {
  const labels = labelsOf(processes);
  return processes.flatMap(({ devices, budget }, index) =>
    devices.flatMap((device) => lines(`${labels[index]!} ${device.id}`.trim(), device, budget)),
  );
}

export function peakLines(processes: readonly ProgramProcess[], withHolders: boolean): string[] {
  return eachDevice(processes, (label, { peak, atPeak }) => [
    `Peak on ${label}: ${describeLedger(peak)}.`,
    ...(withHolders ? formatHolders(atPeak) : []),
  ]);
}

export function failureLines(processes: readonly ProgramProcess[]): string[] {
  return eachDevice(processes, (label, device, budget) =>
    device.failure ? [describeFailure(label, device, budget), ...formatHolders(device.failure.holders)] : [],
  );
}

export function formatProgramReport(report: ProgramReport): string {
  const { processes, calls, advice } = report;
  const paragraphs = [
    peakLines(processes, processes.length === 1),
    failureLines(processes),
    processes.length > 0 ? [describeTimes(report), formatCalls(calls)] : [],
    advice.map(({ site, text }) => (site ? `${site}: ${text}` : text)),
  ];
  return paragraphs.map((lines) => (lines.length > 0 ? `\n${lines.join('\n')}\n` : '')).join('');
}

export function describeWritten(...names: (string | undefined)[]): string {
  return `Wrote ${names.filter((name) => name !== undefined).join(' and ')}`;
}
