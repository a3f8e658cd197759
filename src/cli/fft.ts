import { statSync } from 'node:fs';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { PinlaneError } from '../core/errors.js';
import { NORMS } from '../fft/steps.js';
import { findOutputFormat } from '../formats/output-formats.js';
import { checkRawShape, RAW_DTYPES } from '../formats/raw.js';
import { fftFile, type FftFileOptions } from '../jobs/fft-file.js';
import { fftFolder, type FolderOptions, type Outcome } from '../jobs/fft-folder.js';
import { parseShard, slurmShard, type Shard } from '../jobs/shard.js';
import { checkDeviceList } from '../jobs/team.js';
import { formatLedgers, formatOutcome, formatResult } from './fft-report.js';
import { catchInterrupt } from './interrupt.js';
import { addCommand, parseInteger, parseIntegers, parserOf, parseSizeFlag } from './options.js';
import { printJson } from './output.js';
import { ProgressBar } from './progress.js';
import { expandWildcards, isPattern } from './wildcards.js';

interface Flags extends FftFileOptions {
  output: string;
  json?: boolean;
  format?: string;
  shard?: Shard;
}

function namesFolder(path: string): boolean {
  try {
    return /[\\/]$/.test(path) || statSync(path).isDirectory();
  } catch {
    return false;
  }
}

async function runOne(input: string, { output, json, ...options }: Flags): Promise<void> {
  using bar = new ProgressBar();
  const result = await fftFile(input, output, { ...options, onProgress: bar.update });
  bar.makeRoom();
  if (json) printJson(result);
  else console.log(formatResult(result, options.plot));
}

async function runMany(inputs: string[], { output, json, format = 'npy', ...flags }: Flags): Promise<void> {
  // With one input, the tasks have most likely been given one each.
  const shard = flags.shard ?? (inputs.length > 1 ? slurmShard(process.env) : undefined);
  if (shard) console.error(`Taking shard ${shard.index}/${shard.count} of ${inputs.length} inputs.`);
  using bar = new ProgressBar();
  function onOutcome(outcome: Outcome): void {
    bar.makeRoom();
    if (outcome.status === 'failed') console.error(formatOutcome(outcome));
    else if (!json) console.log(formatOutcome(outcome));
  }
  const options: FolderOptions = { ...flags, extension: format, shard, onOutcome, onProgress: bar.update };
  const files = await fftFolder(inputs, output, options);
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

async function run(patterns: string[], flags: Flags, command: Command): Promise<void> {
  const inputs = await expandWildcards(patterns);
  const namesFile = !namesFolder(flags.output) && findOutputFormat(flags.output) !== undefined;
  const mayBeMany = patterns.some(isPattern) && !namesFile;
  const many = inputs.length > 1 || mayBeMany || flags.shard !== undefined || namesFolder(flags.output);
  if (many && flags.plot !== undefined) command.error('error: --plot needs one input, and an output that is a file');
  if (!many && flags.format) command.error("error: --format is for a folder; a file's format comes from its name");
  if (many && namesFile) {
    command.error('error: with several inputs or --shard, --output names a folder');
  }
  using interrupt = catchInterrupt();
  const { signal } = interrupt;
  try {
    await (many ? runMany(inputs, { ...flags, signal }) : runOne(inputs[0]!, { ...flags, signal }));
  } catch (error) {
    throw signal.aborted ? new PinlaneError('IO', 'Interrupted. No file was left half written.') : error;
  }
}

function parsePositive(text: string): number {
  if (Number.isFinite(Number(text)) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0.');
}

const parseShape = parserOf((text) => checkRawShape(parseIntegers(text.replaceAll('x', ','))));
const parseLength = (text: string): number => parsePositive(String(parseInteger(text)));

export function addFftCommand(program: Command): void {
  const examples = [
    'pinlane fft signal.npy --real -o spectrum.npy --plot spectrum.svg --rate 48000',
    'pinlane fft scan.mat --axes 0,1 --budget 2GiB -o scan-fft.mat',
    'pinlane fft runs/*.npy -o spectra --device all',
  ];
  addCommand(program, 'fft', 'transform files of any size', ...examples)
    .argument('<input...>', '.npy, .npz, .mat, HDF5, WAV or CSV files, or raw binary with --dtype')
    .requiredOption('-o, --output <path>', 'an .npy, .npz, .mat, .wav, .bin or .raw file; for several inputs, a folder')
    .option('--inverse', 'the inverse transform')
    .option('--real', 'real values to half a spectrum; with --inverse, back')
    .option(
      '--axis <k>',
      'the axis, from 0 (default: the last; time in WAV; the first over 1 in .mat, CSV)',
      parseInteger,
    )
    .addOption(new Option('--axes <k,l>', 'several axes').argParser(parseIntegers).conflicts('axis'))
    .option(
      '--n <length>',
      'cut or pad the axis to this length; with --real --inverse, that of the result',
      parseLength,
    )
    .addOption(new Option('--norm <norm>', 'which direction is scaled (default: backward)').choices(NORMS))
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
    .option('--plot <file>', 'draw the mean spectrum in an .svg or .html file')
    .option(
      '--rate <hertz>',
      "samples a second, for the plot or a .wav output (default: a WAV file's own)",
      parsePositive,
    )
    .addOption(
      new Option('--format <format>', 'of the files in a folder (default: npy)').choices(['npy', 'npz', 'mat', 'bin']),
    )
    .option('--shard <k/n>', "take every Nth input (default: this Slurm task's share)", parserOf(parseShard))
    .option('--force', 'replace existing outputs')
    .action(run);
}
