import type { StdioOptions } from 'node:child_process';
import { checkBoolean, checkChoice, checkInteger, checkOptions, show } from '../../core/arguments.js';
import { checkCallback, checkSignal } from '../../core/callbacks.js';
import { invalidArgument } from '../../core/errors.js';
import { parseSize, type Size } from '../../core/size.js';
import type { Device } from '../../device/device.js';
import { checkPath } from '../../formats/open-file.js';
import { ALPHA_MODES, type AlphaMode } from '../matroska/tags.js';
import { checkFps, checkFrameSize } from '../options.js';
import type { TakeStatus } from '../take.js';
import type { Extent } from './canvas.js';
import type { TakeControls } from './controls.js';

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
  /** Records nothing until `start`. */
  paused?: boolean;
  /** Starts the take this many seconds after the program. */
  startAfter?: number;
  /** However the recording ends, the program runs on. */
  leaveRunning?: boolean;
  /** Called once, when the program has been started, with the actions on the take. */
  onControl?: (controls: TakeControls) => void;
  /** Records a framebuffer in place of the window: by its name in OpenGL, or the last drawn of a size such as `'640x360'`. */
  offscreen?: number | string;
  /** One canvas, such as `'1280x720'`, to which every picture is cropped or padded from the top left. */
  size?: string;
  /** What the pixels are, as in `record`. */
  alpha?: AlphaMode;
  /** A track of sound, or a list of them: the path of a WAV file or pipe, `'system'`, or `'system:SOURCE'`. */
  audio?: string | readonly string[];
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
  readonly paused: boolean;
  readonly startAfter: number | undefined;
  readonly leaveRunning: boolean;
  /** A name or a size, as the shim reads it. */
  readonly offscreen: string | undefined;
  readonly size: Extent | undefined;
  readonly alpha: AlphaMode | undefined;
  readonly audio: readonly string[];
  readonly flip: boolean;
  readonly buffer: number | undefined;
}

const DEFAULT_FPS = 60;
const UNATTENDED_TIMEOUT_SECONDS = 60;

export function checkSeconds(what: string, seconds: unknown): number {
  if (typeof seconds === 'number' && seconds > 0) return seconds;
  throw invalidArgument(`${what} must be a number of seconds above 0, not ${show(seconds)}.`);
}

export function checkExtent(what: string, given: unknown): Extent {
  const size = typeof given === 'string' && /^(\d+)x(\d+)$/i.exec(given);
  if (!size) throw invalidArgument(`${what} must be WIDTHxHEIGHT, such as 1920x1080, not ${show(given)}.`);
  const { width, height } = checkFrameSize(Number(size[1]), Number(size[2]));
  return { width, height };
}

export function checkOffscreen(what: string, given: unknown): string {
  const text = typeof given === 'number' || typeof given === 'string' ? String(given) : '';
  if (/^[1-9]\d{0,8}$/.test(text)) return text;
  if (!/x/i.test(text)) {
    throw invalidArgument(
      `${what} must be a framebuffer's id or WIDTHxHEIGHT, as --list shows them, not ${show(given)}.`,
    );
  }
  const { width, height } = checkExtent(what, text);
  return `${width}x${height}`;
}

export function checkCaptureOptions(options: RecordProgramOptions): CaptureSettings {
  const limits = ['frames', 'duration', 'timeout', 'signal'] as const;
  const others = ['audio', 'flip', 'buffer', 'onStatus', 'cwd', 'env', 'stdio'] as const;
  const control = ['paused', 'startAfter', 'leaveRunning', 'onControl'] as const;
  const picture = ['fps', 'everyFrame', 'offscreen', 'size', 'alpha'] as const;
  checkOptions('recordProgram', options, ['device', ...picture, ...limits, ...control, ...others]);
  checkCallback('onControl', options.onControl);
  checkSignal(options.signal);
  checkCallback('onStatus', options.onStatus);
  const {
    everyFrame = false,
    flip = false,
    paused = false,
    leaveRunning = false,
    startAfter,
    offscreen,
    size,
    alpha,
  } = options;
  const frames = options.frames === undefined ? Infinity : checkInteger('frames', options.frames, 1);
  const duration = checkSeconds('duration', options.duration ?? Infinity);
  const usualTimeout = Math.min(frames, duration) < Infinity ? UNATTENDED_TIMEOUT_SECONDS : Infinity;
  return {
    fps: checkFps(options.fps ?? DEFAULT_FPS),
    everyFrame: checkBoolean('everyFrame', everyFrame),
    frames,
    duration,
    timeout: checkSeconds('timeout', options.timeout ?? usualTimeout),
    paused: checkBoolean('paused', paused) || !!startAfter,
    startAfter: startAfter === undefined || startAfter === 0 ? startAfter : checkSeconds('startAfter', startAfter),
    leaveRunning: checkBoolean('leaveRunning', leaveRunning),
    offscreen: offscreen === undefined ? undefined : checkOffscreen('offscreen', offscreen),
    size: size === undefined ? undefined : checkExtent('size', size),
    alpha: alpha === undefined ? undefined : checkChoice('alpha', alpha, ALPHA_MODES),
    audio: options.audio === undefined ? [] : [options.audio].flat().map((name) => checkPath(name)),
    flip: checkBoolean('flip', flip),
    buffer: options.buffer === undefined ? undefined : parseSize('buffer', options.buffer),
  };
}
