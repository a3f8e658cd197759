/** A part of the take between two pauses. */
export interface Stretch {
  /** Seconds into the take. */
  readonly start: number;
  readonly end: number;
  /** The length of the pauses before it. */
  readonly skipped: number;
}

/**
 * Turns instants into seconds of the take, which has no pauses in it. A time that is called `clock` is on the shim's
 * clock. The program's own time is the same, but with `everyFrame` it is a count of its frames, recorded or not.
 */
export class TakeTime {
  /** The program's time at the first frame of the take. */
  first: number | undefined;
  frames = 0;
  private skippedFrames = 0;
  /** In the program's time. One that is not over ends at infinity. */
  private readonly pauses: { from: number; to: number }[] = [];

  /** `fps` is given when frames are the clock. */
  constructor(private readonly fps?: number) {}

  get stretches(): Stretch[] {
    const stretches: Stretch[] = [];
    let [start, skipped] = [0, 0];
    for (const { from, to } of this.pauses) {
      if (this.first === undefined || to <= this.first) continue;
      stretches.push({ start, end: (start = from - this.first - skipped), skipped });
      skipped += to - from;
    }
    return skipped < Infinity ? [...stretches, { start, end: Infinity, skipped }] : stretches;
  }

  programTimeAt(clock: number): number {
    return this.fps ? (this.frames + this.skippedFrames) / this.fps : clock;
  }

  /** Where a frame of that instant would stand. */
  secondsAt(clock: number): number {
    if (this.fps) return this.frames / this.fps;
    const elapsed = clock - (this.first ?? clock);
    const stretch = this.stretches.findLast(({ start, skipped }) => start + skipped <= elapsed);
    return stretch ? Math.min(elapsed - stretch.skipped, stretch.end) : 0;
  }

  isPausedAt(clock: number): boolean {
    return !this.fps && this.pauses.some(({ from, to }) => from <= clock && clock < to);
  }

  /** Where frames are the clock, a pause is the frames that the shim says it has skipped. */
  setPaused(paused: boolean, clock: number): void {
    if (this.fps) return;
    if (paused) this.pauses.push({ from: clock, to: Infinity });
    else this.pauses.at(-1)!.to = clock;
  }

  skip(frames: number): void {
    const from = this.programTimeAt(0);
    this.skippedFrames += frames;
    const start = this.pauses.at(-1)?.to === from ? this.pauses.pop()!.from : from;
    this.pauses.push({ from: start, to: this.programTimeAt(0) });
  }
}
