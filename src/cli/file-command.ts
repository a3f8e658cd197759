// What the commands that work from file to file share: their flags, and running on one input or on a folder's worth.
import { statSync } from 'node:fs';
import { extname } from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { PinlaneError } from '../core/errors.js';
import { findOutputFormat } from '../formats/output-formats.js';
import { checkRawShape, RAW_DTYPES } from '../formats/raw.js';
import type { FileJobOptions, FileJobResult } from '../jobs/file-job.js';
import { runFolder, type FileWork, type Outcome } from '../jobs/folder.js';
import { parseShard, slurmShard, type Shard } from '../jobs/shard.js';
import { checkDeviceList, type Team } from '../jobs/team.js';
import { checkWindow, type WindowName } from '../signal/windows.js';
import { formatLedgers, formatOutcome } from './file-report.js';
import { catchInterrupt } from './interrupt.js';
import { parseInteger, parseIntegers, parserOf, parseSizeFlag } from './options.js';
import { printJson } from './output.js';
import { ProgressBar } from './progress.js';
import { expandWildcards, isPattern } from './wildcards.js';

/** The flags that are no options of the library. */
export interface FileFlags {
  output: string;
  json?: boolean;
  format?: string;
  shard?: Shard;
}

export interface FileCommand<Options, Result> {
  /** Of the files in a folder. The first is the default. */
  readonly formats: readonly string[];
  readonly check: (options: Options) => void;
  readonly runOne: (input: string, output: string, options: Options) => Promise<Result>;
  readonly runOn: (input: string, output: string, team: Team, options: Options) => Promise<Result>;
  readonly describe: (result: Result) => string;
  /** Why these flags cannot go with several inputs. */
  readonly refusesMany?: string;
}

function namesFolder(path: string): boolean {
  try {
    return /[\\/]$/.test(path) || statSync(path).isDirectory();
  } catch {
    return false;
  }
}

async function runOne<Options extends FileJobOptions, Result extends FileJobResult>(
  job: FileCommand<Options, Result>,
  input: string,
  { output, json }: FileFlags,
  options: Options,
): Promise<void> {
  using bar = new ProgressBar();
  const result = await job.runOne(input, output, { ...options, onProgress: bar.update });
  bar.makeRoom();
  if (json) printJson(result);
  else console.log(job.describe(result));
}

async function runMany<Options extends FileJobOptions, Result extends FileJobResult>(
  job: FileCommand<Options, Result>,
  inputs: string[],
  { output, json, format = job.formats[0]!, ...flags }: FileFlags,
  options: Options,
): Promise<void> {
  // With one input, the tasks have most likely been given one each.
  const shard = flags.shard ?? (inputs.length > 1 ? slurmShard(process.env) : undefined);
  if (shard) console.error(`Taking shard ${shard.index}/${shard.count} of ${inputs.length} inputs.`);
  job.check(options);
  using bar = new ProgressBar();
  function onOutcome(outcome: Outcome<Result>): void {
    bar.makeRoom();
    if (outcome.status === 'failed') console.error(formatOutcome(outcome));
    else if (!json) console.log(formatOutcome(outcome));
  }
  const work: FileWork<Result> = (input, name, team, onProgress) =>
    job.runOn(input, name, team, { ...options, onProgress });
  const files = await runFolder(inputs, output, {
    ...options,
    work,
    extension: format,
    shard,
    onOutcome,
    onProgress: bar.update,
  });
  bar.makeRoom();
  const [written, skipped, failed] = ['written', 'skipped', 'failed'].map(
    (wanted) => files.filter(({ status }) => status === wanted).length,
  );
  if (failed) process.exitCode = 1;
  const ledgers = files.flatMap((file) => (file.status === 'written' ? file.devices : []));
  const byPeak = ledgers.toSorted((a, b) => a.memory.peak - b.memory.peak);
  const devices = [...new Map(byPeak.map((each) => [each.id, each])).values()];
  devices.sort((a, b) => a.id.localeCompare(b.id));
  if (json) {
    printJson({ output, shard: shard ?? null, written, skipped, failed, files, memory: devices[0]?.memory, devices });
    return;
  }
  console.log(`${written!} written, ${skipped!} kept, ${failed!} failed`);
  if (devices.length > 0) console.log(`\n${formatLedgers(devices)}`);
}

export async function runFileCommand<Options extends FileJobOptions, Result extends FileJobResult>(
  job: FileCommand<Options, Result>,
  patterns: string[],
  { output, json, format, shard, ...rest }: FileFlags & Options,
  command: Command,
): Promise<void> {
  const inputs = await expandWildcards(patterns);
  const hasFormat =
    findOutputFormat(output) !== undefined || job.formats.includes(extname(output).slice(1).toLowerCase());
  const namesFile = hasFormat && !namesFolder(output);
  const mayBeMany = patterns.some(isPattern) && !namesFile;
  const many = inputs.length > 1 || mayBeMany || shard !== undefined || namesFolder(output);
  if (many && job.refusesMany) command.error(`error: ${job.refusesMany}`);
  if (!many && format) command.error("error: --format is for a folder; a file's format comes from its name");
  if (many && namesFile) command.error('error: with several inputs or --shard, --output names a folder');
  using interrupt = catchInterrupt();
  const { signal } = interrupt;
  const flags = { output, json, format, shard };
  const options = { ...rest, signal } as unknown as Options;
  try {
    await (many ? runMany(job, inputs, flags, options) : runOne(job, inputs[0]!, flags, options));
  } catch (error) {
    throw signal.aborted ? new PinlaneError('IO', 'Interrupted. No file was left half written.') : error;
  }
}

function parsePositive(text: string): number {
  if (Number.isFinite(Number(text)) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0.');
}

const parseShape = parserOf((text) => checkRawShape(parseIntegers(text.replaceAll('x', ','))));
export const parseLength = (text: string): number => parsePositive(String(parseInteger(text)));

/** `hann`, or `kaiser,8.6`. */
export const parseWindow = parserOf((text): WindowName => {
  const [name = '', ...parameters] = text.split(',');
  const window = parameters.length > 0 ? [name, ...parameters.map((each) => Number(each || NaN))] : name;
  checkWindow('pinlane', window);
  return window as WindowName;
});

/** The input, and the flags that come after a command's own. `rateIsFor` ends the help of `--rate`. */
export function addFileFlags(command: Command, formats: readonly string[], rateIsFor: string): Command {
  return command
    .argument('<input...>', '.npy, .npz, .mat, HDF5, WAV or CSV files, or raw binary with --dtype')
    .option(
      '--axis <k>',
      'the axis, from 0 (default: the last; time in WAV; the first over 1 in .mat, CSV)',
      parseInteger,
    )
    .option('--single', 'compute and write in single precision')
    .option('--rate <hertz>', `samples a second, ${rateIsFor} (default: a WAV file's own)`, parsePositive)
    .option('--key <name>', 'which array of a file that has several, as pinlane info lists them')
    .addOption(new Option('--dtype <dtype>', 'read raw binary of this type').choices(RAW_DTYPES))
    .option('--shape <k,l>', 'the shape of raw binary, in which one length may be -1 (default: one axis)', parseShape)
    .option('--offset <bytes>', 'the bytes to skip at the start of raw binary', parseSizeFlag)
    .option('--budget <size>', 'the most memory to hold on each device, such as 512MiB', parseSizeFlag)
    .option(
      '--device <ids>',
      'cuda, cuda:N or cpu; a list such as cuda:0,cuda:1; or all (default: the first GPU, else the CPU)',
      parserOf(checkDeviceList),
    )
    .addOption(new Option('--format <format>', `of the files in a folder (default: ${formats[0]!})`).choices(formats))
    .option('--shard <k/n>', "take every Nth input (default: this Slurm task's share)", parserOf(parseShard))
    .option('--force', 'replace existing outputs');
}
