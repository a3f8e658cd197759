import type { Block, Head } from './matroska/reader.js';

/** What a recording holds. */
export interface RecordingInfo {
  width: number;
  height: number;
  alpha: boolean;
  /** The nominal rate; null when the file names none. */
  fps: number | null;
  /** Whole frames. */
  frames: number;
  seconds: number;
  /** `samples` counts one channel. */
  audio: { rate: number; channels: number; samples: number } | null;
}

/** Adds up a file's blocks. */
export class Contents {
  frames = 0;
  /** When the last frame or sample ends, in ticks. */
  end = 0;
  private samples = 0;

  constructor(private readonly head: Head) {}

  isFrame(block: Block): boolean {
    return block.track === this.head.tracks.video.number;
  }

  seconds(ticks: number): number {
    return (ticks * this.head.layout.tickNanoseconds) / 1e9;
  }

  add(block: Block): void {
    const { video, audio } = this.head.tracks;
    let nanoseconds = 0;
    if (this.isFrame(block)) {
      this.frames++;
      nanoseconds = video.frameNanoseconds;
    } else if (block.track === audio?.number) {
      const samples = Math.floor(block.bytes / audio.sampleBytes);
      this.samples += samples;
      nanoseconds = (1e9 * samples) / audio.rate;
    }
    this.end = Math.max(this.end, block.time + nanoseconds / this.head.layout.tickNanoseconds);
  }

  describe(): RecordingInfo {
    const { video, audio } = this.head.tracks;
    const { width, height, planes } = video.format;
    return {
      width,
      height,
      alpha: planes === 4,
      fps: video.frameNanoseconds > 0 ? Math.round(1e12 / video.frameNanoseconds) / 1000 : null,
      frames: this.frames,
      seconds: Math.round(1000 * this.seconds(this.end)) / 1000,
      audio: audio ? { rate: audio.rate, channels: audio.channels, samples: this.samples } : null,
    };
  }
}
