// A job is host-side work cut into units, which any thread can take. Its state is shared memory, so that it ends
// without the event loop.
import type { Address } from '../backend/address.js';
import { useLane } from '../backend/lane.js';
import type { Direction, Lane, LaneHandle } from '../backend/link.js';
import { moveBytes } from '../backend/os.js';
import { needFineTimers } from '../backend/windows/timers.js';
import { MiB } from '../core/size.js';

/** Lanes that threads claim one at a time. Lane i owns two chunks from `address + 2 * i * chunkBytes`. */
export interface SharedRing {
  readonly address: Address;
  readonly chunkBytes: number;
  readonly lanes: readonly LaneHandle[];
  readonly claimed: Int32Array;
}

export type Method =
  | { readonly kind: 'move' }
  | { readonly kind: 'staged'; readonly direction: Direction; readonly ring: SharedRing }
  /** Straight to the driver, cut at `edges`: the offsets where the host memory's pinning changes. */
  | { readonly kind: 'driver'; readonly direction: Direction; readonly ring: SharedRing; readonly edges: number[] };

export interface Job {
  readonly method: Method;
  readonly target: Address;
  readonly source: Address;
  readonly bytes: number;
  readonly unitBytes: number;
  readonly state: Int32Array;
}

export const STATE = { taken: 0, done: 1, cancelled: 2, failure: 3, length: 4 } as const;
/** The `failure` of a unit that threw something other than a driver status. */
export const UNKNOWN_FAILURE = 999;

export function unitCount({ bytes, unitBytes }: Job): number {
  return Math.ceil(bytes / unitBytes);
}

interface Unit {
  readonly target: Address;
  readonly source: Address;
  readonly bytes: number;
}

/** The driver starts about one copy in 20 µs, from all threads together, so shorter ones leave the link idle. */
const SHORTEST_STEP = MiB;

/** Two chunks take turns, so that the thread fills or empties one while the link carries the other. */
function stage(lane: Lane, direction: Direction, unit: Unit, chunks: Address, chunkBytes: number): void {
  const step = Math.min(chunkBytes, Math.max(SHORTEST_STEP, Math.ceil(unit.bytes / 256) * 64));
  const count = Math.ceil(unit.bytes / step);
  const chunk = (index: number): Address => chunks + (index % 2) * chunkBytes;
  const size = (index: number): number => Math.min(step, unit.bytes - index * step);
  for (let index = 0; index <= count; index++) {
    if (direction === 'upload' && index < count) {
      if (index >= 2) lane.waitFor(index % 2);
      moveBytes(chunk(index), unit.source + index * step, size(index));
      lane.copy(direction, unit.target + index * step, chunk(index), size(index));
      if (index + 2 < count) lane.mark(index % 2);
    } else if (direction === 'download') {
      if (index < count) {
        lane.copy(direction, chunk(index), unit.source + index * step, size(index));
        lane.mark(index % 2);
      }
      if (index === 0) continue;
      lane.waitFor((index - 1) % 2);
      moveBytes(unit.target + (index - 1) * step, chunk(index - 1), size(index - 1));
    }
  }
}

/** Returns 0, or the status of a failure. */
function runUnit({ method, target, source, bytes, unitBytes }: Job, index: number, laneIndex: number): number {
  const start = index * unitBytes;
  const end = Math.min(bytes, start + unitBytes);
  const unit = { target: target + start, source: source + start, bytes: end - start };
  if (method.kind === 'move') {
    moveBytes(unit.target, unit.source, unit.bytes);
    return 0;
  }
  const { ring, direction } = method;
  return useLane(ring.lanes[laneIndex]!, (lane) => {
    if (method.kind === 'staged') {
      stage(lane, direction, unit, ring.address + 2 * laneIndex * ring.chunkBytes, ring.chunkBytes);
      return;
    }
    let from = start;
    for (const to of [...method.edges.filter((edge) => edge > start && edge < end), end]) {
      lane.copy(direction, target + from, source + from, to - from);
      from = to;
    }
  });
}

/** A free lane, `preferred` if possible, so that a thread finds its chunks in its own cache; -1 when all are taken. */
function claimLane({ claimed, lanes }: SharedRing, preferred: number): number {
  for (let tried = 0; tried < lanes.length; tried++) {
    const lane = (preferred + tried) % lanes.length;
    if (Atomics.compareExchange(claimed, lane, 0, 1) === 0) return lane;
  }
  return -1;
}

/** Does one unit on this thread. `exhausted` means that every unit has been taken; `busy` that no lane was free. */
export function workOn(job: Job, threadIndex: number): 'worked' | 'busy' | 'exhausted' {
  const { state, method } = job;
  const units = unitCount(job);
  if (Atomics.load(state, STATE.taken) >= units) return 'exhausted';
  const ring = 'ring' in method ? method.ring : undefined;
  const lane = ring ? claimLane(ring, threadIndex) : 0;
  if (lane < 0) return 'busy';
  const index = Atomics.add(state, STATE.taken, 1);
  let failure = 0;
  try {
    if (index < units && Atomics.load(state, STATE.cancelled) === 0) failure = runUnit(job, index, lane);
  } catch {
    failure = UNKNOWN_FAILURE;
  }
  if (failure !== 0) {
    Atomics.compareExchange(state, STATE.failure, 0, failure);
    Atomics.store(state, STATE.cancelled, 1);
  }
  if (ring) Atomics.store(ring.claimed, lane, 0);
  if (index >= units) return 'exhausted';
  if (Atomics.add(state, STATE.done, 1) === units - 1) Atomics.notify(state, STATE.done);
  return 'worked';
}

/** Sleeps until the job ends, for `milliseconds` at most. */
export function napOn({ state }: Job, milliseconds: number): void {
  needFineTimers();
  Atomics.wait(state, STATE.done, Atomics.load(state, STATE.done), milliseconds);
}
