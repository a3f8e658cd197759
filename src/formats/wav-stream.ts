import type { Readable } from 'node:stream';
import { KiB, roundDown } from '../core/size.js';
import { ByteStream } from './byte-source.js';
import { decode, encodedSize, type Encoding } from './encoding.js';
import { withIo } from './file-errors.js';
import { findEvidence, isSettled, paddedEncoding, type Evidence } from './wav-padding.js';
import { readWavHeader, type WavHeader } from './wav.js';

const MAX_BLOCK_BYTES = 64 * KiB;

export interface WavStream {
  readonly rate: number;
  readonly channels: number;
  readonly channelMask?: number;
  /**
   * Interleaved whole frames as they arrive, each block in new memory: 16-bit PCM as it is, anything else as floats
   * within ±1. They end with the samples, with the input if that is sooner, or on `close`.
   */
  readonly blocks: AsyncGenerator<Int16Array | Float32Array, void>;
  /** Destroys the input. The end of `blocks` does that too. */
  close(): void;
}

type Samples = Omit<WavHeader, 'offset' | 'dtype'>;

function toSamples(bytes: Uint8Array, encoding: Encoding): Int16Array | Float32Array {
  const count = bytes.length / encodedSize(encoding);
  const isShort = encoding.type === 'int16';
  const samples = isShort ? new Int16Array(count) : new Float32Array(count);
  decode(bytes, isShort ? { ...encoding, fixedPoint: undefined } : encoding, isShort ? 'int16' : 'float32', samples);
  return samples;
}

async function* readBlocks(take: ByteStream['take'], header: Samples): WavStream['blocks'] {
  const { bytes, frameBytes, encoding, padded } = header;
  let evidence: Evidence = 'silence';
  const pending = new Uint8Array(MAX_BLOCK_BYTES + frameBytes);
  for (let left = bytes, held = 0; left > 0;) {
    const taken = await take(Math.min(left, MAX_BLOCK_BYTES));
    if (taken.length === 0) return;
    pending.set(taken, held);
    left -= taken.length;
    held += taken.length;
    const whole = roundDown(held, frameBytes);
    const block = pending.subarray(0, whole);
    if (padded && !isSettled(evidence)) evidence = findEvidence(block, padded);
    if (whole > 0) yield toSamples(block, padded ? paddedEncoding(encoding, padded, evidence) : encoding);
    pending.copyWithin(0, whole, held);
    held -= whole;
  }
}

function streamOf(input: Readable, stream: ByteStream, samples: Samples): WavStream {
  let isClosed = false;
  const close = (): void => {
    isClosed = true;
    input.destroy();
  };
  const take = (most: number): Promise<Uint8Array> =>
    withIo('read', stream.name, () => stream.take(most)).catch((error: unknown) => {
      if (isClosed) return new Uint8Array(0);
      throw error;
    });
  async function* blocks(): WavStream['blocks'] {
    try {
      yield* readBlocks(take, samples);
    } finally {
      close();
    }
  }
  const { rate, channels, channelMask } = samples;
  return { rate, channels, channelMask, blocks: blocks(), close };
}

/** Reads WAV from a file's stream or a pipe, of known length or not. `name` is what errors call it. */
export async function openWavStream(input: Readable, name: string): Promise<WavStream> {
  const stream = new ByteStream(name, input);
  try {
    return streamOf(input, stream, await withIo('read', name, () => readWavHeader(stream)));
  } catch (error) {
    input.destroy();
    throw error;
  }
}

/** The same for little-endian floats that come with no header. */
export function floatStream(input: Readable, name: string, rate: number, channels: number): WavStream {
  const encoding = { type: 'float32', bigEndian: false } as const;
  const samples = { rate, channels, channelMask: undefined, frameBytes: 4 * channels, encoding, bytes: Infinity };
  return streamOf(input, new ByteStream(name, input), samples);
}
