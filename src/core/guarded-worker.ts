// Node aborts the whole process if it ends a worker while that loads or sets up the native addon. So a worker is not
// ended before it has started, or in the middle of `undisturbed` work.
import { setTimeout as sleep } from 'node:timers/promises';
import { getEnvironmentData, setEnvironmentData, Worker, type WorkerOptions } from 'node:worker_threads';

const [STARTING, BUSY, AT_REST, ENDING] = [0, 1, 2, 3];
const STATE_KEY = 'pinlane worker state';
/** A worker that failed to start never says so. */
const LONGEST_WAIT_MS = 5000;

const ownState = getEnvironmentData(STATE_KEY) as Int32Array | undefined;
const states = new Set<Int32Array>();

/** False while the worker is starting or busy. */
function markEnding(state: Int32Array): boolean {
  const before = Atomics.compareExchange(state, 0, AT_REST, ENDING);
  return before !== STARTING && before !== BUSY;
}

function settleAll(): void {
  const deadline = performance.now() + LONGEST_WAIT_MS;
  for (const state of states) {
    while (!markEnding(state) && performance.now() < deadline) Atomics.wait(state, 0, Atomics.load(state, 0), 1);
  }
}

/** Its script calls `announceStart` once its imports have loaded. */
export class GuardedWorker extends Worker {
  private readonly state: Int32Array;

  constructor(script: URL, options: WorkerOptions) {
    const state = new Int32Array(new SharedArrayBuffer(4));
    setEnvironmentData(STATE_KEY, state);
    super(script, options);
    this.state = state;
    if (states.add(state).size === 1) process.on('exit', settleAll);
    this.once('exit', () => {
      if (states.delete(state) && states.size === 0) process.off('exit', settleAll);
    });
  }

  /** It needs no turn of the event loop to become true. */
  get hasStarted(): boolean {
    return Atomics.load(this.state, 0) !== STARTING;
  }

  override async terminate(): Promise<number> {
    const deadline = performance.now() + LONGEST_WAIT_MS;
    while (states.has(this.state) && !markEnding(this.state) && performance.now() < deadline) await sleep(1);
    return super.terminate();
  }
}

export function announceStart(): void {
  Atomics.store(ownState!, 0, AT_REST);
}

/** In a worker. The work is left out if the worker is about to be ended. */
export async function undisturbed(work: () => Promise<void> | void): Promise<void> {
  if (Atomics.compareExchange(ownState!, 0, AT_REST, BUSY) === ENDING) return;
  try {
    await work();
  } finally {
    Atomics.store(ownState!, 0, AT_REST);
  }
}
