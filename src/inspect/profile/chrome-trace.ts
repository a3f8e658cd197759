// The Chrome trace format, which Perfetto opens. It is made piece by piece, as it can be larger than a string may be.
import { LINES, type Log } from './log.js';
import type { Sources } from './sources.js';
import { nameOfCall } from './summary.js';
import { workInOrder } from './time.js';
import { Tracks } from './tracks.js';

function* traceEvents(log: Log, sources: Sources): Generator<object> {
  const micros = (milliseconds: number): number => Math.round(milliseconds * 1e6) / 1e3;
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
  const ledgers = new Map<string, string>();
  for (let id = 0; id < log.count; id++) {
    const [device, start] = [log.text(id, 'device'), log.value(id, 'start')];
    yield slice(id, log.kind(id) === 'wait' ? 'waits' : 'calls', start, start + log.inCall(id));
    const lines = LINES.map((line, index) => [line, log.line(id, index)] as const);
    if (device === 'host' || ledgers.get(device) === lines.join()) continue;
    ledgers.set(device, lines.join());
    yield {
      ph: 'C',
      name: device,
      pid: 1,
      ts: micros(log.value(id, 'end') - log.start),
      args: Object.fromEntries(lines),
    };
  }
  for (const id of workInOrder(log)) yield slice(id, Tracks.laneOfWork(log, id), log.ranFrom[id]!, log.ranTo[id]!);
  yield { ph: 'M', name: 'process_name', pid: 1, args: { name: 'pinlane' } };
  for (const [index, name] of tracks.names.entries())
    yield { ph: 'M', name: 'thread_name', pid: 1, tid: index + 1, args: { name } };
}

export function* chromeTrace(log: Log, sources: Sources): Generator<string> {
  let separator = '{"displayTimeUnit":"ms","traceEvents":[\n';
  for (const event of traceEvents(log, sources)) {
    yield separator + JSON.stringify(event);
    separator = ',\n';
  }
  yield '\n]}\n';
}
