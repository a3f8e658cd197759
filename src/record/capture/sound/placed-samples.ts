import type { AudioOptions } from '../../options.js';
import type { Take } from '../../take.js';
import type { Samples } from './source.js';

const SILENCE_FRAMES = 16384;

export async function giveSilence(take: Pick<Take, 'audio'>, frames: number, channels: number): Promise<void> {
  for (let left = frames; left > 0; left -= SILENCE_FRAMES) {
    await take.audio(new Int16Array(Math.min(left, SILENCE_FRAMES) * channels));
  }
}

/** Blocks of sound, each with a place of its own. A gap is silent, and of an overlap the earlier block counts. */
export class PlacedSamples {
  /** Where the last block ends. Places count the samples of one channel. */
  end = 0;
  private given = 0;
  private readonly blocks: { at: number; values: Samples }[] = [];

  constructor(readonly options: AudioOptions) {}

  get seconds(): number {
    return this.given / this.options.rate;
  }

  add(values: Samples, at: number): void {
    this.blocks.push({ at, values });
    this.end = at + values.length / this.options.channels;
  }

  /** Frees the blocks that end before `seconds`. */
  forget(seconds: number): void {
    while (this.blocks[1] && this.blocks[1].at < seconds * this.options.rate) this.blocks.shift();
  }

  /** Gives the sound before `seconds`. Past the last block that is silence, but only as far as `silentUntil`. */
  async give(take: Pick<Take, 'audio'>, seconds: number, silentUntil = 0): Promise<void> {
    const { rate, channels } = this.options;
    for (const wanted = Math.round(seconds * rate); this.given < wanted;) {
      const block = this.blocks[0];
      const silent = Math.min(wanted, block ? block.at : Math.round(silentUntil * rate)) - this.given;
      if (silent > 0) {
        this.given += silent;
        await giveSilence(take, silent, channels);
        continue;
      }
      if (!block) return;
      const [from, to] = [(this.given - block.at) * channels, (wanted - block.at) * channels];
      const part = block.values.subarray(from, to);
      if (to >= block.values.length) this.blocks.shift();
      this.given += part.length / channels;
      await take.audio(part);
    }
  }
}
