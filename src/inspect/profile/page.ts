import { formatSize } from '../../core/size.js';
import { figures, html, lineCell, oneLine, renderPage, table, type Markup } from '../report/html.js';
import type { TimelineData } from '../report/page/data.js';
import { formatCount, formatDuration, formatRate } from '../units.js';
import { KINDS } from './log.js';
import type { ArrayGroup } from './memory.js';
import { describeClock, nameOfCall, type ProfileReport } from './summary.js';
import { rateOf, type CallSummary, type Clock } from './time.js';

export const MOST_ROWS = 100;

function callRow(summary: CallSummary, byDevice: boolean): (string | Markup)[] {
  const { kind, policy, reason, stream, count, bytes, inCall, inQueue, onDevice, deferred } = summary;
  const path = [policy, reason].filter(Boolean).join(': ') + (deferred > 0 ? `; ${deferred} deferred` : '');
  return [
    html`<div class="named"><i class="swatch ${kind}"></i>${oneLine(nameOfCall(summary))}</div>
      <code>${path}</code>`,
    lineCell(summary),
    byDevice ? `${summary.device.replace(/ \(.*/, '')} ${stream}` : stream,
    count.toLocaleString('en'),
    bytes > 0 ? formatSize(bytes) : '',
    formatDuration(inCall),
    ...[inQueue, onDevice].map((seconds) => (stream ? formatDuration(seconds) : '')),
    formatRate(rateOf(summary)),
  ];
}

function arrayTable(title: string, groups: ArrayGroup[]): Markup {
  const rows = groups
    .slice(0, MOST_ROWS)
    .map(({ array, site, count, bytes }) => [array, site, count.toLocaleString('en'), formatSize(bytes)]);
  return html`<div>
    <h2>${title}</h2>
    ${rows.length > 0 ? table(['array', 'line', 'count', 'size'], rows, 2) : html`<p>None.</p>`}
  </div>`;
}

export function notes({ caveats }: { caveats: readonly string[] }): Markup[] {
  return caveats.map((caveat) => html`<p class="note">${caveat}</p>`);
}

export function clockFigures({ wall, busy, idle, overlap }: Clock): Record<string, string> {
  const seconds = { 'wall time': wall, 'device busy': busy, idle, overlap };
  return Object.fromEntries(Object.entries(seconds).map(([label, value]) => [label, formatDuration(value)]));
}

export function adviceNotes(advice: readonly { site: string; text: string }[]): Markup[] {
  return advice.map(({ site, text }) => html`<p class="note"><b>${site}</b> ${text}</p>`);
}

/** The places that the page's script draws in. */
export function charts(timeline: TimelineData, events: number): Markup {
  const shown =
    timeline.events.length < events
      ? ` The ${formatCount(timeline.events.length, 'longest event')} are bars, and the rest is shading.`
      : '';
  return html`<h2>Timeline</h2>
    <p class="quiet">
      ${KINDS.map((kind) => html`<i class="swatch ${kind}"></i>${kind} `)} · Drag to zoom, and double-click to go
      back.${shown}
    </p>
    <div id="timeline"></div>
    <div id="memory"></div>`;
}

/** With `byDevice`, each stream has its device in front. */
export function callTable(calls: readonly CallSummary[], byDevice = false): Markup {
  const times = ['in the call', 'in the queue', 'on the device'];
  const rows = calls.slice(0, MOST_ROWS).map((call) => callRow(call, byDevice));
  return html`<h2>Time by line${calls.length > MOST_ROWS ? `: the costliest ${MOST_ROWS} of ${calls.length}` : ''}</h2>
    ${table(['call', 'line', 'stream', 'count', 'size', ...times, 'speed'], rows, 3)}`;
}

export function profilePage(report: ProfileReport, timeline: TimelineData): string {
  const { script, events, clock, calls, memory, advice } = report;
  const peak = memory.reduce((most, device) => Math.max(most, device.peak), 0);
  const body = html` <p class="quiet">
      ${[...timeline.memory.map(({ device }) => device), formatCount(events, 'event')].join(' · ')}
    </p>
    ${notes(report)} ${figures({ ...clockFigures(clock), 'peak memory': formatSize(peak) })}
    <p>${describeClock(report)}</p>
    ${adviceNotes(advice)} ${charts(timeline, events)} ${callTable(calls)}
    ${memory.slice(0, MOST_ROWS).map(({ device, atPeak, neverDisposed }) => {
      const on = memory.length > 1 ? ` on ${device}` : '';
      return html`<div class="columns">
        ${arrayTable(`Arrays at the peak${on}`, atPeak)}${arrayTable(`Never disposed${on}`, neverDisposed)}
      </div>`;
    })}`;
  return renderPage(`Profile of ${script}`, body, 'timeline', timeline);
}
