import type { Changes } from '../changes.js';
import type { TakeControls, TakeState } from './controls.js';
import type { Listener } from './listener.js';
import { monotonicSeconds } from './protocol.js';
import type { Reel } from './reel.js';

/** Carries out the actions on a take. */
export class Director implements Disposable {
  paused = false;
  /** When the take was last started, and when it was stopped. */
  startedAt = monotonicSeconds();
  stoppedAt: number | undefined;
  private isOver = false;
  private timer: NodeJS.Timeout | undefined;

  readonly controls: TakeControls = {
    start: () => this.setPaused(false),
    pause: () => this.setPaused(true),
    split: () => this.reel.split(),
    stop: () => {
      this.stoppedAt ??= monotonicSeconds();
      this.changes.announce();
      return this.changes.until(() => this.isOver);
    },
  };

  constructor(
    private readonly reel: Reel,
    private readonly listener: Listener,
    private readonly changes: Changes,
    private readonly onPause?: (paused: boolean) => void,
  ) {}

  get state(): TakeState {
    if (this.stoppedAt !== undefined) return 'stopped';
    return this.paused ? 'paused' : 'recording';
  }

  /** Unless it is started or paused before then. */
  startAfter(seconds: number): void {
    const LONGEST_MS = 2 ** 31 - 1;
    this.timer = setTimeout(() => void this.setPaused(false), Math.min(1000 * seconds, LONGEST_MS));
  }

  /** The take is over, for whatever reason. */
  [Symbol.dispose](): void {
    clearTimeout(this.timer);
    this.stoppedAt ??= monotonicSeconds();
    this.isOver = true;
    this.changes.announce();
  }

  private setPaused(paused: boolean): Promise<void> {
    clearTimeout(this.timer);
    if (paused === this.paused || this.stoppedAt !== undefined) return Promise.resolve();
    this.paused = paused;
    if (!paused) this.startedAt = monotonicSeconds();
    this.reel.time.setPaused(paused, monotonicSeconds());
    this.listener.tellPaused(paused);
    this.onPause?.(paused);
    return Promise.resolve();
  }
}
