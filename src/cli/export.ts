import { InvalidArgumentError, Option, type Command } from 'commander';
import { hasCode, PinlaneError } from '../core/errors.js';
import { formatSize } from '../core/size.js';
import { exportTake, type TakeExport } from '../record/export/export-take.js';
import { checkExportOptions, parseTarget, type ExportOptions } from '../record/export/options.js';
import { ALPHA_MODES } from '../record/matroska/tags.js';
import { checkFps } from '../record/options.js';
import { catchInterrupt } from './interrupt.js';
import { addCommand, parserOf, type CommonFlags } from './options.js';
import { printJson } from './output.js';
import { ProgressBar } from './progress.js';

type Flags = CommonFlags & ExportOptions & { output: string };

function parseTime(text: string): number {
  if (!/^(\d+:){0,2}(\d+\.?\d*|\.\d+)$/.test(text)) {
    throw new InvalidArgumentError('It must be seconds, such as 90.5, or a time such as 1:30.5.');
  }
  return text.split(':').reduce((seconds, part) => 60 * seconds + Number(part), 0);
}

function describe({
  output,
  format,
  frames,
  width,
  height,
  fps,
  seconds,
  soundTracks,
  soundFiles,
  bytes,
}: TakeExport): string {
  const picture = `${frames} frame${frames > 1 ? 's' : ''} of ${width}x${height} at ${Number(fps.toFixed(3))} a second`;
  const tracks = ['no sound', 'one track of sound'][soundTracks] ?? `${soundTracks} tracks of sound`;
  const codec = format === 'prores' ? ['ProRes 4444'] : [];
  const facts = [...codec, picture, `${seconds.toFixed(3)} s`, tracks, formatSize(bytes)];
  return `Wrote ${[output, ...soundFiles].join(', ')}: ${facts.join(', ')}.`;
}

async function exportWithProgress(input: string, output: string, options: ExportOptions): Promise<TakeExport> {
  using interrupt = catchInterrupt();
  using bar = new ProgressBar();
  try {
    return await exportTake(input, output, {
      ...options,
      signal: interrupt.signal,
      onProgress: ({ frames, totalFrames, bytes }) =>
        bar.update({ done: bytes, total: bytes * (totalFrames / frames) }),
    });
  } catch (error) {
    throw interrupt.signal.aborted ? new PinlaneError('IO', 'Interrupted. Nothing was written.') : error;
  }
}

async function run(input: string, { output, json, ...options }: Flags, command: Command): Promise<void> {
  try {
    checkExportOptions(options);
  } catch (error) {
    if (!hasCode(error, 'INVALID_ARGUMENT')) throw error;
    command.error(`error: ${error.message}`);
  }
  const result = await exportWithProgress(input, output, options);
  if (json) printJson({ input, ...result });
  else console.log(describe(result));
}

export function addExportCommand(program: Command): void {
  const examples = [
    'pinlane export take.mkv -o frames/%06d.png',
    'pinlane export take.mkv -o clip.mov --from 2 --to 1:30',
  ];
  const parseOutput = parserOf((text) => parseTarget(text).name);
  addCommand(program, 'export', 'convert a recording for a video editor', ...examples)
    .argument('<input>', 'a recording')
    .requiredOption(
      '-o, --output <path>',
      'frames/%06d.png for exact PNGs and a WAV, or a .mov file for ProRes 4444',
      parseOutput,
    )
    .option('--from <time>', 'where to start, in seconds or as M:SS', parseTime)
    .option('--to <time>', 'where to end', parseTime)
    .option('--fps <rate>', "frames a second, such as 30 or 30000/1001 (default: the take's)", parserOf(checkFps))
    .addOption(new Option('--alpha <kind>', "what the output's pixels are (default: straight)").choices(ALPHA_MODES))
    .addOption(
      new Option('--take-alpha <kind>', "what the take's pixels are (default: what it says, else straight)").choices(
        ALPHA_MODES,
      ),
    )
    .option('--force', 'replace an existing output')
    .action(run);
}
