import { createReadStream, open } from 'node:fs';
import { Socket } from 'node:net';
import { promisify } from 'node:util';
import { toError } from '../core/errors.js';
import { withIo } from '../formats/file-errors.js';
import { isOpenPipe } from '../formats/windows-files.js';
import { openWavStream, type WavStream } from '../formats/wav-stream.js';
import { Changes } from './changes.js';
import type { AudioOptions } from './options.js';
import type { Take } from './take.js';

const READ_AHEAD_SECONDS = 10;
/** How long the end of a take waits for the last sound of a pipe. */
const LAST_WAIT_MS = 1000;

/**
 * Gives a take the sound of a WAV file or pipe, in step with its frames. A pipe is read on its own and never waited
 * for, since the program that fills it may itself be waiting to hand over a frame.
 */
export class WavFeed implements Disposable {
  private readonly blocks: (Int16Array | Float32Array)[] = [];
  private readonly changes = new Changes();
  /** Counts of values, over all channels. */
  private read = 0;
  private given = 0;
  private wanted = 0;
  private ended = false;
  private failure: Error | undefined;
  private earliestStart = Infinity;

  private constructor(
    private readonly wav: WavStream,
    private readonly live: boolean,
  ) {
    void this.readAhead();
  }

  static async open(path: string): Promise<WavFeed> {
    const fd = await withIo('read', path, () => promisify(open)(path, 'r'));
    const live = isOpenPipe(fd);
    const input = live ? new Socket({ fd, readable: true, writable: false }) : createReadStream(path, { fd });
    const feed = new WavFeed(await openWavStream(input, path), live);
    if (!live) await feed.changes.until(() => feed.read > 0 || feed.ended);
    return feed;
  }

  /** For sound that comes as it is played. Resolves with its first samples. */
  static async live(sound: WavStream): Promise<WavFeed> {
    const feed = new WavFeed(sound, true);
    await feed.changes.until(() => feed.read > 0 || feed.ended);
    return feed;
  }

  /**
   * When the first sample of live sound was played, in seconds of `process.hrtime`. No block arrives before its time, so
   * the one that was least late tells, and a busy event loop does not shift it. Infinity before the first block.
   */
  get startedAt(): number {
    return this.earliestStart;
  }

  /** For the take, before any sound is given to it. */
  get options(): AudioOptions {
    const { rate, channels, channelMask } = this.wav;
    return {
      rate,
      channels,
      channelMask,
      format: !this.live && this.blocks[0] instanceof Int16Array ? 'int16' : 'float32',
    };
  }

  /** The sound given so far. */
  get seconds(): number {
    return this.given / this.wav.channels / this.wav.rate;
  }

  get hasMore(): boolean {
    return this.read > this.given;
  }

  /** Gives the sound before `seconds`, or as much of it as there is. */
  async feed(take: Pick<Take, 'audio'>, seconds: number): Promise<void> {
    this.wanted = Math.round(seconds * this.wav.rate) * this.wav.channels;
    this.changes.announce();
    if (!this.live) await this.caughtUp();
    while (this.given < this.wanted && this.blocks.length > 0) {
      const block = this.blocks.shift()!;
      const part = block.subarray(0, this.wanted - this.given);
      if (part.length < block.length) this.blocks.unshift(block.subarray(part.length));
      this.given += part.length;
      await take.audio(part);
    }
    if (this.failure) throw this.failure;
  }

  /** Like `feed`, for the end of a take. */
  async finish(take: Pick<Take, 'audio'>, seconds: number): Promise<void> {
    await this.feed(take, seconds);
    const timer = setTimeout(() => this.close(), LAST_WAIT_MS);
    await this.caughtUp();
    clearTimeout(timer);
    await this.feed(take, seconds);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  private close(): void {
    this.ended = true;
    this.wav.close();
    this.changes.announce();
  }

  private caughtUp(): Promise<void> {
    return this.changes.until(() => this.read >= this.wanted || this.ended);
  }

  private async readAhead(): Promise<void> {
    const ahead = READ_AHEAD_SECONDS * this.wav.rate * this.wav.channels;
    try {
      for await (const block of this.wav.blocks) {
        this.blocks.push(block);
        this.read += block.length;
        const played = this.read / this.wav.channels / this.wav.rate;
        this.earliestStart = Math.min(this.earliestStart, Number(process.hrtime.bigint()) / 1e9 - played);
        this.changes.announce();
        await this.changes.until(() => this.read < this.wanted + ahead || this.ended);
      }
    } catch (error) {
      this.failure = toError(error);
    }
    this.close();
  }
}
