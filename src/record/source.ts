// What `frame` takes, checked and brought to one form.
import type { Address } from '../backend/address.js';
import { checkTexture } from '../backend/gl.js';
import type { FrameFormat, Picture } from '../backend/utvideo.js';
import { checkInteger, checkOptions, show } from '../core/arguments.js';
import type { DType } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import { isTypedArray, type HostArray } from '../core/host-array.js';
import { formatShape, type Shape } from '../core/shape.js';
import { DeviceArray, liveArray } from '../device/device-array.js';
import { checkHost } from '../device/host-memory.js';
import { deviceEnd } from '../device/opened.js';
import { hostEnd, type CopyEnd } from '../transfer/port.js';
import { checkLayout, LAYOUT_OPTIONS, type FrameOptions, type PixelLayout, type Settings } from './options.js';

/** Four bytes a pixel, on the host or on any device; or the name of a `GL_TEXTURE_2D` in the current context. */
export type FrameSource = Uint8Array | Uint8ClampedArray | Uint32Array | HostArray | DeviceArray | { texture: number };

export interface Incoming {
  /** A texture's name, or where the pixels are. Good only until the caller's code runs again. */
  readonly from: number | CopyEnd;
  readonly layout: Required<PixelLayout>;
  readonly bytes: number;
  readonly time: number | undefined;
}

/** Past this, a time is likely a date or in milliseconds. */
const LATEST_SECONDS = 1e9;

/** From the first pixel to the last. */
export function pictureBytes({ width, height }: FrameFormat, pitch: number): number {
  return pitch * (height - 1) + 4 * width;
}

export function pictureAt(address: Address, { height }: FrameFormat, layout: Required<PixelLayout>): Picture {
  const { pitch, flip, pixelFormat } = layout;
  return { top: flip ? address + pitch * (height - 1) : address, step: flip ? -pitch : pitch, pixelFormat };
}

function checkPixels(given: { shape: Shape; dtype: DType; bytes: number }, format: FrameFormat, pitch: number): void {
  const { shape, dtype, bytes } = given;
  const { width, height } = format;
  if (dtype !== 'uint8' && dtype !== 'uint32') {
    throw invalidArgument(`A frame holds uint8 samples, four to a pixel, not ${dtype}. Convert it first.`);
  }
  const takes = `A frame of this take is ${width}x${height}`;
  const advice = 'Set pitch for padded rows, or start a new take for another size.';
  if (bytes < pictureBytes(format, pitch) || bytes > pitch * height) {
    throw invalidArgument(`${takes}, which is ${pitch * height} bytes, not ${bytes}. ${advice}`);
  }
  if (shape.length === 3 && shape[0] !== height) {
    throw invalidArgument(`${takes}, so its shape is ${height}x${width}x4, not ${formatShape(shape)}. ${advice}`);
  }
}

export function checkTime(time: unknown): number {
  if (typeof time === 'number' && time >= 0 && time < LATEST_SECONDS) return time;
  throw invalidArgument(`time must be the seconds from the start of the take, not ${show(time)}.`);
}

function checkMemory(source: unknown, format: FrameFormat, pitch: number): CopyEnd {
  if (source instanceof DeviceArray) {
    const opened = liveArray('frame', source);
    checkPixels(opened.view, format, pitch);
    return deviceEnd('frame', opened);
  }
  if (!isTypedArray(source) && !isTypedArray((source as Partial<HostArray> | null | undefined)?.data)) {
    throw invalidArgument(`frame takes pixels in a Uint8Array, a DeviceArray, or { texture }, not ${show(source)}.`);
  }
  const { data, shape, dtype } = checkHost('frame', source);
  checkPixels({ shape, dtype, bytes: data.byteLength }, format, pitch);
  return hostEnd(data);
}

export function checkFrame(source: unknown, options: FrameOptions, settings: Settings): Incoming {
  checkOptions('frame', options, ['time', ...LAYOUT_OPTIONS]);
  const { format } = settings;
  const time = options.time === undefined ? undefined : checkTime(options.time);
  const layout = checkLayout(options, settings.layout, format.width);
  if (typeof source !== 'object' || source === null || !('texture' in source)) {
    return { from: checkMemory(source, format, layout.pitch), layout, bytes: pictureBytes(format, layout.pitch), time };
  }
  checkOptions("frame's source", source, ['texture']);
  const texture = checkInteger('texture', source.texture, 1);
  checkTexture(texture, format);
  const pitch = 4 * format.width;
  const bottomFirst = { pixelFormat: 'rgba', pitch, flip: !layout.flip } as const;
  return { from: texture, layout: bottomFirst, bytes: pictureBytes(format, pitch), time };
}
