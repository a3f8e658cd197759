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

function toSamples(bytes: Uint8Array, encoding: Encoding): Int16Array | Float32Array {
  const count = bytes.length / encodedSize(encoding);
  const isShort = encoding.type === 'int16';
  const samples = isShort ? new Int16Array(count) : new Float32Array(count);
  decode(bytes, isShort ? { ...encoding, fixedPoint: undefined } : encoding, isShort ? 'int16' : 'float32', samples);
  return samples;
}

async function* readBlocks(take: ByteStream['take'], header: WavHeader): WavStream['blocks'] {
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

/** Reads WAV from a file's stream or a pipe, of known length or not. `name` is what errors call it. */
export async function openWavStream(input: Readable, name: string): Promise<WavStream> {
  const stream = new ByteStream(name, input);
  let isClosed = false;
  const close = (): void => {
    isClosed = true;
    input.destroy();
  };
  const take = (most: number): Promise<Uint8Array> =>
    withIo('read', name, () => stream.take(most)).catch((error: unknown) => {
      if (isClosed) return new Uint8Array(0);
      throw error;
    });
  async function* blocks(header: WavHeader): WavStream['blocks'] {
    try {
      yield* readBlocks(take, header);
    } finally {
      close();
    }
  }
  try {
    const header = await withIo('read', name, () => readWavHeader(stream));
    const { rate, channels, channelMask } = header;
    return { rate, channels, channelMask, blocks: blocks(header), close };
  } catch (error) {
    close();
    throw error;
  }
}
