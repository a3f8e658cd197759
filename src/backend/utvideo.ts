// The shape of a Ut Video frame, which every encoder must agree on to give the same bytes.
// A frame is its planes (G, B-G, R-G, A) and a trailer; a plane is 256 code lengths, the end of each slice, and the slices.
import type { Address } from './address.js';

export const PLANES = 4;
export const SYMBOLS = 256;
export const TRAILER_BYTES = 4;
/** Two codes then fit one word. `kernels/cuda/utvideo.cu` has the same limit. */
export const MAX_CODE_BITS = 16;
/** The code length that marks a symbol without a code. */
export const NO_CODE = 255;
/** The trailer of a frame that uses the median predictor, the only one that the encoders write. */
export const MEDIAN_TRAILER = 3 << 8;

/** Enough slices to keep every core busy; each one costs a row of poor prediction. */
const ROWS_PER_SLICE = 32;
const MAX_SLICES = 256;

export interface FrameFormat {
  readonly width: number;
  readonly height: number;
  readonly slices: number;
  /** 3 only in files from other encoders, which may leave out alpha. */
  readonly planes: number;
}

export type PixelFormat = 'rgba' | 'bgra';

/** Pixels of four bytes each, in memory that an encoder can read. */
export interface Picture {
  /** The first byte of the top row. */
  readonly top: Address;
  /** Bytes from a row to the one below it: negative when the bottom row comes first in memory. */
  readonly step: number;
  readonly pixelFormat: PixelFormat;
}

/** The limit of ffmpeg's decoders. It also keeps every count of bits in a plane below 2^32. */
export function isCodableSize(width: number, height: number): boolean {
  return width >= 1 && height >= 1 && (width + 128) * (height + 128) < 2 ** 28;
}

export function frameFormat(width: number, height: number): FrameFormat {
  return { width, height, slices: Math.min(MAX_SLICES, Math.ceil(height / ROWS_PER_SLICE)), planes: PLANES };
}

export function sliceRows({ height, slices }: FrameFormat, slice: number): { first: number; count: number } {
  const first = Math.floor((height * slice) / slices);
  return { first, count: Math.floor((height * (slice + 1)) / slices) - first };
}

export function maxSlicePixels({ width, height, slices }: FrameFormat): number {
  return width * Math.ceil(height / slices);
}

export function planeHeaderBytes({ slices }: FrameFormat): number {
  return SYMBOLS + 4 * slices;
}

/** The codes are optimal, so never worse than 8 bits a symbol; each slice is then padded to a whole word. */
export function maxFrameBytes(format: FrameFormat): number {
  return PLANES * (planeHeaderBytes(format) + format.width * format.height + 4 * format.slices) + TRAILER_BYTES;
}
