// A thread of the CPU encoder. All threads get every frame and take its slices as they come free, so a frame needs
// nothing more from the main thread once it is posted.
import { workerData } from 'node:worker_threads';
import { sharedClock, type Interval } from '../../../core/trace.js';
import { serve } from '../../../core/worker-queue.js';
import type { Address } from '../../address.js';
import { addressOf, moveBytes } from '../../os.js';
import { MEDIAN_TRAILER, planeHeaderBytes, PLANES, SYMBOLS, TRAILER_BYTES } from '../../utvideo.js';
import type { FrameFormat, Picture } from '../../utvideo.js';
import { completePlan, Progress, type FramePlan } from './frame-plan.js';
import { SliceEncoder } from './slice-encoder.js';

export interface EncodeSetup {
  format: FrameFormat;
  plans: FramePlan[];
}

export interface EncodeRequest {
  picture: Picture;
  output: Address;
  plan: number;
  /** Asks for the times of the thread's share, on `sharedClock`. */
  timed: boolean;
}

const { format, plans } = workerData as EncodeSetup;
const { slices } = format;
const encoder = new SliceEncoder(format);
const trailer = Uint32Array.of(MEDIAN_TRAILER);

function* takeSlices({ progress }: FramePlan, counter: number): Generator<number> {
  for (let slice; (slice = Atomics.add(progress, counter, 1)) < slices;) yield slice;
}

function writeHeaders({ lengths, ends, starts }: FramePlan, output: Address): void {
  for (let plane = 0; plane < PLANES; plane++) {
    moveBytes(output + starts[plane]!, addressOf(lengths) + plane * SYMBOLS, SYMBOLS);
    moveBytes(output + starts[plane]! + SYMBOLS, addressOf(ends) + 4 * plane * slices, 4 * slices);
  }
  moveBytes(output + starts[PLANES]!, addressOf(trailer), TRAILER_BYTES);
}

function countSlices(plan: FramePlan, picture: Picture, output: Address): void {
  for (const slice of takeSlices(plan, Progress.nextToCount)) {
    plan.counts.set(encoder.count(picture, slice), slice * PLANES * SYMBOLS);
    if (Atomics.add(plan.progress, Progress.counted, 1) < slices - 1) continue;
    completePlan(format, plan);
    Atomics.store(plan.progress, Progress.planned, 1);
    Atomics.notify(plan.progress, Progress.planned);
    writeHeaders(plan, output);
  }
}

function packSlices(plan: FramePlan, picture: Picture, output: Address): void {
  encoder.setCodes(plan.lengths);
  for (const slice of takeSlices(plan, Progress.nextToPack)) {
    encoder.pack(picture, slice).forEach((bits, plane) => {
      const index = plane * slices + slice;
      const start = slice === 0 ? 0 : plan.ends[index - 1]!;
      moveBytes(output + plan.starts[plane]! + planeHeaderBytes(format) + start, bits, plan.ends[index]! - start);
    });
  }
}

serve((request): Interval | undefined => {
  if (request === null) return undefined;
  const { picture, output, plan: index, timed } = request as EncodeRequest;
  const start = timed ? sharedClock() : 0;
  const plan = plans[index]!;
  countSlices(plan, picture, output);
  Atomics.wait(plan.progress, Progress.planned, 0);
  packSlices(plan, picture, output);
  return timed ? { start, end: sharedClock() } : undefined;
});
