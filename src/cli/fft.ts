import { Option, type Command } from 'commander';
import { NORMS } from '../fft/steps.js';
import {
  checkFftFileOptions,
  fftFile,
  transformFile,
  type FftFileOptions,
  type FftFileResult,
} from '../jobs/fft-file.js';
import { MEASURES } from '../jobs/sweep.js';
import {
  addFileFlags,
  parseLength,
  parseWindow,
  runFileCommand,
  type FileCommand,
  type FileFlags,
} from './file-command.js';
import { describeArray, formatResult } from './file-report.js';
import { addCommand, parseIntegers, parseSizeFlag } from './options.js';

const FORMATS = ['npy', 'npz', 'mat', 'bin'];

function run(patterns: string[], flags: Partial<FileFlags> & FftFileOptions, command: Command): Promise<void> {
  const { output, plot } = flags;
  const name =
    output ?? plot ?? command.error("error: required option '-o, --output <path>' or '--plot <file>' not specified");
  const job: FileCommand<FftFileOptions, FftFileResult> = {
    formats: output === undefined ? ['svg', 'html', 'htm'] : FORMATS,
    check: checkFftFileOptions,
    runOne: (input, _, options) => fftFile(input, output ?? null, options),
    // Tasks and devices that work side by side would each count on the same free memory.
    runOn: (input, name, team, options) => transformFile(input, name, team, { hostBudget: 0, ...options }),
    describe: (result) =>
      formatResult(result, [
        ...(output === undefined ? [] : [describeArray(result)]),
        ...(plot === undefined ? [] : [`Drew ${plot}`]),
      ]),
    refusesMany: plot === undefined ? undefined : '--plot needs one input, and an output that is a file',
  };
  return runFileCommand(job, patterns, { ...flags, output: name }, command);
}

export function addFftCommand(program: Command): void {
  const examples = [
    'pinlane fft signal.npy --real -o spectrum.npy --plot spectrum.svg --rate 48000',
    'pinlane fft scan.mat --axes 0,1 --budget 2GiB -o scan-fft.mat',
    'pinlane fft lines.npy --real --window hann --single --output-as db -o levels.npy',
    'pinlane fft runs/*.npy -o spectra --device all',
  ];
  const command = addCommand(program, 'fft', 'transform files of any size', ...examples)
    .option('-o, --output <path>', 'an .npy, .npz, .mat, .wav, .bin or .raw file; for several inputs, a folder')
    .option('--plot <file>', 'draw the mean spectrum in an .svg or .html file; it needs no --output')
    .option('--inverse', 'the inverse transform')
    .option('--real', 'real values to half a spectrum; with --inverse, back')
    .option(
      '--n <length>',
      'cut or pad the axis to this length; with --real --inverse, that of the result',
      parseLength,
    )
    .addOption(new Option('--norm <norm>', 'which direction is scaled (default: backward)').choices(NORMS))
    .option('--window <name>', 'multiply by a window first, such as hann or kaiser,8.6', parseWindow)
    .addOption(new Option('--output-as <kind>', 'write a real value for each bin').choices(MEASURES))
    .addOption(new Option('--axes <k,l>', 'several axes').argParser(parseIntegers).conflicts('axis'))
    .option(
      '--host-budget <size>',
      'the most host memory for the values between passes (default: a third of what is free, for one input on GPUs)',
      parseSizeFlag,
    );
  addFileFlags(command, FORMATS, 'for the plot or a .wav output').action(run);
}
