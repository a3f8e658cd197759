import type { Take } from '../../take.js';
import type { Stretch } from '../take-time.js';
import { giveSilence } from './placed-samples.js';
import { NOWHERE, type Feed, type Samples } from './source.js';

/** The part of a track that goes into one file. */
interface Part {
  readonly take: Take;
  readonly from: number;
  to: number;
}

/** One feed, laid along a take with its pauses left out, and shared among its files. Places count samples of a channel. */
export class Track {
  private readonly parts: Part[] = [];
  private given = 0;

  /** `start` is the second of the feed that goes with the take's first frame. */
  constructor(
    private readonly feed: Feed,
    private readonly number: number,
    private readonly start: number,
  ) {}

  async beginFile(take: Take, seconds: number): Promise<void> {
    const part = { take, from: this.place(seconds), to: Infinity };
    this.parts.push(part);
    // That much has gone to the file before.
    await giveSilence(this.inletOf(part), this.given - part.from, this.feed.options.channels);
  }

  endFile(take: Take, seconds: number): void {
    for (const part of this.parts) if (part.take === take) part.to = this.place(seconds);
  }

  isWaitedForBy(take: Take): boolean {
    return this.parts.some((part) => part.take === take && this.given < part.to);
  }

  /** What comes late for the file is then left out. */
  leaveFile(take: Take): void {
    if (this.parts[0]?.take === take) this.parts.shift();
  }

  /** Gives the sound before `seconds` into the take. False when not all of it is there. */
  async advance(stretches: readonly Stretch[], seconds: number, how: 'feed' | 'finish' = 'feed'): Promise<boolean> {
    const { feed } = this;
    const { rate } = feed.options;
    for (const part of this.parts) {
      // The file before this one may still be owed sound from after `seconds`.
      if (this.place(seconds) <= part.from) break;
      this.given = Math.max(this.given, part.from);
      for (const { end, skipped } of stretches) {
        const to = Math.min(this.place(Math.min(end, seconds)), part.to);
        if (this.given >= to) continue;
        const ahead = this.place(this.start + skipped);
        await feed[how](NOWHERE, (this.given + ahead) / rate);
        if (this.place(feed.seconds) < this.given + ahead) return false;
        const inlet = this.inletOf(part);
        const lost = Math.min(this.place(feed.seconds) - ahead, to) - this.given;
        await giveSilence(inlet, lost, feed.options.channels);
        await feed[how](inlet, (to + ahead) / rate);
        this.given = Math.min(this.place(feed.seconds) - ahead, to);
        if (this.given < to) return false;
      }
    }
    return true;
  }

  /** Lets the sound go by as far as `elapsed` seconds after the first frame. */
  pass(elapsed: number): Promise<void> {
    return this.feed.feed(NOWHERE, Math.max(this.start + elapsed, this.feed.seconds));
  }

  private inletOf({ take }: Part): Pick<Take, 'audio'> {
    return { audio: (values: Samples) => take.audio(values, { track: this.number }) };
  }

  private place(seconds: number): number {
    return Math.round(seconds * this.feed.options.rate);
  }
}
