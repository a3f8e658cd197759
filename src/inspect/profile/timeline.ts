// What the page draws. However long the log, this stays small.
import type { MemoryChart, Span, TimelineData } from '../report/page/data.js';
import type { Log } from './log.js';
import type { LedgerSeries } from './series.js';
import type { Sources } from './sources.js';
import { nameOfCall } from './summary.js';
import { Tracks } from './tracks.js';

const MOST_EVENTS_DRAWN = 5000;
const BINS = 1000;
const MOST_MEMORY_CHARTS = 8;
/** A script that opens a device for each file would otherwise get a chart too tall to draw. */
const MOST_LANES = 40;

/** The ids of the longest events, in order. */
function longestEvents(log: Log): number[] {
  const lengths = Float64Array.from({ length: log.count }, (_, id) => Math.max(log.inCall(id), log.onDevice(id)));
  const shortest = lengths.toSorted().at(-MOST_EVENTS_DRAWN) ?? -1;
  const ids: number[] = [];
  let ties = MOST_EVENTS_DRAWN - lengths.reduce((longer, length) => longer + Number(length > shortest), 0);
  for (const [id, length] of lengths.entries())
    if (length > shortest || (length === shortest && ties-- > 0)) ids.push(id);
  return ids;
}

function binOf(log: Log, time: number): number {
  return ((time - log.start) / (log.end - log.start || 1)) * BINS;
}

/** In each bin, the fullest moment and the last, so that no peak is lost. */
function memoryChart(log: Log, series: LedgerSeries): MemoryChart {
  const weight = (sample: number): number =>
    series.lines.slice(0, -1).reduce((sum, _, line) => sum + series.bytes(sample, line), series.bytes(sample, 0));
  const bins = new Map<number, [fullest: number, last: number]>();
  for (let sample = 0; sample < series.count; sample++) {
    const bin = series.count > 2 * BINS ? Math.floor(binOf(log, series.time(sample))) : sample;
    const fullest = bins.get(bin)?.[0] ?? sample;
    bins.set(bin, [weight(sample) > weight(fullest) ? sample : fullest, sample]);
  }
  const kept = [...new Set([...bins.values()].flat())];
  const times = [log.start, ...kept.map((sample) => Math.min(series.time(sample), log.end)), log.end];
  const lines = series.lines.map((name, line) => ({
    name,
    bytes: [0, ...[...kept, series.count - 1].map((sample) => series.bytes(sample, line))],
  }));
  return { device: series.device, times: times.map((time) => (time - log.start) / 1000), lines };
}

export function timelineOf(log: Log, sources: Sources, ledgers: readonly LedgerSeries[]): TimelineData {
  const seconds = (milliseconds: number): number => Math.round(milliseconds * 1e5) / 1e8;
  const drawn = longestEvents(log);
  const positions = new Map(drawn.map((id, position) => [id, position]));
  const lanes = new Map<string, { name: string; spans: Span[]; shade: number[] }>();
  function add(name: string, id: number, from: number, to: number): void {
    if (!lanes.has(name)) {
      if (lanes.size === MOST_LANES) return;
      lanes.set(name, { name, spans: [], shade: drawn.length < log.count ? Array<number>(BINS).fill(0) : [] });
    }
    const { spans, shade } = lanes.get(name)!;
    const position = positions.get(id);
    if (position !== undefined) {
      spans.push([seconds(from - log.start), seconds(to - log.start), position]);
      return;
    }
    const [first, last] = [binOf(log, from), Math.min(BINS, binOf(log, to))];
    for (let bin = Math.floor(first); bin < last; bin++) shade[bin]! += Math.min(last, bin + 1) - Math.max(first, bin);
  }
  for (let id = 0; id < log.count; id++) {
    const start = log.value(id, 'start');
    add(Tracks.laneOfCall(log, id), id, start, start + log.inCall(id));
    if (log.worked(id)) add(Tracks.laneOfWork(log, id), id, log.ranFrom[id]!, log.ranTo[id]!);
    if (log.deferredBy(id) > 0) add('deferred frees', id, start, log.value(id, 'end') + log.deferredBy(id));
  }
  const rank = (name: string): number =>
    ['calls', 'waits'].findIndex((lane) => name.endsWith(lane)) + 1 || (name === 'deferred frees' ? 4 : 3);
  return {
    seconds: (log.end - log.start) / 1000,
    lanes: [...lanes.values()].sort((a, b) => rank(a.name) - rank(b.name)),
    events: drawn.map((id) => ({
      kind: log.kind(id),
      name: nameOfCall({ kind: log.kind(id), call: log.text(id, 'call') }),
      site: sources.name(log.text(id, 'site')),
      array: log.arrayOf(id),
      route: [log.text(id, 'policy'), log.text(id, 'reason')].filter(Boolean).join(': '),
      bytes: log.value(id, 'bytes'),
      inCall: seconds(log.inCall(id)),
      inQueue: seconds(log.inQueue(id)),
      onDevice: seconds(log.onDevice(id)),
      deferredBy: seconds(log.deferredBy(id)),
    })),
    memory: ledgers.slice(0, MOST_MEMORY_CHARTS).map((series) => memoryChart(log, series)),
  };
}
