// A track of PCM sound, to and from the content of its TrackEntry.
import { extensibleFormat, readExtensibleFormat } from '../../formats/wav-extensible.js';
import { children, childValue, element, floatElement, Id, readFloat, readText, textElement } from './ebml.js';
import { uint, uintElement } from './ebml.js';

export type SampleFormat = 'int16' | 'float32';

export interface AudioFormat {
  readonly rate: number;
  readonly channels: number;
  readonly format: SampleFormat;
  /** The speaker of each channel, as a WAV's bits. Plain mono and stereo have none. */
  readonly channelMask?: number;
  readonly name?: string;
}

export interface SoundTrack extends Omit<AudioFormat, 'format'> {
  readonly number: number;
  /** Undefined for the other kinds of PCM, which only other programs write. */
  readonly format: SampleFormat | undefined;
  /** One sample of every channel. */
  readonly sampleBytes: number;
}

export const SAMPLE_BYTES: Readonly<Record<SampleFormat, number>> = { int16: 2, float32: 4 };

const CODECS: Readonly<Record<SampleFormat, string>> = { int16: 'A_PCM/INT/LIT', float32: 'A_PCM/FLOAT/IEEE' };
/** Matroska's own PCM has no place for a layout. This codec carries a WAV's format chunk, where ffmpeg finds one. */
const WINDOWS_CODEC = 'A_MS/ACM';

export function writeSound({ rate, channels, format, channelMask, name }: AudioFormat): Buffer[] {
  const bits = 8 * SAMPLE_BYTES[format];
  const sound = [
    floatElement(Id.SamplingFrequency, rate),
    uintElement(Id.Channels, channels),
    uintElement(Id.BitDepth, bits),
  ];
  const wav = channelMask && extensibleFormat({ rate, channels, bits, isFloat: format === 'float32', channelMask });
  return [
    textElement(Id.CodecID, wav ? WINDOWS_CODEC : CODECS[format]),
    ...(wav ? [element(Id.CodecPrivate, wav)] : []),
    ...(name ? [textElement(Id.Name, name)] : []),
    element(Id.Audio, ...sound),
  ];
}

/** Undefined for a track that is not PCM. */
export function readSound(entry: Buffer): SoundTrack | undefined {
  const named = childValue(entry, Id.CodecID, readText);
  const wav = named === WINDOWS_CODEC ? childValue(entry, Id.CodecPrivate, readExtensibleFormat) : undefined;
  const codec = wav ? CODECS[wav.isFloat ? 'float32' : 'int16'] : named;
  if (!codec?.startsWith('A_PCM/')) return undefined;
  const [sound] = children(entry, Id.Audio);
  const rate = childValue(sound, Id.SamplingFrequency, readFloat) ?? 8000;
  const channels = uint(sound, Id.Channels) || 1;
  const size = Math.ceil(uint(sound, Id.BitDepth) / 8);
  if (!(rate >= 1 && rate < 2 ** 32 && size > 0)) return undefined;
  return {
    number: uint(entry, Id.TrackNumber),
    rate,
    channels,
    format: (['int16', 'float32'] as const).find((kind) => CODECS[kind] === codec && SAMPLE_BYTES[kind] === size),
    sampleBytes: channels * size,
    channelMask: wav?.channelMask,
    name: childValue(entry, Id.Name, readText),
  };
}
