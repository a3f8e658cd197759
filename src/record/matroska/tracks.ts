// The tracks of a recording, to and from the content of a Tracks element.
import { isCodableSize, PLANES, type FrameFormat } from '../../backend/utvideo.js';
import { badFile, unsupportedContent } from '../../formats/file-errors.js';
import { children, childValue, element, Id, readText, textElement, uint, uintElement } from './ebml.js';
import { readSound, writeSound, type AudioFormat, type SoundTrack } from './sound-track.js';

export const VIDEO_TRACK = 1;
export const FIRST_AUDIO_TRACK = 2;

export interface Tracks {
  readonly video: { readonly number: number; readonly format: FrameFormat; readonly frameNanoseconds: number };
  /** The tracks of PCM sound. */
  readonly audio: readonly SoundTrack[];
  readonly numbers: readonly number[];
}

const TrackType = { video: 1, audio: 2 } as const;
const WINDOWS_CODEC = 'V_MS/VFW/FOURCC';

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

function trackEntry(number: number, type: number, ...details: Uint8Array[]): Buffer {
  return element(
    Id.TrackEntry,
    uintElement(Id.TrackNumber, number),
    uintElement(Id.TrackUID, number),
    uintElement(Id.TrackType, type),
    uintElement(Id.FlagLacing, 0),
    // Undetermined; the default is English.
    textElement(Id.Language, 'und'),
    ...(number > FIRST_AUDIO_TRACK ? [uintElement(Id.FlagDefault, 0)] : []),
    ...details,
  );
}

/** Matroska's AlphaMode is left out: it means alpha beside the frames, and Ut Video's is inside them. */
export function writeTracks(format: FrameFormat, fps: number, audio: readonly AudioFormat[]): Buffer {
  const video = trackEntry(
    VIDEO_TRACK,
    TrackType.video,
    textElement(Id.CodecID, WINDOWS_CODEC),
    element(Id.CodecPrivate, codecPrivate(format)),
    uintElement(Id.DefaultDuration, Math.round(1e9 / fps)),
    element(Id.Video, uintElement(Id.PixelWidth, format.width), uintElement(Id.PixelHeight, format.height)),
  );
  const sound = audio.map((track, index) =>
    trackEntry(FIRST_AUDIO_TRACK + index, TrackType.audio, ...writeSound(track)),
  );
  return Buffer.concat([video, ...sound]);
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

export function readTracks(content: Buffer, name: string): Tracks {
  const entries = children(content, Id.TrackEntry);
  const video = entries.find((entry) => uint(entry, Id.TrackType) === TrackType.video);
  return {
    video: readVideo(video, name),
    audio: entries.flatMap((entry) => readSound(entry) ?? []),
    numbers: entries.map((entry) => uint(entry, Id.TrackNumber)),
  };
}
