// A take's tracks of sound, as WAV files that start with the first exported frame.
import { unsupportedContent, warnOfFile } from '../../formats/file-errors.js';
import type { OpenFile } from '../../formats/open-file.js';
import { extensibleFormat, FLOAT, PCM } from '../../formats/wav-extensible.js';
import type { SoundTrack } from '../matroska/sound-track.js';
import type { Head } from '../matroska/reader.js';
import type { Cut } from './schedule.js';
import type { Piece, TakeFile } from './take-file.js';

const MAX_WORD = 0xffffffff;
/** Times are rounded to ticks, so only a jump of more than this many is a gap. */
const GAP_TICKS = 2;

export function checkSound(name: string, { tracks }: Head): void {
  const remedy = 'Convert its sound first with: ffmpeg -i IN.mkv -map 0 -c copy -c:a pcm_f32le OUT.mkv';
  if (tracks.audio.some(({ format, rate }) => format === undefined || !Number.isInteger(rate))) {
    throw unsupportedContent(name, 'sound that is neither 16-bit nor 32-bit float at a whole rate', remedy);
  }
  if (tracks.numbers.length > 1 + tracks.audio.length) {
    warnOfFile(`${name} has tracks besides its picture and its uncompressed sound, which are left out. ${remedy}`);
  }
}

function opening(id: string, size: number): Buffer {
  const bytes = Buffer.alloc(8, id);
  bytes.writeUInt32LE(Math.min(size, MAX_WORD), 4);
  return bytes;
}

/** RIFF, or RF64 past 4 GiB. */
function wavHeader({ rate, channels, format, sampleBytes, channelMask = 0 }: SoundTrack, bytes: number): Buffer {
  const isFloat = format === 'float32';
  let fields = extensibleFormat({ rate, channels, bits: (8 * sampleBytes) / channels, isFloat, channelMask });
  if (channelMask === 0) {
    // The plain form, which more programs read, is the start of the other.
    fields = fields.fill(0, 16).subarray(0, isFloat ? 18 : 16);
    fields.writeUInt16LE(isFloat ? FLOAT : PCM);
  }
  const chunks = Buffer.concat([opening('fmt ', fields.length), fields]);
  const size = 4 + chunks.length + 8 + bytes;
  if (size < MAX_WORD)
    return Buffer.concat([opening('RIFF', size), Buffer.from('WAVE'), chunks, opening('data', bytes)]);
  const sizes = Buffer.from(BigUint64Array.from([size + 36, bytes, bytes / sampleBytes, 0], BigInt).buffer, 0, 28);
  const start = [opening('RF64', Infinity), Buffer.from('WAVE'), opening('ds64', sizes.length), sizes];
  return Buffer.concat([...start, chunks, opening('data', Infinity)]);
}

/** Each piece's place among the samples, in bytes. It follows the one before, unless its time says otherwise. */
function place(
  take: TakeFile,
  { number, rate, sampleBytes }: SoundTrack,
): { piece: Piece; start: number; end: number }[] {
  const slack = (GAP_TICKS * take.head.layout.tickNanoseconds * rate) / 1e9;
  let samples = 0;
  return take.piecesOf(number).map((piece) => {
    if (Math.abs(piece.seconds * rate - samples) > slack) samples = Math.round(piece.seconds * rate);
    const start = samples * sampleBytes;
    samples += Math.floor(piece.bytes / sampleBytes);
    return { piece, start, end: samples * sampleBytes };
  });
}

/** The samples between two times, unchanged. Gaps are silent, and so is a track that has no sound there at all. */
export async function writeWav(take: TakeFile, track: SoundTrack, cut: Cut, file: OpenFile): Promise<void> {
  const byteAt = (seconds: number): number => Math.round(seconds * track.rate) * track.sampleBytes;
  const first = byteAt(cut.from);
  const placed = place(take, track);
  const soundEnd = placed.at(-1)?.end ?? 0;
  const last = soundEnd <= first ? byteAt(cut.to) : Math.min(soundEnd, cut.toTheEnd ? Infinity : byteAt(cut.to));
  const header = wavHeader(track, last - first);
  await file.write(0, header);
  // What is never written reads as zeros.
  await file.resize(header.length + last - first);
  for (const { piece, start, end } of placed) {
    const [from, to] = [Math.max(start, first), Math.min(end, last)];
    if (from < to)
      await file.write(header.length + from - first, (await take.read(piece)).subarray(from - start, to - start));
  }
}
