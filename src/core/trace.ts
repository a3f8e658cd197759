// Where the library tells a profiler what it does. The profiler may come from another install of pinlane, so the two
// meet on a global, and these types only ever gain optional fields. Times are those of `performance.now()`.

export const TRACE_SINK = Symbol.for('pinlane.trace.1');

export interface Interval {
  readonly start: number;
  readonly end: number;
}

/** When some work ran; undefined until it has ended. Never blocks or throws. */
export type Timing = () => Interval | undefined;

export interface TraceEvent {
  readonly kind: 'allocate' | 'free' | 'copy' | 'kernel' | 'wait' | 'upkeep';
  readonly call: string;
  /** What `opened` was given. */
  readonly device: object | undefined;
  /** The second event of one call starts when the first ended. */
  readonly startedAt: number;
  /** By default, now. */
  readonly endedAt?: number;
  readonly bytes?: number;
  /** The description of the array that is allocated. */
  readonly array?: string;
  /** An object for each block that is allocated, freed or used; an operation's input comes first. */
  readonly blocks?: readonly object[];
  readonly policy?: string;
  readonly reason?: string;
  /** Whether `consume`, which was not given, would have reused the input's memory. */
  readonly consumable?: boolean;
  readonly stream?: string;
  readonly timing?: Timing | undefined;
}

export interface TracedDevice {
  readonly id: string;
  readonly name: string;
  /** The ledger's lines, which keep changing. */
  readonly lines: Readonly<Record<'live' | 'cached' | 'plans' | 'workspace', number>>;
  readonly pinned: { readonly bytes: number };
  /** The URL of the folder whose stack frames are not the user's. */
  readonly library: string;
}

export interface TraceSink {
  opened(device: object, description: TracedDevice): void;
  record(event: TraceEvent): void;
}

/** The reasons of a `free` that the program never asked for. */
export const UNASKED_FREES = { dropped: 'dropped', closed: "freed by its device's close()" } as const;

export const LIBRARY_FOLDER = new URL('..', import.meta.url).href;

/** Undefined unless the process is being profiled. */
export let tracer = (globalThis as { [TRACE_SINK]?: TraceSink })[TRACE_SINK];

export function setTracer(sink: TraceSink | undefined): void {
  tracer = sink;
  Object.assign(globalThis, { [TRACE_SINK]: sink });
}

/** The time, read only when someone listens. */
export function traceClock(): number {
  return tracer ? performance.now() : 0;
}
