import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers/promises';

/** A frame needs about six turns of the event loop to reach the file. Past this, one turn a frame could take a second. */
const LONG_BLOCK_MS = 100;
const BLOCKED_SHARE = 0.9;
/** The most of a slow caller's time that goes to waiting for the disk. */
const WAITING_SHARE = 0.25;

/** The pipeline runs on the event loop, which a loop over frames would never reach by itself. This lets it. */
export class Breathing {
  private last = performance.eventLoopUtilization();

  /** Milliseconds for which the caller has just kept the event loop from turning, if that was long; otherwise 0. */
  blockedMs(): number {
    const { active, utilization } = performance.eventLoopUtilization(this.last);
    return active > LONG_BLOCK_MS && utilization > BLOCKED_SHARE ? active : 0;
  }

  /** One turn; or, for a caller that is likely to block again, the time to `drain`. */
  async breathe(blockedMs: number, drain: () => Promise<void>): Promise<void> {
    if (blockedMs > 0) {
      let timer: NodeJS.Timeout | undefined;
      await Promise.race([drain(), new Promise((resolve) => (timer = setTimeout(resolve, WAITING_SHARE * blockedMs)))]);
      clearTimeout(timer);
    }
    await setImmediate();
    this.last = performance.eventLoopUtilization();
  }
}
