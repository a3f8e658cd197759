import type { StdioOptions } from 'node:child_process';
import { checkBoolean, checkInteger, checkOptions, show } from '../../core/arguments.js';
import { checkCallback, checkSignal } from '../../core/callbacks.js';
import { invalidArgument } from '../../core/errors.js';
import { parseSize, type Size } from '../../core/size.js';
import type { Device } from '../../device/device.js';
import { checkPath } from '../../formats/open-file.js';
import { checkFps } from '../options.js';
import type { TakeStatus } from '../take.js';

export interface RecordProgramOptions {
  /** What encodes the frames. By default a device is opened as `open()` does. */
  device?: Device;
  /** The most frames a second, 60 by default; with `everyFrame`, the exact rate. */
  fps?: number | string;
  /** Takes each frame, whenever it comes, and holds the program if need be. By default frames go by the clock. */
  everyFrame?: boolean;
  /** Ends the recording, and the program, after this many frames. */
  frames?: number;
  /** Ends the recording, and the program, when it is this many seconds long. */
  duration?: number;
  /** Seconds to wait for the first frame. By default 60 with `frames` or `duration`, and otherwise for ever. */
  timeout?: number;
  /** The path of a WAV file or pipe. */
  audio?: string;
  /** Turns the picture over. */
  flip?: boolean;
  /** Device memory for frames that wait, as in `record`. */
  buffer?: Size;
  /** Aborting ends the recording and the program, and what was recorded is the result. */
  signal?: AbortSignal;
  /** Called several times a second, with the status of the file that is being written. */
  onStatus?: (status: TakeStatus) => void;
  /** The program's, as in `child_process.spawn`, but never pipes. By default all are this process's own. */
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  stdio?: StdioOptions;
}

/** A limit that was not given is infinite. */
export interface CaptureSettings {
  readonly fps: number;
  readonly everyFrame: boolean;
  readonly frames: number;
  readonly duration: number;
  readonly timeout: number;
  readonly audio: string | undefined;
  readonly flip: boolean;
  readonly buffer: number | undefined;
}

const DEFAULT_FPS = 60;
const UNATTENDED_TIMEOUT_SECONDS = 60;

export function checkSeconds(what: string, seconds: unknown): number {
  if (typeof seconds === 'number' && seconds > 0) return seconds;
  throw invalidArgument(`${what} must be a number of seconds above 0, not ${show(seconds)}.`);
}

export function checkCaptureOptions(options: RecordProgramOptions): CaptureSettings {
  const limits = ['frames', 'duration', 'timeout', 'signal'] as const;
  const others = ['audio', 'flip', 'buffer', 'onStatus', 'cwd', 'env', 'stdio'] as const;
  checkOptions('recordProgram', options, ['device', 'fps', 'everyFrame', ...limits, ...others]);
  checkSignal(options.signal);
  checkCallback('onStatus', options.onStatus);
  const { everyFrame = false, flip = false } = options;
  const frames = options.frames === undefined ? Infinity : checkInteger('frames', options.frames, 1);
  const duration = checkSeconds('duration', options.duration ?? Infinity);
  const usualTimeout = Math.min(frames, duration) < Infinity ? UNATTENDED_TIMEOUT_SECONDS : Infinity;
  return {
    fps: checkFps(options.fps ?? DEFAULT_FPS),
    everyFrame: checkBoolean('everyFrame', everyFrame),
    frames,
    duration,
    timeout: checkSeconds('timeout', options.timeout ?? usualTimeout),
    audio: options.audio === undefined ? undefined : checkPath(options.audio),
    flip: checkBoolean('flip', flip),
    buffer: options.buffer === undefined ? undefined : parseSize('buffer', options.buffer),
  };
}
