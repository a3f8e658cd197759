import { formatSize } from '../core/size.js';
import type { FileProgress } from '../jobs/run-plan.js';
import { showStatus } from './status-line.js';

const BAR_CELLS = 30;

function formatDuration(seconds: number): string {
  const whole = Math.ceil(seconds);
  if (whole < 60) return `${whole} s`;
  return whole < 3600 ? `${Math.floor(whole / 60)} min ${whole % 60} s` : `${(whole / 3600).toFixed(1)} h`;
}

export function describeProgress({ done, total }: FileProgress, seconds: number): string {
  if (done === 0) return 'Reading';
  const bar = '='.repeat(Math.floor((BAR_CELLS * done) / total)).padEnd(BAR_CELLS);
  const left = done < total ? `${formatDuration((seconds * (total - done)) / done)} left` : 'finishing';
  return `[${bar}] ${Math.floor((100 * done) / total)}%  ${formatSize(Math.round(done / seconds))}/s  ${left}`;
}

/** Shows the share of a job that is done, its rate and the time left. */
export class ProgressBar implements Disposable {
  private progress = { done: 0, total: 0 };
  private startedAt: number | undefined;
  private shown = this.show();

  private show(): Disposable {
    return showStatus(() => describeProgress(this.progress, (performance.now() - (this.startedAt ?? 0)) / 1000));
  }

  readonly update = (progress: FileProgress): void => {
    this.startedAt ??= performance.now();
    this.progress = progress;
  };

  /** Clears the line for other text. The bar comes back by itself. */
  makeRoom(): void {
    this.shown[Symbol.dispose]();
    this.shown = this.show();
  }

  [Symbol.dispose](): void {
    this.shown[Symbol.dispose]();
  }
}
