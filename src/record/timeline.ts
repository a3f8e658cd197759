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

export interface FrameMoment extends Moment {
  /** Where the picture before this one is written again, after a rest. */
  readonly repeat: Moment | undefined;
}

/**
 * Some players show the next frame as soon as one period has passed, and most end the picture one period after the last.
 * A repeat in the last period of a rest puts both right. Shorter rests than this go without, since a repeat is as large
 * as any frame and a slow program would have each of its frames written twice.
 */
const SHORTEST_REST_SECONDS = 0.1;

/** Gives frames their times. Each is worked out from a count of frames, never summed, so no error builds up. */
export class Timeline {
  /** When the last frame ends, in seconds, whether it was kept or dropped. */
  end = 0;
  /** The last time that the caller gave, and the frames from then on. */
  private anchor = 0;
  private frames = 0;
  private last = { time: -1, tick: -1 };

  constructor(private readonly fps: number) {}

  /** With no `time`, a frame comes one period after the last, or when a hold ends. */
  advance(time: number | undefined): FrameMoment {
    if (time !== undefined && time <= this.last.time) {
      throw invalidArgument(`A frame's time must be later than the last one's: ${time} s follows ${this.last.time} s.`);
    }
    if (time !== undefined) [this.anchor, this.frames] = [time, 0];
    const start = this.anchor + this.frames++ / this.fps;
    const rest = start - this.last.time - 1 / this.fps;
    const repeat = rest >= SHORTEST_REST_SECONDS ? this.repeatBefore(start) : undefined;
    // Players leave out a frame that shares its tick with another.
    this.last = { time: start, tick: Math.max(toTicks(start), (repeat ?? this.last).tick + 1) };
    this.end = Math.max(this.anchor + this.frames / this.fps, (this.last.tick + 0.5) / TICKS_A_SECOND);
    return { tick: this.last.tick, end: this.end, repeat };
  }

  hold(seconds: number): void {
    if (seconds > this.end) [this.anchor, this.frames, this.end] = [seconds, 0, seconds];
  }

  /** What makes a held picture last to the end. After only one repeat, ffmpeg's `-vsync cfr` would guess at more. */
  get lastRepeats(): Moment[] {
    if (this.frames > 0) return [];
    return [this.end - 1 / this.fps, this.end].flatMap((end) => this.repeatBefore(end) ?? []);
  }

  /** None where it would fall in the same period as the frame that it repeats. */
  private repeatBefore(end: number): Moment | undefined {
    const start = end - 1 / this.fps;
    const tick = toTicks(start);
    const isApart = tick > this.last.tick && start - this.last.time >= 0.5 / this.fps;
    return this.last.tick >= 0 && isApart ? { tick, end } : undefined;
  }
}
