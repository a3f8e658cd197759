import { clamp } from '../../core/size.js';
import { html, renderPage, table, type Markup } from '../report/html.js';
import type { SpeedChart } from '../report/page/data.js';
import { formatCount, formatExactSize } from '../units.js';
import type { BenchReport, Speed } from './bench.js';
import {
  describeCondition,
  formatEstimate,
  VERDICT_WORDS,
  waysOf,
  WAYS,
  type Comparison,
  type Way,
} from './questions.js';
import { MARGIN, RISK } from './statistics.js';

export function describeRun({ device, name, allocations, seconds, comparisons }: BenchReport): string {
  return (
    `${device} (${name}): ${formatCount(allocations, 'fresh allocation')} in ${seconds.toFixed(1)} s. ` +
    `With ${100 * (1 - RISK)}% confidence, all ${comparisons} intervals hold at once.`
  );
}

function speedChart(speeds: readonly Speed[], way: Way): SpeedChart {
  const shown = speeds.filter(({ memory }) => memory !== 'control');
  const sizes = [...new Set(shown.map(({ bytes }) => bytes))].sort((a, b) => a - b);
  const rateOf = (name: string, bytes: number): number | null =>
    shown.find((speed) => speed.way === way && speed.bytes === bytes && describeCondition(speed) === name)?.rate ??
    null;
  const names = [...new Set(shown.map(describeCondition))];
  return { id: way, sizes, series: names.map((name) => ({ name, rates: sizes.map((bytes) => rateOf(name, bytes)) })) };
}

/** An interval on a logarithmic scale that runs `reach` either side of equal speed, over the band that counts as the same. */
function intervalCell(comparison: Comparison, reach: number): Markup {
  const { ratio, low, high, verdict } = comparison;
  const x = (value: number): number => clamp(50 + (48 * Math.log(value)) / reach, 0, 100);
  const marks =
    ratio === null
      ? ''
      : html`<line x1="${x(low!)}%" x2="${x(high!)}%" y1="7" y2="7" /><circle cx="${x(ratio)}%" cy="7" r="3.5" />`;
  return html`<div class="${verdict === 'not enough data' ? 'unknown' : verdict}">
    <svg class="interval" aria-hidden="true">
      <rect x="${x(1 - MARGIN)}%" width="${x(1 + MARGIN) - x(1 - MARGIN)}%" height="14" />
      <line class="even" x1="50%" x2="50%" y1="0" y2="14" />
      ${marks}
    </svg>
    ${formatEstimate(comparison)} ${VERDICT_WORDS[verdict]}
  </div>`;
}

function questionSection(question: BenchReport['questions'][number]): Markup {
  const { title, subject, baseline, answer, comparisons } = question;
  const ends = comparisons.flatMap(({ low, high }) => [low ?? 1, high ?? 1]);
  const reach = Math.max(3 * MARGIN, ...ends.map((end) => Math.abs(Math.log(end))));
  const rows = [...new Set(comparisons.map(({ bytes }) => bytes))].map((size) => [
    formatExactSize(size),
    ...comparisons.filter(({ bytes }) => bytes === size).map((comparison) => intervalCell(comparison, reach)),
  ]);
  return html`<h2>${title}</h2>
    <p>
      <span class="quiet">Speed of ${describeCondition(subject)} over ${describeCondition(baseline)}.</span> ${answer}
    </p>
    <div class="intervals">${table(['size', ...waysOf(question)], rows, Infinity)}</div>`;
}

export function benchPage(report: BenchReport): string {
  const charts = report.speeds.length > 0 ? WAYS.map((way) => speedChart(report.speeds, way)) : [];
  const body = html`<p class="quiet">${describeRun(report)}</p>
    ${report.skipped.map((skipped) => html`<p class="note">Left out: ${skipped}.</p>`)}
    <div class="columns">
      ${charts.map(({ id }) => html`<div id="${id}"><h2>${id === 'both' ? 'both ways, added up' : id}</h2></div>`)}
    </div>
    ${report.questions.map(questionSection)}`;
  return renderPage('Transfer speeds', body, 'speeds', charts);
}
