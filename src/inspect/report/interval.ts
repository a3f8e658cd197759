// Ratios of speeds with their intervals, drawn on one logarithmic scale around equal speed.
import { clamp } from '../../core/size.js';
import { formatEstimate, VERDICT_WORDS } from '../bench/questions.js';
import { MARGIN, type Estimate } from '../bench/statistics.js';
import { html, type Markup } from './html.js';

/** An axis ends at the first of these that holds every interval. */
const ENDS = [1.1, 1.25, 1.5, 2, 5, 10, 100, 1000];

export class IntervalScale {
  private readonly end: number;

  constructor(estimates: readonly Estimate[]) {
    const furthest = Math.max(1, ...estimates.flatMap(({ low, high }) => [1 / (low ?? 1), high ?? 1]));
    this.end = ENDS.find((end) => end >= furthest) ?? ENDS.at(-1)!;
  }

  private x(ratio: number): number {
    return clamp(50 + (44 * Math.log(ratio)) / Math.log(this.end), 0, 100);
  }

  /** To stand under a column of intervals. */
  axis(): Markup {
    const ticks = [1 / this.end, 1, this.end].map((ratio) => {
      const x = this.x(ratio);
      return html`<line x1="${x}%" x2="${x}%" y1="0" y2="4" /><text x="${x}%" y="16"
          >${Number(ratio.toPrecision(3))}</text
        >`;
    });
    return html`<svg class="interval axis">${ticks}</svg>`;
  }

  /** Over the band that counts as the same. */
  cell(estimate: Estimate): Markup {
    const { ratio, low, high, verdict } = estimate;
    const [left, right] = [this.x(1 - MARGIN), this.x(1 + MARGIN)];
    const marks =
      ratio === null
        ? ''
        : html`<line x1="${this.x(low!)}%" x2="${this.x(high!)}%" y1="7" y2="7" /><circle
              cx="${this.x(ratio)}%"
              cy="7"
              r="3.5"
            />`;
    return html`<div class="${verdict === 'not enough data' ? 'unknown' : verdict}">
      <svg class="interval" aria-hidden="true">
        <rect x="${left}%" width="${right - left}%" height="14" />
        <line class="even" x1="50%" x2="50%" y1="0" y2="14" />
        ${marks}
      </svg>
      ${formatEstimate(estimate)} ${VERDICT_WORDS[verdict]}
    </div>`;
  }
}
