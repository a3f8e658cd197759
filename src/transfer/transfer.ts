import { ended, endedFence } from '../backend/fence.js';
import { toError } from '../core/errors.js';
import { KiB, MiB } from '../core/size.js';
import { traceClock, tracer } from '../core/trace.js';
import { hostUsage } from './host-usage.js';
import { startPath } from './paths.js';
import { ordinaryBlock, type HostBlock, type PinnedPool } from './pinned-pool.js';
import type { Policy, Route } from './policy.js';
import { offsetEnd } from './port.js';
import { crossingOf, routeOf, type Copy } from './route.js';
import { Task } from './task.js';

/** What a finished copy did. */
export interface CopyResult extends Route {
  bytes: number;
  /** From the call to the end of the copy, with any wait for earlier work. */
  seconds: number;
}

/** A copy that has its place in the order. */
export interface Transfer {
  readonly route: Route;
  readonly task: Task;
  /** Stops what has not been queued on a GPU yet. True when the copy had not begun, and so never will. */
  abandon(reason: Error): boolean;
}

const LARGEST_RELAY_PIECE = 16 * MiB;
const SMALLEST_RELAY_PIECE = 256 * KiB;

function settleRoute(copy: Copy, policy: Policy): Route {
  const route = routeOf(copy, policy);
  const staging = crossingOf(copy)?.gpu.staging;
  if (route.policy !== 'staged' || !staging) return route;
  // Only pinning the ring shows what the driver and the OS allow.
  staging.prepare();
  return routeOf(copy, policy);
}

/** Room for two pieces, pinned if any size can be. */
function allocateRelay(pool: PinnedPool, bytes: number): { block: HostBlock; piece: number } {
  for (let piece = Math.min(bytes, LARGEST_RELAY_PIECE); ; piece = Math.ceil(piece / 4)) {
    const block = pool.allocatePinned(2 * piece);
    if (typeof block !== 'string') return { block, piece };
    if (piece <= SMALLEST_RELAY_PIECE) return { block: ordinaryBlock(2 * piece, block), piece };
  }
}

/** From GPU to GPU through the host. Two buffers take turns, so that one card uploads while the other downloads. */
function relay({ target, source, bytes }: Copy, route: Route): Transfer {
  const pool = source.port!.pinned;
  const { block, piece } = allocateRelay(pool, bytes);
  const legs: Transfer[] = [];
  try {
    for (let offset = 0; offset < bytes; offset += piece) {
      const buffer = { address: block.address + ((offset / piece) % 2) * piece, usage: hostUsage };
      const size = Math.min(piece, bytes - offset);
      legs.push(startTransfer({ target: buffer, source: offsetEnd(source, offset), bytes: size }, 'engine', route));
      legs.push(startTransfer({ target: offsetEnd(target, offset), source: buffer, bytes: size }, 'engine', route));
    }
  } finally {
    pool.release(block);
  }
  const tasks = legs.map(({ task }) => task);
  const task = new Task(tasks, () => endedFence(tasks.find(({ error }) => error)?.error));
  const reason = block.refusal ? `${route.reason}; unpinned, as ${block.refusal}` : route.reason;
  const abandon = (why: Error): boolean => [...tasks, task].map((each) => each.abandon(why)).every(Boolean);
  return { route: { ...route, reason }, task, abandon };
}

/** Keeps an unfinished copy on record, moving, and its typed arrays alive. */
function track(copy: Copy, task: Task): void {
  for (const end of [copy.source, copy.target]) {
    end.usage.record(end.address, copy.bytes, end === copy.target, task);
    // A CPU device's array can share a page with pinned memory, which must then stay pinned.
    if (end.port && !end.port.gpu) hostUsage.record(end.address, copy.bytes, false, task);
    end.port?.copies.add(task);
  }
  void ended(task).then(() => [copy.source, copy.target].forEach(({ port }) => port?.copies.delete(task)));
}

function trace(copy: Copy, route: Route, task: Task, startedAt: number): void {
  const { target, source, bytes } = copy;
  const direction = crossingOf(copy)?.direction;
  const call = direction ?? (!target.port === !source.port ? 'copy' : target.port ? 'upload' : 'download');
  const queue = direction ?? (route.policy === 'engine' ? 'compute' : 'upload');
  tracer?.record({
    kind: 'copy',
    call,
    device: (direction === 'download' ? source.port : (target.port ?? source.port))?.backend,
    startedAt,
    bytes,
    blocks: [source.usage, target.usage],
    policy: route.policy,
    reason: route.reason,
    stream: task.onHost ? `${call} threads` : queue,
    timing: task.timing,
  });
}

/**
 * Puts a copy in the order, after the work that its data needs. It never blocks on that work. `partOf` is the route of
 * the larger copy that this is a leg of.
 */
export function startTransfer(copy: Copy, policy: Policy, partOf?: Route): Transfer {
  const startedAt = traceClock();
  const { target, source, bytes } = copy;
  const route = settleRoute(copy, policy);
  if (route.policy === 'staged' && !crossingOf(copy) && bytes > 0) return relay(copy, route);
  const blockers = [
    ...source.usage.blockers(source.address, bytes, false),
    ...target.usage.blockers(target.address, bytes, true),
  ];
  const task = startPath(copy, route.policy, blockers);
  if (!task.poll()) track(copy, task);
  if (tracer) trace(copy, partOf ?? route, task, startedAt);
  return { route, task, abandon: (reason) => task.abandon(reason) };
}

/**
 * Starts a copy at once, and settles when it has ended. After an abort it rejects with the signal's reason, as soon as
 * nothing touches either side any more.
 */
export async function transfer(copy: Copy, policy: Policy, signal?: AbortSignal): Promise<CopyResult> {
  signal?.throwIfAborted();
  const startedAt = performance.now();
  const started = startTransfer(copy, policy);
  const { route, task } = started;
  if (signal) await endedOrAborted(started, signal);
  else await ended(task);
  if (task.error) throw signal?.aborted ? signal.reason : task.error;
  return { ...route, bytes: copy.bytes, seconds: (performance.now() - startedAt) / 1000 };
}

function endedOrAborted(started: Transfer, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const onAbort = (): void => {
      if (started.abandon(toError(signal.reason))) resolve();
    };
    signal.addEventListener('abort', onAbort, { once: true });
    void ended(started.task).then(() => {
      signal.removeEventListener('abort', onAbort);
      resolve();
    });
  });
}
