import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AudioOptions } from '../../options.js';
import type { Take } from '../../take.js';
import { monotonicSeconds, type Message } from '../protocol.js';
import { PlacedSamples } from './placed-samples.js';
import type { Feed, FirstFrame, SoundSource } from './source.js';

const MOST = { rate: 768_000, channels: 64 } as const;
/** Samples that come later than this after those before have run out follow a silence. */
const JITTER_SECONDS = 0.05;
/** By then, all that the program gave at an instant is here. */
const ARRIVAL_SECONDS = 0.7;
const POLL_MS = 5;

/** What a program gives to `pinlane_audio`. By the clock it plays as on a sound card; else each sample follows the last. */
export class ProgramSound implements SoundSource {
  readonly live = false;
  feed: Feed | undefined;
  private readonly origin = monotonicSeconds();
  private placed: PlacedSamples | undefined;
  private maker: Socket | undefined;

  constructor(
    private readonly byClock: boolean,
    private readonly onBegin: (sound: ProgramSound) => void,
  ) {}

  /** Nothing when the sound that `maker` offers is taken. */
  refusalOf({ rate, channels }: Message, maker: Socket): string | undefined {
    const given = `pinlane_audio was given ${channels} channels at ${rate} Hz`;
    if (rate < 1 || rate > MOST.rate || channels < 1 || channels > MOST.channels) {
      return `${given}. It takes 1 to ${MOST.channels} channels, at up to ${MOST.rate} Hz`;
    }
    const first = this.placed?.options ?? { rate, channels };
    if (first.rate !== rate || first.channels !== channels) {
      return `${given}, after ${first.channels} at ${first.rate} Hz. Keep to those`;
    }
    if (this.maker && this.maker !== maker && !this.maker.readableEnded && !this.maker.closed) {
      return 'A second process calls pinlane_audio. It is heard only once the first has ended';
    }
    this.maker = maker;
    if (!this.placed) this.begin(new PlacedSamples({ rate, channels, name: 'program' }));
    return undefined;
  }

  receive({ seconds }: Message, payload: Buffer): void {
    const { placed } = this;
    if (!placed) return;
    const { rate } = placed.options;
    const now = Math.round((seconds - this.origin) * rate);
    const hasRunOut = this.byClock && (placed.end === 0 || now - placed.end > JITTER_SECONDS * rate);
    placed.add(new Float32Array(Uint8Array.from(payload).buffer), hasRunOut ? now : placed.end);
  }

  options(): Promise<AudioOptions> {
    return Promise.resolve(this.placed!.options);
  }

  align({ clock, programTime }: FirstFrame, elapsed: number): number {
    if (this.byClock) return clock - this.origin;
    return elapsed > 0 ? -elapsed : programTime;
  }

  pass(clock: number, programTime: number): Promise<void> {
    this.placed?.forget(this.byClock ? clock - this.origin : programTime);
    return Promise.resolve();
  }

  [Symbol.dispose](): void {
    this.maker?.destroy();
  }

  private begin(placed: PlacedSamples): void {
    const silentUntil = (): number => (this.byClock ? monotonicSeconds() - this.origin - ARRIVAL_SECONDS : 0);
    this.placed = placed;
    this.feed = {
      options: placed.options,
      get seconds() {
        return placed.seconds;
      },
      feed: (take, seconds) => placed.give(take, seconds, silentUntil()),
      finish: (take, seconds) => this.finish(placed, take, seconds),
    };
    this.onBegin(this);
  }

  private async finish(placed: PlacedSamples, take: Pick<Take, 'audio'>, seconds: number): Promise<void> {
    const deadline = monotonicSeconds() + ARRIVAL_SECONDS;
    const isShort = (): boolean => placed.end < Math.round(seconds * placed.options.rate);
    while (isShort() && !this.maker!.closed && monotonicSeconds() < deadline) await sleep(POLL_MS);
    await placed.give(take, seconds, this.byClock ? seconds : 0);
  }
}
