// WAV: RIFF, big-endian RIFX, and RF64 or BW64 past 4 GiB. The header is read forward only, so a pipe will do.
import { MiB, roundDown, roundUp } from '../core/size.js';
import type { InputFormat, StoredArray } from './array-file.js';
import { readBytes, uintAt, type ByteSource } from './byte-source.js';
import { unnamedArray } from './catalogue.js';
import { directValues, runReader, type Encoding } from './encoding.js';
import { badFile, damaged, unsupportedContent, warnOfFile } from './file-errors.js';
import { EXTENSIBLE, fitsChannels, FLOAT, PCM } from './wav-extensible.js';
import { findEvidence, isSettled, paddedEncoding, type Evidence, type Padded } from './wav-padding.js';

const CODEC_NAMES: Readonly<Record<number, string>> = { 2: 'ADPCM', 17: 'ADPCM', 85: 'MP3' };
const COMPANDED_TYPES: Readonly<Record<number, Encoding['type']>> = { 6: 'A-law', 7: 'mu-law' };
const PCM_TYPES = ['uint8', 'int16', 'int24', 'int32'] as const;
const MAX_CHUNKS_BEFORE_DATA = 1000;

interface SampleFormat {
  readonly rate: number;
  readonly channels: number;
  /** The speaker of each channel, where the file names them all. */
  readonly channelMask: number | undefined;
  readonly frameBytes: number;
  /** Scales integers to ±1. */
  readonly encoding: Encoding;
  /** The smallest float that holds every sample exactly. */
  readonly dtype: 'float32' | 'float64';
  /** Set where only the samples can say whether `encoding` is right. */
  readonly padded?: Padded;
}

export interface WavHeader extends SampleFormat {
  readonly offset: number;
  /** Bytes of samples, which may not all be there; `Infinity` in a stream that does not say. */
  readonly bytes: number;
}

function isWav(head: Buffer): boolean {
  return /^(RIFF|RIFX|RF64|BW64).{4}WAVE/s.test(head.toString('latin1', 0, 12));
}

function parseSampleFormat(name: string, chunk: Buffer, bigEndian: boolean): SampleFormat {
  const field = (offset: number, length: number): number => {
    if (offset + length > chunk.length) throw damaged(name, 'its format chunk is too short');
    return uintAt(chunk, offset, length, bigEndian);
  };
  const [channels, rate, frameBytes] = [field(2, 2), field(4, 4), field(12, 2)];
  const isExtensible = field(0, 2) === EXTENSIBLE;
  const codec = isExtensible ? field(24, 4) : field(0, 2);
  const bits = (isExtensible && field(18, 2)) || field(14, 2);
  const remedy = 'Convert it to PCM of 8 to 32 bits or to float, for example with ffmpeg.';
  const companded = COMPANDED_TYPES[codec];
  if (codec !== PCM && codec !== FLOAT && !companded) {
    throw unsupportedContent(name, `${CODEC_NAMES[codec] ?? `codec ${codec}`} audio`, remedy);
  }
  const size = frameBytes / channels;
  if (!Number.isInteger(size) || rate === 0 || bits === 0 || bits > 8 * size) {
    throw damaged(name, `${channels} channels of ${bits} bits at ${rate} Hz in frames of ${frameBytes} bytes`);
  }
  const channelMask = isExtensible && fitsChannels(field(20, 4), channels) ? field(20, 4) : undefined;
  const common = { rate, channels, channelMask, frameBytes };
  if (companded) {
    if (size !== 1) throw damaged(name, `${companded} samples of ${size} bytes`);
    const fixedPoint = { zero: 0, fullScale: 2 ** 15 };
    return { ...common, dtype: 'float32', encoding: { type: companded, bigEndian, fixedPoint } };
  }
  if (codec === FLOAT && (size === 4 || size === 8)) {
    const dtype = size === 4 ? 'float32' : 'float64';
    return { ...common, dtype, encoding: { type: dtype, bigEndian } };
  }
  const type = codec === PCM && PCM_TYPES[size - 1];
  if (!type) throw unsupportedContent(name, `${8 * size}-bit ${codec === PCM ? 'integer' : 'float'} samples`, remedy);
  // Fewer valid bits lie at the top of the container, so its width sets the scale.
  const fixedPoint = { zero: size === 1 ? 128 : 0, fullScale: 2 ** (8 * size - 1) };
  const padded = size === 4 && bits <= 24 && !bigEndian ? { bits, likelyAtBottom: !isExtensible } : undefined;
  return { ...common, padded, dtype: bits <= 24 ? 'float32' : 'float64', encoding: { type, bigEndian, fixedPoint } };
}

/**
 * The bytes of samples, given what the header claims and how many bytes follow it. A program that writes to a pipe
 * cannot go back to its header, and leaves there zero or a number just under a power of two.
 */
function dataBytes(claimed: number, following: number, claimsMoreChunks: boolean): number {
  if (claimed === 0) return claimsMoreChunks ? 0 : following;
  const isPlaceholder =
    claimed >= 2 ** 62 || [2 ** 31, 2 ** 32].some((top) => claimed <= top && claimed >= top - 2 ** 16);
  if (isPlaceholder && (following < claimed || following > claimed + MiB)) return following;
  // Some recorders go on past 4 GiB in plain RIFF, and the 32-bit size wraps.
  return Number.isFinite(following) && following > claimed
    ? claimed + roundDown(following - claimed, 2 ** 32)
    : claimed;
}

export async function readWavHeader(source: ByteSource): Promise<WavHeader> {
  const { name } = source;
  const opening = await readBytes(source, 0, 12);
  if (!isWav(opening)) throw badFile(name, 'it is not WAV audio. Convert it, for example with ffmpeg.');
  const bigEndian = opening.toString('latin1', 0, 4) === 'RIFX';
  let riffSize = uintAt(opening, 4, 4, bigEndian);
  let wideDataSize: number | undefined;
  let format: SampleFormat | undefined;
  for (let count = 0, position = 12; count < MAX_CHUNKS_BEFORE_DATA; count++) {
    const chunk = await readBytes(source, position, 8);
    const id = chunk.toString('latin1', 0, 4);
    const size = uintAt(chunk, 4, 4, bigEndian);
    const offset = position + 8;
    if (id === 'fmt ') {
      format = parseSampleFormat(name, await readBytes(source, offset, Math.min(size, 40)), bigEndian);
    } else if (id === 'ds64' && size >= 16) {
      const sizes = await readBytes(source, offset, 16);
      riffSize = Number(sizes.readBigUInt64LE(0));
      wideDataSize = Number(sizes.readBigUInt64LE(8));
    } else if (id === 'data') {
      if (!format) break;
      const claimed = size === 0xffffffff ? (wideDataSize ?? size) : size;
      const claimsMoreChunks = riffSize + 8 > offset && riffSize < 2 ** 31 - 2 ** 16;
      const bytes = dataBytes(claimed, source.size - offset, claimsMoreChunks);
      return { ...format, offset, bytes };
    }
    position = offset + roundUp(size, 2);
  }
  throw damaged(name, 'it has no format chunk followed by samples');
}

/** Reads on until the samples show where they lie in their four bytes. */
async function findEncoding(file: ByteSource, { encoding, padded, offset }: WavHeader, end: number): Promise<Encoding> {
  if (!padded) return encoding;
  let evidence: Evidence = 'silence';
  for (let position = offset; position < end && !isSettled(evidence); position += MiB) {
    const found = findEvidence(await readBytes(file, position, Math.min(MiB, end - position)), padded);
    if (found !== 'silence') evidence = found;
  }
  if (evidence === 'either') {
    const taken = padded.likelyAtBottom ? 'low ones, as arecord writes them' : 'high ones, as its header says';
    warnOfFile(`${file.name} has ${padded.bits} bits in each 32, and they are taken to be the ${taken}.`);
  }
  return paddedEncoding(encoding, padded, evidence);
}

/** A recorder that died leaves a header that claims more than it wrote, or less. */
async function warnOfWrongLength(file: ByteSource, { offset, bytes, frameBytes }: WavHeader): Promise<void> {
  const [claimed, held] = [bytes, file.size - offset].map((count) => Math.floor(count / frameBytes));
  if (held! < claimed!) {
    warnOfFile(
      `${file.name} is cut short: its header claims ${claimed!} samples, and the ${held!} that it holds are read.`,
    );
  }
  const end = offset + roundUp(bytes, 2);
  if (file.size - end < 8 || /^[ -~]{3}/.test((await readBytes(file, end, 3)).toString('latin1'))) return;
  warnOfFile(
    `${file.name} has ${file.size - end} bytes after the ${claimed!} samples that its header claims, which are not read. ` +
      'If they are sound, recover it with: ffmpeg -ignore_length 1 -i IN.wav -c copy OUT.wav',
  );
}

async function openWav(file: ByteSource): Promise<StoredArray> {
  const header = await readWavHeader(file);
  const { rate, channels, frameBytes, dtype, offset } = header;
  const frames = Math.floor(Math.min(header.bytes, file.size - offset) / frameBytes);
  await warnOfWrongLength(file, header);
  const encoding = await findEncoding(file, header, offset + frames * frameBytes);
  return {
    info: { shape: [frames, channels], dtype, order: 'C', format: 'wav', defaultAxis: 0, rate },
    values: directValues(runReader(file, { offset, encoding }, dtype)),
  };
}

export const wavInput: InputFormat = {
  name: 'wav',
  title: '.wav',
  recognizes: isWav,
  open: (file) => unnamedArray(file.name, () => openWav(file)),
};
