// The part of `pinlane record` that follows `--`.
import { Option, type Command } from 'commander';
import { checkInteger } from '../core/arguments.js';
import { formatSize } from '../core/size.js';
import { open } from '../device/device.js';
import {
  checkCaptureOptions,
  checkOffscreen,
  checkSeconds,
  type RecordProgramOptions,
} from '../record/capture/options.js';
import type { Extent } from '../record/capture/canvas.js';
import { checkCommand, describeExit } from '../launch/program.js';
import { recordOn, type ProgramRecording } from '../record/capture/record-program.js';
import { soundFiles } from '../record/capture/sound/soundtrack.js';
import { claimTake } from '../record/take-name.js';
import type { TakeStatus } from '../record/take.js';
import { catchInterrupt } from './interrupt.js';
import { parseInteger, parserOf, type CommonFlags } from './options.js';
import { printJson } from './output.js';
import { KEYS, listenToKeys } from './record-keys.js';
import { showTake } from './status-line.js';

type PassedOn = 'everyFrame' | 'frames' | 'duration' | 'timeout' | 'flip' | 'alpha' | 'offscreen';
type Control = 'paused' | 'startAfter' | 'leaveRunning';

export interface ProgramFlags extends CommonFlags, Pick<RecordProgramOptions, PassedOn | Control> {
  output: string;
  fps?: number;
  size?: Extent;
  audio?: string[];
  keys?: boolean;
  list?: boolean;
  buffer?: number;
  force?: boolean;
}

const parseCount = parserOf((text) => checkInteger('It', parseInteger(text), 1));
const parseSeconds = parserOf((text) => checkSeconds('It', Number(text) || text));
const parseDelay = (text: string): number => (/^0+(\.0*)?$/.test(text) ? 0 : parseSeconds(text));

/** The options that mean something only with a program. */
export function programOptions(): Option[] {
  return [
    new Option('--every-frame', 'take each frame at exactly --fps, and hold the program if need be'),
    new Option('--frames <count>', 'end the take after this many').argParser(parseCount),
    new Option('--duration <seconds>', 'end the take at this length').argParser(parseSeconds),
    new Option('--timeout <seconds>', 'to wait for a first frame (default: 60 with a limit)').argParser(parseSeconds),
    new Option('--paused', 'record nothing until pinlane control start, or the space key'),
    new Option('--start-after <seconds>', 'start the take this long after the program').argParser(parseDelay),
    new Option('--leave-running', 'do not end the program with the take'),
    new Option('--keys', `${KEYS}; the program gets no standard input`),
    new Option('--list', 'record nothing, and show the windows and framebuffers that the program draws into').conflicts(
      ['offscreen', 'keys'],
    ),
    new Option(
      '--offscreen <id|WxH>',
      'record that framebuffer, or the last drawn of that size, and not the window',
    ).argParser(parserOf((text) => checkOffscreen('It', text))),
  ];
}

function summarise(recording: ProgramRecording, device: string): string {
  const { files, frames, dropped, path, reason, ended, leftRunning } = recording;
  const lines = files.map(
    (file) =>
      `Wrote ${file.path}: ${file.width}x${file.height}, ${file.frames} frames, ${file.seconds.toFixed(3)} s, ${formatSize(file.bytes)}.`,
  );
  const how = path === 'interop' ? 'interop, within the GPU' : `readback, because ${reason!}`;
  const total = `${frames} frames on ${device}, ${dropped} dropped. Path: ${how}.`;
  const left = leftRunning === undefined ? [] : [`The program runs on, as process ${leftRunning}.`];
  return [...lines, `${ended === 'interrupt' ? 'Interrupted. ' : ''}${total}`, ...left].join('\n');
}

/** A status line from the first frame on. */
function showProgress(): { update: (status: TakeStatus) => void; clear: () => void } {
  let latest: { status: TakeStatus } | undefined;
  let shown: Disposable | undefined;
  function clear(): void {
    shown?.[Symbol.dispose]();
    latest = shown = undefined;
  }
  return {
    update(status) {
      if (latest && status.frames >= latest.status.frames) {
        latest.status = status;
        return;
      }
      // A new file counts from 0 again.
      clear();
      shown = showTake((latest = { status }));
    },
    clear,
  };
}

export async function runProgram(words: string[], flags: ProgramFlags, command: Command): Promise<void> {
  const { output, size, keys, json, force = false } = flags;
  if (output === '-') command.error('error: a program is recorded to a file, since a resize starts another.');
  const { fps, everyFrame, frames, duration, timeout, audio, flip, buffer, alpha, offscreen } = flags;
  const { paused, startAfter, leaveRunning } = flags;
  const settings = checkCaptureOptions({
    ...{ fps, everyFrame, frames, duration, timeout, audio, flip, buffer, alpha, offscreen },
    ...{ paused, startAfter, leaveRunning, size: size && `${size.width}x${size.height}` },
  });
  await using claimed = await claimTake(output, { inputs: soundFiles(settings.audio), force });
  await using device = await open(flags.device);
  using interrupt = catchInterrupt();
  const progress = showProgress();
  let isPaused = false;
  let keyboard: Disposable | undefined;
  if (keys) console.error(`Keys: ${KEYS}.`);
  const recording = await recordOn(device, claimed, checkCommand(words), settings, {
    signal: interrupt.signal,
    onStatus: (status) => (isPaused ? undefined : progress.update(status)),
    onControl: (controls) => void (keyboard = keys ? listenToKeys(controls, () => isPaused) : undefined),
    onPause(pausing) {
      progress.clear();
      const how = keys ? 'Press space to record.' : `To record: pinlane control ${process.pid} start`;
      isPaused = pausing;
      console.error(pausing ? `Paused. ${how}` : 'Recording.');
    },
    // With --json, standard output is that object's alone.
    stdio: [keys ? 'ignore' : 0, json ? 2 : 1, 2],
  }).finally(() => {
    keyboard?.[Symbol.dispose]();
    progress.clear();
  });

  if (json) printJson({ output, device: device.id, ...recording });
  else console.log(summarise(recording, device.id));
  if (!recording.exit || recording.exit.status === 0) return;
  console.error(`error: ${words[0]!} ${describeExit(recording.exit)}. The frames before that are saved.`);
  process.exitCode = 1;
}
