// Array operations beside CuPy, PyTorch and jax.jit on a GPU, and beside NumPy and SciPy on the CPU.
import { spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { copy, devices, open, type Device } from 'pinlane';
import { chainJob, plainCpuJobs, plainGpuJobs, SMALL_JOB, TRANSFORM_JOBS, transposeJob } from './array-jobs.js';
import type { Job, Volume } from './array-jobs.js';
import { cell, runAll, runTheirs, type OurFigures, type Peer, type Trial } from './array-runs.js';
import {
  gigabytes,
  medianOf,
  microseconds,
  milliseconds,
  rate,
  REFERENCE_SHAPE,
  Scorecard,
  secondsOf,
  times,
} from './harness.js';

const CPU_COUNT = 32e6;

/** `wanted` is the least speed that meets the target, over that of the floor or of the peer. */
type Row = Trial & { readonly wanted: number };

function rowsOf(jobs: readonly Job[], how: Omit<Row, 'job'>): Row[] {
  return jobs.map((job) => ({ job, ...how }));
}

/** The bytes that a device copy reads and writes in a second. */
async function copySpeed(gpu: Device, shape: Volume): Promise<number> {
  using source = gpu.random(shape, { kind: 'uniform' });
  using target = gpu.empty(shape);
  return (2 * source.byteLength) / (await medianOf(15, () => secondsOf(() => copy(target, source))));
}

/** NaN when that process fails. */
function firstUseSeconds(): number {
  const script = fileURLToPath(new URL('./arrays-first-use.js', import.meta.url));
  const env = { ...process.env, CUDA_CACHE_DISABLE: '1' };
  const { status, stdout } = spawnSync(process.execPath, [script], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  return status === 0 ? Number(stdout.toString()) : NaN;
}

async function oursOnGpu(
  trials: readonly Trial[],
  shape: Volume,
): Promise<{ name: string; floor: number; ours: OurFigures[] }> {
  await using gpu = await open('cuda');
  return { name: gpu.name, ours: await runAll(gpu, trials), floor: await copySpeed(gpu, shape) };
}

async function onGpu(shape: Volume): Promise<void> {
  const chain = chainJob(shape);
  const rows = [
    ...rowsOf(plainGpuJobs(shape), { rounds: 15, calls: 1, wanted: 0.9 }),
    ...rowsOf([chain, transposeJob(shape)], { rounds: 15, calls: 1, wanted: 0.8, measuresPeak: true }),
  ];
  const trials = [...rows, { job: SMALL_JOB, rounds: 7, calls: 2000 }];
  const { name, floor, ours } = await oursOnGpu(trials, shape);
  const firstUse = firstUseSeconds();
  const peers = ['CuPy', 'PyTorch', 'JAX'].map((peer) => runTheirs(peer, trials, ours));
  const [cupy, , jax] = peers as [Peer, Peer, Peer];
  const columns = ['pinlane', ...peers.map(({ label }) => label)];
  const speed = new Scorecard([...columns, 'floor', 'of the floor']);
  const memory = new Scorecard([...columns, 'ledger: beyond the result']);
  const cells = (index: number, figure: 'seconds' | 'peak', format: (value: number) => string): string[] =>
    [ours, ...peers.map(({ results }) => results)].map((results) => cell(results[index]?.[figure], format));

  for (const [index, { job, wanted }] of rows.entries()) {
    const { seconds, inputBytes, resultBytes, extraBytes } = ours[index]!;
    const least = (inputBytes + resultBytes) / floor;
    const target = { text: times(wanted), met: least / seconds >= wanted };
    speed.add(
      job.title,
      [...cells(index, 'seconds', milliseconds), milliseconds(least), times(least / seconds)],
      target,
    );
    if (extraBytes === undefined) continue;
    memory.add(job.title, [...cells(index, 'peak', gigabytes), `${extraBytes} B`], {
      text: '0 B',
      met: extraBytes === 0,
    });
  }

  const small = rows.length;
  const toBeat = cupy.results[small]?.seconds;
  const level = toBeat === undefined ? undefined : { text: "CuPy's", met: ours[small]!.seconds <= toBeat };
  speed.add(SMALL_JOB.title, cells(small, 'seconds', microseconds), level);
  const jaxFirst = jax.results[rows.findIndex(({ job }) => job === chain)]?.firstSeconds;
  speed.add("the chain's first use", [milliseconds(firstUse), '', '', cell(jaxFirst, milliseconds)], {
    text: '150 ms',
    met: firstUse <= 0.15,
  });
  speed.print(`${shape.join('x')} float32 on ${name}, where a device copy reads and writes ${rate(floor, 1)}`);
  memory.print('Memory at the peak, with the input');
}

async function onCpu(): Promise<void> {
  await using cpu = await open('cpu');
  const how = { rounds: 5, calls: 1 };
  const tables = [
    {
      peer: 'NumPy',
      title: `${CPU_COUNT / 1e6} million float32`,
      rows: [
        ...rowsOf(plainCpuJobs(CPU_COUNT), { ...how, wanted: 1 / 1.5 }),
        ...rowsOf([chainJob([CPU_COUNT])], { ...how, wanted: 3 }),
      ],
    },
    { peer: 'SciPy', title: 'Transforms', rows: rowsOf(TRANSFORM_JOBS, { ...how, rounds: 9, wanted: 1 }) },
  ];
  for (const { peer, title, rows } of tables) {
    const ours = await runAll(cpu, rows);
    const { label, results } = runTheirs(peer, rows, ours);
    const card = new Scorecard(['pinlane', label, 'speed-up']);
    for (const [index, { job, wanted }] of rows.entries()) {
      const [seconds, theirs] = [ours[index]!.seconds, results[index]?.seconds];
      const ratio = theirs && theirs / seconds;
      const target = ratio === undefined ? undefined : { text: times(wanted), met: ratio >= wanted };
      card.add(job.title, [milliseconds(seconds), cell(theirs, milliseconds), cell(ratio, times)], target);
    }
    card.print(`${title} on ${availableParallelism()} cores of ${cpu.name}`);
  }
}

function parseVolume(text: string): Volume {
  if (!/^[1-9]\d*(x[1-9]\d*){2}$/.test(text))
    throw new InvalidArgumentError('Give three lengths, such as 200x64x2048.');
  return text.split('x').map(Number) as [number, number, number];
}

export async function run(args: string[]): Promise<void> {
  const command = new Command('npm run bench -- arrays')
    .addArgument(new Argument('[part]', 'by default both').choices(['gpu', 'cpu']))
    .option('--shape <AxBxC>', "of the GPU's arrays", parseVolume, parseVolume(REFERENCE_SHAPE.join('x')))
    .parse(args, { from: 'user' });
  const [part] = command.args;
  const { shape } = command.opts<{ shape: Volume }>();
  if (part === 'gpu' || (part === undefined && (await devices()).length > 1)) await onGpu(shape);
  else if (part === undefined) console.log('There is no GPU here, so only the CPU is measured.');
  if (part !== 'gpu') await onCpu();
}
