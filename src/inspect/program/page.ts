import { formatSize } from '../../core/size.js';
import { adviceNotes, callTable, charts, clockFigures, MOST_ROWS, notes } from '../profile/page.js';
import { figures, html, lineCell, renderPage, table, type Markup } from '../report/html.js';
import { IntervalScale } from '../report/interval.js';
import type { TimelineData } from '../report/page/data.js';
import { formatCount, formatDuration, formatExactSize, formatRate } from '../units.js';
import type { Allocation } from './allocations.js';
import { LEDGER_LINES, type LedgerLine } from './log-file.js';
import { describeFailure, labelsOf, type Holder, type ProgramDevice } from './processes.js';
import { describeTimes, type ProgramReport } from './report.js';

const MEANINGS: Readonly<Record<LedgerLine, string>> = {
  live: "in the program's arrays",
  cached: 'kept for later, not in use',
  plans: 'FFT plans and work areas',
  libraries: 'taken by other libraries',
  context: "the driver's, with kernels",
  pinlane: 'what watching costs',
  unexplained: 'what is left over',
};
const MOST_HOLDERS = 15;
const MOST_LEDGERS = 16;
const LONGEST_TITLE = 120;

/** With several devices, each row says whose it is. */
const whose = (device: string, byDevice: boolean): string => (byDevice ? `${device.replace(/ \(.*/, '')} ` : '');

function ledgerTable({ peak, end, atPeak }: ProgramDevice): Markup {
  const libraries = [...new Set(atPeak.filter(({ line }) => line === 'libraries').map(({ library }) => library))];
  const rows = LEDGER_LINES.map((line) => [
    html`<div class="named"><i class="swatch" style="background: var(--${line})"></i>${line}</div>`,
    line === 'libraries' && libraries.length > 0 ? `taken by ${libraries.join(', ')}` : MEANINGS[line],
    formatSize(peak[line]),
    formatSize(end[line]),
  ]);
  const sum = [
    html`<b>held</b>`,
    'as nvidia-smi shows it',
    html`<b>${formatSize(peak.held)}</b>`,
    html`<b>${formatSize(end.held)}</b>`,
  ];
  return table(['ledger', '', 'peak', 'end'], [...rows, sum], 2);
}

function holderTable(holders: readonly Holder[]): Markup {
  const most = holders[0]?.bytes ?? 1;
  const rows = holders
    .slice(0, MOST_HOLDERS)
    .map((holder) => [
      lineCell(holder),
      holder.line === 'cached' ? `${holder.library}, cached` : holder.library,
      html`<i class="share" style="width: ${(100 * holder.bytes) / most}%; background: var(--${holder.line})"></i>`,
      holder.count > 0 ? holder.count.toLocaleString('en') : '',
      formatSize(holder.bytes),
    ]);
  const rest = holders.slice(MOST_HOLDERS);
  const restRow = [
    formatCount(rest.length, 'other line'),
    '',
    '',
    '',
    formatSize(rest.reduce((sum, { bytes }) => sum + bytes, 0)),
  ];
  return table(
    ['line that took it from the driver', 'through', '', 'blocks', 'size'],
    rest.length > 0 ? [...rows, restRow] : rows,
    3,
  );
}

function deviceSection(label: string, device: ProgramDevice, budget: number | null): Markup {
  const { failure, atPeak } = device;
  return html`<h2>Who held ${label} at the peak</h2>
    <div class="columns">
      <div>${ledgerTable(device)}</div>
      <div class="wide">${holderTable(atPeak)}</div>
    </div>
    ${
      failure
        ? html`<p class="note">${describeFailure(label, device, budget)}</p>
            ${holderTable(failure.holders)}`
        : ''
    }`;
}

function copySection({ copies, comparisons }: ProgramReport, byDevice: boolean): Markup | string {
  if (copies.length === 0) return '';
  const rows = copies
    .slice(0, MOST_ROWS)
    .map((copy) => [
      whose(copy.device, byDevice) + copy.way,
      lineCell(copy),
      copy.memory,
      copy.channels.join(', '),
      copy.count.toLocaleString('en'),
      formatSize(copy.bytes),
      formatDuration(copy.inCall),
      formatRate(copy.rate),
    ]);
  const compared = comparisons.filter(({ ratio }) => ratio !== null).slice(0, MOST_ROWS);
  const scale = new IntervalScale(compared);
  const ratios = compared.map((each) => [
    whose(each.device, byDevice) + each.way,
    `from ${formatExactSize(each.bytes)}`,
    `${each.subject} over ${each.baseline}`,
    formatCount(each.pairs, 'pair'),
    scale.cell(each),
  ]);
  const kinds = html`<h2>Kinds of host memory</h2>
    <p class="quiet">
      With 99% confidence, all of these ratios of speeds hold at once, for the buffers that this run used. pinlane bench
      compares the kinds over many fresh allocations.
    </p>
    ${table(['copy', 'size', 'memory', 'copies', 'speed'], [...ratios, ['', '', '', '', scale.axis()]], Infinity)}`;
  return html`<h2>Copies</h2>
    ${table(['copy', 'line', 'memory', 'channel', 'count', 'size', 'in the call', 'speed'], rows, 4)}
    ${ratios.length > 0 ? kinds : ''}`;
}

function allocationSection({ allocations, wall }: ProgramReport, byDevice: boolean): Markup {
  const groups = new Map<string, Allocation[]>();
  for (const each of allocations) {
    const key = [each.device, each.site, each.library, each.memory, each.bytes].join('\n');
    if (!groups.get(key)?.push(each)) groups.set(key, [each]);
  }
  const largest = [...groups.values()].sort((a, b) => b.length * b[0]!.bytes - a.length * a[0]!.bytes);
  const rows = largest.slice(0, MOST_ROWS).map((group) => {
    const { device, library, memory, bytes, made } = group[0]!;
    const lived = group.reduce((sum, each) => sum + Math.max(0, (each.freed ?? wall) - each.made), 0) / group.length;
    const kept = group.filter(({ freed }) => freed === null).length;
    const count = group.length.toLocaleString('en');
    return [
      lineCell(group[0]!),
      library,
      whose(device, byDevice) + memory,
      count,
      formatSize(bytes),
      formatDuration(made),
      formatDuration(lived),
      kept || '',
    ];
  });
  return html`<h2>Allocations${largest.length > MOST_ROWS ? `: the largest ${MOST_ROWS} kinds` : ''}</h2>
    ${table(['line', 'through', 'memory', 'count', 'each', 'first made at', 'mean lifetime', 'left at the end'], rows, 3)}`;
}

export function programPage(report: ProgramReport, timeline: TimelineData): string {
  const { command, processes, events, clock, wall, calls, advice } = report;
  const labels = labelsOf(processes);
  const ledgers = processes.flatMap(({ devices, budget }, index) =>
    devices.map((device) => ({ device, budget, label: `${labels[index]!} ${device.id}`.trim() })),
  );
  const byDevice = ledgers.length > 1;
  const fullest = Math.max(0, ...ledgers.map(({ device }) => device.peak.held));
  const ranks = ledgers.map(({ label, device }) => [
    label,
    device.name,
    ...LEDGER_LINES.map((line) => formatSize(device.peak[line])),
    formatSize(device.peak.held),
    formatSize(device.end.held),
  ]);
  const used = html`${figures({
      [byDevice ? 'largest peak' : 'peak memory']: formatSize(fullest),
      'most in use': formatSize(Math.max(0, ...ledgers.map(({ device }) => device.mostLive))),
      ...(clock ? clockFigures(clock) : { 'wall time': formatDuration(wall) }),
    })}
    ${adviceNotes(advice)}
    ${
      byDevice
        ? html`<h2>At each peak</h2>
            ${table(['', 'card', ...LEDGER_LINES, 'held', 'at the end'], ranks, 2)}`
        : ''
    }
    ${ledgers.slice(0, MOST_LEDGERS).map(({ label, device, budget }) => deviceSection(label, device, budget))}
    ${charts(timeline, events)}
    <p>${describeTimes(report)}</p>
    ${copySection(report, byDevice)} ${callTable(calls, byDevice)} ${allocationSection(report, byDevice)}`;
  const about = [
    ...new Set(ledgers.map(({ device }) => device.name)),
    formatCount(processes.length, 'process'),
    formatCount(events, 'event'),
  ];
  const body = html`<p class="quiet">${about.join(' · ')}</p>
    ${notes(report)} ${processes.length > 0 ? used : ''}`;
  const words = command.join(' ');
  return renderPage(
    `Profile of ${words.length > LONGEST_TITLE ? `${words.slice(0, LONGEST_TITLE)}…` : words}`,
    body,
    'timeline',
    timeline,
  );
}
