// A thread of `Pictures`: it turns coded frames into PNG files or plain RGBA.
import { workerData } from 'node:worker_threads';
import { FrameDecoder } from '../../backend/frame-decoder.js';
import type { FrameFormat } from '../../backend/utvideo.js';
import { hasCode } from '../../core/errors.js';
import { serve } from '../../core/worker-queue.js';
import { pngParts } from '../../formats/image/png.js';
import type { AlphaMode } from '../matroska/tags.js';
import { conversionTo, convertAlpha, guessAlpha } from './alpha.js';

export interface PictureSetup {
  readonly format: FrameFormat;
  readonly encoding: 'png' | 'rgba';
  /** Undefined leaves the pixels as they are. */
  readonly convertTo: AlphaMode | undefined;
}

export interface PictureRequest {
  readonly coded: Uint8Array;
  readonly wantsGuess: boolean;
}

export type PictureReply = { data: Uint8Array; guess: AlphaMode | undefined } | { fault: string };

const { format, encoding, convertTo } = workerData as PictureSetup;
const { width, height } = format;
const decoder = new FrameDecoder(format);
const conversion = convertTo && conversionTo(convertTo);
/** Plain RGBA is handed over, and so needs new memory each time. */
const reused = encoding === 'png' ? new Uint8Array(4 * width * height) : undefined;

function toPng(rgba: Uint8Array): Uint8Array {
  const fillRow = (row: number, into: Uint8Array): void =>
    into.set(rgba.subarray(4 * width * row, 4 * width * (row + 1)));
  // Only memory of its own can be handed over, and a small Buffer shares a pool.
  return new Uint8Array(Buffer.concat([...pngParts({ width, height, channels: 4, fillRow })]));
}

function answer({ coded, wantsGuess }: PictureRequest): PictureReply {
  const rgba = reused ?? new Uint8Array(4 * width * height);
  try {
    decoder.decode(coded, rgba);
  } catch (error) {
    if (hasCode(error, 'BAD_FILE')) return { fault: error.message };
    throw error;
  }
  const pixels = new Int32Array(rgba.buffer);
  const guess = wantsGuess ? guessAlpha(pixels) : undefined;
  if (conversion) convertAlpha(pixels, conversion);
  return { data: encoding === 'png' ? toPng(rgba) : rgba, guess };
}

serve(
  (request) => answer(request as PictureRequest),
  (reply) => ('data' in reply ? [reply.data.buffer as ArrayBuffer] : []),
);
