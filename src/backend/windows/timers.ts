import { callWindows } from './calls.js';

const OWN_PROCESS = -1;
const POWER_THROTTLING = 4;
/** A `PROCESS_POWER_THROTTLING_STATE` that turns `IGNORE_TIMER_RESOLUTION` off. */
const KEEP_RESOLUTION = Uint32Array.of(1, 4, 0);
const IDLE_MS = 1000;

let idle: NodeJS.Timeout | undefined;

/**
 * Call it before a short timed wait. Windows ends one at its next tick, up to 15.6 ms late, unless the process has asked
 * for finer ticks. Those cost power, so they are given up after a second without a call.
 */
export function needFineTimers(): void {
  if (process.platform !== 'win32' || idle?.refresh()) return;
  // Or Windows 11 ignores the request while the console is hidden. Windows 10 refuses this, and has no need of it.
  callWindows('SetProcessInformation', OWN_PROCESS, POWER_THROTTLING, KEEP_RESOLUTION, KEEP_RESOLUTION.byteLength);
  callWindows('timeBeginPeriod', 1);
  idle = setTimeout(() => {
    idle = undefined;
    callWindows('timeEndPeriod', 1);
  }, IDLE_MS).unref();
}
