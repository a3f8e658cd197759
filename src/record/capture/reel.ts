// The files of a recording, one for each size that the picture has had, on one timeline.
import { hasCode } from '../../core/errors.js';
import type { Device } from '../../device/device.js';
import { isTaken, withSuffix } from '../../formats/output-path.js';
import { Output } from '../../formats/output.js';
import { recordTo } from '../record.js';
import type { FrameSource } from '../source.js';
import type { Take, TakeStatus } from '../take.js';
import type { CaptureSettings } from './options.js';
import type { Soundtrack } from './soundtrack.js';

export interface RecordedFile {
  path: string;
  width: number;
  height: number;
  /** Seconds from the first frame of the first file to the first of this one. */
  start: number;
  frames: number;
  seconds: number;
  bytes: number;
}

interface OpenFile extends Pick<RecordedFile, 'path' | 'width' | 'height' | 'start'> {
  readonly take: Take;
  hasFrames: boolean;
}

/** `take-2.mkv`, `take-3.mkv` and so on. The user named none of these, so none is ever replaced. */
async function claimNextFree(first: Output): Promise<Output> {
  for (let number = 2; ; number++) {
    const name = withSuffix(first.name, `-${number}`);
    try {
      if (!(await isTaken(name))) return await Output.claim(name);
    } catch (error) {
      // Another job has the name.
      if (!hasCode(error, 'INVALID_ARGUMENT')) throw error;
    }
  }
}

/** A time that is called `clock` is on the shim's clock, and one called `seconds` counts from the first frame. */
export class Reel {
  readonly files: RecordedFile[] = [];
  frames = 0;
  private open: OpenFile | undefined;
  private firstClock: number | undefined;

  constructor(
    private readonly output: Output,
    private readonly settings: CaptureSettings,
    private readonly device: Device,
    private readonly sound: Soundtrack | undefined,
  ) {}

  /** Of the file that is being written. */
  get status(): TakeStatus | undefined {
    return this.open?.take.status;
  }

  /** Where a frame of that instant would stand. */
  secondsAt(clock: number): number {
    return this.settings.everyFrame ? this.frames / this.settings.fps : clock - (this.firstClock ?? clock);
  }

  /** Makes sure that the open file takes frames of this size. */
  async fit(width: number, height: number, clock: number): Promise<void> {
    if (this.open?.width === width && this.open.height === height) return;
    const start = this.secondsAt(clock);
    await this.closeFile(start, false);
    const { fps, buffer, flip } = this.settings;
    const audio = await this.sound?.options();
    const output = this.files.length === 0 ? this.output : await claimNextFree(this.output);
    try {
      const take = await recordTo(output, { device: this.device, width, height, fps, audio, buffer, flip: !flip });
      this.open = { path: output.name, width, height, start, take, hasFrames: false };
    } catch (error) {
      await output[Symbol.asyncDispose]();
      throw error;
    }
  }

  async add(frame: FrameSource, clock: number): Promise<void> {
    const file = this.open!;
    this.firstClock ??= clock;
    const seconds = this.secondsAt(clock);
    const time = file.hasFrames && !this.settings.everyFrame ? seconds - file.start : undefined;
    if (!file.hasFrames) await this.sound?.switchTo(file.take, file.start);
    await this.sound?.advance(seconds + 1 / this.settings.fps);
    await file.take.frame(frame, { time });
    file.hasFrames = true;
    this.frames++;
  }

  /** While no frames come, sound still does. */
  async idle(clock: number): Promise<void> {
    if (this.frames === 0) await this.sound?.idle();
    else await this.sound?.advance(Math.min(this.secondsAt(clock), this.settings.duration));
  }

  /** The sound runs to `seconds`, or to the end of the last frame if that is later. */
  async close(seconds = 0): Promise<void> {
    if (this.open) await this.closeFile(Math.max(seconds, this.open.start + this.open.take.status.seconds), true);
  }

  private async closeFile(seconds: number, last: boolean): Promise<void> {
    if (!this.open) return;
    const { take, path, width, height, start } = this.open;
    this.open = undefined;
    try {
      await this.sound?.endFile(seconds, last);
    } finally {
      await take.close();
    }
    const { frames, seconds: length, bytes } = take.status;
    this.files.push({ path, width, height, start, frames, seconds: length, bytes });
  }
}
