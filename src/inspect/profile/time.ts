// Where the time went: by line of the script, and against the clock.
import type { Kind, Log } from './log.js';
import type { Sources } from './sources.js';

/** Seconds, with `wall = busy + idle` and `work = busy + overlap`. */
export interface Clock {
  /** From the opening of the first device to the end of the script. */
  wall: number;
  /** While any copy or kernel ran. */
  busy: number;
  idle: number;
  /** The times of all copies and kernels, added up. */
  work: number;
  overlap: number;
  /** The longest stretch of `idle`, and the line whose work ended it; empty when the script's end did. */
  longestIdle: { seconds: number; before: string };
}

/** The like calls of one line, added up. Times are seconds. */
export interface CallSummary {
  kind: Kind;
  call: string;
  device: string;
  /** `file:line`; empty for what no line asked for. */
  site: string;
  code: string;
  policy: string;
  reason: string;
  stream: string;
  count: number;
  bytes: number;
  inCall: number;
  inQueue: number;
  onDevice: number;
  /** Frees of memory that queued work still used. */
  deferred: number;
}

/** Of copies whose time on the device is known; else undefined. */
export function rateOf({ kind, bytes, onDevice }: CallSummary): number | undefined {
  return kind === 'copy' && onDevice > 0 ? bytes / onDevice : undefined;
}

/** The events whose work ran, in the order in which it began. */
export function workInOrder(log: Log): number[] {
  const ids: number[] = [];
  for (let id = 0; id < log.count; id++) if (log.worked(id)) ids.push(id);
  return ids.sort((a, b) => log.ranFrom[a]! - log.ranFrom[b]!);
}

export function reconcile(log: Log, sources: Sources): Clock {
  let [busy, work, reached] = [0, 0, log.start];
  let longest = { gap: 0, site: '' };
  for (const id of workInOrder(log)) {
    const [from, to] = [log.ranFrom[id]!, log.ranTo[id]!];
    if (from - reached > longest.gap) longest = { gap: from - reached, site: log.text(id, 'site') };
    work += to - from;
    busy += Math.max(0, to - Math.max(from, reached));
    reached = Math.max(reached, to);
  }
  if (log.end - reached > longest.gap) longest = { gap: log.end - reached, site: '' };
  const wall = log.end - log.start;
  return {
    wall: wall / 1000,
    busy: busy / 1000,
    idle: (wall - busy) / 1000,
    work: work / 1000,
    overlap: (work - busy) / 1000,
    longestIdle: { seconds: longest.gap / 1000, before: sources.name(longest.site) },
  };
}

/** Costliest first. */
export function summarizeCalls(log: Log, sources: Sources): CallSummary[] {
  const groups = new Map<string, CallSummary>();
  for (let id = 0; id < log.count; id++) {
    const kind = log.kind(id);
    const key = `${kind} ${log.value(id, 'site')} ${log.value(id, 'call')} ${log.value(id, 'device')} ${log.value(id, 'policy')} ${log.value(id, 'reason')} ${log.value(id, 'stream')}`;
    let group = groups.get(key);
    if (!group) {
      const site = log.text(id, 'site');
      group = {
        kind,
        call: log.text(id, 'call'),
        device: log.text(id, 'device'),
        site: sources.name(site),
        code: sources.code(site),
        policy: log.text(id, 'policy'),
        reason: log.text(id, 'reason'),
        stream: log.text(id, 'stream'),
        count: 0,
        bytes: 0,
        inCall: 0,
        inQueue: 0,
        onDevice: 0,
        deferred: 0,
      };
      groups.set(key, group);
    }
    group.count++;
    group.bytes += log.value(id, 'bytes');
    group.inCall += log.inCall(id) / 1000;
    group.inQueue += log.inQueue(id) / 1000;
    group.onDevice += log.onDevice(id) / 1000;
    if (log.deferredBy(id) > 0) group.deferred++;
  }
  const cost = ({ inCall, onDevice }: CallSummary): number => Math.max(inCall, onDevice);
  return [...groups.values()].sort((a, b) => cost(b) - cost(a));
}
