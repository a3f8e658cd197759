// Joins each process's calls with the work that they queued, on one clock, in the form that a script's profile has.
import { COLUMN, EVENT_WIDTH, KINDS, Log, NOTE, NOTE_WIDTH } from '../profile/log.js';
import type { LedgerSeries } from '../profile/series.js';
import { demangle } from './binutils.js';
import { hostSideOf, wayOf } from './copies.js';
import { LEDGER_LINES, type LoggedCall, type LoggedWork, type ProcessLog } from './log-file.js';
import { shortenName, type Sites } from './sites.js';

/** A call with its work. What a graph runs has an event each, at the end of the call that launched it. */
export interface ProgramEvent {
  call: LoggedCall;
  work: LoggedWork | undefined;
  /** Of a free: how long it waited for queued work. */
  waited: number;
}

export const WAITED = 'waited for queued work';

function asCall(work: LoggedWork, by?: LoggedCall): LoggedCall {
  const [at, name] = [by?.end ?? work.start, by?.name ?? ''];
  return {
    ...work,
    name,
    kernel: work.name,
    site: by?.site ?? 0,
    status: 0,
    blocking: false,
    captured: false,
    start: at,
    end: at,
  };
}

/** The last of the sorted `times` that is no later than `limit`. */
function latestBy(times: Float64Array, limit: number): number {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle]! <= limit) low = middle + 1;
    else high = middle;
  }
  return times[low - 1] ?? 0;
}

/** In the order in which the calls returned, and then any work whose call is not in the log. */
export function* eventsOf(log: ProcessLog): Generator<ProgramEvent> {
  const queued = new Map<number, number | number[]>();
  const ends = new Map(log.cards.map(({ ordinal }) => [ordinal, [] as number[]]));
  for (const at of log.records.work) {
    const { correlation, card, end } = log.work(at);
    const known = queued.get(correlation);
    if (typeof known === 'object') known.push(at);
    else queued.set(correlation, known === undefined ? at : [known, at]);
    ends.get(card)?.push(end);
  }
  const sortedEnds = new Map([...ends].map(([card, times]) => [card, Float64Array.from(times).sort()]));
  const take = (correlation: number): LoggedWork[] => {
    const records = queued.get(correlation) ?? [];
    queued.delete(correlation);
    return (typeof records === 'number' ? [records] : records).map((at) => log.work(at));
  };

  for (const at of log.records.call) {
    const call = log.call(at);
    const works = call.correlation === 0 ? [] : take(call.correlation);
    const [first] = works;
    if (first && !call.name.startsWith('cuGraph')) {
      // The driver may make one copy in parts.
      const work = works.reduce((whole, { start, end, bytes }) => ({
        ...whole,
        start: Math.min(whole.start, start),
        end: Math.max(whole.end, end),
        bytes: whole.bytes + bytes,
      }));
      const known = { bytes: call.bytes || work.bytes, from: call.from || work.from, to: call.to || work.to };
      yield { call: { ...call, ...known, kernel: work.name || call.kernel }, work, waited: 0 };
      continue;
    }
    const blocks =
      call.kind === 'free' && /^cu(MemFree|MemFreeHost|MemHostUnregister|\w*ArrayDestroy)$/.test(call.name);
    const times = blocks ? sortedEnds.get(call.card) : undefined;
    yield { call, work: undefined, waited: times ? Math.max(0, latestBy(times, call.end) - call.start) : 0 };
    for (const work of works) yield { call: asCall(work, call), work, waited: 0 };
  }
  for (const correlation of queued.keys()) {
    for (const work of take(correlation)) yield { call: asCall(work), work, waited: 0 };
  }
}

export interface Member {
  readonly log: ProcessLog;
  readonly label: string;
  /** Seconds from the first log's start to this one's. */
  readonly offset: number;
}

export function deviceLabel({ log, label }: Member, ordinal: number): string {
  const name = log.cards.find((card) => card.ordinal === ordinal)?.name ?? '';
  return `${label} cuda:${ordinal} (${name})`.trimStart();
}

export function seriesOf(member: Member): LedgerSeries[] {
  const { log, offset } = member;
  return log.cards.flatMap((card) => {
    const records = log.ledgersOf(card);
    let [last, ledger] = [-1, card.at.now];
    const at = (sample: number): NonNullable<typeof ledger> => {
      if (sample !== last) [last, ledger] = [sample, log.ledger(records[sample]!)];
      return ledger!;
    };
    const series: LedgerSeries = {
      device: deviceLabel(member, card.ordinal),
      lines: [...LEDGER_LINES, 'pinned'],
      count: records.length,
      time: (sample) => 1000 * (offset + at(sample).time),
      bytes: (sample, line) => at(sample).lines[line] ?? at(sample).pinned,
    };
    return records.length > 0 ? [series] : [];
  });
}

function kernelNames({ log }: Member, sites: Sites): Map<string, string> {
  const [names, used] = [new Set<string>(), new Set<number>()];
  for (const at of log.records.work) names.add(log.work(at).name);
  for (const at of log.records.call) {
    const { kernel, site } = log.call(at);
    names.add(kernel);
    used.add(site);
  }
  sites.prepare(log, used);
  const plain = demangle([...names]);
  return new Map([...names].map((name) => [name, shortenName(plain.get(name) ?? name)]));
}

function titleOf(call: LoggedCall, kernel: string): string {
  if (call.kind === 'copy') return wayOf(call);
  return call.kind !== 'kernel' ? call.name : kernel || (call.bytes > 0 ? 'fill' : call.name);
}

function reasonOf({ call, work, waited }: ProgramEvent, title: string): string {
  const how = title === call.name || call.name.startsWith('cuLaunch') ? '' : call.name;
  const outcome =
    call.status !== 0 ? `failed with status ${call.status}` : call.captured ? 'captured' : waited > 0 ? WAITED : '';
  return how && (work?.channel || outcome) ? `${how}, ${work?.channel || outcome}` : how || outcome;
}

/** The merged log holds this many events, at 136 bytes each. Processes that have more share them. */
const MOST_EVENTS = 2_000_000;

/** `visit` sees every event, also those that the merged log has no room for, which are counted in `left`. */
export function mergeLogs(
  members: readonly Member[],
  sites: Sites,
  visit: (member: Member, event: ProgramEvent) => void,
): { log: Log; left: number } {
  const share = Math.floor(MOST_EVENTS / members.length);
  const roomFor = ({ log }: Member): number => Math.min(share, log.records.call.length + log.records.work.length);
  const room = members.reduce((sum, member) => sum + roomFor(member), 0);
  const [rows, notes] = [new Float64Array(room * EVENT_WIDTH), new Float64Array((room + 2) * NOTE_WIDTH)];
  const texts = new Map([['', 0]]);
  const intern = (text: string): number => texts.get(text) ?? texts.set(text, texts.size).size - 1;
  const lastIds: number[] = [];
  let [count, noted, left, end] = [0, 0, 0, 0];
  const note = (...values: number[]): void => notes.set(values, NOTE_WIDTH * noted++);
  for (const member of members) {
    const { log, offset } = member;
    const clock = (seconds: number): number => 1000 * (offset + seconds);
    const [kernels, first] = [kernelNames(member, sites), count];
    const devices = new Map(log.cards.map(({ ordinal }) => [ordinal, intern(deviceLabel(member, ordinal))]));
    for (const event of eventsOf(log)) {
      visit(member, event);
      if (count - first === roomFor(member)) {
        left++;
        continue;
      }
      const { call, work } = event;
      const title = titleOf(call, kernels.get(call.kernel) ?? '');
      const memory = call.kind === 'copy' ? hostSideOf(call) : call.to || call.from;
      const at = count * EVENT_WIDTH;
      rows[at + COLUMN.kind] = KINDS.indexOf(call.kind);
      rows[at + COLUMN.call] = intern(title);
      rows[at + COLUMN.device] = devices.get(work?.card ?? call.card) ?? 0;
      rows[at + COLUMN.site] = intern(sites.of(log, call.site));
      rows[at + COLUMN.start] = clock(call.start);
      rows[at + COLUMN.end] = clock(call.end);
      rows[at + COLUMN.bytes] = call.status === 0 ? call.bytes : 0;
      rows[at + COLUMN.policy] = intern(memory === 'device' ? '' : memory);
      rows[at + COLUMN.reason] = intern(reasonOf(event, title));
      rows[at + COLUMN.stream] = work ? intern(`stream ${work.stream}`) : 0;
      rows[at + COLUMN.subject] = -1;
      if (work) note(NOTE.ran, count, clock(work.start), clock(work.end));
      count++;
    }
    lastIds.push(count);
    // Past the last event of a log that is full, nothing says that the devices were idle.
    if (log.dropped === 0 && left === 0)
      end = Math.max(end, clock(log.ended ?? Math.max(0, ...log.cards.map(({ at }) => at.now?.time ?? 0))));
  }
  note(NOTE.opened, 0, 0, 0);
  note(NOTE.exited, 0, end, 0);
  const callerOf = (id: number): string => members[lastIds.findIndex((last) => id < last)]!.label;
  return {
    log: new Log(
      rows.subarray(0, count * EVENT_WIDTH),
      notes.subarray(0, noted * NOTE_WIDTH),
      [...texts.keys()],
      callerOf,
    ),
    left,
  };
}
