import { closeSync, constants, openSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { badFile } from '../../../formats/file-errors.js';
import { isWindowsPipe } from '../../../formats/windows-files.js';
import type { AudioOptions } from '../../options.js';
import { WavFeed } from '../../wav-feed.js';
import { monotonicSeconds } from '../protocol.js';
import { NOWHERE, type FirstFrame, type SoundSource } from './source.js';

/** How long the first frame waits for a pipe to begin. */
const HEADER_WAIT_MS = 5000;

function isPipe(path: string): boolean {
  try {
    return isWindowsPipe(path) || statSync(path).isFIFO();
  } catch {
    return false;
  }
}

/** A WAV file, or a pipe. A pipe need not have begun yet, since the program itself may be what fills it. */
export class WavSound implements SoundSource {
  readonly live: boolean;
  readonly opening: Promise<void>;
  feed: WavFeed | undefined;
  private openedAt = 0;

  constructor(
    private readonly path: string,
    private readonly byClock: boolean,
  ) {
    this.live = isPipe(path);
    this.opening = WavFeed.open(path).then((feed) => {
      this.feed = feed;
      this.openedAt = monotonicSeconds();
    });
    this.opening.catch(() => undefined);
  }

  async options(): Promise<AudioOptions> {
    await Promise.race([this.opening, sleep(HEADER_WAIT_MS, undefined, { ref: false })]);
    if (this.feed) return this.feed.options;
    throw badFile(this.path, 'the first frame is here, and no sound has come. Start what writes to the pipe first.');
  }

  async align({ clock }: FirstFrame): Promise<number> {
    await this.pass(clock);
    return this.feed!.seconds;
  }

  async pass(clock: number): Promise<void> {
    if (this.live && this.byClock) await this.feed?.feed(NOWHERE, Math.max(0, clock - this.openedAt));
  }

  [Symbol.dispose](): void {
    void this.opening.then(
      () => this.feed![Symbol.dispose](),
      () => undefined,
    );
    if (this.feed || !this.live) return;
    // Opening a pipe blocks until it has a writer, and would keep this process from ending.
    try {
      closeSync(openSync(this.path, constants.O_WRONLY | constants.O_NONBLOCK));
    } catch {
      // Nothing is waiting on it any more.
    }
  }
}
