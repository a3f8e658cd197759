import type Plot from 'uplot';
import { formatSize } from '../../../core/size.js';
import { formatDuration, formatRate } from '../../units.js';
import type { DrawnEvent, MemoryChart, TimelineData } from './data.js';
import { addChart, axis, CHART_FONT, colour, pageData, steps } from './plot.js';

const LANE_HEIGHT = 28;
const AXIS_HEIGHT = 30;
const LABEL_WIDTH = 180;
/** How near, in pixels, the pointer must be to a thin bar. */
const REACH = 3;

const { seconds, lanes, events, memory } = pageData() as TimelineData;
const charts: Plot[] = [];
const tip = document.body.appendChild(Object.assign(document.createElement('div'), { id: 'tip', hidden: true }));

/** With as many digits as tell the ticks apart. */
function timeLabels(times: number[], step: number): string[] {
  const [scale, unit] = seconds >= 2 ? [1, 's'] : [1000, 'ms'];
  const digits = Math.max(0, Math.ceil(-Math.log10(step * scale) + 0.5));
  return times.map((time) => `${Number((time * scale).toFixed(digits))} ${unit}`);
}

function zoomOthers(source: Plot, scale: string): void {
  const { min = 0, max = seconds } = source.scales['x']!;
  for (const chart of scale === 'x' ? charts : []) {
    const own = chart.scales['x']!;
    if (own.min !== min || own.max !== max) chart.setScale('x', { min, max });
  }
}

function addTimeChart(
  parent: HTMLElement,
  options: Omit<Plot.Options, 'width'>,
  side: Plot.Axis,
  data: Plot.AlignedData,
): Plot {
  const time = axis({ values: (_, times, __, ___, step) => timeLabels(times, step), space: 90, size: AXIS_HEIGHT });
  const shared: Partial<Plot.Options> = {
    padding: [8, 24, 0, 0],
    scales: { x: { time: false }, ...options.scales },
    axes: [time, axis({ size: LABEL_WIDTH, ...side })],
    hooks: { setScale: [zoomOthers], ...options.hooks },
    cursor: { y: false, points: { show: false } },
  };
  return charts[charts.push(addChart(parent, { ...options, ...shared }, data)) - 1]!;
}

function drawLanes(chart: Plot): void {
  const { ctx, bbox } = chart;
  const pitch = bbox.height / lanes.length;
  const pixel = devicePixelRatio;
  const x = (time: number): number =>
    Math.max(bbox.left - 9, Math.min(bbox.left + bbox.width + 9, chart.valToPos(time, 'x', true)));
  const fills = new Map([...new Set(events.map(({ kind }) => kind))].map((kind) => [kind, colour(kind)]));
  const [paper, shading] = [colour('page'), colour('quiet')];
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  Object.assign(ctx, { font: CHART_FONT.replace('12', String(12 * pixel)), textAlign: 'left', textBaseline: 'middle' });
  for (const [row, { spans, shade }] of lanes.entries()) {
    const [top, height] = [bbox.top + (row + 0.12) * pitch, 0.76 * pitch];
    ctx.fillStyle = shading;
    for (const [bin, share] of shade.entries()) {
      const [left, right] = [x((bin / shade.length) * seconds), x(((bin + 1) / shade.length) * seconds)];
      if (share > 0) ctx.fillRect(left, top + height, right - left, -Math.max(pixel, height * Math.min(1, share)));
    }
    for (const [from, to, position] of spans) {
      const { kind, name } = events[position]!;
      const width = x(to) - x(from);
      ctx.fillStyle = fills.get(kind)!;
      ctx.fillRect(x(from), top, Math.max(pixel, width - pixel), height);
      const left = Math.max(x(from), bbox.left) + 4 * pixel;
      if (width < 20 * pixel || left + ctx.measureText(name).width + 4 * pixel > x(to)) continue;
      ctx.fillStyle = paper;
      ctx.fillText(name, left, top + height / 2);
    }
  }
  ctx.restore();
}

function describeEvent(event: DrawnEvent): string {
  const { kind, name, site, array, route, bytes, inCall, inQueue, onDevice, deferredBy } = event;
  return [
    bytes > 0 ? `${name}, ${formatSize(bytes)}` : name,
    site,
    array,
    route,
    `in the call: ${formatDuration(inCall)}`,
    onDevice > 0 && `in the queue: ${formatDuration(inQueue)}\non the device: ${formatDuration(onDevice)}`,
    kind === 'copy' && onDevice > 0 && formatRate(bytes / onDevice),
    deferredBy > 0 && `queued work used the memory for another ${formatDuration(deferredBy)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function showTip(chart: Plot, { offsetX, offsetY, clientX, clientY }: MouseEvent): void {
  const spans = lanes[Math.floor((offsetY / chart.over.clientHeight) * lanes.length)]?.spans ?? [];
  const within = (reach: number): (typeof spans)[number] | undefined => {
    const [earliest, latest] = [chart.posToVal(offsetX - reach, 'x'), chart.posToVal(offsetX + reach, 'x')];
    return spans.findLast(([from, to]) => from <= latest && to >= earliest);
  };
  const span = within(0.5) ?? within(REACH);
  tip.hidden = !span;
  if (!span) return;
  tip.textContent = describeEvent(events[span[2]]!);
  tip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${Math.min(clientY + 16, innerHeight - tip.offsetHeight)}px`;
}

function addTimeline(parent: HTMLElement): void {
  const options: Omit<Plot.Options, 'width'> = {
    height: LANE_HEIGHT * lanes.length + AXIS_HEIGHT + 8,
    scales: { y: { range: [0, lanes.length], dir: -1 } },
    series: [{}, { points: { show: false }, paths: () => null }],
    legend: { show: false },
    hooks: { draw: [drawLanes] },
  };
  const labels = {
    splits: () => lanes.map((_, row) => row + 0.5),
    values: () => lanes.map(({ name }) => name),
    space: 1,
    grid: { show: false },
  };
  const chart = addTimeChart(parent, options, labels, [
    [0, seconds],
    [0, 0],
  ]);
  chart.over.addEventListener('mousemove', (event) => showTip(chart, event));
  chart.over.addEventListener('mouseleave', () => (tip.hidden = true));
}

/** The held lines are stacked, and so drawn from the top down. Pinned memory, which is the host's, is a line. */
function addMemory(parent: HTMLElement, { device, times, lines }: MemoryChart): void {
  parent.appendChild(document.createElement('h2')).textContent = `Memory on ${device}`;
  const held = lines.length - 1;
  const layers = lines.map(({ name, bytes }, index) => {
    const paint = (): string => colour(name);
    const below = index < held ? lines.slice(0, index) : [];
    const series: Plot.Series = {
      label: name,
      paths: steps(),
      points: { show: false },
      value: (_, __, ___, at) => (at === null ? '' : formatSize(bytes[at]!)),
      ...(index < held ? { fill: paint, width: 0 } : { stroke: paint, width: 1.5 }),
    };
    return { series, paint, tops: bytes.map((own, at) => below.reduce((sum, line) => sum + line.bytes[at]!, own)) };
  });
  layers.unshift(...layers.splice(0, held).reverse());
  const options: Omit<Plot.Options, 'width'> = {
    height: 200,
    scales: { y: { range: (_, __, most) => [0, 1.05 * most || 1] } },
    series: [
      { label: ' ', value: (_, time, __, at) => (at === null ? '' : `at ${formatDuration(time)}`) },
      ...layers.map(({ series }) => series),
    ],
    legend: { markers: { width: 0, fill: (_, index) => layers[index - 1]?.paint() ?? '' } },
  };
  addTimeChart(parent, options, { values: (_, sizes) => sizes.map(formatSize) }, [
    times,
    ...layers.map(({ tops }) => tops),
  ]);
}

if (lanes.length > 0) addTimeline(document.getElementById('timeline')!);
for (const chart of memory) addMemory(document.getElementById('memory')!, chart);
