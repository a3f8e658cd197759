// Writes WAV: floats as floats and integers as PCM, in RIFF, or in RF64 past 4 GiB.
import { show } from '../core/arguments.js';
import { DTYPE_INFO, itemSize } from '../core/dtype.js';
import { invalidArgument, unsupported } from '../core/errors.js';
import { formatShape } from '../core/shape.js';
import { roundUp } from '../core/size.js';
import { singleArray, type OutputFormat, type OutputRequest, type ValueWriter } from './array-file.js';
import { runWriter } from './encoding.js';
import type { OpenFile } from './open-file.js';
import { FLOAT, PCM } from './wav-extensible.js';

/** The largest numbers in the header's fields. */
const [MAX_SHORT, MAX_WORD] = [0xffff, 0xffffffff];

const shorts = (...values: number[]): Buffer => Buffer.from(Uint16Array.from(values).buffer);
const words = (...values: number[]): Buffer => Buffer.from(Uint32Array.from(values).buffer);

function chunk(id: string, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  return Buffer.concat([Buffer.from(id), words(content.length), content]);
}

function formatHeader(frames: number, channels: number, size: number, rate: number, isFloat: boolean): Buffer {
  const frameBytes = channels * size;
  const bytes = frames * frameBytes;
  const fields = [
    shorts(isFloat ? FLOAT : PCM, channels),
    words(rate, rate * frameBytes),
    shorts(frameBytes, 8 * size),
  ];
  const format = isFloat
    ? Buffer.concat([chunk('fmt ', ...fields, shorts(0)), chunk('fact', words(Math.min(frames, MAX_WORD)))])
    : chunk('fmt ', ...fields);
  const riffSize = 4 + format.length + 8 + roundUp(bytes, 2);
  const [wave, data] = [Buffer.from('WAVE'), Buffer.from('data')];
  if (riffSize < MAX_WORD)
    return Buffer.concat([Buffer.from('RIFF'), words(riffSize), wave, format, data, words(bytes)]);
  const sizes = Buffer.from(BigUint64Array.from([riffSize + 36, bytes, frames], BigInt).buffer);
  const opening = [Buffer.from('RF64'), words(MAX_WORD), wave, chunk('ds64', sizes, words(0))];
  return Buffer.concat([...opening, format, data, words(MAX_WORD)]);
}

async function startWav(file: OpenFile, { shape, dtype, rate }: OutputRequest): Promise<ValueWriter> {
  const { kind } = DTYPE_INFO[dtype];
  const size = itemSize(dtype);
  if (kind !== 'float' && !((kind === 'int' || kind === 'uint') && size <= 4)) {
    const remedy = 'Convert them to floats or to integers of up to 32 bits, or write an .npy file.';
    throw unsupported(`${file.name} cannot hold ${dtype} values. ${remedy}`);
  }
  const [frames, channels = 1] = shape;
  if (frames === undefined || shape.length > 2 || channels === 0 || channels * size > MAX_SHORT) {
    throw unsupported(`${file.name} cannot hold the shape ${formatShape(shape)}. Give frames, or frames by channels.`);
  }
  if (rate === undefined) throw invalidArgument(`${file.name} needs a sample rate: --rate HZ, or { rate } in code.`);
  if (!Number.isInteger(rate) || rate < 1 || rate * channels * size > MAX_WORD) {
    throw invalidArgument(
      `${file.name} cannot hold ${channels} channels at the rate ${show(rate)}. ` +
        'It takes a whole number of frames a second, and less than 4 GiB of them.',
    );
  }
  await file.write(0, formatHeader(frames, channels, size, rate, kind === 'float'));
  const writer = runWriter(file, file.size, dtype);
  await file.resize(file.size + roundUp(frames * channels * size, 2));
  if (kind === 'float' || (kind === 'uint') === (size === 1)) return writer;
  // PCM is unsigned in one byte and signed in more. The top bit moves the middle of the range from one to the other.
  const flipTop = (byte: number, at: number): number => (at % size === size - 1 ? byte ^ 0x80 : byte);
  return { write: (first, bytes) => writer.write(first, bytes.map(flipTop)) };
}

export const wavOutput: OutputFormat = {
  extensions: ['.wav'],
  orders: ['C'],
  compresses: false,
  start: singleArray(startWav),
};
