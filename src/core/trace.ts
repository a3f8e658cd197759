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

/** Runs `work` now, and gives its events to a line of the user's that was kept earlier. */
export type AtLine = <Result>(work: () => Result) => Result;

export interface TraceSink {
  opened(device: object, description: TracedDevice): void;
  record(event: TraceEvent): void;
  keepLine?(): AtLine;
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

const untraced: AtLine = (work) => work();

/** For work that a call leaves for later, when its caller is on no stack any more. */
export function keepLine(): AtLine {
  return tracer?.keepLine?.() ?? untraced;
}

/** The time, read only when someone listens. */
export function traceClock(): number {
  return tracer ? performance.now() : 0;
}

/** Milliseconds on a clock that all threads share, which that of `performance.now()` need not be. */
export function sharedClock(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}

/** From the first start to the last end of what threads timed on `sharedClock`. */
export function spanOfThreads(shares: readonly Interval[]): Interval {
  const offset = performance.now() - sharedClock();
  return {
    start: offset + Math.min(...shares.map(({ start }) => start)),
    end: offset + Math.max(...shares.map(({ end }) => end)),
  };
}
