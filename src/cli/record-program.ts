// The part of `pinlane record` that follows `--`.
import { Option, type Command } from 'commander';
import { checkInteger } from '../core/arguments.js';
import { formatSize } from '../core/size.js';
import { open } from '../device/device.js';
import { checkCaptureOptions, checkSeconds, type RecordProgramOptions } from '../record/capture/options.js';
import { checkCommand, describeExit } from '../launch/program.js';
import { recordOn, type ProgramRecording } from '../record/capture/record-program.js';
import { claimTake } from '../record/take-name.js';
import type { TakeStatus } from '../record/take.js';
import { catchInterrupt } from './interrupt.js';
import { parseInteger, parserOf, type CommonFlags } from './options.js';
import { printJson } from './output.js';
import { showTake } from './status-line.js';

type PassedOn = 'everyFrame' | 'frames' | 'duration' | 'timeout' | 'audio' | 'flip';

export interface ProgramFlags extends CommonFlags, Pick<RecordProgramOptions, PassedOn> {
  output: string;
  fps?: number;
  buffer?: number;
  force?: boolean;
}

const parseCount = parserOf((text) => checkInteger('It', parseInteger(text), 1));
const parseSeconds = parserOf((text) => checkSeconds('It', Number(text) || text));

/** The options that mean something only with a program. */
export function programOptions(): Option[] {
  return [
    new Option('--every-frame', 'take each frame at exactly --fps, and hold the program if need be'),
    new Option('--frames <count>', 'end the take and the program after this many').argParser(parseCount),
    new Option('--duration <seconds>', 'end the take and the program at this length').argParser(parseSeconds),
    new Option('--timeout <seconds>', 'to wait for a first frame (default: 60 with a limit)').argParser(parseSeconds),
  ];
}

function summarise({ files, frames, dropped, path, reason, ended }: ProgramRecording, device: string): string {
  const lines = files.map(
    (file) =>
      `Wrote ${file.path}: ${file.width}x${file.height}, ${file.frames} frames, ${file.seconds.toFixed(3)} s, ${formatSize(file.bytes)}.`,
  );
  const how = path === 'interop' ? 'interop, within the GPU' : `readback, because ${reason!}`;
  const total = `${frames} frames on ${device}, ${dropped} dropped. Path: ${how}.`;
  return [...lines, `${ended === 'interrupt' ? 'Interrupted. ' : ''}${total}`].join('\n');
}

/** A status line from the first frame on. */
function showProgress(): Disposable & { update: (status: TakeStatus) => void } {
  let latest: { status: TakeStatus } | undefined;
  let shown: Disposable | undefined;
  return {
    update(status) {
      if (latest && status.frames >= latest.status.frames) {
        latest.status = status;
        return;
      }
      // A new file counts from 0 again.
      shown?.[Symbol.dispose]();
      shown = showTake((latest = { status }));
    },
    [Symbol.dispose]: () => shown?.[Symbol.dispose](),
  };
}

export async function runProgram(words: string[], flags: ProgramFlags, command: Command): Promise<void> {
  const { output, fps, everyFrame, frames, duration, timeout, audio, flip, buffer, json, force = false } = flags;
  if (output === '-') command.error('error: a program is recorded to a file, since a resize starts another.');
  const settings = checkCaptureOptions({ fps, everyFrame, frames, duration, timeout, audio, flip, buffer });
  await using claimed = await claimTake(output, { inputs: audio === undefined ? [] : [audio], force });
  await using device = await open(flags.device);
  using interrupt = catchInterrupt();
  const progress = showProgress();
  const recording = await recordOn(device, claimed, checkCommand(words), settings, {
    signal: interrupt.signal,
    onStatus: progress.update,
    // Standard output is then the JSON object's alone.
    stdio: json ? [0, 2, 2] : 'inherit',
  }).finally(() => progress[Symbol.dispose]());

  if (json) printJson({ output, device: device.id, ...recording });
  else console.log(summarise(recording, device.id));
  if (!recording.exit || recording.exit.status === 0) return;
  console.error(`error: ${words[0]!} ${describeExit(recording.exit)}. The frames before that are saved.`);
  process.exitCode = 1;
}
