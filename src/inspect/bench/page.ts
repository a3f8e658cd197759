import { html, renderPage, table, type Markup } from '../report/html.js';
import { IntervalScale } from '../report/interval.js';
import type { SpeedChart } from '../report/page/data.js';
import { formatExactSize } from '../units.js';
import { describeCondition, waysOf, WAYS, type Way } from './questions.js';
import { describeNeed, describeRun, type BenchReport, type Speed } from './report.js';

function speedChart(speeds: readonly Speed[], way: Way): SpeedChart {
  const shown = speeds.filter(({ memory }) => memory !== 'control');
  const sizes = [...new Set(shown.map(({ bytes }) => bytes))].sort((a, b) => a - b);
  const rateOf = (name: string, bytes: number): number | null =>
    shown.find((speed) => speed.way === way && speed.bytes === bytes && describeCondition(speed) === name)?.rate ??
    null;
  const names = [...new Set(shown.map(describeCondition))];
  return { id: way, sizes, series: names.map((name) => ({ name, rates: sizes.map((bytes) => rateOf(name, bytes)) })) };
}

function questionSection(question: BenchReport['questions'][number]): Markup {
  const { title, subject, baseline, answer, comparisons } = question;
  const scale = new IntervalScale(comparisons);
  const rows = [...new Set(comparisons.map(({ bytes }) => bytes))].map((size) => [
    formatExactSize(size),
    ...comparisons.filter(({ bytes }) => bytes === size).map((comparison) => scale.cell(comparison)),
  ]);
  rows.push(['ratio', ...waysOf(question).map(() => scale.axis())]);
  return html`<h2>${title}</h2>
    <p>
      <span class="quiet">Speed of ${describeCondition(subject)} over ${describeCondition(baseline)}.</span> ${answer}
    </p>
    <div class="intervals">${table(['size', ...waysOf(question)], rows, Infinity)}</div>`;
}

export function benchPage(report: BenchReport): string {
  const charts = report.speeds.length > 0 ? WAYS.map((way) => speedChart(report.speeds, way)) : [];
  const need = describeNeed(report);
  const body = html`<p class="quiet">${describeRun(report)}</p>
    ${need ? html`<p class="note">${need}</p>` : ''}
    ${report.skipped.map((skipped) => html`<p class="note">Left out: ${skipped}.</p>`)}
    <div class="columns">
      ${charts.map(({ id }) => html`<div id="${id}"><h2>${id === 'both' ? 'both ways, added up' : id}</h2></div>`)}
    </div>
    ${report.questions.map(questionSection)}`;
  return renderPage('Transfer speeds', body, 'speeds', charts);
}
