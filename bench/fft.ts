// Transforms beside CuPy and PyTorch on a GPU, and a twentieth of the reference beside SciPy on the CPU.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { add, copy, devices, open, save, type Device, type DeviceArray } from 'pinlane';
import { elementCount } from '#lib/core/shape.js';
import { measureLengths } from './fft-lengths.js';
import { EVERYDAY, inputFrom, REFERENCE, stepsOf, timeOnce, WORKLOADS, type Workload } from './fft-workloads.js';
import {
  gigabytes,
  medianOf,
  microseconds,
  milliseconds,
  noise,
  REFERENCE_COUNT,
  REFERENCE_SHAPE,
  runPeer,
  Scorecard,
  secondsOf,
  times,
} from './harness.js';

const ALL = [...WORKLOADS, ...EVERYDAY];

interface PeerFigures {
  version: string;
  results: { seconds: number; held: number }[];
  allocation: number;
}

/** How far the driver's free memory drops, at its lowest and after `trim`, from after a tiny warm-up transform. */
async function measureReferenceMemory(
  samples: Float32Array,
  budget?: string,
): Promise<{ peak: number; left: number; booked: number }> {
  await using gpu = await open('cuda', { budget });
  const steps = stepsOf(REFERENCE);
  steps.reduce((array, step) => step(array), await gpu.upload(samples.subarray(0, 2048))).dispose();
  await gpu.synchronize();
  const before = gpu.memory().free;
  const lowest = await lowestFree(
    await gpu.upload(samples.subarray(0, REFERENCE_COUNT), { shape: REFERENCE_SHAPE }),
    steps,
  );
  await gpu.trim();
  const { free, cached, plans, workspace } = gpu.memory();
  return { peak: before - lowest, left: before - free, booked: cached + plans + workspace };
}

/** The driver's lowest free memory while `steps` consume `array`. */
async function lowestFree(array: DeviceArray, steps: ReturnType<typeof stepsOf>): Promise<number> {
  const { device } = array;
  let lowest = device.memory().free;
  for (const step of steps) {
    array = step(array);
    await device.synchronize();
    lowest = Math.min(lowest, device.memory().free);
  }
  array.dispose();
  return lowest;
}

async function measureWorkload(
  values: DeviceArray,
  response: DeviceArray,
  workload: Workload,
): Promise<PeerFigures['results'][number]> {
  const { device } = values;
  const steps = stepsOf(workload, response);
  const master = inputFrom(values, workload);
  const seconds = await medianOf(15, () => timeOnce(master, steps));
  master.dispose();
  await device.trim();
  const before = device.memory().free;
  return { seconds, held: before - (await lowestFree(inputFrom(values, workload), steps)) };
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

/** The workload with few lines, so that a reference in extended precision is quick. */
function fewLines(workload: Workload): Workload {
  const { shape, axis = -1, axes, kind } = workload;
  if (axes) return { ...workload, shape: shape.map((length, other) => (axes.slice(-2).includes(other) ? length : 4)) };
  const n = shape.at(axis)!;
  const lines = Math.ceil(2 ** 17 / n);
  return { ...workload, shape: axis === 0 || kind === 'fftn' ? [n, lines] : [lines, n] };
}

/** Our error and cuFFT's, for each workload's first step. */
async function measureErrors(values: DeviceArray, ones: DeviceArray): Promise<[number, number][]> {
  const folder = mkdtempSync(join(tmpdir(), 'pinlane-bench-'));
  const workloads = ALL.map(fewLines);
  try {
    for (const [index, workload] of workloads.entries()) {
      const input = inputFrom(values, workload);
      await save(join(folder, `${index}-input.npy`), await input.download());
      using result = stepsOf(workload, ones)[0]!(input);
      await save(join(folder, `${index}-result.npy`), await result.download());
    }
    return runPeer('fft_errors.py', folder, JSON.stringify(workloads)) as [number, number][];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The reference reads 1 and writes 2 array sizes, then reads and writes 2. A copy of 3.5 moves as much. */
async function deviceCopySeconds(gpu: Device): Promise<number> {
  using source = add(gpu.zeros([3.5 * REFERENCE_COUNT]), Math.PI, { consume: true });
  using target = gpu.empty(source.shape);
  return await medianOf(15, () => secondsOf(() => copy(target, source)));
}

async function onGpu(): Promise<void> {
  const peers = ['CuPy', 'PyTorch'].map((name) => runPeer('fft.py', name, JSON.stringify(ALL)) as PeerFigures);
  const [cupy, torch] = peers as [PeerFigures, PeerFigures];
  const columns = ['pinlane', `CuPy ${cupy.version}`, `PyTorch ${torch.version}`];
  const [speed, memory] = [new Scorecard([...columns, 'speed-up']), new Scorecard(columns)];
  const accuracy = new Scorecard(['pinlane', 'cuFFT']);
  const samples = noise(Math.max(...ALL.map(({ shape }) => elementCount(shape))));
  await using gpu = await open('cuda');

  const { peak, left, booked } = await measureReferenceMemory(samples);
  const heldByPeers = (index: number): number[] => peers.map(({ results }) => results[index]!.held);
  memory.add('the reference, from upload on', [peak, ...heldByPeers(0)].map(gigabytes), {
    text: '2.12 GB',
    met: peak <= 2.12e9,
  });
  memory.add('  after trim: ledger, driver', [`${booked}, ${(left / 1e6).toFixed(1)} MB`], {
    text: '0, 16 MB',
    met: booked === 0 && Math.abs(left) <= 16e6,
  });
  const budgeted = await measureReferenceMemory(samples, '2.25GB');
  memory.add('  with a budget of 2.25 GB', [gigabytes(budgeted.peak)], { text: 'works', met: budgeted.peak <= 2.25e9 });

  using values = await gpu.upload(samples);
  using ones = add(gpu.zeros([1025]), 1, { consume: true });
  const errors = await measureErrors(values, ones);
  let everydayMean = 1;
  for (const [index, workload] of ALL.entries()) {
    const { title, wanted, kind, dtype } = workload;
    const { seconds, held } = await measureWorkload(values, ones, workload);
    const theirs = peers.map(({ results }) => results[index]!.seconds);
    const ratio = Math.min(...theirs) / seconds;
    if (EVERYDAY.includes(workload)) everydayMean *= ratio ** (1 / EVERYDAY.length);
    speed.add(title, [...[seconds, ...theirs].map(milliseconds), times(ratio)], {
      text: times(wanted),
      met: ratio >= wanted,
    });
    const own = { text: 'its own', met: held <= 4 * REFERENCE_COUNT + 16e6 };
    memory.add(
      title,
      [held, ...heldByPeers(index)].map(gigabytes),
      kind === 'filter' ? own : { text: 'less', met: held < Math.min(...heldByPeers(index)) },
    );
    const [error, cufft] = errors[index]!;
    const bound = dtype === 'float64' ? 1e-14 : 1e-6;
    const exact = { text: `2x cuFFT, ${bound.toExponential(0)}`, met: error <= Math.min(2 * cufft, bound) };
    accuracy.add(
      title,
      [error, cufft].map((each) => each.toExponential(1)),
      exact,
    );
    if (workload !== REFERENCE) continue;
    const limit = await deviceCopySeconds(gpu);
    speed.add('  a device copy of the same bytes', [milliseconds(limit), '', '', times(limit / seconds)], {
      text: '0.92x',
      met: limit / seconds >= 0.92,
    });
    using master = inputFrom(values, workload);
    speed.add('  straight after trim', [
      milliseconds(await medianOf(5, () => gpu.trim().then(() => timeOnce(master, stepsOf(workload))))),
    ]);
  }

  speed.add(`  geometric mean of the last ${EVERYDAY.length}`, ['', '', '', times(everydayMean)], {
    text: '1.50x',
    met: everydayMean >= 1.5,
  });
  const { seconds, taken } = await measureAllocation(gpu);
  const cells = [seconds, cupy.allocation, torch.allocation].map(microseconds);
  speed.add('cached allocate and free', cells, { text: '2 µs', met: seconds <= 2e-6 && taken === 0 });
  speed.print(`A transform and its inverse on ${gpu.name}`);
  memory.print("Memory at the peak, as the drop in the driver's free memory");
  accuracy.print('Relative error of the forward transform');
}

async function onCpu(): Promise<void> {
  const shape = REFERENCE_SHAPE.with(0, REFERENCE_SHAPE[0]! / 20);
  process.env['PINLANE_CPU_THREADS'] = '1';
  await using cpu = await open('cpu');
  using master = await cpu.upload(noise(REFERENCE_COUNT / 20), { shape });
  const seconds = await medianOf(7, () => timeOnce(master, stepsOf(REFERENCE)));
  const scipy = runPeer('scipy_fft.py', ...shape) as number;
  const card = new Scorecard(['pinlane', 'SciPy', 'ratio']);
  const target = { text: 'at most 3x', met: seconds <= 3 * scipy };
  card.add('fft plus ifft', [milliseconds(seconds), milliseconds(scipy), times(seconds / scipy)], target);
  card.print(`${shape.join('x')} float32 on one thread of ${cpu.name}`);
}

/** Takes `--seed N` for the lengths, `--lengths` for those alone, and `--shared SIZE` to hold them to less shared memory. */
export async function run(args: string[]): Promise<void> {
  const options = {
    seed: { type: 'string', default: '1' },
    shared: { type: 'string' },
    lengths: { type: 'boolean' },
  } as const;
  const { seed, shared, lengths } = parseArgs({ args, options }).values;
  if (lengths) return measureLengths(Number(seed), shared);
  if ((await devices()).length > 1) {
    await onGpu();
    await measureLengths(Number(seed), shared);
  } else {
    console.log('There is no GPU here, so only the CPU is measured.');
  }
  await onCpu();
}
