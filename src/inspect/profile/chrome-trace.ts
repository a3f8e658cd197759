// The Chrome trace format, which Perfetto opens. It is made piece by piece, as it can be larger than a string may be.
import type { Log } from './log.js';
import type { LedgerSeries } from './series.js';
import type { Sources } from './sources.js';
import { nameOfCall } from './summary.js';
import { workInOrder } from './time.js';
import { Tracks } from './tracks.js';

export const micros = (milliseconds: number): number => Math.round(milliseconds * 1e6) / 1e3;

export function* traceEvents(log: Log, sources: Sources, ledgers: readonly LedgerSeries[]): Generator<object> {
  const tracks = new Tracks();
  function slice(id: number, lane: string, from: number, to: number): object {
    const [kind, call] = [log.kind(id), log.text(id, 'call')];
    const args = {
      site: sources.name(log.text(id, 'site')),
      array: log.arrayOf(id),
      bytes: log.value(id, 'bytes'),
      policy: log.text(id, 'policy') || undefined,
      reason: log.text(id, 'reason') || undefined,
      queuedMicroseconds: micros(log.inQueue(id)) || undefined,
      deferredMicroseconds: micros(log.deferredBy(id)) || undefined,
    };
    const tid = 1 + tracks.place(lane, from, to);
    return {
      ph: 'X',
      name: nameOfCall({ kind, call }),
      cat: kind,
      pid: 1,
      tid,
      ts: micros(from - log.start),
      dur: micros(to - from),
      args,
    };
  }
  for (let id = 0; id < log.count; id++) {
    const start = log.value(id, 'start');
    yield slice(id, Tracks.laneOfCall(log, id), start, start + log.inCall(id));
  }
  for (const series of ledgers) {
    for (let sample = 0, last = ''; sample < series.count; sample++) {
      const lines = series.lines.map((name, line) => [name, series.bytes(sample, line)] as const);
      if (last === lines.join()) continue;
      last = lines.join();
      const ts = micros(series.time(sample) - log.start);
      yield { ph: 'C', name: series.device, pid: 1, ts, args: Object.fromEntries(lines) };
    }
  }
  for (const id of workInOrder(log)) yield slice(id, Tracks.laneOfWork(log, id), log.ranFrom[id]!, log.ranTo[id]!);
  yield { ph: 'M', name: 'process_name', pid: 1, args: { name: 'pinlane' } };
  for (const [index, name] of tracks.names.entries())
    yield { ph: 'M', name: 'thread_name', pid: 1, tid: index + 1, args: { name } };
}

export function* chromeTrace(...parts: Iterable<object>[]): Generator<string> {
  let separator = '{"displayTimeUnit":"ms","traceEvents":[\n';
  for (const events of parts) {
    for (const event of events) {
      yield separator + JSON.stringify(event);
      separator = ',\n';
    }
  }
  yield '\n]}\n';
}
