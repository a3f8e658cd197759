// The files of a recording, on one timeline. A split, or a change of size or of tracks, begins the next.
import { rm } from 'node:fs/promises';
import { hasCode, toError } from '../../core/errors.js';
import type { Device } from '../../device/device.js';
import { Output } from '../../formats/output.js';
import { Changes } from '../changes.js';
import { recordTo } from '../record.js';
import type { Take, TakeStatus } from '../take.js';
import { Canvas, isSameSize, type Extent, type Picture } from './canvas.js';
import { claimNextFree } from './numbered-name.js';
import type { CaptureSettings } from './options.js';
import { monotonicSeconds } from './protocol.js';
import type { Soundtrack } from './sound/soundtrack.js';
import type { TakeTime } from './take-time.js';

export interface RecordedFile {
  path: string;
  width: number;
  height: number;
  /** Seconds from the first frame of the first file to the first of this one, not counting pauses. */
  start: number;
  frames: number;
  seconds: number;
  bytes: number;
}

interface OpenFile extends Extent {
  readonly output: Output;
  readonly take: Take;
  readonly tracks: number;
  start: number;
  /** Of its last frame, in its own seconds. */
  lastTime?: number;
  /** It begins with the picture at which the program was resting. */
  carries?: boolean;
  isFinished?: boolean;
}

/** A frame from just before an instant may still be on its way for this long. */
export const LATE_FRAME_SECONDS = 0.2;
const LEAST_STEP_SECONDS = 1e-6;

/** For a file with no frame in it. */
async function discard({ take, output }: OpenFile): Promise<void> {
  await take.close();
  await rm(output.path, { force: true });
}

/** A time that is called `clock` is on the shim's clock, and one called `seconds` is the take's. */
export class Reel {
  readonly files: RecordedFile[] = [];
  /** What the program showed last, for as long as its memory is good. */
  picture: Picture | undefined;
  private open: OpenFile | undefined;
  /** The file after a split is set up, and the one before it finished, while frames go on. */
  private next: Promise<OpenFile | undefined> | undefined;
  private finishing = Promise.resolve();
  private failure: Error | undefined;
  private readonly changes = new Changes();
  /** When a split was asked for that has not been made yet. */
  private splitClock: number | undefined;
  /** Where the last closed file ends. */
  private closedAt = 0;
  private readonly canvas: Canvas | undefined;

  constructor(
    private readonly output: Output,
    private readonly settings: CaptureSettings,
    private readonly device: Device,
    readonly time: TakeTime,
    private readonly sound: Soundtrack,
  ) {
    this.canvas = settings.size && new Canvas(settings.size, device, settings.flip);
  }

  get frames(): number {
    return this.time.frames;
  }

  /** Of the file that is being written. */
  get status(): TakeStatus | undefined {
    return this.open?.take.status;
  }

  /** Makes sure that a file is open for pictures of this size. */
  async fit(picture: Extent, clock: number): Promise<void> {
    const size = this.settings.size ?? picture;
    const { open, splitClock = Infinity } = this;
    if (open && this.suits(open, size) && clock < splitClock) return;
    await this.closeFile(this.time.secondsAt(clock), false);
    const unused = open && open.lastTime === undefined ? open.output : undefined;
    this.open = (await this.takeNext(size)) ?? (await this.createFile(size, unused));
    this.open.start = this.closedAt;
  }

  async add(picture: Picture, clock: number): Promise<void> {
    const { time, settings } = this;
    if (!this.open) await this.carryPicture(clock - 2 / settings.fps);
    this.picture = picture;
    if (time.isPausedAt(clock) || time.secondsAt(clock) < this.closedAt) return;
    await this.fit(picture, clock);
    time.first ??= time.programTimeAt(clock);
    await this.write(picture, time.secondsAt(clock), clock);
    time.frames++;
  }

  /** Settles once the file that is being written is finished. */
  async split(): Promise<void> {
    const { open } = this;
    if (open?.lastTime === undefined) return;
    // What fails here is tried again when the file is needed.
    await (this.next ??= this.createFile(open).catch(() => undefined));
    if (this.open === open) this.splitClock ??= monotonicSeconds();
    await this.changes.until(() => open.isFinished === true);
  }

  /** While no frames come, time and sound go on. */
  async idle(now: number, paused: boolean): Promise<void> {
    const { time, settings, splitClock = Infinity } = this;
    if (this.failure) throw this.failure;
    const clock = now - LATE_FRAME_SECONDS;
    if (splitClock < clock) await this.closeFile(Math.min(time.secondsAt(splitClock), settings.duration), false);
    if (!this.open) await this.carryPicture(clock);
    const seconds = Math.min(time.secondsAt(clock), settings.duration);
    await this.hold(seconds);
    const isStill = this.frames === 0 || (settings.everyFrame ? paused : time.isPausedAt(clock));
    await (isStill ? this.sound.pass(seconds, clock) : this.sound.advance(seconds));
  }

  /** The take runs to `seconds`, or to the end of the last frame if that is later. */
  async close(seconds = 0): Promise<void> {
    const { open } = this;
    await this.closeFile(Math.max(seconds, open ? open.start + open.take.status.seconds : 0), true).finally(
      async () => {
        await this.finishing;
        this.canvas?.[Symbol.dispose]();
        await this.takeNext();
      },
    );
    if (this.failure) throw this.failure;
  }

  private async hold(seconds: number): Promise<void> {
    const { open } = this;
    if (open?.lastTime === undefined || this.settings.everyFrame || seconds <= open.start) return;
    await open.take.hold(seconds - open.start);
  }

  /** After a split, a program that has drawn nothing by `clock` still has its picture in the next file. */
  private async carryPicture(clock: number): Promise<void> {
    const { picture, closedAt, settings } = this;
    const seconds = Math.min(this.time.secondsAt(clock), settings.duration);
    if (!picture || settings.everyFrame || this.frames === 0 || seconds <= closedAt) return;
    await this.fit(picture, clock);
    await this.write(picture, closedAt, clock);
    this.open!.carries = true;
  }

  private async write(picture: Picture, seconds: number, clock: number): Promise<void> {
    const { everyFrame, fps } = this.settings;
    const file = this.open!;
    if (file.lastTime === undefined) {
      file.start = seconds;
      await this.sound.beginFile(file.take, file.tracks, seconds, clock);
    }
    await this.sound.advance(everyFrame ? seconds + 1 / fps : seconds);
    const time = file.lastTime === undefined ? 0 : Math.max(seconds - file.start, file.lastTime + LEAST_STEP_SECONDS);
    await file.take.frame(this.canvas?.fit(picture) ?? picture.pixels, { time: everyFrame ? undefined : time });
    file.lastTime = time;
  }

  private suits(file: OpenFile, size: Extent): boolean {
    return isSameSize(file, size) && file.tracks === this.sound.sources.length;
  }

  /** The file that a split has set up, if it is for that size. Any other is removed. */
  private async takeNext(size?: Extent): Promise<OpenFile | undefined> {
    const file = await this.next;
    this.next = undefined;
    if (!file || (size && this.suits(file, size))) return file;
    await discard(file);
    return undefined;
  }

  /** `unused` is a file that was closed with no frame in it, whose name is free again. */
  private async createFile({ width, height }: Extent, unused?: Output): Promise<OpenFile> {
    const { fps, buffer, flip, alpha } = this.settings;
    const audio = await this.sound.options();
    let output = this.output;
    if (unused) output = await Output.claim(unused.name);
    else if (this.frames > 0) output = await claimNextFree(this.output);
    const options = { device: this.device, width, height, fps, audio, buffer, alpha, flip: !flip };
    try {
      const take = await recordTo(output, options).catch(async (error: unknown) => {
        if (!hasCode(error, 'OUT_OF_MEMORY')) throw error;
        // The file before it may have the memory.
        await this.finishing;
        return recordTo(output, options);
      });
      return { output, width, height, take, tracks: audio.length, start: 0 };
    } catch (error) {
      await output[Symbol.asyncDispose]();
      throw error;
    }
  }

  private async closeFile(seconds: number, last: boolean): Promise<void> {
    const file = this.open;
    if (!file) return;
    // A take that has failed says so when it is closed.
    await this.hold(seconds).catch(() => undefined);
    this.open = this.splitClock = undefined;
    if (file.lastTime === undefined) return discard(file);
    this.closedAt = seconds;
    await this.finishing;
    this.finishing = this.finish(file, seconds, last)
      .catch((error: unknown) => void (this.failure ??= toError(error)))
      .finally(() => {
        file.isFinished = true;
        this.changes.announce();
      });
  }

  private async finish(file: OpenFile, end: number, last: boolean): Promise<void> {
    const { take, output, width, height, start, carries } = file;
    await this.sound.endFile(take, end, last).finally(() => take.close());
    const { frames, seconds, bytes } = take.status;
    this.files.push({ path: output.name, width, height, start, frames: frames - (carries ? 1 : 0), seconds, bytes });
  }
}
