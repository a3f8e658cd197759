import { types } from 'node:util';
import { checkInteger, show } from '../core/arguments.js';
import { invalidArgument } from '../core/errors.js';
import { bytesOf } from '../core/host-array.js';
import { SAMPLE_BYTES, type AudioFormat } from './matroska/sound-track.js';
import { FIRST_AUDIO_TRACK } from './matroska/tracks.js';
import type { SideBlock } from './matroska/writer.js';
import { toTicks } from './timeline.js';

const LONGEST_BLOCK_SECONDS = 0.25;

/** A copy of the samples in the track's format. Every 16-bit sample has an exact float, but not the other way round. */
function toTrackBytes(samples: unknown, { channels, format }: AudioFormat): Uint8Array {
  if (!types.isInt16Array(samples) && !types.isFloat32Array(samples)) {
    throw invalidArgument(`audio takes interleaved samples in an Int16Array or a Float32Array, not ${show(samples)}.`);
  }
  if (samples.length % channels !== 0) {
    throw invalidArgument(
      `${samples.length} samples cannot be shared among ${channels} channels. Pass each channel's.`,
    );
  }
  if (types.isInt16Array(samples) === (format === 'int16')) return bytesOf(samples.slice());
  if (format === 'int16') {
    throw invalidArgument("This take's audio format is int16. Pass an Int16Array, or record with format: 'float32'.");
  }
  return bytesOf(new Float32Array(samples).map((sample) => sample / 32768));
}

/** One track's share of the queue. Times come from the count of samples. */
class TrackQueue {
  heldBytes = 0;
  private readonly held: Uint8Array[] = [];
  private readonly sampleBytes: number;
  private samplesTaken = 0;

  constructor(
    private readonly format: AudioFormat,
    private readonly track: number,
  ) {
    this.sampleBytes = format.channels * SAMPLE_BYTES[format.format];
  }

  /** When the sound taken so far ends, in seconds. */
  get end(): number {
    return this.samplesTaken / this.format.rate;
  }

  add(samples: unknown): void {
    const bytes = toTrackBytes(samples, this.format);
    this.held.push(bytes);
    this.heldBytes += bytes.length;
  }

  /** The sound before `seconds`. */
  take(seconds: number): SideBlock[] {
    const { rate } = this.format;
    const last = Math.min(Math.round(seconds * rate), this.samplesTaken + this.heldBytes / this.sampleBytes);
    const blocks: SideBlock[] = [];
    while (this.samplesTaken < last) {
      const samples = Math.min(last - this.samplesTaken, Math.ceil(LONGEST_BLOCK_SECONDS * rate));
      blocks.push({ track: this.track, time: toTicks(this.end), data: this.takeBytes(samples * this.sampleBytes) });
      this.samplesTaken += samples;
    }
    return blocks;
  }

  private takeBytes(bytes: number): Uint8Array {
    const data = new Uint8Array(bytes);
    for (let filled = 0; filled < bytes;) {
      const first = this.held.shift()!;
      const part = first.subarray(0, bytes - filled);
      data.set(part, filled);
      filled += part.length;
      if (part.length < first.length) this.held.unshift(first.subarray(part.length));
    }
    this.heldBytes -= bytes;
    return data;
  }
}

/** Sound that waits to be written beside the frames of its time. */
export class SoundQueue {
  private readonly tracks: TrackQueue[];

  constructor(formats: readonly AudioFormat[]) {
    this.tracks = formats.map((format, index) => new TrackQueue(format, FIRST_AUDIO_TRACK + index));
  }

  get heldBytes(): number {
    return this.tracks.reduce((sum, track) => sum + track.heldBytes, 0);
  }

  /** When the sound taken so far ends, in seconds. */
  get end(): number {
    return Math.max(0, ...this.tracks.map((track) => track.end));
  }

  add(samples: unknown, index: unknown = 0): void {
    const { length } = this.tracks;
    if (length === 0) throw invalidArgument('This take has no sound. Pass audio: { rate, channels } to record.');
    const track = this.tracks[checkInteger('track', index, 0)];
    if (!track)
      throw invalidArgument(`This take has no track ${show(index)}. Its sound counts from 0 to ${length - 1}.`);
    track.add(samples);
  }

  /** The sound before `seconds`, in order of time. */
  take(seconds: number): SideBlock[] {
    return this.tracks.flatMap((track) => track.take(seconds)).sort((a, b) => a.time - b.time);
  }
}
