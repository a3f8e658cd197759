// Runs in the browser, as all of this folder does: what every chart shares.
import type Plot from 'uplot';

declare const uPlot: typeof Plot;

export const CHART_FONT = '12px system-ui, sans-serif';

export function pageData(): unknown {
  return JSON.parse(document.getElementById('data')!.textContent);
}

/** One of the style sheet's colours, as it is in the present scheme. */
export function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

export function axis(options: Plot.Axis): Plot.Axis {
  const rule = { stroke: () => colour('rule'), width: 1 };
  return { stroke: () => colour('quiet'), font: CHART_FONT, grid: rule, ticks: rule, ...options };
}

export function steps(): Plot.Series.PathBuilder {
  return uPlot.paths.stepped!({ align: 1 });
}

/** A chart that keeps to its parent's width and to the colour scheme. */
export function addChart(parent: HTMLElement, options: Omit<Plot.Options, 'width'>, data: Plot.AlignedData): Plot {
  const chart = new uPlot({ width: parent.clientWidth, ...options }, data, parent);
  addEventListener('resize', () => chart.setSize({ width: parent.clientWidth, height: options.height }));
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => chart.redraw());
  return chart;
}
