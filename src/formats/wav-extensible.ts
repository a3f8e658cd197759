// WAVEFORMATEXTENSIBLE: the form of a WAV's format chunk that names the speaker of each channel.

export const PCM = 1;
export const FLOAT = 3;
export const EXTENSIBLE = 0xfffe;

export interface ExtensibleFormat {
  readonly rate: number;
  readonly channels: number;
  readonly bits: number;
  readonly isFloat: boolean;
  readonly channelMask: number;
}

const CHUNK_BYTES = 40;
/** Front left is bit 0, and top back right is bit 17. */
const ALL_SPEAKERS = 2 ** 18 - 1;

/** Whether the mask names one speaker for each channel. */
export function fitsChannels(channelMask: number, channels: number): boolean {
  return channelMask <= ALL_SPEAKERS && channelMask.toString(2).replaceAll('0', '').length === channels;
}

/** Every program takes one channel for the centre, and two for left and right. */
export function isPlainMask(channelMask: number): boolean {
  return channelMask === 0b100 || channelMask === 0b11;
}

/** The content of the format chunk. */
export function extensibleFormat({ rate, channels, bits, isFloat, channelMask }: ExtensibleFormat): Buffer {
  const chunk = Buffer.alloc(CHUNK_BYTES);
  const frameBytes = (channels * bits) / 8;
  chunk.writeUInt16LE(EXTENSIBLE, 0);
  chunk.writeUInt16LE(channels, 2);
  chunk.writeUInt32LE(rate, 4);
  chunk.writeUInt32LE(Math.min(rate * frameBytes, 2 ** 32 - 1), 8);
  chunk.writeUInt16LE(frameBytes, 12);
  chunk.writeUInt16LE(bits, 14);
  chunk.writeUInt16LE(CHUNK_BYTES - 18, 16);
  chunk.writeUInt16LE(bits, 18);
  chunk.writeUInt32LE(channelMask, 20);
  // The codec is a GUID, of which only the first word varies.
  chunk.writeUInt32LE(isFloat ? FLOAT : PCM, 24);
  chunk.write('00001000800000aa00389b71', 28, 'hex');
  return chunk;
}

/** Undefined for any other kind of chunk, and for samples that are neither integers nor floats. */
export function readExtensibleFormat(chunk: Buffer): Pick<ExtensibleFormat, 'isFloat' | 'channelMask'> | undefined {
  if (chunk.length < CHUNK_BYTES || chunk.readUInt16LE(0) !== EXTENSIBLE) return undefined;
  const codec = chunk.readUInt32LE(24);
  if (codec !== PCM && codec !== FLOAT) return undefined;
  return { isFloat: codec === FLOAT, channelMask: chunk.readUInt32LE(20) };
}
