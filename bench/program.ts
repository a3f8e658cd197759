// What `run` and `profile` show of unmodified programs, what they cost them, and what the copies gain.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { devices, PinlaneError, reportLogs } from 'pinlane';
import { GiB, KiB, MiB } from '#lib/core/size.js';
import { compareSpeeds, median } from '#lib/inspect/bench/statistics.js';
import { formatDuration, formatExactSize } from '#lib/inspect/units.js';
import { REFERENCE_COUNT, Scorecard, times } from './harness.js';
import { checkLedgers } from './program-ledgers.js';
import { compile, python, resultOf, type Job } from './program-runs.js';

const PARTS = ['ledgers', 'launches', 'copies'];
const LAUNCH_ROUNDS = 12;
const COPY_ROUNDS = 3;
const SIZES = [
  GiB,
  4 * REFERENCE_COUNT,
  ...[256, 64, 32, 16, 8, 4, 1].map((size) => size * MiB),
  256 * KiB,
  64 * KiB,
  16 * KiB,
  4 * KiB,
];
const WAYS = ['up', 'down'] as const;
type Seconds = Record<(typeof WAYS)[number], number>;

/** For each way to start the job, its result in each round. The order turns from round to round. */
async function interleaved<Result>(job: Job, rounds: number, starts: string[][]): Promise<Result[][]> {
  const results = starts.map((): Result[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const step of starts.keys()) {
      const which = (round + step) % starts.length;
      results[which]!.push(await resultOf<Result>(job, starts[which]));
    }
  }
  return results;
}

async function timeLaunches(calls: string, folder: string): Promise<void> {
  const logs = join(folder, 'launches');
  const [alone = [], run = [], profiled = []] = await interleaved<number>(
    { command: [calls, 'launches'] },
    LAUNCH_ROUNDS,
    [[], ['run'], ['profile', '--log', logs]],
  );
  const timed = (await reportLogs(logs)).calls.some(
    ({ call, count, onDevice }) => call === 'tiny' && count > 30_000 && onDevice > 0,
  );
  rmSync(logs, { recursive: true });
  const [base, card] = [median(alone), new Scorecard(['a launch', 'over alone, with its 99% interval'])];
  const [underRun, underProfile] = [run, profiled].map((seconds) => compareSpeeds(alone, seconds, 2));
  const interval = (show: (ratio: number) => string, { ratio, low, high } = underRun!): string =>
    `${show(ratio!)} [${show(low!)}, ${show(high!)}]`;
  card.add('alone', [formatDuration(base)]);
  card.add('run', [formatDuration(median(run)), interval((ratio) => ratio.toFixed(3))], {
    text: 'at most 1.03',
    met: underRun!.ratio! <= 1.03,
  });
  const added = (ratio: number): number => 1e6 * base * (ratio - 1);
  const cells = [
    formatDuration(median(profiled)),
    `${interval((ratio) => added(ratio).toFixed(2), underProfile)} µs more`,
  ];
  card.add('profile', cells, { text: 'at most 4 µs more, with CUPTI', met: timed && added(underProfile!.ratio!) <= 4 });
  card.print(`Tiny launches from C, in ${LAUNCH_ROUNDS} interleaved runs of each`);
}

async function timeCopies(calls: string): Promise<void> {
  const card = new Scorecard(['alone', 'under run', 'speed-up']);
  function add(what: string, alone: number, run: number, least?: number): void {
    const target = least
      ? { text: `${least}x`, met: alone / run >= least }
      : { text: 'not 5% or 5 µs slower', met: run <= Math.max(1.05 * alone, alone + 5e-6) };
    card.add(what, [formatDuration(alone), formatDuration(run), times(alone / run)], target);
  }
  for (const [name, least] of [
    ['pytorch', { up: 5, down: 7 }],
    ['cupy', { up: undefined, down: 3 }],
  ] as const) {
    const [alone, run] = (await interleaved<Seconds>({ command: python('copies', name) }, 1, [[], ['run']])).flat();
    for (const way of WAYS) add(`${name}, 1.05 GB ${way}`, alone![way], run![way], least[way]);
  }
  const sweeps = await interleaved<Seconds[]>({ command: [calls, ...SIZES.map(String)] }, COPY_ROUNDS, [[], ['run']]);
  for (const [index, bytes] of SIZES.entries()) {
    for (const way of WAYS) {
      const [alone = 0, run = 0] = sweeps.map((rounds) => median(rounds.map((sweep) => sweep[index]![way])));
      const isReference = bytes === 4 * REFERENCE_COUNT;
      add(
        `cudaMemcpy, ${isReference ? '1.05 GB' : formatExactSize(bytes)} ${way}`,
        alone,
        run,
        isReference ? 3 : undefined,
      );
    }
  }
  card.print('Copies of ordinary memory');
}

async function measure({
  parts,
  frameworks,
  keep,
}: {
  parts: string[];
  frameworks: string;
  keep?: string;
}): Promise<void> {
  if ((await devices()).every(({ id }) => id === 'cpu')) throw new PinlaneError('NO_DEVICE', 'There is none.');
  const folder = keep ?? mkdtempSync(join(tmpdir(), 'pinlane-bench-'));
  mkdirSync(folder, { recursive: true });
  try {
    const calls = compile('calls', folder);
    if (parts.includes('ledgers')) await checkLedgers(folder, new RegExp(frameworks));
    if (parts.includes('launches')) await timeLaunches(await calls, folder);
    if (parts.includes('copies')) await timeCopies(await calls);
    await calls;
  } finally {
    if (keep === undefined) rmSync(folder, { recursive: true });
  }
}

export async function run(args: string[]): Promise<void> {
  await new Command('program')
    .description('unmodified PyTorch, CuPy, JAX and C++ programs, alone and under pinlane run and pinlane profile')
    .addOption(new Option('--parts <names...>', 'what to measure').choices(PARTS).default(PARTS))
    .option('--frameworks <pattern>', 'whose ledgers to check', '')
    .option('--keep <folder>', 'a new folder to leave the logs and pages in')
    .action(measure)
    .parseAsync(args, { from: 'user' });
}
