// The log that a profiled process writes as it runs, so that even a crash leaves one: two files of rows of doubles,
// and the texts that they refer to by number, one JSON string a line.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const KINDS = ['allocate', 'free', 'copy', 'kernel', 'wait', 'upkeep'] as const;
export type Kind = (typeof KINDS)[number];

export const LINES = ['live', 'cached', 'plans', 'workspace', 'pinned'] as const;

/**
 * The columns of an event, whose id is its row. `subject` is the id of an allocation, or -1: the one that a free ends,
 * that an allocation in place replaces, or that a kernel could have consumed. The ledger's `LINES` come last.
 */
export const COLUMN = {
  kind: 0,
  call: 1,
  device: 2,
  site: 3,
  start: 4,
  end: 5,
  bytes: 6,
  array: 7,
  policy: 8,
  reason: 9,
  stream: 10,
  subject: 11,
  lines: 12,
} as const;
export const EVENT_WIDTH = COLUMN.lines + LINES.length;

/** A note is one of these, then an event's id and two values. */
export const NOTE = { uses: 0, ran: 1, opened: 2, exited: 3, dropped: 4 } as const;
export const NOTE_WIDTH = 4;

/** `heard` appears when the process has seen a signal, and so is not stuck. */
export const FILES = {
  events: 'events',
  notes: 'notes',
  texts: 'texts',
  /** There once the script has had a signal. It names the signal if that ended the script. */
  heard: 'heard',
  /** On Windows, which cannot send a signal to one process, this names one for the script to give itself. */
  sent: 'sent',
} as const;

/** Names the folder of the log in a process that is to be profiled. */
export const FOLDER_VARIABLE = 'PINLANE_PROFILE_FOLDER';

export function readIfPresent(folder: string, name: string): Buffer {
  const path = join(folder, name);
  return existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
}

/** A killed process can leave half a row. */
function wholeRows(bytes: Buffer, width: number): Float64Array {
  const length = Math.floor(bytes.length / 8 / width) * width;
  const aligned = bytes.byteOffset % 8 === 0 ? bytes : Uint8Array.from(bytes);
  return new Float64Array(aligned.buffer, aligned.byteOffset, length);
}

/** A log, with its notes worked in. Times are milliseconds on the clock of the process that wrote it. */
export class Log {
  readonly count: number;
  /** When each event's work ran; NaN where there was none, or it did not end. */
  readonly ranFrom: Float64Array;
  readonly ranTo: Float64Array;
  /** For an allocation, the last event that used it, and when the last of that work ended. */
  readonly lastUser: Int32Array;
  readonly busyUntil: Float64Array;
  /** For an event, the first allocation that it used, or -1. */
  readonly firstUsed: Int32Array;
  /** From the opening of the first device to the end of the process. */
  readonly start: number = Infinity;
  readonly end: number = 0;
  /** Whether the process ended in a way that let it write everything. */
  readonly closed: boolean = false;
  readonly dropped: number = 0;

  static read(folder: string): Log {
    const lines = readIfPresent(folder, FILES.texts).toString().split('\n').slice(0, -1);
    return new Log(
      wholeRows(readIfPresent(folder, FILES.events), EVENT_WIDTH),
      wholeRows(readIfPresent(folder, FILES.notes), NOTE_WIDTH),
      ['', ...lines.map((line) => JSON.parse(line) as string)],
    );
  }

  /** `callerOf` names the process that made an event, where there are several. */
  constructor(
    private readonly events: Float64Array,
    notes: Float64Array,
    readonly texts: readonly string[],
    readonly callerOf: (id: number) => string = () => '',
  ) {
    const count = (this.count = events.length / EVENT_WIDTH);
    this.ranFrom = new Float64Array(count).fill(NaN);
    this.ranTo = new Float64Array(count).fill(NaN);
    this.lastUser = new Int32Array(count).fill(-1);
    this.firstUsed = new Int32Array(count).fill(-1);
    this.busyUntil = new Float64Array(count);
    for (let at = 0; at < notes.length; at += NOTE_WIDTH) {
      const [type, id, value] = [notes[at]!, notes[at + 1]!, notes[at + 2]!];
      if (type === NOTE.ran) [this.ranFrom[id], this.ranTo[id]] = [value, notes[at + 3]!];
      if (type === NOTE.opened) this.start = Math.min(this.start, value);
      if (type === NOTE.exited) [this.end, this.closed] = [value, true];
      if (type === NOTE.dropped) this.dropped = value;
    }
    for (let at = 0; at < notes.length; at += NOTE_WIDTH) {
      if (notes[at] !== NOTE.uses) continue;
      const [id, allocation] = [notes[at + 1]!, notes[at + 2]!];
      this.lastUser[allocation] = id;
      this.busyUntil[allocation] = Math.max(this.busyUntil[allocation]!, this.ranTo[id] || 0);
      if (this.firstUsed[id] === -1) this.firstUsed[id] = allocation;
    }
    let lastActivity = 0;
    for (let id = 0; id < count; id++) {
      this.start = Math.min(this.start, this.value(id, 'start'));
      lastActivity = Math.max(lastActivity, this.value(id, 'end'), this.ranTo[id] || 0);
    }
    // Past the last event of a log that is full, nothing says that the devices were idle.
    this.end = this.dropped > 0 ? lastActivity : Math.max(this.end, lastActivity);
    this.start = Math.min(this.start, this.end);
  }

  value(id: number, column: keyof typeof COLUMN): number {
    return this.events[id * EVENT_WIDTH + COLUMN[column]]!;
  }

  text(id: number, column: 'call' | 'device' | 'site' | 'array' | 'policy' | 'reason' | 'stream'): string {
    return this.texts[this.value(id, column)] ?? '';
  }

  kind(id: number): Kind {
    return KINDS[this.events[id * EVENT_WIDTH]!]!;
  }

  /** The ledger just after an event, in the order of `LINES`. */
  line(id: number, index: number): number {
    return this.events[id * EVENT_WIDTH + COLUMN.lines + index]!;
  }

  /** Whether the event's work kept a device busy, and is known to have ended. */
  worked(id: number): boolean {
    return this.value(id, 'stream') !== 0 && !Number.isNaN(this.ranTo[id]);
  }

  /** The array that an event allocates, frees or first uses. */
  arrayOf(id: number): string {
    const kind = this.kind(id);
    const allocation = kind === 'allocate' ? id : kind === 'free' ? this.value(id, 'subject') : this.firstUsed[id]!;
    return allocation < 0 ? '' : this.text(allocation, 'array');
  }

  /** Milliseconds that the caller spent in the call, or waiting for it. */
  inCall(id: number): number {
    return (
      (this.kind(id) === 'wait' ? this.ranTo[id] || this.value(id, 'end') : this.value(id, 'end')) -
      this.value(id, 'start')
    );
  }

  /** From the end of the call to the start of its work. */
  inQueue(id: number): number {
    return this.worked(id) ? Math.max(0, this.ranFrom[id]! - this.value(id, 'end')) : 0;
  }

  onDevice(id: number): number {
    return this.worked(id) ? this.ranTo[id]! - this.ranFrom[id]! : 0;
  }

  /** How long queued work still used a block after its free. */
  deferredBy(id: number): number {
    if (this.kind(id) !== 'free') return 0;
    return Math.max(0, (this.busyUntil[this.value(id, 'subject')] ?? 0) - this.value(id, 'end'));
  }
}
