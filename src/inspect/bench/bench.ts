import { hostMemory, pageBytes } from '../../backend/os.js';
import { checkArgumentCount, checkOptions, show } from '../../core/arguments.js';
import { checkSignal } from '../../core/callbacks.js';
import { invalidArgument } from '../../core/errors.js';
import { formatSize, KiB, MiB, parseSize, roundUp, type Size } from '../../core/size.js';
import { liveArray } from '../../device/device-array.js';
import { deviceEnd } from '../../device/opened.js';
import { open } from '../../device/device.js';
import { Output } from '../../formats/output.js';
import { runExperiment, type Cell } from './experiment.js';
import { benchPage } from './page.js';
import { answerOf, questionsFor, waysOf, type Condition, type Question, type Way } from './questions.js';
import type { BenchReport, Speed } from './report.js';
import { compareSpeeds, median, pairsNeeded } from './statistics.js';

export interface BenchOptions {
  /** As for `open`. */
  device?: string;
  /** The time limit; 30 by default. */
  seconds?: number;
  /** The sizes of the copies; by default five, from 4 KiB to 16 MiB. */
  sizes?: readonly Size[];
  /** Where to write the report as HTML. */
  output?: string;
  /** Allows `output` to replace a file. */
  force?: boolean;
  signal?: AbortSignal;
}

const DEFAULT_SECONDS = 30;
const DEFAULT_SIZES = [4 * KiB, 32 * KiB, 256 * KiB, 2 * MiB, 16 * MiB];

export function checkSeconds(seconds: unknown): number {
  if (typeof seconds === 'number' && seconds > 0 && Number.isFinite(seconds)) return seconds;
  throw invalidArgument(`The time limit must be a number of seconds above 0, not ${show(seconds)}.`);
}

export function checkSizes(sizes: unknown): number[] {
  const parsed = Array.isArray(sizes) ? sizes.map((size) => parseSize('Each size', size)) : [];
  if (parsed.length === 0 || parsed.includes(0)) {
    throw invalidArgument(`The sizes must be a list of one or more sizes above 0, not ${show(sizes)}.`);
  }
  // A sample pins twice the size, and on the CPU the device's array takes as much again.
  const most = hostMemory().free / 8;
  if (parsed.some((bytes) => bytes > most)) {
    throw invalidArgument(`A size may be an eighth of the host's free memory at most, which is ${formatSize(most)}.`);
  }
  return [...new Set(parsed)].sort((a, b) => a - b);
}

/** Each question with the two cells of each of its comparisons. Questions share cells. */
function plan(questions: Question[], sizes: number[]): { cells: Cell[]; pairs: [Cell, Cell][][] } {
  const cells = new Map<string, Cell>();
  function cellOf(condition: Condition, way: Way, bytes: number): Cell {
    const key = [condition.memory, condition.policy, way, bytes].join();
    if (!cells.has(key)) cells.set(key, { ...condition, way, bytes, seconds: [] });
    return cells.get(key)!;
  }
  const pairs = questions.map((question) =>
    waysOf(question).flatMap((way) =>
      sizes.map((bytes): [Cell, Cell] => [cellOf(question.subject, way, bytes), cellOf(question.baseline, way, bytes)]),
    ),
  );
  return { cells: [...cells.values()], pairs };
}

function speedOf(cell: Cell): Speed {
  const seconds = median(cell.seconds);
  return { ...cell, seconds, rate: ((cell.way === 'both' ? 2 : 1) * cell.bytes) / seconds };
}

/** A comparison that has no rounds because its memory was refused would gain nothing from more time. */
function timeToSettle(
  { questions, comparisons, seconds }: BenchReport,
  refused: boolean,
): BenchReport['secondsNeeded'] {
  const times = questions
    .flatMap((question) => question.comparisons)
    .filter(({ verdict, pairs }) => verdict === 'not enough data' && (pairs > 0 || !refused))
    .map((estimate) => (seconds * pairsNeeded(estimate, comparisons)) / Math.max(1, estimate.pairs))
    .map((time) => roundUp(time, 10 ** Math.max(0, Math.floor(Math.log10(time)) - 1)))
    .sort((a, b) => a - b);
  return times.length > 0 ? { half: times[(times.length - 1) >> 1]!, all: times.at(-1)! } : undefined;
}

/** Compares kinds of host memory and copy policies over many fresh allocations, and says which differences are real. */
export async function bench(options: BenchOptions = {}): Promise<BenchReport> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('bench', arguments, 1);
  checkOptions('bench', options, ['device', 'seconds', 'sizes', 'output', 'force', 'signal']);
  const { output, force, signal } = options;
  checkSignal(signal);
  const startedAt = performance.now();
  const deadline = startedAt + 1000 * checkSeconds(options.seconds ?? DEFAULT_SECONDS);
  const sizes = checkSizes(options.sizes ?? DEFAULT_SIZES);
  await using page = output === undefined ? undefined : await Output.claim(output, { force });
  await using device = await open(options.device);
  const questions = questionsFor(device.id !== 'cpu');
  const { cells, pairs } = plan(questions, sizes);
  const stride = roundUp(sizes.at(-1)!, pageBytes());
  using array = device.zeros(2 * stride, 'uint8');
  const end = deviceEnd('bench', liveArray('bench', array));
  const { allocations, refusals } = await runExperiment({ device: end, stride, cells, deadline, signal });

  const count = pairs.flat().length;
  const report: BenchReport = {
    device: device.id,
    name: device.name,
    seconds: (performance.now() - startedAt) / 1000,
    allocations,
    comparisons: count,
    questions: questions.map((question, index) => {
      const comparisons = pairs[index]!.map(([{ way, bytes, seconds }, baseline]) => ({
        way,
        bytes,
        ...compareSpeeds(seconds, baseline.seconds, count),
      }));
      return { ...question, answer: answerOf(comparisons), comparisons };
    }),
    speeds: cells.filter(({ seconds }) => seconds.length > 0).map(speedOf),
    skipped: [...refusals].map(([what, reason]) => `${what}: ${reason}`),
  };
  const secondsNeeded = timeToSettle(report, refusals.size > 0);
  if (secondsNeeded) report.secondsNeeded = secondsNeeded;
  await page?.writeText([benchPage(report)]);
  return report;
}
