import { formatExactSize, formatRate } from '../../units.js';
import type { SpeedChart } from './data.js';
import { addChart, axis, colour, pageData } from './plot.js';

const COLOURS = ['blue', 'orange', 'green', 'purple', 'red', 'teal', 'olive', 'pink'];

for (const { id, sizes, series } of pageData() as SpeedChart[]) {
  const sizeAt = (position: number | null): string => (position === null ? '' : formatExactSize(sizes[position]!));
  const positions = sizes.map((_, position) => position);
  const lines = series.map(({ name }, index) => ({
    label: name,
    stroke: () => colour(COLOURS[index % COLOURS.length]!),
    width: 2,
    value: (_: unknown, rate: number | null) => (rate === null ? '' : formatRate(rate)),
  }));
  addChart(
    document.getElementById(id)!,
    {
      height: 240,
      scales: {
        x: { time: false, range: [-0.3, sizes.length - 0.7] },
        y: { range: (_, __, most) => [0, 1.05 * most] },
      },
      axes: [
        axis({ splits: () => positions, values: () => positions.map(sizeAt), size: 30 }),
        axis({ values: (_, rates) => rates.map((rate) => `${rate / 1e9} GB/s`), size: 70 }),
      ],
      series: [{ label: 'size', value: (_, position) => sizeAt(position) }, ...lines],
      legend: { markers: { fill: (_, index) => lines[index - 1]?.stroke() ?? '' } },
      cursor: { drag: { x: false } },
    },
    [positions, ...series.map(({ rates }) => rates)],
  );
}
