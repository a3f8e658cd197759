import { formatSize } from '../../core/size.js';
import { figures, html, renderPage, table, type Markup } from '../report/html.js';
import type { TimelineData } from '../report/page/data.js';
import { formatCount, formatDuration } from '../units.js';
import { KINDS } from './log.js';
import type { ArrayGroup } from './memory.js';
import { describeClock, nameOfCall, type ProfileReport } from './summary.js';
import type { CallSummary } from './time.js';

const MOST_ROWS = 100;

function callRow(summary: CallSummary): (string | Markup)[] {
  const { kind, site, code, policy, reason, stream, count, bytes, inCall, inQueue, onDevice, deferred } = summary;
  const path = [policy, reason].filter(Boolean).join(': ') + (deferred > 0 ? `; ${deferred} deferred` : '');
  return [
    html`<i class="swatch ${kind}"></i>${nameOfCall(summary)}`,
    html`${site}<code>${code}</code>`,
    path,
    stream,
    count.toLocaleString('en'),
    bytes > 0 ? formatSize(bytes) : '',
    formatDuration(inCall),
    ...[inQueue, onDevice].map((seconds) => (stream ? formatDuration(seconds) : '')),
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

export function profilePage(report: ProfileReport, timeline: TimelineData): string {
  const { script, events, clock, calls, memory, advice, caveats } = report;
  const peak = memory.reduce((most, device) => Math.max(most, device.peak), 0);
  const shown =
    timeline.events.length < events
      ? ` The ${formatCount(timeline.events.length, 'longest event')} are bars, and the rest is shading.`
      : '';
  const headings = ['call', 'line', 'path', 'stream', 'count', 'size', 'in the call', 'in the queue', 'on the device'];
  const body = html` <p class="quiet">
      ${[...timeline.memory.map(({ device }) => device), formatCount(events, 'event')].join(' · ')}
    </p>
    ${caveats.map((caveat) => html`<p class="note">${caveat}</p>`)}
    ${figures({ 'wall time': formatDuration(clock.wall), 'device busy': formatDuration(clock.busy), idle: formatDuration(clock.idle), overlap: formatDuration(clock.overlap), 'peak memory': formatSize(peak) })}
    <p>${describeClock(report)}</p>
    ${advice.map(({ site, text }) => html`<p class="note"><b>${site}</b> ${text}</p>`)}
    <h2>Timeline</h2>
    <p class="quiet">
      ${KINDS.map((kind) => html`<i class="swatch ${kind}"></i>${kind} `)} · Drag to zoom, and double-click to go
      back.${shown}
    </p>
    <div id="timeline"></div>
    <div id="memory"></div>
    <h2>Time by line${calls.length > MOST_ROWS ? `: the costliest ${MOST_ROWS} of ${calls.length}` : ''}</h2>
    ${table(headings, calls.slice(0, MOST_ROWS).map(callRow), 4)}
    ${memory.slice(0, MOST_ROWS).map(({ device, atPeak, neverDisposed }) => {
      const on = memory.length > 1 ? ` on ${device}` : '';
      return html`<div class="columns">
        ${arrayTable(`Arrays at the peak${on}`, atPeak)}${arrayTable(`Never disposed${on}`, neverDisposed)}
      </div>`;
    })}`;
  return renderPage(`Profile of ${script}`, body, 'timeline', timeline);
}
