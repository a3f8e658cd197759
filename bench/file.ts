// A file larger than the budget, against plainly reading and writing it and against a CuPy user's chunk loop.
// Every run starts from a cold page cache and ends with its output synced.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { formatPasses } from '#lib/cli/file-report.js';
import { formatSeconds } from '#lib/cli/output.js';
import { checkChoice } from '#lib/core/arguments.js';
import { formatSize, GiB, parseSize } from '#lib/core/size.js';
import type { JobReport } from './file-job.js';
import { rate, runPeer, Scorecard, times } from './harness.js';

const ROWS = ['direct', 'cached', 'last', 'first', 'held', 'tenth', 'cupy', 'picture'] as const;
const AXES = [
  { name: 'last', axis: 1, mostTimesPlain: 1.25 },
  { name: 'first', axis: 0, mostTimesPlain: 3 },
] as const;
/** The loop holds a chunk, its result and cuFFT's work area. */
const CHUNKS_IN_BUDGET = 4;
/** Two processes' resident sizes differ by this much from chance. */
const HOST_NOISE = 1.1;
const PICTURE_TIMES_READ = 1.25;
const JOB_LIMIT_MS = 120_000;

interface Setup {
  readonly device: string;
  readonly budget: number;
  readonly output: string;
  /** In seconds. */
  readonly loopLimit: number;
}

/** Runs something that reads `input` cold and writes the output, and removes that afterwards. */
function cold<Result>(input: string, { output }: Setup, action: () => Result): Result {
  runPeer('file_disk.py', 'evict', input);
  try {
    return action();
  } finally {
    rmSync(output, { force: true });
  }
}

function runJob(title: string, input: string, options: object, { device, budget, output }: Setup): JobReport {
  const args = [fileURLToPath(new URL('file-job.js', import.meta.url)), input, output];
  const printed = execFileSync(process.execPath, [...args, JSON.stringify({ device, budget, ...options })], {
    encoding: 'utf8',
    timeout: JOB_LIMIT_MS,
  });
  const report = JSON.parse(printed) as JobReport;
  const { seconds, memory, hostPeak, paths, passes } = report;
  const peaks = `device ${formatSize(memory.peak)}, host ${formatSize(hostPeak)}`;
  console.log(`\n${title}: ${formatSeconds(seconds)}, ${peaks} (${paths.join('; ')})\n${formatPasses(passes)}`);
  return report;
}

function measureJob(
  title: string,
  input: string,
  axis: number,
  setup: Setup,
  hostBudget = 0,
): JobReport & { error: number } {
  return cold(input, setup, () => ({
    ...runJob(title, input, { axis, hostBudget }, setup),
    error: runPeer('file_disk.py', 'check', input, setup.output, axis) as number,
  }));
}

/** The file's `bytes` of values are taken as one signal. `plain` is the time of the faster way to read it. */
function measurePicture(input: string, bytes: number, setup: Setup): JobReport & { plain: number } {
  const reads = ['direct', 'cached'].map((method) => {
    const seconds = cold(input, setup, () => runPeer('file_disk.py', 'read', input, method)) as number;
    console.log(`Plain read, ${method}: ${formatSeconds(seconds)}, ${rate(bytes, seconds)}`);
    return seconds;
  });
  const drawing = { ...setup, output: `${setup.output}.png` };
  const options = { dtype: 'complex64', offset: statSync(input).size - bytes };
  return { ...cold(input, drawing, () => runJob('A spectrogram', input, options, drawing)), plain: Math.min(...reads) };
}

/** The loop is cut off after `limit` seconds. */
function measureLoop(input: string, axis: number, limit: number, setup: Setup): { seconds: number; finished: boolean } {
  const library = setup.device === 'cpu' ? 'scipy' : 'cupy';
  const chunkBytes = Math.floor(setup.budget / CHUNKS_IN_BUDGET);
  const loop = cold(input, setup, () => runPeer('file_loop.py', input, setup.output, axis, chunkBytes, limit, library));
  console.log(`\n${library} loop along axis ${axis}: ${JSON.stringify(loop)}`);
  return loop as ReturnType<typeof measureLoop>;
}

function measure(folder: string, size: number, rows: ReadonlySet<string>, setup: Setup): void {
  const [input, tenth] = [join(folder, 'input.npy'), join(folder, 'tenth.npy')];
  const bytes = 8 * size ** 2;
  runPeer('file_disk.py', 'make', input, size, size);
  if (rows.has('tenth')) runPeer('file_disk.py', 'make', tenth, Math.round(size / 10), size);
  const card = new Scorecard(['figure', 'ratio']);
  let plain = Infinity;
  for (const method of ['direct', 'cached'].filter((row) => rows.has(row))) {
    const seconds = cold(input, setup, () => runPeer('file_disk.py', 'copy', input, setup.output, method)) as number;
    console.log(`Plain read and write, ${method}: ${formatSeconds(seconds)}, ${rate(bytes, seconds)}`);
    card.add(`plain read and write, ${method}`, [formatSeconds(seconds)]);
    plain = Math.min(plain, seconds);
  }
  const atMost = (what: string, figure: string, ratio: number, most: number): void =>
    card.add(what, [figure, times(ratio)], { text: `at most ${times(most)}`, met: ratio <= most });
  const holds = (what: string, peak: number, most: number): void =>
    card.add(what, [formatSize(peak)], { text: `at most ${formatSize(most)}`, met: peak <= most });

  const jobs = AXES.filter(({ name }) => rows.has(name)).map((each) => ({
    ...each,
    job: measureJob(`The ${each.name} axis`, input, each.axis, setup),
    small: rows.has('tenth') ? measureJob('A tenth of its rows', tenth, each.axis, setup) : undefined,
  }));
  for (const { name, axis, mostTimesPlain, job, small } of jobs) {
    const { seconds, memory, hostPeak, error } = job;
    if (plain === Infinity) card.add(`${name} axis`, [formatSeconds(seconds)]);
    else atMost(`${name} axis, against plain`, formatSeconds(seconds), seconds / plain, mostTimesPlain);
    card.add('  error against SciPy', [error.toExponential(1)], { text: 'under 1e-6', met: error < 1e-6 });
    holds('  device peak', memory.peak, setup.budget);
    holds('  host peak', hostPeak, GiB);
    // Along the first axis, fewer rows make another transform, with other factors and so other pieces.
    const againstTenth = (what: string, figure: string, ratio: number, most: number): void =>
      name === 'last' ? atMost(what, figure, ratio, most) : card.add(what, [figure, times(ratio)]);
    if (small) {
      againstTenth('  time, against a tenth', formatSeconds(small.seconds), seconds / small.seconds, 11);
      againstTenth('  device peak, against a tenth', formatSize(small.memory.peak), memory.peak / small.memory.peak, 1);
      againstTenth('  host peak, against a tenth', formatSize(small.hostPeak), hostPeak / small.hostPeak, HOST_NOISE);
    }
    if (!rows.has('cupy')) continue;
    const loop = measureLoop(input, axis, Math.min(2.1 * seconds, setup.loopLimit), setup);
    const prefix = loop.finished ? '' : 'more than ';
    const met = loop.seconds >= 2 * seconds || (plain < Infinity && seconds <= mostTimesPlain * plain);
    const cells = [prefix + formatSeconds(loop.seconds), prefix + times(loop.seconds / seconds)];
    card.add('  chunk loop', cells, { text: '2x, or the disk limit', met });
  }
  if (rows.has('held')) {
    const { seconds, hostPeak, error } = measureJob(
      "The first axis, through the host's memory",
      input,
      0,
      setup,
      bytes,
    );
    card.add("first axis, through the host's memory", [
      formatSeconds(seconds),
      plain < Infinity ? times(seconds / plain) : '',
    ]);
    card.add('  error against SciPy', [error.toExponential(1)], { text: 'under 1e-6', met: error < 1e-6 });
    holds('  host peak', hostPeak, bytes + GiB);
  }
  if (rows.has('picture')) {
    const { seconds, memory, hostPeak, plain: read } = measurePicture(input, bytes, setup);
    card.add('plain read', [formatSeconds(read)]);
    atMost('spectrogram picture, against plain read', formatSeconds(seconds), seconds / read, PICTURE_TIMES_READ);
    holds('  device peak', memory.peak, setup.budget);
    holds('  host peak', hostPeak, GiB);
  }
  card.print(`complex64, ${size} x ${size} (${formatSize(bytes)}), on ${setup.device}`);
}

export function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      rows: { type: 'string', default: ROWS.join() },
      size: { type: 'string', default: '32768' },
      budget: { type: 'string', default: '512MiB' },
      'loop-limit': { type: 'string', default: '30' },
      device: { type: 'string', default: 'cuda' },
      folder: { type: 'string', default: tmpdir() },
    },
  });
  const rows = new Set(values.rows.split(',').map((row) => checkChoice('A row', row, ROWS)));
  const folder = mkdtempSync(join(values.folder, 'pinlane-bench-'));
  // Ctrl-C then fails the child that is running, and the files are removed.
  process.on('SIGINT', () => undefined);
  try {
    const setup = {
      device: values.device,
      loopLimit: Number(values['loop-limit']),
      budget: parseSize('budget', values.budget),
      output: join(folder, 'output.npy'),
    };
    measure(folder, Number(values.size), rows, setup);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  return Promise.resolve();
}
