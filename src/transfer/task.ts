import { ENDED, type Fence } from '../backend/fence.js';
import { toError } from '../core/errors.js';
import { traceClock, type Timing } from '../core/trace.js';

/** Work under way, which may be able to stop early. */
export type Running = Fence & { cancel?(): void };

/**
 * Work that starts when its blockers allow, without holding up the thread that asked for it. Whoever polls or waits
 * moves it on, so it needs someone to: `ended(task)` does.
 */
export class Task implements Fence {
  error: Error | undefined;
  /** Called once, when the work has ended. */
  onEnd: (() => void) | undefined;
  private running: Running | undefined;
  private finished = false;
  private startedAt = 0;
  private endedAt = 0;

  /**
   * With `queued`, the work goes on a GPU queue, which waits for the driver's events by itself: it can start before
   * those blockers end.
   */
  constructor(
    private blockers: readonly Fence[],
    private start: (blockers: readonly Fence[]) => Running,
    private queued = false,
  ) {}

  get event(): number | undefined {
    return this.running?.event;
  }

  get started(): boolean {
    return this.running !== undefined;
  }

  /** Whether host threads do the work, rather than a GPU queue. */
  get onHost(): boolean {
    return !this.queued;
  }

  /** Work on host threads counts as running until this thread sees that it has ended. */
  get timing(): Timing {
    return () => {
      if (this.running?.timing) return this.running.timing();
      return this.finished ? { start: this.startedAt, end: this.endedAt } : undefined;
    };
  }

  /** It looks no deeper than its own blockers, so that a long chain costs no stack. */
  private holdsUp(blocker: Fence): boolean {
    if (this.queued && blocker.event !== undefined) return false;
    return (blocker instanceof Task && !blocker.started) || !blocker.poll();
  }

  poll(): boolean {
    if (this.finished) return true;
    if (!this.running) {
      if (this.blockers.some((blocker) => this.holdsUp(blocker))) return false;
      this.startedAt = traceClock();
      try {
        this.running = this.start(this.blockers);
      } catch (error) {
        this.abandon(toError(error));
        return this.poll();
      }
      this.blockers = [];
    }
    if (!this.running.poll()) return false;
    this.finished = true;
    this.endedAt = traceClock();
    this.error ??= this.running.error;
    this.start = () => ENDED;
    this.onEnd?.();
    this.onEnd = undefined;
    return true;
  }

  wait(): void {
    const stack: Task[] = [this];
    for (let task = stack.at(-1); task; task = stack.at(-1)) {
      if (task.poll()) {
        stack.pop();
        continue;
      }
      const current = task;
      const obstacle = task.running ?? task.blockers.find((blocker) => current.holdsUp(blocker));
      if (obstacle instanceof Task) stack.push(obstacle);
      else obstacle?.wait();
    }
  }

  /**
   * Stops what can be stopped, and says whether that is all of it. The task still ends only after its blockers, as
   * later work counts on that.
   */
  abandon(reason: Error): boolean {
    if (this.finished) return false;
    this.error ??= reason;
    this.running?.cancel?.();
    this.start = () => ENDED;
    this.queued = false;
    return !this.started;
  }
}
