// Several inputs as one job, whose outputs go into one folder.
import type { BigIntStats } from 'node:fs';
import { join, parse } from 'node:path';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { MiB } from '../core/size.js';
import { identityOf, makeOutputFolder, statsOf } from '../formats/output-path.js';
import { ignoresCase } from '../formats/temporary-file.js';
import type { FileJobOptions, FileJobResult } from './file-job.js';
import type { Shard } from './shard.js';
import { TaskGroup } from './tasks.js';
import { openTeam, type Team } from './team.js';

/** A smaller file has too few pieces to share, so each device takes such files whole. */
const SHARED_FROM_BYTES = 128 * MiB;

/** The work on one input, on devices that are open already. */
export type FileWork<Result> = (
  input: string,
  output: string,
  team: Team,
  onProgress: FileJobOptions['onProgress'],
) => Promise<Result>;

export interface FolderOptions<Result> extends Pick<
  FileJobOptions,
  'device' | 'budget' | 'force' | 'signal' | 'onProgress'
> {
  work: FileWork<Result>;
  /** Of the outputs, without the dot. */
  extension: string;
  shard?: Shard;
  onOutcome?: (outcome: Outcome<Result>) => void;
}

export type Outcome<Result> = { input: string; output: string } & (
  | ({ status: 'written' } & Result)
  | { status: 'skipped' }
  | { status: 'failed'; error: Pick<PinlaneError, 'code' | 'message'> }
);

interface Item {
  readonly input: string;
  readonly output: string;
  readonly inputStats: BigIntStats | undefined;
  readonly outputStats: BigIntStats | undefined;
}

/** In the order of their outputs' names, which is the same for every task. */
async function listItems(inputs: readonly string[], folder: string, extension: string): Promise<Item[]> {
  const inputOf = new Map<string, string>();
  for (const input of new Set(inputs)) {
    const output = join(folder, `${parse(input).name}.${extension}`);
    const other = inputOf.get(output);
    if (other) throw invalidArgument(`${other} and ${input} would both be written to ${output}. Rename one of them.`);
    inputOf.set(output, input);
  }
  const items = await Promise.all(
    [...inputOf.keys()].sort().map(async (output) => {
      const input = inputOf.get(output)!;
      return { input, output, inputStats: await statsOf(input), outputStats: await statsOf(output) };
    }),
  );
  const identity = (stats: BigIntStats | undefined): string | undefined => stats && identityOf(stats);
  const read = new Set(items.map(({ inputStats }) => identity(inputStats)));
  const clash = items.find(({ outputStats }) => outputStats && read.has(identity(outputStats)));
  if (clash) throw invalidArgument(`The output ${clash.output} is one of the inputs. Choose another folder.`);
  return items;
}

async function checkNamesDiffer(items: readonly Item[], folder: string): Promise<void> {
  const folded = ({ output }: Item): string => output.normalize().toUpperCase();
  const lastOf = new Map(items.map((item) => [folded(item), item]));
  const first = items.find((item) => lastOf.get(folded(item)) !== item);
  if (!first || !(await ignoresCase(folder))) return;
  throw invalidArgument(
    `${first.input} and ${lastOf.get(folded(first))!.input} would both be written to ${first.output}, ` +
      'because this disk ignores case. Rename one of them.',
  );
}

/** An output gets its name only when whole, so one that is there, and no older than its input, is finished. */
function isFinished({ inputStats, outputStats }: Item): boolean {
  return inputStats !== undefined && outputStats?.isFile() === true && outputStats.mtimeMs >= inputStats.mtimeMs;
}

async function attempt<Result>(
  item: Item,
  force: boolean | undefined,
  work: () => Promise<Result>,
): Promise<Outcome<Result>> {
  const { input, output, inputStats, outputStats } = item;
  try {
    if (inputStats && outputStats?.isFile() && !force) {
      throw invalidArgument(`${output} is older than ${input}. Remove it, or replace it with --force.`);
    }
    return { status: 'written', input, output, ...(await work()) };
  } catch (error) {
    if (!(error instanceof PinlaneError) || error.code === 'DEVICE_LOST') throw error;
    return { status: 'failed', input, output, error: { code: error.code, message: error.message } };
  }
}

/** An input that fails does not stop the others. Progress counts the inputs' bytes. */
export async function runFolder<Result extends FileJobResult>(
  inputs: readonly string[],
  folder: string,
  options: FolderOptions<Result>,
): Promise<Outcome<Result>[]> {
  const { extension, shard = { index: 0, count: 1 }, onOutcome, onProgress, ...common } = options;
  const all = await listItems(inputs, folder, extension);
  const items = all.filter((_, at) => at % shard.count === shard.index);
  if ((await statsOf(folder))?.isFile()) throw invalidArgument(`${folder} is a file. Several inputs need a folder.`);
  await makeOutputFolder(folder);
  await checkNamesDiffer(all, folder);
  const outcomes = new Map<Item, Outcome<Result>>();
  function record(item: Item, outcome: Outcome<Result>): void {
    outcomes.set(item, outcome);
    onOutcome?.(outcome);
  }
  for (const item of common.force ? [] : items.filter(isFinished)) {
    record(item, { status: 'skipped', input: item.input, output: item.output });
  }
  const waiting = items.filter((item) => !outcomes.has(item));
  if (waiting.length === 0) return [...outcomes.values()];

  const sizeOf = ({ inputStats }: Item): number => Number(inputStats?.size ?? 0);
  const total = waiting.reduce((bytes, item) => bytes + sizeOf(item), 0);
  let done = 0;
  const group = new TaskGroup(common.signal);
  async function work(queue: Item[], team: Team): Promise<void> {
    for (let item = queue.shift(); item && !group.stopped; item = queue.shift()) {
      const size = sizeOf(item);
      let counted = 0;
      const advance = (share: number): void => {
        done += Math.round(share * size) - counted;
        counted = Math.round(share * size);
        onProgress?.({ done, total });
      };
      const { input, output } = item;
      const run = (): Promise<Result> => common.work(input, output, team, (own) => advance(own.done / own.total));
      record(item, await attempt(item, common.force, run));
      advance(1);
    }
  }

  await using team = await openTeam(common.device, common.budget);
  const small = waiting.filter((item) => waiting.length > 1 && sizeOf(item) < SHARED_FROM_BYTES);
  const large = waiting.filter((item) => waiting.length === 1 || sizeOf(item) >= SHARED_FROM_BYTES);
  onProgress?.({ done, total });
  await work(large, team);
  for (const device of team.devices) void group.run(() => work(small, { ...team, devices: [device] }));
  await group.finish();
  return items.map((item) => outcomes.get(item)!);
}
