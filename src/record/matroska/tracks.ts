// The two tracks of a recording, to and from the content of a Tracks element.
import { isCodableSize, PLANES, type FrameFormat } from '../../backend/utvideo.js';
import { badFile, unsupportedContent } from '../../formats/file-errors.js';
import { children, childValue, element, floatElement, Id, readFloat, readText, readUint } from './ebml.js';
import { textElement, uintElement } from './ebml.js';

export const VIDEO_TRACK = 1;
export const AUDIO_TRACK = 2;

export type SampleFormat = 'int16' | 'float32';

export interface AudioFormat {
  readonly rate: number;
  readonly channels: number;
  readonly format: SampleFormat;
}

export const SAMPLE_BYTES: Readonly<Record<SampleFormat, number>> = { int16: 2, float32: 4 };

export interface Tracks {
  readonly video: { readonly number: number; readonly format: FrameFormat; readonly frameNanoseconds: number };
  /** The first track of PCM sound. `sampleBytes` covers one sample of every channel. */
  readonly audio: { number: number; rate: number; channels: number; sampleBytes: number } | undefined;
  readonly numbers: readonly number[];
}

const TrackType = { video: 1, audio: 2 } as const;
const WINDOWS_CODEC = 'V_MS/VFW/FOURCC';
const AUDIO_CODECS: Readonly<Record<SampleFormat, string>> = { int16: 'A_PCM/INT/LIT', float32: 'A_PCM/FLOAT/IEEE' };

// CodecPrivate is a BITMAPINFOHEADER and then Ut Video's own 16 bytes.
const PRIVATE_BYTES = 56;
const FOURCC_AT = 16;
const TRAILER_SIZE_AT = 48;
const FLAGS_AT = 52;
const HUFFMAN = 1;
const INTERLACED = 1 << 11;
const PLANES_OF: Readonly<Partial<Record<string, number>>> = { ULRA: 4, ULRG: 3 };

function codecPrivate({ width, height, slices }: FrameFormat): Buffer {
  const bytes = Buffer.alloc(PRIVATE_BYTES);
  bytes.writeUInt32LE(PRIVATE_BYTES, 0);
  bytes.writeUInt32LE(width, 4);
  bytes.writeUInt32LE(height, 8);
  bytes.writeUInt16LE(1, 12);
  bytes.writeUInt16LE(8 * PLANES, 14);
  bytes.write('ULRA', FOURCC_AT);
  bytes.writeUInt32LE(width * height * PLANES, 20);
  // The encoder's version and the source's pixel format, as ffmpeg writes them.
  bytes.write('f000000100000218', 40, 'hex');
  bytes.writeUInt32LE(4, TRAILER_SIZE_AT);
  bytes.writeUInt32LE(HUFFMAN + (slices - 1) * 2 ** 24, FLAGS_AT);
  return bytes;
}

function trackEntry(number: number, type: number, codec: string, ...details: Uint8Array[]): Buffer {
  return element(
    Id.TrackEntry,
    uintElement(Id.TrackNumber, number),
    uintElement(Id.TrackUID, number),
    uintElement(Id.TrackType, type),
    uintElement(Id.FlagLacing, 0),
    textElement(Id.CodecID, codec),
    ...details,
  );
}

export function writeTracks(format: FrameFormat, fps: number, audio: AudioFormat | undefined): Buffer {
  const picture = [uintElement(Id.PixelWidth, format.width), uintElement(Id.PixelHeight, format.height)];
  const video = trackEntry(
    VIDEO_TRACK,
    TrackType.video,
    WINDOWS_CODEC,
    element(Id.CodecPrivate, codecPrivate(format)),
    uintElement(Id.DefaultDuration, Math.round(1e9 / fps)),
    element(Id.Video, ...picture, uintElement(Id.AlphaMode, 1)),
  );
  if (!audio) return video;
  const sound = element(
    Id.Audio,
    floatElement(Id.SamplingFrequency, audio.rate),
    uintElement(Id.Channels, audio.channels),
    uintElement(Id.BitDepth, 8 * SAMPLE_BYTES[audio.format]),
  );
  return Buffer.concat([video, trackEntry(AUDIO_TRACK, TrackType.audio, AUDIO_CODECS[audio.format], sound)]);
}

function uint(content: Buffer | undefined, id: number): number {
  return childValue(content, id, readUint) ?? 0;
}

function readVideo(entry: Buffer | undefined, name: string): Tracks['video'] {
  const codec = childValue(entry, Id.CodecID, readText);
  const details = codec === WINDOWS_CODEC ? children(entry, Id.CodecPrivate)[0] : undefined;
  const fourcc = details?.toString('latin1', FOURCC_AT, FOURCC_AT + 4);
  const planes = PLANES_OF[fourcc ?? ''];
  if (!details || !planes) {
    const holds = codec ? `${JSON.stringify(fourcc ?? codec)} video` : 'no video';
    throw unsupportedContent(name, holds, 'Give a recording in Ut Video RGBA or RGB (ULRA, ULRG).');
  }
  const [picture] = children(entry, Id.Video);
  const width = uint(picture, Id.PixelWidth);
  const height = uint(picture, Id.PixelHeight);
  if (details.length < PRIVATE_BYTES || !isCodableSize(width, height)) {
    throw badFile(name, 'its video header is damaged, and no frame can be read without it.');
  }
  const flags = details.readUInt32LE(FLAGS_AT);
  if ((flags & (HUFFMAN | INTERLACED)) !== HUFFMAN || details.readUInt32LE(TRAILER_SIZE_AT) !== 4) {
    throw unsupportedContent(name, 'interlaced or uncompressed Ut Video', 'Use ffmpeg to read it.');
  }
  const format = { width, height, slices: (flags >>> 24) + 1, planes };
  return { number: uint(entry, Id.TrackNumber), format, frameNanoseconds: uint(entry, Id.DefaultDuration) };
}

function readAudio(entry: Buffer): Tracks['audio'] {
  if (!childValue(entry, Id.CodecID, readText)?.startsWith('A_PCM/')) return undefined;
  const [sound] = children(entry, Id.Audio);
  const rate = childValue(sound, Id.SamplingFrequency, readFloat) ?? 8000;
  const channels = uint(sound, Id.Channels) || 1;
  const sampleBytes = channels * Math.ceil(uint(sound, Id.BitDepth) / 8);
  const usable = rate >= 1 && rate < 2 ** 32 && sampleBytes > 0;
  return usable ? { number: uint(entry, Id.TrackNumber), rate, channels, sampleBytes } : undefined;
}

export function readTracks(content: Buffer, name: string): Tracks {
  const entries = children(content, Id.TrackEntry);
  const video = entries.find((entry) => uint(entry, Id.TrackType) === TrackType.video);
  return {
    video: readVideo(video, name),
    audio: entries.map(readAudio).find(Boolean),
    numbers: entries.map((entry) => uint(entry, Id.TrackNumber)),
  };
}
