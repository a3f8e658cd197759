import { setTimeout as sleep } from 'node:timers/promises';
import { toError } from '../../../core/errors.js';
import type { AudioOptions } from '../../options.js';
import type { Take } from '../../take.js';
import type { WavFeed } from '../../wav-feed.js';
import { monotonicSeconds } from '../protocol.js';
import { PlacedSamples } from './placed-samples.js';
import type { Feed, FirstFrame, Samples, SoundSource } from './source.js';

const POLL_MS = 4;
/** Samples are placed a batch at a time, by the least delay of the last few batches. */
const BATCH = { seconds: 0.25, arrivals: 10, remembered: 8 } as const;
/** Each correction is a click, so a smaller error stays. */
const TOLERANCE_SECONDS = 0.015;
const KEPT_BEFORE_FIRST_FRAME_SECONDS = 30;
const LAST_WAIT_SECONDS = 1;

/**
 * Puts a sound server's samples on the clock of the frames. They come with no times, late by a varying delay, and from
 * a card whose clock drifts. No sample comes before it was played, so the promptest ones tell where all belong.
 */
export class SystemSound implements SoundSource {
  readonly live = true;
  readonly feed: Feed;
  private readonly origin = monotonicSeconds();
  private readonly placed: PlacedSamples;
  private readonly timer = setInterval(() => void this.poll(), POLL_MS).unref();
  private batch = { blocks: [] as Samples[], start: 0, arrivals: 0, delay: Infinity };
  private delays: number[] = [];
  /** The seconds from `origin` to the server's first sample, as the last batch was placed. */
  private delay: number | undefined;
  private isAligned = false;
  private failure: Error | undefined;

  constructor(
    private readonly server: WavFeed,
    name: string,
  ) {
    const placed = (this.placed = new PlacedSamples({ ...server.options, name }));
    this.feed = {
      options: placed.options,
      get seconds() {
        return placed.seconds;
      },
      feed: (take, seconds) => (this.failure ? Promise.reject(this.failure) : placed.give(take, seconds)),
      finish: (take, seconds) => this.finish(take, seconds),
    };
  }

  options(): Promise<AudioOptions> {
    return Promise.resolve(this.placed.options);
  }

  align({ clock }: FirstFrame): number {
    this.isAligned = true;
    return clock - this.origin;
  }

  /** It forgets by itself, since raw frames may be waited for with nothing else running. */
  pass(): Promise<void> {
    return Promise.resolve();
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    this.server[Symbol.dispose]();
  }

  private async poll(): Promise<void> {
    const before = this.server.seconds;
    const inlet = { audio: (values: Samples) => Promise.resolve(void this.batch.blocks.push(values)) };
    await this.server.feed(inlet, Infinity).catch((error: unknown) => (this.failure = toError(error)));
    const { batch, server } = this;
    if (server.seconds === before) return;
    batch.delay = Math.min(batch.delay, monotonicSeconds() - this.origin - server.seconds);
    if (++batch.arrivals >= BATCH.arrivals && server.seconds - batch.start >= BATCH.seconds) this.placeBatch();
  }

  private placeBatch(): void {
    const { batch, placed } = this;
    if (batch.arrivals === 0) return;
    this.delays = [...this.delays, batch.delay].slice(-BATCH.remembered);
    const least = Math.min(...this.delays);
    const isOff = Math.abs(least - (this.delay ?? Infinity)) > TOLERANCE_SECONDS;
    if (isOff) [this.delay, placed.end] = [least, Math.round((batch.start + least) * placed.options.rate)];
    for (const values of batch.blocks) placed.add(values, placed.end);
    if (!this.isAligned) placed.forget(monotonicSeconds() - this.origin - KEPT_BEFORE_FIRST_FRAME_SECONDS);
    this.batch = { blocks: [], start: this.server.seconds, arrivals: 0, delay: Infinity };
  }

  private async finish(take: Pick<Take, 'audio'>, seconds: number): Promise<void> {
    const deadline = monotonicSeconds() + LAST_WAIT_SECONDS;
    while (this.placed.end < seconds * this.placed.options.rate && monotonicSeconds() < deadline) await sleep(POLL_MS);
    this.placeBatch();
    await this.placed.give(take, seconds);
  }
}
