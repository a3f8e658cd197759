import { frameFormat, isCodableSize, type FrameFormat, type PixelFormat } from '../backend/utvideo.js';
import { checkBoolean, checkChoice, checkInteger, checkOptions, show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { parseSize, type Size } from '../core/size.js';
import type { Device } from '../device/device.js';
import { fitsChannels, isPlainMask } from '../formats/wav-extensible.js';
import type { AudioFormat, SampleFormat } from './matroska/sound-track.js';
import { ALPHA_MODES, type AlphaMode } from './matroska/tags.js';
import { TICKS_A_SECOND } from './timeline.js';

/** How a frame's pixels lie in memory. A take has defaults, which any frame may override. */
export interface PixelLayout {
  /** Of bytes and arrays; `'rgba'` by default. Alpha is kept as it is, never premultiplied. */
  pixelFormat?: PixelFormat;
  /** Of bytes and arrays: the bytes from one row to the next. By default rows have no padding. */
  pitch?: number;
  /** Turns the picture over. Without it, bytes and arrays start with the top row and textures with the bottom one. */
  flip?: boolean;
}

export interface FrameOptions extends PixelLayout {
  /** Seconds from the start of the take, later than the last frame's. By default one period after that frame. */
  time?: number;
}

export interface AudioOptions {
  /** Samples a second. */
  rate: number;
  channels: number;
  /** `'float32'`, the default, keeps both kinds of sample exactly. `'int16'` is half the size and takes only those. */
  format?: SampleFormat;
  /** The speaker of each channel, as the bits of a WAV's channel mask: 1 is front left, 2 front right, 4 centre. */
  channelMask?: number;
  /** What players and editors call the track. */
  name?: string;
}

export interface SampleOptions {
  /** The place of the track in the take's `audio` list; 0 by default. */
  track?: number;
}

export interface RecordOptions extends PixelLayout {
  /** What encodes the frames. By default the take opens a device of its own, as `open()` does. */
  device?: Device;
  width: number;
  height: number;
  /** Frames a second: a number, or a fraction such as `'60000/1001'`. */
  fps: number | string;
  /** One track of sound, or a list of them. */
  audio?: AudioOptions | readonly AudioOptions[];
  /** What the pixels are. They are stored unchanged, and the take says this of them; by default it does not say. */
  alpha?: AlphaMode;
  /** What `frame` does when the buffer has no room: `'wait'`, the default, or `'drop'` the frame. */
  whenFull?: 'wait' | 'drop';
  /** Device memory for frames that wait. By default two seconds of raw frames, up to 960 MiB. */
  buffer?: Size;
}

export interface Settings {
  readonly format: FrameFormat;
  readonly fps: number;
  readonly audio: readonly AudioFormat[];
  readonly alpha: AlphaMode | undefined;
  readonly layout: Required<PixelLayout>;
  readonly whenFull: 'wait' | 'drop';
  readonly buffer: number | undefined;
}

export const LAYOUT_OPTIONS = ['pixelFormat', 'pitch', 'flip'] as const;
const SLOWEST_FPS = 0.001;
/** ffmpeg's limits. */
const MAX_CHANNELS = 64;
const MAX_SAMPLE_RATE = 2 ** 31 - 1;
/** A block names its track in one byte. */
const MAX_AUDIO_TRACKS = 125;

export function checkFps(given: unknown): number {
  const fraction = typeof given === 'string' ? /^(\d+(?:\.\d+)?)(?:\/(\d+))?$/.exec(given) : null;
  const fps = fraction ? Number(fraction[1]) / Number(fraction[2] ?? 1) : given;
  if (typeof fps === 'number' && fps >= SLOWEST_FPS && fps <= TICKS_A_SECOND) return fps;
  const range = `from ${SLOWEST_FPS} to ${TICKS_A_SECOND}`;
  throw invalidArgument(`fps must be a number ${range}, or a fraction such as '60000/1001', not ${show(given)}.`);
}

export function checkFrameSize(givenWidth: unknown, givenHeight: unknown): FrameFormat {
  const width = checkInteger('width', givenWidth, 1);
  const height = checkInteger('height', givenHeight, 1);
  if (isCodableSize(width, height)) return frameFormat(width, height);
  throw invalidArgument(`ffmpeg could not read frames of ${width}x${height}. The largest square is 16255x16255.`);
}

export function checkLayout(given: PixelLayout, defaults: Required<PixelLayout>, width: number): Required<PixelLayout> {
  const flip = checkBoolean('flip', given.flip ?? defaults.flip);
  return {
    pixelFormat: checkChoice('pixelFormat', given.pixelFormat ?? defaults.pixelFormat, ['rgba', 'bgra']),
    pitch: checkInteger('pitch, in bytes,', given.pitch ?? defaults.pitch, 4 * width),
    flip,
  };
}

function checkChannelMask(given: unknown, channels: number): number | undefined {
  if (given === undefined) return undefined;
  const mask = checkInteger('audio.channelMask', given, 1);
  if (fitsChannels(mask, channels)) return isPlainMask(mask) ? undefined : mask;
  throw invalidArgument(
    `audio.channelMask must set one of its 18 lowest bits for each of the ${channels} channels, and 0x${mask.toString(16)} does not.`,
  );
}

function checkAudio(audio: AudioOptions): AudioFormat {
  checkOptions('audio', audio, ['rate', 'channels', 'format', 'channelMask', 'name']);
  const rate = checkInteger('audio.rate', audio.rate, 1);
  const channels = checkInteger('audio.channels', audio.channels, 1);
  if (channels > MAX_CHANNELS || rate > MAX_SAMPLE_RATE) {
    throw invalidArgument(
      `ffmpeg could not read ${channels} channels at ${rate} Hz. Use at most ${MAX_CHANNELS}, at a usual rate.`,
    );
  }
  const format = checkChoice('audio.format', audio.format ?? 'float32', ['int16', 'float32']);
  const name: unknown = audio.name;
  if (name !== undefined && typeof name !== 'string')
    throw invalidArgument(`audio.name must be text, not ${show(name)}.`);
  return { rate, channels, format, channelMask: checkChannelMask(audio.channelMask, channels), name };
}

function checkAudioTracks(audio: RecordOptions['audio'] = []): AudioFormat[] {
  const tracks = [audio].flat();
  if (tracks.length <= MAX_AUDIO_TRACKS) return tracks.map(checkAudio);
  throw invalidArgument(`A take holds at most ${MAX_AUDIO_TRACKS} tracks of sound, not ${tracks.length}.`);
}

export function checkSettings(options: RecordOptions): Settings {
  checkOptions('record', options, [
    'device',
    'width',
    'height',
    'fps',
    'audio',
    'alpha',
    ...LAYOUT_OPTIONS,
    'whenFull',
    'buffer',
  ]);
  const format = checkFrameSize(options.width, options.height);
  return {
    format,
    fps: checkFps(options.fps),
    audio: checkAudioTracks(options.audio),
    alpha: options.alpha === undefined ? undefined : checkChoice('alpha', options.alpha, ALPHA_MODES),
    layout: checkLayout(options, { pixelFormat: 'rgba', pitch: 4 * format.width, flip: false }, format.width),
    whenFull: checkChoice('whenFull', options.whenFull ?? 'wait', ['wait', 'drop']),
    buffer: options.buffer === undefined ? undefined : parseSize('buffer', options.buffer),
  };
}
