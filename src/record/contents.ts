import type { Block, Head } from './matroska/reader.js';
import type { AlphaMode } from './matroska/tags.js';

export interface AudioTrackInfo {
  rate: number;
  channels: number;
  /** Of one channel. */
  samples: number;
  /** Null for plain mono and stereo, and where the take does not name its speakers. */
  channelMask: number | null;
  name: string | null;
}

/** What a recording holds. */
export interface RecordingInfo {
  width: number;
  height: number;
  alpha: boolean;
  /** Null when the take does not say. */
  alphaMode: AlphaMode | null;
  /** The nominal rate; null when the file names none. */
  fps: number | null;
  /** Whole frames, without the repeats that hold a resting picture. */
  frames: number;
  seconds: number;
  /** The first track of sound. `samples` counts one channel. */
  audio: { rate: number; channels: number; samples: number } | null;
  audioTracks: AudioTrackInfo[];
}

/** Adds up a file's blocks. */
export class Contents {
  frames = 0;
  /** When the last frame or sample ends, in ticks. */
  end = 0;
  /** By the number of the track. */
  private readonly samples = new Map<number, number>();

  constructor(private readonly head: Head) {}

  isFrame(block: Block): boolean {
    return block.track === this.head.tracks.video.number;
  }

  seconds(ticks: number): number {
    return (ticks * this.head.layout.tickNanoseconds) / 1e9;
  }

  add(block: Block): void {
    const { video } = this.head.tracks;
    const audio = this.head.tracks.audio.find(({ number }) => number === block.track);
    let nanoseconds = 0;
    if (this.isFrame(block)) {
      if (!block.repeat) this.frames++;
      nanoseconds = video.frameNanoseconds;
    } else if (audio) {
      const samples = Math.floor(block.bytes / audio.sampleBytes);
      this.samples.set(block.track, (this.samples.get(block.track) ?? 0) + samples);
      nanoseconds = (1e9 * samples) / audio.rate;
    }
    this.end = Math.max(this.end, block.time + nanoseconds / this.head.layout.tickNanoseconds);
  }

  describe(): RecordingInfo {
    const { video, audio } = this.head.tracks;
    const { width, height, planes } = video.format;
    const audioTracks = audio.map(({ number, rate, channels, channelMask = null, name = null }) => {
      return { rate, channels, samples: this.samples.get(number) ?? 0, channelMask, name };
    });
    const [first] = audioTracks;
    return {
      width,
      height,
      alpha: planes === 4,
      alphaMode: this.head.layout.alphaMode ?? null,
      fps: video.frameNanoseconds > 0 ? Math.round(1e12 / video.frameNanoseconds) / 1000 : null,
      frames: this.frames,
      seconds: Math.round(1000 * this.seconds(this.end)) / 1000,
      audio: first ? { rate: first.rate, channels: first.channels, samples: first.samples } : null,
      audioTracks,
    };
  }
}
