// A thread of the CPU encoder. All threads get every frame and take its slices as they come free, so a frame needs
// nothing more from the main thread once it is posted.
import { workerData } from 'node:worker_threads';
import { crc32 } from 'node:zlib';
import { crcShare } from '../../../core/crc32.js';
import { bytesOf } from '../../../core/host-array.js';
import { sharedClock, type Interval } from '../../../core/trace.js';
import { serve } from '../../../core/worker-queue.js';
import type { Address } from '../../address.js';
import { addressOf, moveBytes } from '../../os.js';
import { MEDIAN_TRAILER, planeHeaderBytes, PLANES, SYMBOLS } from '../../utvideo.js';
import type { FrameFormat, Picture } from '../../utvideo.js';
import { completePlan, plannedBytes, Progress, type FramePlan } from './frame-plan.js';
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
const trailer = bytesOf(Uint32Array.of(MEDIAN_TRAILER));

function* takeSlices({ progress }: FramePlan, counter: number): Generator<number> {
  for (let slice; (slice = Atomics.add(progress, counter, 1)) < slices;) yield slice;
}

/** Every byte of a frame is put once, in any order, which leaves its CRC-32 in the plan. */
function put(plan: FramePlan, output: Address, at: number, piece: Uint8Array): void {
  if (piece.length === 0) return;
  moveBytes(output + at, addressOf(piece), piece.length);
  Atomics.xor(plan.progress, Progress.crc, crcShare(crc32(piece), plannedBytes(plan) - at - piece.length));
}

function writeHeaders(plan: FramePlan, output: Address): void {
  const { lengths, ends, starts } = plan;
  for (let plane = 0; plane < PLANES; plane++) {
    put(plan, output, starts[plane]!, lengths.subarray(plane * SYMBOLS, (plane + 1) * SYMBOLS));
    put(plan, output, starts[plane]! + SYMBOLS, bytesOf(ends.subarray(plane * slices, (plane + 1) * slices)));
  }
  put(plan, output, starts[PLANES]!, trailer);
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
      put(
        plan,
        output,
        plan.starts[plane]! + planeHeaderBytes(format) + start,
        bits.subarray(0, plan.ends[index]! - start),
      );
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
