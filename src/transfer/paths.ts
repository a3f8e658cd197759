// Starts a copy along the path that its route names.
import { ENDED, type Fence, type Queue } from '../backend/fence.js';
import { invalidArgument } from '../core/errors.js';
import { clamp, KiB, MiB, roundUp } from '../core/size.js';
import { CREW_SIZE, CrewRun } from './crew.js';
import type { Method } from './job.js';
import { isResizable } from './pins.js';
import type { Route } from './policy.js';
import { lockedRegions, type Segment } from './regions.js';
import { crossingOf, type Copy, type Crossing } from './route.js';
import { Task } from './task.js';

/** Up to these sizes the calling thread copies: that takes a millisecond at most, and less than waking a worker. */
const CALLER_MOVES_UP_TO = 4 * MiB;
const CALLER_STAGES_UP_TO = MiB;
const CALLER_DRIVES_UP_TO = 2 * MiB;
/** Workers take a tenth of a millisecond to wake, so up to this size the calling thread begins without them. */
const CALLER_HELPS_UP_TO = 16 * MiB;
/** A unit is what a thread does between looks at its other jobs and at a cancellation. */
const SMALLEST_UNIT = MiB;
const LARGEST_UNIT = 16 * MiB;

function unitBytesFor(bytes: number, threads: number): number {
  const rounds = Math.ceil(bytes / (threads * LARGEST_UNIT));
  return clamp(roundUp(bytes / (threads * rounds), 4 * KiB), SMALLEST_UNIT, LARGEST_UNIT);
}

/** Host-side work, on up to `threads` of the crew, that starts when every blocker has ended. */
function onCrew(copy: Copy, blockers: Fence[], threads: number, method: () => Method, crossing?: Crossing): Task {
  const { target, source, bytes } = copy;
  // A resizable buffer can shrink under a worker, and only this thread can resize it.
  const resizable = [target, source].flatMap(({ data }) => (data && isResizable(data.buffer) ? [data] : []));
  const lengths = resizable.map(({ byteLength }) => byteLength);
  if (resizable.length > 0) threads = 0;
  return new Task(blockers, () => {
    if (resizable.some(({ byteLength }, index) => byteLength < lengths[index]!)) {
      throw invalidArgument('A resizable buffer shrank before its copy began. Await the copy before resizing it.');
    }
    const helps = bytes <= CALLER_HELPS_UP_TO && threads > 1;
    const unitBytes = threads === 0 ? bytes : helps ? SMALLEST_UNIT : unitBytesFor(bytes, threads);
    const work = { method: method(), target: target.address, source: source.address, bytes, unitBytes };
    const workers = helps ? Math.min(threads - 1, Math.floor(bytes / MiB)) : threads;
    const run = new CrewRun(work, workers, crossing && ((status) => crossing.gpu.link.laneError(status)));
    return helps ? run.help() : run;
  });
}

function onQueue(queue: Queue, blockers: Fence[], work: () => void): Task {
  return new Task(blockers, (unfinished) => queue.submit(unfinished, work), true);
}

function staged(copy: Copy, crossing: Crossing, blockers: Fence[]): Task {
  const { direction, gpu } = crossing;
  const ring = gpu.staging.acquire();
  const threads = copy.bytes <= CALLER_STAGES_UP_TO ? 0 : ring.lanes.length;
  const task = onCrew(copy, blockers, threads, () => ({ kind: 'staged', direction, ring }), crossing);
  task.onEnd = () => gpu.staging.release();
  return task;
}

/** The driver stages ordinary memory by itself, and blocks its caller meanwhile. */
function drivenFromHost(copy: Copy, crossing: Crossing, blockers: Fence[]): Task {
  const { direction, gpu, host } = crossing;
  const threads = copy.bytes <= CALLER_DRIVES_UP_TO ? 0 : 1;
  const method = (): Method => ({
    kind: 'driver',
    direction,
    ring: gpu.staging.bareLane(threads === 0 ? 'caller' : 'worker'),
    edges: lockedRegions.split(host.address, copy.bytes).map(({ address }) => address - host.address),
  });
  return onCrew(copy, blockers, threads, method, crossing);
}

function acrossLink(copy: Copy, crossing: Crossing, policy: Route['policy'], blockers: Fence[]): Task {
  if (policy === 'staged') return staged(copy, crossing, blockers);
  const { direction, gpu, host } = crossing;
  const { link } = gpu;
  const segments = lockedRegions.split(host.address, copy.bytes);
  if (policy === 'engine' && segments.some(({ region }) => !region)) return drivenFromHost(copy, crossing, blockers);

  const deviceAddress = direction === 'upload' ? copy.target.address : copy.source.address;
  const queueSegment = ({ address, bytes, region }: Segment): void => {
    const onDevice = deviceAddress + (address - host.address);
    const onHost = policy === 'kernel' && region ? link.mappedAddress(address) : address;
    const [target, source] = direction === 'upload' ? [onDevice, onHost] : [onHost, onDevice];
    if (policy === 'kernel') link.kernelCopy(direction, target, source, bytes);
    else link.engineCopy(direction, target, source, bytes);
  };
  return onQueue(link.queues[direction], blockers, () => segments.forEach(queueSegment));
}

/** Any path but the one from GPU to GPU through the host, which is made of these. */
export function startPath(copy: Copy, policy: Route['policy'], blockers: Fence[]): Task {
  const { target, source, bytes } = copy;
  const crossing = crossingOf(copy);
  if (bytes === 0 || (!crossing && target.address === source.address)) return new Task(blockers, () => ENDED);
  if (crossing) return acrossLink(copy, crossing, policy, blockers);

  const [into, from] = [target.port?.gpu?.link, source.port?.gpu?.link];
  if (!into || !from)
    return onCrew(copy, blockers, bytes <= CALLER_MOVES_UP_TO ? 0 : CREW_SIZE, () => ({ kind: 'move' }));
  if (policy === 'engine') {
    const { backend } = target.port!;
    return onQueue(backend.compute, blockers, () => backend.copy(target.address, source.address, bytes));
  }
  return onQueue(into.queues.upload, blockers, () => {
    if (policy === 'peer') into.peerCopy(target.address, from, source.address, bytes);
    else into.kernelCopy('upload', target.address, source.address, bytes);
  });
}
