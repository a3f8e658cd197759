import { availableParallelism } from 'node:os';
import type { Address } from '../../address.js';
import type { EncoderPlan, Encoding, FrameEncoder } from '../../frame-encoder.js';
import type { FrameFormat, Picture } from '../../utvideo.js';
import type { EncodeRequest, EncodeSetup } from './encode-worker.js';
import { createFramePlan, plannedBytes, type FramePlan } from './frame-plan.js';
import { Thread } from './thread.js';

/** With less than this to do in a frame, a thread costs more than it saves. */
const PIXELS_PER_THREAD = 2 ** 16;
/** A thread that finds no slice left in one frame starts on the next. */
const FRAMES_AT_ONCE = 2;

/** Encodes frames on all cores, in the order of the calls. */
export class CpuEncoder implements FrameEncoder {
  private readonly threads: Thread<EncodeRequest | null, undefined>[];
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
    const run = (): Promise<number> => this.run({ picture, output, plan });
    const bytes = this.planUsers[plan]?.then(run) ?? run();
    this.planUsers[plan] = bytes;
    return { bytes };
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.stop()));
  }

  private async run(request: EncodeRequest): Promise<number> {
    const plan = this.plans[request.plan]!;
    plan.progress.fill(0);
    await this.callAll(request);
    return plannedBytes(plan);
  }

  private async callAll(request: EncodeRequest | null): Promise<void> {
    try {
      await Promise.all(this.threads.map((thread) => thread.call(request)));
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
