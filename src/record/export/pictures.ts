import { chooseThreadCount, largestValidFrame, Thread } from '../../backend/frame-decoder.js';
import { hostMemory } from '../../backend/os.js';
import { clamp } from '../../core/size.js';
import type { AlphaMode } from '../matroska/tags.js';
import type { PictureReply, PictureRequest, PictureSetup } from './picture-worker.js';
import type { Run } from './schedule.js';
import type { Piece, TakeFile } from './take-file.js';

const WORKER = new URL('./picture-worker.js', import.meta.url);
/** Frames that are under way for each thread: one at work, and one that waits. */
const DEPTH = 2;
/** The most that a thread and its frames hold, in raw pictures. */
const PICTURES_PER_THREAD = 12;
/** ffmpeg needs several cores to encode what one of ours decodes. */
const CORES_PER_DECODER = 4;
/** A thread gets through about this many in the time that another takes to start. */
const PIXELS_PER_THREAD = 1e6;

function threadCount({ format, encoding }: PictureSetup, frames: number): number {
  const pixels = format.width * format.height;
  const cores = Math.ceil(chooseThreadCount() / (encoding === 'png' ? 1 : CORES_PER_DECODER));
  const affordable = Math.floor(hostMemory().total / 2 / (PICTURES_PER_THREAD * 4 * pixels));
  return clamp(Math.min(frames, affordable, Math.ceil((frames * pixels) / PIXELS_PER_THREAD)), 1, cores);
}

/** The output's pictures in order, made on all cores. A picture that is shown again is made once. */
export class Pictures implements AsyncDisposable {
  private readonly threads: { readonly thread: Thread<PictureRequest, PictureReply>; owed: number }[];
  /** What the pixels so far suggest, where nothing is known of them. */
  guess: AlphaMode | undefined;
  private readonly guesses: boolean;

  constructor(
    private readonly take: TakeFile,
    private readonly runs: readonly Run<Piece>[],
    private readonly setup: PictureSetup,
    known: AlphaMode | undefined,
  ) {
    this.guesses = known === undefined;
    const length = threadCount(setup, runs.length);
    this.threads = Array.from({ length }, () => ({ thread: new Thread(WORKER, setup), owed: 0 }));
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    const ahead: { picture: Promise<Uint8Array>; count: number }[] = [];
    async function* leave(left: number): AsyncGenerator<Uint8Array> {
      for (const { picture, count } of ahead.splice(0, Math.max(0, ahead.length - left))) {
        for (let copy = 0; copy < count; copy++) yield await picture;
      }
    }
    let last: { coded: Buffer; picture: Promise<Uint8Array> } | undefined;
    for (const { frame, count } of this.runs) {
      if (frame.bytes > largestValidFrame(this.setup.format))
        throw this.take.damagedAt(frame.seconds, 'a frame is too large');
      const coded = await this.take.read(frame);
      if (!last?.coded.equals(coded)) last = { coded, picture: this.make(frame, coded) };
      // Its turn to be awaited may come later, or never.
      last.picture.catch(() => undefined);
      ahead.push({ picture: last.picture, count });
      yield* leave(DEPTH * this.threads.length);
    }
    yield* leave(0);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.threads.map(({ thread }) => thread.stop()));
  }

  private async make(frame: Piece, coded: Uint8Array): Promise<Uint8Array> {
    const idlest = this.threads.reduce((best, each) => (each.owed < best.owed ? each : best));
    idlest.owed++;
    const reply = await idlest.thread.call({ coded, wantsGuess: this.guesses && this.guess !== 'straight' });
    idlest.owed--;
    if ('fault' in reply) throw this.take.damagedAt(frame.seconds, `in that frame, ${reply.fault}`);
    if (this.guess !== 'straight') this.guess = reply.guess ?? this.guess;
    return reply.data;
  }
}
