import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { toError } from '../../core/errors.js';
import { bytesOf } from '../../core/host-array.js';
import type { AtLine, Timing, TracedDevice, TraceEvent, TraceSink } from '../../core/trace.js';
import { warnOnce } from '../../core/warning.js';
import { CallSites } from './call-site.js';
import { COLUMN, EVENT_WIDTH, FILES, KINDS, NOTE } from './log.js';

/** The reader holds a whole log, at 136 bytes an event. Later events are only counted. */
const MOST_EVENTS = 2_000_000;
const BUFFERED_EVENTS = 2048;
/** What a killed process can lose. */
const FLUSH_EVERY_MS = 100;
/** How long an exit waits for the times of queued work. */
const EXIT_PATIENCE_MS = 500;

/** Writes a process's trace events to a log. It holds only the last few. */
export class Recorder implements TraceSink {
  private readonly rows = new Float64Array(BUFFERED_EVENTS * EVENT_WIDTH);
  private buffered = 0;
  private count = 0;
  private dropped = 0;
  private notes: number[] = [];
  private newTexts = '';
  private readonly texts = new Map<string, number>([['', 0]]);
  private readonly sites = new CallSites((text) => this.intern(text));
  private readonly devices = new WeakMap<object, { label: number; description: TracedDevice }>();
  private readonly timesOpened = new Map<string, number>();
  /** The event that allocated each block in use, or -1. */
  private readonly allocations = new WeakMap<object, number>();
  private untimed: { id: number; timing: Timing }[] = [];
  private previous = { end: NaN, site: 0 };
  private keptSite: number | undefined;
  private flushedAt = performance.now();
  private state: 'recording' | 'exiting' | 'failed' = 'recording';
  private readonly timer = setInterval(() => this.flush(), FLUSH_EVERY_MS).unref();

  constructor(
    private readonly folder: string,
    private readonly mostEvents = MOST_EVENTS,
  ) {}

  private intern(text = ''): number {
    let id = this.texts.get(text);
    if (id === undefined) {
      this.texts.set(text, (id = this.texts.size));
      this.newTexts += `${JSON.stringify(text)}\n`;
    }
    return id;
  }

  opened(device: object, description: TracedDevice): void {
    const { id, name, library } = description;
    const times = (this.timesOpened.get(id) ?? 0) + 1;
    this.timesOpened.set(id, times);
    this.devices.set(device, { label: this.intern(`${id}${times > 1 ? ` #${times}` : ''} (${name})`), description });
    this.sites.addLibrary(library);
    this.notes.push(NOTE.opened, 0, performance.now(), 0);
  }

  readonly record = (event: TraceEvent): void => {
    if (this.count >= this.mostEvents || this.state === 'failed') {
      this.dropped++;
      return;
    }
    const { startedAt, endedAt = performance.now(), timing } = event;
    const id = this.count++;
    const device = event.device && this.devices.get(event.device);
    const site = startedAt === this.previous.end ? this.previous.site : (this.keptSite ?? this.sites.find(this.record));
    this.previous = { end: event.endedAt ?? NaN, site };
    const { rows } = this;
    const at = this.buffered++ * EVENT_WIDTH;
    rows[at + COLUMN.kind] = KINDS.indexOf(event.kind);
    rows[at + COLUMN.call] = this.intern(event.call);
    rows[at + COLUMN.device] = device?.label ?? this.intern('host');
    rows[at + COLUMN.site] = site;
    rows[at + COLUMN.start] = startedAt;
    rows[at + COLUMN.end] = endedAt;
    rows[at + COLUMN.bytes] = event.bytes ?? 0;
    rows[at + COLUMN.array] = this.intern(event.array);
    rows[at + COLUMN.policy] = this.intern(event.policy);
    rows[at + COLUMN.reason] = this.intern(event.reason);
    rows[at + COLUMN.stream] = this.intern(event.stream);
    rows[at + COLUMN.subject] = this.follow(id, event);
    const { lines, pinned } = device?.description ?? {};
    if (lines && pinned)
      rows.set([lines.live, lines.cached, lines.plans, lines.workspace, pinned.bytes], at + COLUMN.lines);
    else rows.fill(0, at + COLUMN.lines, at + EVENT_WIDTH);
    if (timing) this.untimed.push({ id, timing });
    // The timer cannot fire in a synchronous loop, nor after the exit has begun.
    const overdue = endedAt - this.flushedAt > 2 * FLUSH_EVERY_MS || this.state === 'exiting';
    if (overdue || this.buffered === BUFFERED_EVENTS) this.flush();
  };

  readonly keepLine = (): AtLine => {
    const site = this.sites.find(this.keepLine);
    return (work) => {
      const outer = this.keptSite;
      this.keptSite = site;
      try {
        return work();
      } finally {
        this.keptSite = outer;
      }
    };
  };

  /** Keeps track of which allocation each block belongs to, and returns the event's subject. */
  private follow(id: number, { kind, blocks = [], consumable }: TraceEvent): number {
    const [first] = blocks;
    if (!first) return -1;
    const subject = this.allocations.get(first) ?? -1;
    if (kind === 'allocate' || kind === 'free') {
      this.allocations.set(first, kind === 'allocate' ? id : -1);
      return subject;
    }
    for (const block of blocks) {
      const allocation = this.allocations.get(block) ?? -1;
      if (allocation >= 0) this.notes.push(NOTE.uses, id, allocation, 0);
    }
    return consumable ? subject : -1;
  }

  private collectTimes(): void {
    this.untimed = this.untimed.filter(({ id, timing }) => {
      const interval = timing();
      if (interval) this.notes.push(NOTE.ran, id, interval.start, interval.end);
      return !interval;
    });
  }

  private append(name: string, data: string | Float64Array): void {
    if (data.length > 0) appendFileSync(join(this.folder, name), typeof data === 'string' ? data : bytesOf(data));
  }

  /** A full disk ends the log, and never the user's program. */
  flush(): void {
    if (this.state === 'failed') return;
    this.collectTimes();
    if (this.dropped > 0) this.notes.push(NOTE.dropped, 0, this.dropped, 0);
    try {
      // Texts go first and notes last, so that nothing on disk refers to what is not there yet.
      this.append(FILES.texts, this.newTexts);
      this.append(FILES.events, this.rows.subarray(0, this.buffered * EVENT_WIDTH));
      this.append(FILES.notes, Float64Array.from(this.notes));
    } catch (error) {
      this.state = 'failed';
      warnOnce('profile log', `The profile ends here, as its log cannot be written: ${toError(error).message}`);
    }
    [this.newTexts, this.buffered, this.notes] = ['', 0, []];
    this.flushedAt = performance.now();
  }

  finish(): void {
    clearInterval(this.timer);
    const exitedAt = performance.now();
    do this.collectTimes();
    while (this.untimed.length > 0 && performance.now() - exitedAt < EXIT_PATIENCE_MS);
    this.notes.push(NOTE.exited, 0, exitedAt, 0);
    this.flush();
    if (this.state === 'recording') this.state = 'exiting';
  }
}
