// A program's copies by line, and its kinds of host memory against each other.
import { compareSpeeds, type Estimate } from '../bench/statistics.js';
import type { LoggedCall, LoggedWork, MemoryKind } from './log-file.js';

export type CopyWay = 'upload' | 'download' | 'device copy' | 'peer copy' | 'host copy';

/** The like copies of one line, added up. */
export interface CopySummary {
  device: string;
  site: string;
  code: string;
  way: CopyWay;
  /** That of the host's side; else `device` or `peer`. */
  memory: MemoryKind;
  /** The hardware channels that they went by, where CUPTI said. */
  channels: string[];
  count: number;
  bytes: number;
  /** Seconds that the program spent in the calls. */
  inCall: number;
  /** Bytes a second: on the device where that is known, else in calls that wait for their copy. Null without either. */
  rate: number | null;
}

/** The speed of one kind of memory over another's, in copies of one way and within a factor of two in size. */
export interface KindComparison extends Estimate {
  device: string;
  way: CopyWay;
  /** The least of those sizes. */
  bytes: number;
  subject: MemoryKind;
  baseline: MemoryKind;
}

type Ends = Pick<LoggedCall, 'from' | 'to'>;

/** Each is compared with the first of these that the program uses too. */
const HOST_KINDS: readonly MemoryKind[] = ['allocated pinned', 'registered', 'ordinary', 'managed'];
const MOST_SAMPLES = 1000;

export function wayOf({ from, to }: Ends): CopyWay {
  if (to === 'peer') return 'peer copy';
  const onHost = (side: MemoryKind, other: MemoryKind): boolean =>
    HOST_KINDS.includes(side) && (side !== 'managed' || other === 'device');
  const [fromHost, toHost] = [onHost(from, to), onHost(to, from)];
  return fromHost ? (toHost ? 'host copy' : 'upload') : toHost ? 'download' : 'device copy';
}

export function hostSideOf({ from, to }: Ends): MemoryKind {
  return HOST_KINDS.findLast((kind) => kind === from || kind === to) ?? to;
}

function secondsOf(call: LoggedCall, work: LoggedWork | undefined): number {
  const inCall = call.end - call.start;
  if (!work) return hostSideOf(call) === 'ordinary' || (call.blocking && /load|host/.test(wayOf(call))) ? inCall : 0;
  // The driver's thread copies ordinary memory before and after the card does, but the wait for earlier work is no part of it.
  if (hostSideOf(call) === 'ordinary' && wayOf(call) === 'download') return Math.max(call.end, work.end) - work.start;
  return work.end - work.start;
}

export class CopyTally {
  private readonly lines = new Map<string, Omit<CopySummary, 'rate'> & { timedBytes: number; seconds: number }>();
  private readonly samples = new Map<
    string,
    { about: Pick<KindComparison, 'device' | 'way' | 'bytes'>; kinds: Map<MemoryKind, number[]> }
  >();

  add(
    device: string,
    place: () => { site: string; code: string },
    siteKey: string,
    call: LoggedCall,
    work: LoggedWork | undefined,
  ): void {
    if (call.kind !== 'copy' || call.status !== 0 || call.captured || call.bytes === 0) return;
    const [way, memory, seconds] = [wayOf(call), hostSideOf(call), secondsOf(call, work)];
    const key = `${device} ${way} ${memory} ${siteKey}`;
    const line = this.lines.get(key) ?? {
      device,
      ...place(),
      way,
      memory,
      channels: [] as string[],
      count: 0,
      bytes: 0,
      inCall: 0,
      timedBytes: 0,
      seconds: 0,
    };
    this.lines.set(key, line);
    line.count++;
    line.bytes += call.bytes;
    line.inCall += call.end - call.start;
    if (work?.channel && !line.channels.includes(work.channel)) line.channels.push(work.channel);
    if (!(seconds > 0)) return;
    line.timedBytes += call.bytes;
    line.seconds += seconds;
    if (way === 'upload' || way === 'download')
      this.addSample({ device, way, bytes: 2 ** Math.floor(Math.log2(call.bytes)) }, memory, seconds / call.bytes);
  }

  private addSample(
    about: Pick<KindComparison, 'device' | 'way' | 'bytes'>,
    memory: MemoryKind,
    secondsPerByte: number,
  ): void {
    const key = `${about.device} ${about.way} ${about.bytes}`;
    const group = this.samples.get(key) ?? { about, kinds: new Map<MemoryKind, number[]>() };
    const samples = group.kinds.get(memory) ?? [];
    this.samples.set(key, group);
    group.kinds.set(memory, samples);
    if (samples.length < MOST_SAMPLES) samples.push(secondsPerByte);
  }

  /** Costliest first. */
  summaries(): CopySummary[] {
    return [...this.lines.values()]
      .sort((a, b) => Math.max(b.seconds, b.inCall) - Math.max(a.seconds, a.inCall))
      .map(({ timedBytes, seconds, ...line }) => ({ ...line, rate: seconds > 0 ? timedBytes / seconds : null }));
  }

  /** The first copy of one kind is paired with the first of the other, and so on. */
  comparisons(): KindComparison[] {
    const pairs = [...this.samples.values()].flatMap(({ about, kinds }) => {
      const [baseline, ...subjects] = HOST_KINDS.filter((kind) => kinds.has(kind));
      return subjects.map((subject) => ({ about: { ...about, subject, baseline: baseline! }, kinds }));
    });
    return pairs
      .map(({ about, kinds }) => ({
        ...about,
        ...compareSpeeds(kinds.get(about.subject)!, kinds.get(about.baseline)!, pairs.length),
      }))
      .sort((a, b) => b.bytes - a.bytes);
  }
}
