// Whole signal jobs on a GPU, beside CuPy, PyTorch and jax.jit.
import { Command, Option } from 'commander';
import { open } from 'pinlane';
import { formatSize, MiB } from '#lib/core/size.js';
import type { Job } from './array-jobs.js';
import { cell, runAll, runTheirs, type OurFigures, type Trial } from './array-runs.js';
import { gigabytes, milliseconds, Scorecard, times } from './harness.js';
import { firJob, octJob, rangeDopplerJob, spectralJobs } from './signal-jobs.js';

/** `wanted` is the least speed that meets the target, over that of the best peer. */
type Row = Trial & { readonly wanted: number; readonly mostExtraBytes?: number };

function rowsOf(shrink: number): Row[] {
  const row = (job: Job, wanted: number): Row => ({ job, wanted, rounds: 9, calls: 1, measuresPeak: true });
  const lean = (job: Job): Row => ({ ...row(job, 3), mostExtraBytes: 64 * MiB });
  const part = (length: number): number => Math.ceil(length / shrink);
  return [
    lean(octJob(part(2000), 64, 2048)),
    row(rangeDopplerJob(part(512), 128, 2048), 2),
    ...spectralJobs(64, part(2 ** 22)).map(lean),
    row(firJob(64, part(2 ** 22)), 6),
  ];
}

/** The device is closed before the peers start, so that they have all of its memory. */
async function oursOnGpu(rows: readonly Row[]): Promise<{ name: string; ours: OurFigures[] }> {
  await using gpu = await open('cuda');
  return { name: gpu.name, ours: await runAll(gpu, rows) };
}

export async function run(args: string[]): Promise<void> {
  const { shrink } = new Command('npm run bench -- signal')
    .addOption(
      new Option('--shrink <N>', 'divides every input, for a small card')
        .choices(['1', '4', '32', '1024'])
        .default('1'),
    )
    .parse(args, { from: 'user' })
    .opts<{ shrink: string }>();
  const rows = rowsOf(Number(shrink));
  const { name, ours } = await oursOnGpu(rows);
  const peers = ['CuPy', 'PyTorch', 'JAX'].map((peer) => runTheirs(peer, rows, ours));
  const columns = ['pinlane', ...peers.map(({ label }) => label)];
  const speed = new Scorecard([...columns, 'over the best peer']);
  const memory = new Scorecard([...columns, 'ledger: beyond the result']);
  for (const [index, { job, wanted, mostExtraBytes }] of rows.entries()) {
    const mine = ours[index]!;
    const theirs = peers.map(({ results }) => results[index]);
    const peerSeconds = theirs.flatMap((figures) => figures?.seconds ?? []);
    const ratio = peerSeconds.length > 0 ? Math.min(...peerSeconds) / mine.seconds : undefined;
    speed.add(
      job.title,
      [...[mine, ...theirs].map((figures) => cell(figures?.seconds, milliseconds)), cell(ratio, times)],
      ratio === undefined ? undefined : { text: times(wanted), met: ratio >= wanted },
    );
    memory.add(
      job.title,
      [...[mine, ...theirs].map((figures) => cell(figures?.peak, gigabytes)), cell(mine.extraBytes, formatSize)],
      mostExtraBytes === undefined
        ? undefined
        : { text: `${mostExtraBytes / MiB} MiB`, met: mine.extraBytes! <= mostExtraBytes },
    );
  }
  speed.print(`Whole jobs in float32 on ${name}`);
  memory.print('Memory at the peak, with the input');
}
