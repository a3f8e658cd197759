// What `pinlane spectrogram` and `pinlane welch` share.
import { InvalidArgumentError, Option, type Command } from 'commander';
import type { SegmentFileOptions, SegmentFileResult } from '../jobs/segment-job.js';
import { SCALINGS } from '../signal/spectra.js';
import { addFileFlags, parseLength, parseWindow } from './file-command.js';
import { describeArray, formatResult } from './file-report.js';
import { parseInteger } from './options.js';

function parseDetrend(text: string): SegmentFileOptions['detrend'] {
  if (text === 'constant' || text === 'linear') return text;
  if (text === 'none') return false;
  throw new InvalidArgumentError('Allowed choices are constant, linear, none.');
}

export function addSegmentFlags(
  command: Command,
  formats: readonly string[],
  defaults: { window: string; overlap: string },
): Command {
  command
    .option('--window <name>', `such as hann or kaiser,8.6 (default: ${defaults.window})`, parseWindow)
    .option('--nperseg <length>', 'the samples in a segment (default: 256)', parseLength)
    .option('--noverlap <count>', `the samples that two segments share (default: ${defaults.overlap})`, parseInteger)
    .option('--nfft <length>', 'pad each segment with zeros to this length', parseLength)
    .option(
      '--detrend <kind>',
      'what to take from each segment: constant, linear or none (default: constant)',
      parseDetrend,
    )
    .addOption(
      new Option('--scaling <kind>', 'power for each hertz, or that of a tone (default: density)').choices(SCALINGS),
    );
  return addFileFlags(command, formats, 'for frequencies, times and densities');
}

export function formatSegmentResult(result: SegmentFileResult): string {
  const { segments, nperseg, noverlap, frequencyStep, rate } = result;
  const apart = `${Number(frequencyStep.toPrecision(6))} ${rate === null ? 'cycles per sample' : 'Hz'}`;
  return formatResult(result, [
    `${segments} segment${segments === 1 ? '' : 's'} of ${nperseg} samples, overlap ${noverlap}; bins are ${apart} apart`,
    describeArray(result),
  ]);
}
