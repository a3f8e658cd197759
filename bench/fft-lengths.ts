// Lengths with small factors, drawn by a seed, beside a device copy: the generator's rules must serve any of them.
import assert from 'node:assert';
import { createHash } from 'node:crypto';
import { copy, fft, open, type DeviceArray } from 'pinlane';
import { CudaBackend } from '#lib/backend/cuda/backend.js';
import { cudaFftPlanner } from '#lib/backend/cuda/fft/planner.js';
import { chipOf } from '#lib/backend/cuda/transforms.js';
import { elementCount } from '#lib/core/shape.js';
import { parseSize } from '#lib/core/size.js';
import { engineOf } from '#lib/device/device.js';
import { median } from '#lib/inspect/bench/statistics.js';
import { primeFactors } from '#lib/kernel/gpu/fft/factors.js';
import { range } from '#lib/kernel/gpu/lists.js';
import { EVERYDAY, inputFrom, stepsOf, timeOnce } from './fft-workloads.js';
import { medianOf, milliseconds, Scorecard, secondsOf } from './harness.js';

const VALUES = 2 ** 27;
/** Columns lie side by side in multiples of this many, as the other axes of most arrays make them. */
const WIDTH = 64;

function drawLengths(seed: number): number[] {
  const rank = (n: number): number => createHash('sha256').update(`${seed} ${n}`).digest().readUInt32LE();
  const smooth = range(8193).filter((n) => n >= 16 && primeFactors(n)?.every((prime) => prime <= 13));
  return smooth
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, 30)
    .sort((a, b) => a - b);
}

/** The seconds of the first use, and the share of the speed of a copy. */
async function measure(values: DeviceArray, n: number, axis: number): Promise<{ first: number; share: number }> {
  const lines = WIDTH * Math.floor(VALUES / n / WIDTH);
  using master = inputFrom(values, { shape: [lines, lines].with(axis, n), dtype: 'complex64' });
  using other = master.device.empty(master.shape, master.dtype);
  const floor = 2 * (await medianOf(5, () => secondsOf(() => copy(other, master))));
  const first = await timeOnce(master, [(array) => fft(array, { axis, consume: true })]);
  return { first, share: floor / (await medianOf(5, () => timeOnce(master, stepsOf({ kind: 'fft', axis })))) };
}

async function measureEveryday(values: DeviceArray, shared: string): Promise<void> {
  const card = new Scorecard(['pinlane']);
  for (const workload of EVERYDAY) {
    using master = inputFrom(values, workload);
    card.add(workload.title, [milliseconds(await medianOf(5, () => timeOnce(master, stepsOf(workload))))]);
  }
  card.print(`A transform and its inverse with ${shared} of shared memory`);
}

export async function measureLengths(seed: number, shared: string | undefined): Promise<void> {
  await using gpu = await open('cuda');
  const { backend } = engineOf('bench', gpu);
  assert(backend instanceof CudaBackend);
  const whole = chipOf(backend.card);
  const chip = {
    ...whole,
    sharedBytes: Math.min(whole.sharedBytes, shared ? parseSize('--shared', shared) : Infinity),
  };
  Object.assign(backend, { planFft: cudaFftPlanner(backend.compute, backend.link, chip) });
  using values = gpu.random([Math.max(VALUES, ...EVERYDAY.map(({ shape }) => elementCount(shape)))]);

  const card = new Scorecard(['rows', 'columns']);
  const [rows, columns, firsts]: [number[], number[], number[]] = [[], [], []];
  for (const n of drawLengths(seed)) {
    const [row, column] = [await measure(values, n, 1), await measure(values, n, 0)];
    rows.push(row.share);
    columns.push(column.share);
    firsts.push(row.first, column.first);
    card.add(String(n), [row.share.toFixed(2), column.share.toFixed(2)], { text: 'rows 0.65', met: row.share >= 0.65 });
  }
  card.add('median of rows', [median(rows).toFixed(2)], { text: '0.85', met: median(rows) >= 0.85 });
  card.add('median of columns', ['', median(columns).toFixed(2)], { text: '0.60', met: median(columns) >= 0.6 });
  const slowest = Math.max(...firsts);
  const target = process.env['CUDA_CACHE_DISABLE'] === '1' ? { text: '500 ms', met: slowest <= 0.5 } : undefined;
  card.add('the slowest first use', [milliseconds(slowest)], target);
  card.print(
    `Share of a device copy's speed: complex64, seed ${seed}, ${chip.sharedBytes / 1024} KiB of shared memory`,
  );
  if (shared) await measureEveryday(values, shared);
}
