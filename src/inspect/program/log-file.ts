// Reads the log of one watched process, whose layout is in native/cuda/log.h. Times are seconds from the log's start.
import { open } from 'node:fs/promises';
import { unsupported } from '../../core/errors.js';
import { formatSize, GiB } from '../../core/size.js';
import { badFile, damaged, withIo } from '../../formats/file-errors.js';
import { KINDS, type Kind } from '../profile/log.js';

export const LOG_ENDING = '.pinlane';
export const LEDGER_LINES = ['live', 'cached', 'plans', 'libraries', 'context', 'pinlane', 'unexplained'] as const;
export type LedgerLine = (typeof LEDGER_LINES)[number];
const MEMORIES = ['', 'ordinary', 'allocated pinned', 'registered', 'managed', 'device', 'peer'] as const;
export type MemoryKind = (typeof MEMORIES)[number];
const MOMENTS = ['now', 'peak', 'end', 'failure'] as const;
export type Moment = (typeof MOMENTS)[number];
const FIGURES = ['none', 'process', 'card', 'paged'] as const;
const REFUSERS = ['driver', 'budget', 'framework'] as const;
const DEVICE_TIMES = ['no CUPTI', 'timed', 'refused', 'yielded'] as const;
const TYPES = 'padding text note module frame stack pythonLine owner block call work ledger'.split(' ');
type RecordType = 'note' | 'owner' | 'block' | 'call' | 'work' | 'ledger';

const MAGIC = 'pinlane\0';
const VERSION = 1;
const CARDS = { start: 136, bytes: 472, count: 16 };
const HEADER_BYTES = CARDS.start + CARDS.count * CARDS.bytes;
const EXCESS_BYTES = 16;
const LEDGER_BYTES = 80;
const LARGEST_LOG = 1.5 * GiB;

export interface LoggedLedger {
  time: number;
  lines: number[];
  pinned: number;
  releasable: number;
}

export interface LoggedCard {
  ordinal: number;
  busId: string;
  name: string;
  total: number;
  /** Where the figure comes from that the lines add up to. */
  figure: (typeof FIGURES)[number];
  driverPid: number;
  /** By how much the card was oversubscribed, where the system pages its memory out. */
  excess: { now: number; most: number };
  mostLive: number;
  cachedPlans: number;
  failure: { count: number; bytes: number; site: number; refusedBy: (typeof REFUSERS)[number] };
  at: Partial<Record<Moment, LoggedLedger>>;
}

export interface LoggedOwner {
  card: number;
  line: LedgerLine;
  memory: MemoryKind;
  /** Whether its blocks are those of a framework's pool. */
  pooled: boolean;
  site: number;
  library: string;
  at: Record<Moment, { bytes: number; count: number }>;
}

export interface LoggedBlock {
  owner: number;
  bytes: number;
  made: number;
  /** Null when it was never freed. */
  freed: number | null;
  wentWithContext: boolean;
}

/** What a call and the work that it queued both have. */
interface LoggedEvent {
  kind: Kind;
  card: number;
  from: MemoryKind;
  to: MemoryKind;
  name: string;
  correlation: number;
  start: number;
  end: number;
  bytes: number;
}

export interface LoggedCall extends LoggedEvent {
  kernel: string;
  site: number;
  status: number;
  blocking: boolean;
  captured: boolean;
}

export interface LoggedWork extends LoggedEvent {
  stream: number;
  channel: string;
}

export interface LoggedFrame {
  module: { path: string; bytes: number; modified: number };
  symbol: string;
  address: number;
}

/** A process can name things as it likes, and control characters would drive a terminal. */
const printable = (text: string): string => text.replace(/\p{Cc}/gu, '?');

export class ProcessLog {
  readonly pid: number;
  /** When the log began, in seconds since 1970. */
  readonly epoch: number;
  /** Null unless the process exited in order. */
  readonly ended: number | null;
  readonly tracing: boolean;
  readonly deviceTimes: (typeof DEVICE_TIMES)[number];
  readonly budget: number | null;
  /** Events that were only counted. */
  readonly dropped: number;
  /** Whether the file lacks records that the process had. */
  readonly cut: boolean;
  readonly carried: { copies: number; bytes: number; seconds: number; secondsAlone: number };
  readonly command: string[];
  readonly host: string;
  readonly rank: string;
  readonly language: string;
  readonly cards: LoggedCard[];
  /** Where each record of a type starts, in the order of writing. */
  readonly records: Record<RecordType, number[]> = { note: [], owner: [], block: [], call: [], work: [], ledger: [] };
  private readonly texts = new Map<number, string>();

  /** Undefined for a log whose process has not written its header yet. `most` bytes are enough for the ledgers. */
  static async read(path: string, most = Infinity): Promise<ProcessLog | undefined> {
    const bytes = await withIo('read', path, async () => {
      await using file = await open(path);
      const size = Math.min((await file.stat()).size, most);
      if (size > LARGEST_LOG) throw badFile(path, `a log has ${formatSize(LARGEST_LOG)} at most, so this is none.`);
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size, 0);
      return buffer.subarray(0, bytesRead);
    });
    if (bytes.subarray(0, MAGIC.length).every((byte) => byte === 0)) return undefined;
    if (bytes.toString('latin1', 0, MAGIC.length) !== MAGIC) throw badFile(path, 'it is no log of pinlane profile.');
    if (bytes.length < HEADER_BYTES) throw damaged(path, 'it ends within its header');
    const version = bytes.readUInt32LE(8);
    if (version > VERSION) throw unsupported(`${path} is a log of version ${version}. Update pinlane to read it.`);
    return new ProcessLog(path, bytes);
  }

  private constructor(
    readonly path: string,
    private readonly bytes: Buffer,
  ) {
    const length = this.integer(16);
    const whole = this.index(Math.max(bytes.readUInt32LE(12), HEADER_BYTES), Math.min(length, bytes.length));
    this.pid = this.integer(24);
    this.epoch = this.integer(32) / 1e6;
    this.ended = this.time(40) || null;
    this.tracing = this.integer(48) !== 0;
    this.deviceTimes = DEVICE_TIMES[this.integer(56)] ?? 'refused';
    this.budget = this.integer(64) || null;
    this.dropped = this.integer(72);
    this.cut = this.integer(80) !== 0 || whole < length;
    const [copies, carried] = [this.integer(88), this.integer(96)];
    this.carried = { copies, bytes: carried, seconds: this.time(104), secondsAlone: this.time(112) };
    this.command = this.rawText(this.word(120)).replace(/\0$/, '').split('\0').map(printable);
    [this.host, this.rank, this.language] = [this.text(124), this.text(128), this.text(132)];
    this.cards = Array.from({ length: CARDS.count }, (_, ordinal) => this.card(ordinal)).filter(({ busId }) => busId);
  }

  /** Returns where the last whole record ends. Types that a later release adds are passed over. */
  private index(start: number, end: number): number {
    let at = start;
    for (let size; at + 8 <= end && (size = 8 * this.bytes.readUInt16LE(at + 2)) > 0 && at + size <= end; at += size) {
      (this.records[this.typeAt(at) as RecordType] as number[] | undefined)?.push(at);
    }
    return at;
  }

  // Whatever a damaged record points to, these give a number.
  private word(at: number): number {
    return at + 4 <= this.bytes.length ? this.bytes.readUInt32LE(at) : 0;
  }

  private byte(at: number): number {
    return this.bytes[at] ?? 0;
  }

  private integer(at: number): number {
    return (this.word(at + 4) | 0) * 2 ** 32 + this.word(at);
  }

  private time(at: number): number {
    return this.integer(at) / 1e9;
  }

  private typeAt(at: number): string | undefined {
    return at > 0 ? TYPES[this.word(at) & 0xffff] : undefined;
  }

  private rawText(at: number): string {
    return this.typeAt(at) === 'text'
      ? this.bytes.toString('utf8', at + 8, at + 8 + Math.min(this.word(at + 4), 4096))
      : '';
  }

  /** The text that the reference at `at` names. */
  private text(at: number): string {
    const reference = this.word(at);
    let text = this.texts.get(reference);
    if (text === undefined) this.texts.set(reference, (text = printable(this.rawText(reference))));
    return text;
  }

  private memory(at: number): MemoryKind {
    return MEMORIES[this.byte(at)] ?? '';
  }

  private ledgerAt(at: number): LoggedLedger {
    const lines = LEDGER_LINES.map((_, line) => this.integer(at + 8 + 8 * line));
    return { time: this.time(at), lines, pinned: this.integer(at + 64), releasable: this.integer(at + 72) };
  }

  private card(ordinal: number): LoggedCard {
    const at = CARDS.start + ordinal * CARDS.bytes;
    const fixedText = (from: number, to: number): string =>
      printable(this.bytes.toString('utf8', at + from, at + to).split('\0')[0]!);
    const moments = MOMENTS.map((moment, index) => [moment, this.ledgerAt(at + 152 + index * LEDGER_BYTES)] as const);
    // The first logs have no such fields.
    const excess = (field: number): number =>
      this.word(12) > HEADER_BYTES ? this.integer(HEADER_BYTES + ordinal * EXCESS_BYTES + 8 * field) : 0;
    return {
      ordinal,
      busId: fixedText(0, 16),
      name: fixedText(16, 80),
      total: this.integer(at + 80),
      figure: FIGURES[this.integer(at + 88)] ?? 'none',
      driverPid: this.integer(at + 96),
      excess: { now: excess(0), most: excess(1) },
      mostLive: this.integer(at + 104),
      cachedPlans: this.integer(at + 112),
      failure: {
        count: this.integer(at + 120),
        bytes: this.integer(at + 128),
        site: this.word(at + 136),
        refusedBy: REFUSERS[this.integer(at + 144)] ?? 'driver',
      },
      at: Object.fromEntries(moments.filter(([, { time }]) => time > 0)),
    };
  }

  note(at: number): string {
    return this.text(at + 4);
  }

  ledger(at: number): LoggedLedger {
    return this.ledgerAt(at + 8);
  }

  ledgersOf({ ordinal }: LoggedCard): number[] {
    return this.records.ledger.filter((at) => this.word(at + 4) === ordinal);
  }

  owner(at: number): LoggedOwner {
    const holdings = MOMENTS.map((moment, index) => [
      moment,
      { bytes: this.integer(at + 16 + 16 * index), count: this.integer(at + 24 + 16 * index) },
    ]);
    return {
      card: this.byte(at + 4),
      line: LEDGER_LINES[this.byte(at + 5)] ?? 'live',
      memory: this.memory(at + 6),
      pooled: this.byte(at + 7) !== 0,
      site: this.word(at + 8),
      library: this.text(at + 12),
      at: Object.fromEntries(holdings) as LoggedOwner['at'],
    };
  }

  block(at: number): LoggedBlock {
    const freed = this.time(at + 24);
    return {
      owner: this.word(at + 4),
      bytes: this.integer(at + 8),
      made: this.time(at + 16),
      freed: Math.abs(freed) || null,
      wentWithContext: freed < 0,
    };
  }

  call(at: number): LoggedCall {
    const flags = this.byte(at + 30);
    return {
      kind: KINDS[this.byte(at + 4)] ?? 'upkeep',
      card: this.byte(at + 5),
      from: this.memory(at + 6),
      to: this.memory(at + 7),
      name: this.text(at + 8),
      kernel: this.text(at + 12),
      site: this.word(at + 16),
      correlation: this.word(at + 24),
      status: this.word(at + 28) & 0xffff,
      blocking: (flags & 1) !== 0,
      captured: (flags & 2) !== 0,
      start: this.time(at + 32),
      end: this.time(at + 40),
      bytes: this.integer(at + 48),
    };
  }

  work(at: number): LoggedWork {
    const channelType = ['', 'compute', 'copy'][this.byte(at + 22)];
    return {
      kind: KINDS[this.byte(at + 4)] ?? 'kernel',
      card: this.byte(at + 5),
      from: this.memory(at + 6),
      to: this.memory(at + 7),
      name: this.text(at + 8),
      correlation: this.word(at + 12),
      stream: this.word(at + 16),
      channel: channelType ? `${channelType} channel ${this.word(at + 20) & 0xffff}` : '',
      start: this.time(at + 24),
      end: this.time(at + 32),
      bytes: this.integer(at + 40),
    };
  }

  /** `file:line` for Python; else the frames of compiled code, innermost first. */
  site(at: number): string | LoggedFrame[] {
    if (this.typeAt(at) === 'pythonLine') return `${this.text(at + 4)}:${this.word(at + 8)}`;
    const count = this.typeAt(at) === 'stack' ? Math.min(this.word(at + 4), 256) : 0;
    return Array.from({ length: count }, (_, index) => {
      const frame = this.word(at + 8 + 4 * index);
      const file = this.word(frame + 4);
      const module = { path: this.text(file + 4), bytes: this.integer(file + 8), modified: this.integer(file + 16) };
      return { module, symbol: this.text(frame + 8), address: this.integer(frame + 16) };
    });
  }
}
