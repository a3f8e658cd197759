import { availableParallelism } from 'node:os';
import type { Summed } from '../../../core/crc32.js';
import { spanOfThreads, tracer, type Interval } from '../../../core/trace.js';
import type { Address } from '../../address.js';
import type { EncoderPlan, Encoding, FrameEncoder } from '../../frame-encoder.js';
import type { FrameFormat, Picture } from '../../utvideo.js';
import type { EncodeRequest, EncodeSetup } from './encode-worker.js';
import { createFramePlan, plannedBytes, Progress, type FramePlan } from './frame-plan.js';
import { Thread } from './thread.js';

/** With less than this to do in a frame, a thread costs more than it saves. */
const PIXELS_PER_THREAD = 2 ** 16;
/** A thread that finds no slice left in one frame starts on the next. */
const FRAMES_AT_ONCE = 2;

/** Encodes frames on all cores, in the order of the calls. */
export class CpuEncoder implements FrameEncoder {
  private readonly threads: Thread<EncodeRequest | null, Interval | undefined>[];
  private readonly plans: FramePlan[];
  private readonly planUsers: Promise<unknown>[] = [];
  private frames = 0;

  constructor(format: FrameFormat, cores = availableParallelism()) {
    this.plans = Array.from({ length: FRAMES_AT_ONCE }, () => createFramePlan(format));
    const setup: EncodeSetup = { format, plans: this.plans };
    const length = Math.min(cores, format.slices, Math.ceil((format.width * format.height) / PIXELS_PER_THREAD));
    this.threads = Array.from({ length }, () => new Thread(new URL('./encode-worker.js', import.meta.url), setup));
  }

  async started(): Promise<this> {
    await this.callAll(null);
    return this;
  }

  encode(picture: Picture, output: Address): Encoding {
    const plan = this.frames++ % FRAMES_AT_ONCE;
    const timed = tracer !== undefined;
    let ran: Interval | undefined;
    const run = async (): Promise<Summed> => {
      const framePlan = this.plans[plan]!;
      framePlan.progress.fill(0);
      const shares = await this.callAll({ picture, output, plan, timed });
      // The threads' own times, since a render loop can keep this one from hearing of the end for long.
      if (timed) ran = spanOfThreads(shares as Interval[]);
      return { bytes: plannedBytes(framePlan), crc: framePlan.progress[Progress.crc]! >>> 0 };
    };
    const done = this.planUsers[plan]?.then(run) ?? run();
    this.planUsers[plan] = done;
    return { done, timing: timed ? () => ran : undefined };
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.stop()));
  }

  private async callAll(request: EncodeRequest | null): Promise<(Interval | undefined)[]> {
    try {
      return await Promise.all(this.threads.map((thread) => thread.call(request)));
    } catch (error) {
      // The others would wait for the lost thread's slice, or write to memory that the caller now frees.
      await this.close();
      throw error;
    }
  }
}

export function planCpuEncoder(format: FrameFormat): EncoderPlan {
  return { scratchBytes: 0, inPlace: false, textures: undefined, start: () => new CpuEncoder(format).started() };
}
