// One WAV file or pipe, laid along a recording that may be several files.
import { closeSync, constants, openSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { badFile } from '../../formats/file-errors.js';
import type { AudioOptions } from '../options.js';
import type { Take } from '../take.js';
import { WavFeed } from '../wav-feed.js';
import { monotonicSeconds } from './protocol.js';

/** How long the first frame waits for a pipe to begin. */
const HEADER_WAIT_MS = 5000;

function isPipe(path: string): boolean {
  try {
    return statSync(path).isFIFO();
  } catch {
    return false;
  }
}

export class Soundtrack implements Disposable {
  private feed: WavFeed | undefined;
  private readonly opening: Promise<void>;
  private openedAt = 0;
  /** The second of the sound at which the recording starts, once it has. */
  private start: number | undefined;
  /** Where sound goes, and the count of values before its first. */
  private target: { take: Take; from: number } | undefined;
  private position = 0;
  private readonly inlet: Pick<Take, 'audio'> = { audio: (values) => this.route(values) };

  private constructor(
    private readonly path: string,
    private readonly pipe: boolean,
    private readonly byClock: boolean,
  ) {
    this.opening = WavFeed.open(path).then((feed) => {
      this.feed = feed;
      this.openedAt = monotonicSeconds();
    });
    this.opening.catch(() => undefined);
  }

  /** A pipe is not waited for, since the program itself may be what fills it. */
  static async open(path: string, byClock: boolean): Promise<Soundtrack> {
    const soundtrack = new Soundtrack(path, isPipe(path), byClock);
    if (!soundtrack.pipe) await soundtrack.opening;
    return soundtrack;
  }

  async options(): Promise<AudioOptions> {
    await Promise.race([this.opening, sleep(HEADER_WAIT_MS, undefined, { ref: false })]);
    if (this.feed) return this.feed.options;
    throw badFile(this.path, 'the first frame is here, and no sound has come. Start what writes to the pipe first.');
  }

  /** Before the first frame: lets what a live pipe has played go by. */
  async idle(): Promise<void> {
    if (this.pipe && this.byClock) await this.feed?.feed(this.inlet, monotonicSeconds() - this.openedAt);
  }

  /** From `seconds` into the recording, sound goes to `take`. What comes late for an earlier file is left out. */
  async switchTo(take: Take, seconds: number): Promise<void> {
    const feed = this.feed!;
    if (this.start === undefined) await this.idle();
    this.start ??= feed.seconds;
    const { rate, channels } = feed.options;
    this.target = { take, from: Math.round((this.start + seconds) * rate) * channels };
  }

  /** Gives the sound before `seconds` into the recording, or as much of it as there is. */
  async advance(seconds: number): Promise<void> {
    if (this.target) await this.feed!.feed(this.inlet, this.start! + seconds);
  }

  /** Ends the current file's sound at `seconds`. After the `last` file, a pipe's late sound is waited for. */
  async endFile(seconds: number, last: boolean): Promise<void> {
    if (this.target && last) await this.feed!.finish(this.inlet, this.start! + seconds);
    else await this.advance(seconds);
    this.target = undefined;
  }

  [Symbol.dispose](): void {
    void this.opening.then(
      () => this.feed![Symbol.dispose](),
      () => undefined,
    );
    if (this.feed || !this.pipe) return;
    // Opening a pipe blocks until it has a writer, and would keep this process from ending.
    try {
      closeSync(openSync(this.path, constants.O_WRONLY | constants.O_NONBLOCK));
    } catch {
      // Nothing is waiting on it any more.
    }
  }

  private async route(values: Int16Array | Float32Array): Promise<void> {
    const early = Math.max(0, (this.target?.from ?? Infinity) - this.position);
    this.position += values.length;
    if (early < values.length) await this.target!.take.audio(values.subarray(early));
  }
}
