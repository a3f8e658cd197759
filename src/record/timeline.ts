import { invalidArgument } from '../core/errors.js';

/** Milliseconds, which every player and editor expects. */
export const TICKS_A_SECOND = 1000;

export function toTicks(seconds: number): number {
  return Math.round(seconds * TICKS_A_SECOND);
}

/** When a frame starts, in whole ticks, and when it ends, in seconds. */
export interface Moment {
  readonly tick: number;
  readonly end: number;
}

/** Gives frames their times. Each is worked out from a count of frames, never summed, so no error builds up. */
export class Timeline {
  /** When the last frame ends, in seconds, whether it was kept or dropped. */
  end = 0;
  /** The last time that the caller gave, and the frames from then on. */
  private anchor = 0;
  private frames = 0;
  private last = { time: -1, tick: -1 };

  constructor(private readonly fps: number) {}

  /** With no `time`, a frame comes one period after the last. */
  advance(time: number | undefined): Moment {
    if (time !== undefined && time <= this.last.time) {
      throw invalidArgument(`A frame's time must be later than the last one's: ${time} s follows ${this.last.time} s.`);
    }
    if (time !== undefined) [this.anchor, this.frames] = [time, 0];
    const start = this.anchor + this.frames++ / this.fps;
    // Players leave out a frame that shares its tick with another.
    this.last = { time: start, tick: Math.max(toTicks(start), this.last.tick + 1) };
    this.end = Math.max(this.anchor + this.frames / this.fps, (this.last.tick + 0.5) / TICKS_A_SECOND);
    return { tick: this.last.tick, end: this.end };
  }
}
