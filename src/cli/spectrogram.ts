import { Option, type Command } from 'commander';
import { COLORMAPS } from '../formats/image/colormaps.js';
import { checkImageOptions } from '../formats/image/save-image.js';
import { checkSpectrogramFileOptions, SPECTROGRAM_FORMATS, spectrogramFile } from '../jobs/spectrogram-file.js';
import { spectrogramOn, type SpectrogramFileOptions } from '../jobs/spectrogram-file.js';
import { runFileCommand, type FileFlags } from './file-command.js';
import { addCommand, parserOf } from './options.js';
import { addSegmentFlags, formatSegmentResult } from './segment-flags.js';

const JOB = {
  formats: SPECTROGRAM_FORMATS,
  check: checkSpectrogramFileOptions,
  runOne: spectrogramFile,
  runOn: spectrogramOn,
  describe: formatSegmentResult,
};

const parseRange = parserOf((text) => {
  const range = text.split(',').map((each) => Number(each || NaN)) as [number, number];
  checkImageOptions({ range });
  return range;
});

export function addSpectrogramCommand(program: Command): void {
  const examples = [
    'pinlane spectrogram talk.wav -o talk.png',
    'pinlane spectrogram radio.bin --dtype ci16 --rate 2.4e6 --nperseg 1024 --budget 512MiB -o radio.png',
  ];
  const command = addCommand(program, 'spectrogram', 'power over time and frequency, of files of any size', ...examples)
    .requiredOption('-o, --output <path>', 'a .png, .npy, .npz or .mat file; for several inputs, a folder')
    .addOption(new Option('--colormap <name>', "the picture's colours (default: viridis)").choices(COLORMAPS))
    .option('--range <low,high>', 'the decibels at the ends of the colour scale, such as -100,-20', parseRange);
  addSegmentFlags(command, SPECTROGRAM_FORMATS, { window: 'tukey,0.25', overlap: 'an eighth of a segment' }).action(
    (patterns: string[], flags: FileFlags & SpectrogramFileOptions) => runFileCommand(JOB, patterns, flags, command),
  );
}
