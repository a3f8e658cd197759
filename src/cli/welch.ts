import type { Command } from 'commander';
import type { SegmentFileOptions } from '../jobs/segment-job.js';
import { checkWelchFileOptions, WELCH_FORMATS, welchFile, welchOn } from '../jobs/welch-file.js';
import { runFileCommand, type FileFlags } from './file-command.js';
import { addCommand } from './options.js';
import { addSegmentFlags, formatSegmentResult } from './segment-flags.js';

const JOB = {
  formats: WELCH_FORMATS,
  check: checkWelchFileOptions,
  runOne: welchFile,
  runOn: welchOn,
  describe: formatSegmentResult,
};

export function addWelchCommand(program: Command): void {
  const examples = [
    'pinlane welch talk.wav -o talk.svg',
    'pinlane welch sensors.npy --rate 2000 --nperseg 4096 -o power.csv',
  ];
  const command = addCommand(
    program,
    'welch',
    "the power spectrum of files of any size, by Welch's method",
    ...examples,
  ).requiredOption(
    '-o, --output <path>',
    'an .svg, .html, .csv, .npy, .npz or .mat file; for several inputs, a folder',
  );
  addSegmentFlags(command, WELCH_FORMATS, { window: 'hann', overlap: 'half a segment' }).action(
    (patterns: string[], flags: FileFlags & SegmentFileOptions) => runFileCommand(JOB, patterns, flags, command),
  );
}
