// A stand-in for the CUDA driver and NVML, for tests only: it enforces their rules, finishes queued work late,
// and interprets the PTX that it is given. Its sources are in test/driver-double.
import koffi from 'koffi';
import { buildDriver, missingForBuild } from '../driver-double/build.js';

/** Under Wine there is no compiler, so the test that starts Windows' Node names the library. */
let built = process.env.PINLANE_TEST_DOUBLE;

/** The `skip` option of a test that uses the double. */
export const withoutDriverDouble = !built && missingForBuild();

const PEER_MODES = ['none', 'works', 'zeros'] as const;

/** Sizes are bytes. The caps and shares may change at any time; set the rest before a context exists. */
export interface DoubleSettings {
  /** From 0 to 8; 1 by default. */
  devices?: number;
  /** Of each card; 8 GB by default, backed only where it is used. */
  memory?: number;
  /** What a context takes from its card; 100 MiB by default. */
  contextCost?: number;
  /** What another process holds on each card. */
  otherProcess?: number;
  /** What NVML adds to this process's id, as it seems to in a container. */
  pidOffset?: number;
  pinnedCap?: number;
  /** As under Windows' display driver: NVML knows no process's share, and a full card is paged out up to its size again. */
  wddm?: boolean;
  /** A faulty card: each copy changes its last byte. */
  garbles?: boolean;
  /** 12040 by default. */
  driverVersion?: number;
  /** What the cards report, such as 70 for 7.0; 75 by default. */
  computeCapability?: number;
  /** How often a query says "not ready" before the work runs; 2 by default. */
  lateQueries?: number;
  /** True by default. */
  virtualMemory?: boolean;
  /** Whether kernels can reach ordinary host memory; false by default. */
  pageableAccess?: boolean;
  /** With `zeros`, peer access is reported and every copy between cards delivers zeros. `works` by default. */
  peer?: (typeof PEER_MODES)[number];
  /** Print violations, and the reason for each refused call, on standard error. */
  verbose?: boolean;
  /** The arguments of `failCall`. */
  fail?: Parameters<DriverDouble['failCall']>;
}

/** Calls go by their names without a suffix such as `_v2`. */
export interface DriverDouble {
  /** The library's path. */
  readonly library: string;
  configure(settings: DoubleSettings): void;
  /**
   * Lets `afterCalls` calls of `name` (or of `'any'`) pass, then fails the next `times`. A sticky status kills the
   * current context. With `'any'`, NVML gives the nearest status of its own.
   */
  failCall(name: string, afterCalls: number, status: number, times?: number): void;
  /** The call that a planned failure last hit, if one has. */
  failedCall(): string | undefined;
  /** Queries say "not ready" until `release`. Calls that wait still run the work. */
  hold(): void;
  release(): void;
  /** Of all calls when no name is given. */
  callCount(name?: string): number;
  /** The last 65536 calls, oldest first. */
  calls(): string[];
  /** Rule breaks that a real driver would not report at the call. A kernel's show once it has run. */
  violations(): string[];
  /** Why calls were refused with a status. */
  refusals(): string[];
  /** Counts by kind of what is alive, or was when its context went; `{}` when all is clean. */
  leaks(): Record<string, number>;
  /** Drops every object, record and setting. Initialisation and threads' current contexts stay. */
  reset(): void;
}

export function settingLines({ peer, fail, ...numbers }: DoubleSettings): string[] {
  const lines = Object.entries({ ...numbers, peer: peer && PEER_MODES.indexOf(peer) })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${Number(value)}`);
  if (!fail) return lines;
  const [name, afterCalls, status, times = 1] = fail;
  return [...lines, `fail=${name} ${afterCalls} ${status} ${Math.min(times, Number.MAX_SAFE_INTEGER)}`];
}

function build(): string {
  return (built ??= buildDriver());
}

/** The variables that put a child process on the double. It prints its violations on standard error. */
export function driverDoubleEnv(settings: DoubleSettings = {}): Record<string, string> {
  const library = build();
  return {
    PINLANE_CUDA_LIBRARY: library,
    PINLANE_NVML_LIBRARY: library,
    PINLANE_DOUBLE: settingLines(settings).join('\n'),
  };
}

function loadControls(): DriverDouble {
  Object.assign(process.env, driverDoubleEnv());
  const library = build();
  const native = koffi.load(library);
  const configure = native.func('bool double_configure(const char *)');
  const callCount = native.func('int64_t double_call_count(const char *)');
  const failedCall = native.func('const char *double_failed_call()');
  const send = (...lines: string[]): void => {
    if (!configure(lines.join('\n'))) throw new Error(`The driver test double refused: ${lines.join(', ')}`);
  };
  const listFrom = (name: string): (() => string[]) => {
    const read = native.func(`const char *double_${name}()`);
    return () => (read() as string).split('\n').slice(0, -1);
  };
  const leaks = listFrom('leaks');
  native.func('void double_watch()')();
  return {
    library,
    configure: (settings) => send(...settingLines(settings)),
    failCall: (...fail) => send(...settingLines({ fail })),
    failedCall: () => failedCall() ?? undefined,
    hold: () => send('held=1'),
    release: () => send('held=0'),
    callCount: (name = 'any') => Number(callCount(name)),
    calls: listFrom('calls'),
    violations: listFrom('violations'),
    refusals: listFrom('refusals'),
    leaks: () => Object.fromEntries(leaks().map((line) => [line.split(' ')[0], Number(line.split(' ')[1])])),
    reset: native.func('void double_reset()'),
  };
}

let controls: DriverDouble | undefined;

/** Puts this process on the double. Call it before the CUDA back end first loads its libraries. */
export function useDriverDouble(settings: DoubleSettings = {}): DriverDouble {
  controls ??= loadControls();
  controls.configure(settings);
  return controls;
}
