// A thread of `FrameChecker`. It reads its frames itself, so that none is copied between threads.
import { openSync, readSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { crc32 } from 'node:zlib';
import { toError } from '../../../core/errors.js';
import { GiB } from '../../../core/size.js';
import { serve } from '../../../core/worker-queue.js';
import type { FrameFormat } from '../../utvideo.js';
import { FrameDecoder } from './decoder.js';

export interface CheckSetup {
  path: string;
  format: FrameFormat;
}

export interface CheckRequest {
  position: number;
  bytes: number;
}

export interface FrameCheck {
  /** What is wrong with the frame, if anything. */
  fault: string | undefined;
  /** Of its bytes, when they could be read. */
  crc?: number;
}

const { path, format } = workerData as CheckSetup;
const decoder = new FrameDecoder(format);
// Node closes a worker's files when the worker ends.
const file = openSync(path, 'r');
let frame = new Uint8Array(0);

serve((request): FrameCheck => {
  const { position, bytes } = request as CheckRequest;
  if (frame.length < bytes) frame = new Uint8Array(bytes);
  try {
    for (let done = 0, read; done < bytes; done += read) {
      read = readSync(file, frame, done, Math.min(GiB, bytes - done), position + done);
      if (read === 0) return { fault: 'the file has become shorter' };
    }
  } catch (error) {
    return { fault: `it cannot be read (${toError(error).message})` };
  }
  const data = frame.subarray(0, bytes);
  return { fault: decoder.findFault(data), crc: crc32(data) };
});
