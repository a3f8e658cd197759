// The reference FFT beside CuPy and PyTorch on a GPU, and a twentieth of it beside SciPy on the CPU.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { astype, copy, devices, fft, ifft, open, save, type Device, type DeviceArray } from 'pinlane';
import {
  gigabytes,
  medianOf,
  milliseconds,
  noise,
  REFERENCE_COUNT,
  REFERENCE_SHAPE,
  runPeer,
  Scorecard,
  secondsOf,
  times,
} from './harness.js';

const LENGTHS = [256, 512, 1024, 2048, 4096, 8192];
const consume = { consume: true };

interface PeerFigures {
  version: string;
  held: number;
  seconds: Record<number, number>;
  allocation: number;
}

/** One round trip from a freshly filled input, the growth of its block included. */
async function roundTripSeconds(master: DeviceArray, shape: number[]): Promise<number> {
  const { device } = master;
  let array = device.empty(shape);
  await copy(array, master);
  const seconds = await secondsOf(() => {
    array = ifft(fft(array, consume), consume);
    return device.synchronize();
  });
  array.dispose();
  return seconds;
}

/** How far the driver's free memory drops, at its lowest and after `trim`. */
async function measureMemory(
  samples: Float32Array,
  budget?: string,
): Promise<{ peak: number; left: number; booked: number }> {
  await using gpu = await open('cuda', { budget });
  ifft(fft(await gpu.upload(samples.subarray(0, 2048)), consume), consume).dispose();
  await gpu.synchronize();
  const before = gpu.memory().free;
  let array = await gpu.upload(samples, { shape: REFERENCE_SHAPE });
  let lowest = gpu.memory().free;
  for (const transform of [fft, ifft]) {
    array = transform(array, consume);
    await gpu.synchronize();
    lowest = Math.min(lowest, gpu.memory().free);
  }
  array.dispose();
  await gpu.trim();
  const { free, cached, plans, workspace } = gpu.memory();
  return { peak: before - lowest, left: before - free, booked: cached + plans + workspace };
}

/** The seconds for each allocate and free, and the bytes that the driver handed out meanwhile. */
async function measureAllocation(gpu: Device): Promise<{ seconds: number; taken: number }> {
  const count = 100_000;
  const loop = (): void => {
    for (let round = 0; round < count; round++) gpu.empty([2 ** 20]).dispose();
  };
  loop();
  const before = gpu.memory().free;
  return { seconds: (await medianOf(5, () => secondsOf(loop))) / count, taken: before - gpu.memory().free };
}

/** The error of the first and last rows of a transform, against SciPy in extended precision. */
async function measureError(input: DeviceArray): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), 'pinlane-bench-'));
  const [from, to] = [join(folder, 'input.npy'), join(folder, 'result.npy')];
  const errors: number[] = [];
  try {
    using spectrum = fft(input);
    for (const [start, end] of [
      [0, 1],
      [-1, undefined],
    ]) {
      using values = input.slice(start, end);
      using bins = spectrum.slice(start, end);
      await Promise.all([save(from, await values.download()), save(to, await bins.download())]);
      errors.push(runPeer('scipy_fft.py', 'error', from, to) as number);
    }
    return Math.max(...errors);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function onGpu(): Promise<void> {
  const [cupy, torch] = ['CuPy', 'PyTorch'].map((name) => runPeer('fft.py', name, ...LENGTHS)) as [
    PeerFigures,
    PeerFigures,
  ];
  const peers = [cupy, torch];
  const card = new Scorecard(['pinlane', `CuPy ${cupy.version}`, `PyTorch ${torch.version}`, 'speed-up']);
  const samples = noise(REFERENCE_COUNT);
  await using gpu = await open('cuda');

  const { peak, left, booked } = await measureMemory(samples);
  card.add('memory at the peak', [peak, cupy.held, torch.held].map(gigabytes), {
    text: '2.12 GB',
    met: peak <= 2.12e9,
  });
  const trimmed = { text: '0, 16 MB', met: booked === 0 && Math.abs(left) <= 16e6 };
  card.add('after trim: ledger, driver', [`${booked}, ${(left / 1e6).toFixed(1)} MB`], trimmed);
  const budgeted = await measureMemory(samples, '2.25GB');
  card.add('with a budget of 2.25 GB', [gigabytes(budgeted.peak)], { text: 'works', met: budgeted.peak <= 2.25e9 });

  using master = await gpu.upload(samples, { shape: REFERENCE_SHAPE });
  for (const n of LENGTHS) {
    const seconds = await medianOf(21, () => roundTripSeconds(master, [REFERENCE_COUNT / n, n]));
    const theirs = peers.map((peer) => peer.seconds[n]!);
    const [ratio, wanted] = [Math.min(...theirs) / seconds, n === REFERENCE_SHAPE.at(-1) ? 2 : 1.7];
    const target = { text: times(wanted), met: ratio >= wanted };
    card.add(`fft plus ifft, length ${n}`, [...[seconds, ...theirs].map(milliseconds), times(ratio)], target);
  }
  const cold = await medianOf(5, () => gpu.trim().then(() => roundTripSeconds(master, REFERENCE_SHAPE)));
  card.add('length 2048, straight after trim', [milliseconds(cold)]);

  const { seconds, taken } = await measureAllocation(gpu);
  const microseconds = [seconds, cupy.allocation, torch.allocation].map((each) => `${(each * 1e6).toFixed(2)} µs`);
  card.add('cached allocate and free', microseconds, { text: '2 µs', met: seconds <= 2e-6 && taken === 0 });

  using double = astype(master, 'float64');
  for (const [input, bound] of [
    [master, 1e-6],
    [double, 1e-14],
  ] as const) {
    const error = await measureError(input);
    card.add(`relative error, ${input.dtype}`, [error.toExponential(1)], {
      text: bound.toExponential(0),
      met: error <= bound,
    });
  }
  card.print(`${REFERENCE_SHAPE.join('x')} float32 on ${gpu.name}`);
}

async function onCpu(): Promise<void> {
  const shape = REFERENCE_SHAPE.with(0, REFERENCE_SHAPE[0]! / 20);
  await using cpu = await open('cpu');
  using master = await cpu.upload(noise(REFERENCE_COUNT / 20), { shape });
  const seconds = await medianOf(7, () => roundTripSeconds(master, shape));
  const scipy = runPeer('scipy_fft.py', 'time', ...shape) as number;
  const card = new Scorecard(['pinlane', 'SciPy', 'ratio']);
  const target = { text: 'at most 3x', met: seconds <= 3 * scipy };
  card.add('fft plus ifft', [milliseconds(seconds), milliseconds(scipy), times(seconds / scipy)], target);
  card.print(`${shape.join('x')} float32 on one thread of ${cpu.name}`);
}

export async function run(): Promise<void> {
  if ((await devices()).length > 1) await onGpu();
  else console.log('There is no GPU here, so only the CPU is measured.');
  await onCpu();
}
