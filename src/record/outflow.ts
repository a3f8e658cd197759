import type { Summed } from '../core/crc32.js';
import { toError } from '../core/errors.js';
import type { OpenFile } from '../formats/open-file.js';
import { LastFrame } from './last-frame.js';
import { MatroskaWriter, type Layout, type SideBlock } from './matroska/writer.js';
import type { Sink } from './sink.js';
import { Spool } from './spool.js';
import { TICKS_A_SECOND, type Moment } from './timeline.js';

/** A frame in device memory. */
export interface WaitingFrame {
  /** Undefined when its pixels never came. */
  readonly encoded: Promise<Summed | undefined>;
  fetch(offset: number, piece: Uint8Array): Promise<unknown>;
  /** Nothing will read it any more. */
  release(): void;
}

/** A place at which the file can end. */
export interface Mark {
  readonly position: number;
  readonly frames: number;
  /** The frames' own bytes. */
  readonly frameBytes: number;
  readonly seconds: number;
}

/** Takes frames and sound, in order, from the device to the sink, and ends the file well whatever happens. */
export class Outflow {
  private readonly writer: MatroskaWriter;
  private readonly spool: Spool;
  private readonly lastFrame: LastFrame;
  /** The last mark that is written, and those after it. */
  private readonly marks: Mark[] = [];
  private queued: Promise<void> = Promise.resolve();
  private lastCrc = 0;
  private encodeFailure: Error | undefined;

  constructor(
    layout: Layout,
    ring: Uint8Array,
    readonly sink: Sink,
    private readonly onChange: () => void,
  ) {
    this.writer = new MatroskaWriter(layout);
    this.lastFrame = new LastFrame(ring.length);
    this.spool = new Spool(ring, sink, () => {
      this.forgetMarksBefore(this.spool.written);
      onChange();
    });
    this.marks.push({ position: this.writer.position, frames: 0, frameBytes: 0, seconds: 0 });
    void this.enqueue(() => this.addBytes(this.writer.header));
  }

  get failure(): Error | undefined {
    return this.encodeFailure ?? this.spool.failure;
  }

  /** What the sink holds. */
  get saved(): Mark {
    return this.marks[0]!;
  }

  get bytes(): number {
    return this.sink.file?.size ?? this.spool.written;
  }

  addFrame(frame: WaitingFrame, { tick, end }: Moment, sound: readonly SideBlock[]): void {
    const outcome = frame.encoded.catch(toError);
    void this.enqueue(async () => {
      const encoded = await outcome;
      if (encoded instanceof Error) this.encodeFailure ??= encoded;
      if (!encoded || encoded instanceof Error || this.failure) {
        frame.release();
        await this.writeSound(sound, 0);
        return;
      }
      const header = this.writer.beforeFrame(tick, encoded, sound);
      const { bytes } = encoded;
      this.lastCrc = encoded.crc;
      this.mark(end, bytes);
      await this.addBytes(header);
      const fetch = this.lastFrame.follow(this.writer.position - bytes, bytes, (offset, piece) =>
        frame.fetch(offset, piece),
      );
      await this.spool.add(bytes, fetch);
      void this.spool.landing.then(() => frame.release());
    });
  }

  /** Writes the last frame once more. */
  addRepeat({ tick, end }: Moment, sound: readonly SideBlock[]): void {
    void this.enqueue(async () => {
      const frame = await this.saveLastFrame();
      if (frame.length === 0 || this.failure) return this.writeSound(sound, 0);
      const header = this.writer.beforeFrame(tick, { bytes: frame.length, crc: this.lastCrc, repeat: true }, sound);
      this.mark(end, 0);
      await this.addBytes(header);
      await this.addBytes(frame);
    });
  }

  /** Resolves when the sound, which ends at `seconds`, has left the queue. */
  addSound(sound: readonly SideBlock[], seconds: number): Promise<void> {
    return this.enqueue(() => this.writeSound(sound, seconds));
  }

  /** Resolves when all that was added is written, or never will be. */
  async drain(): Promise<void> {
    await this.queued;
    await this.spool.drain();
  }

  /** `seconds` is the length of the take, which dropped frames can make longer than what was written. */
  async finish(seconds: number): Promise<void> {
    await this.drain();
    try {
      await this.sink.checkIntact?.();
      if (this.sink.file) await this.finishFile(this.sink.file, seconds);
    } finally {
      await this.sink.close();
    }
  }

  private async finishFile(file: OpenFile, seconds: number): Promise<void> {
    if (this.failure) {
      // A write that failed may have got some way.
      await file.refreshSize();
      this.forgetMarksBefore(file.size);
      await file.resize(file.size < this.saved.position ? 0 : this.saved.position);
      if (file.size === 0) return;
    }
    const end = file.size;
    const duration = TICKS_A_SECOND * (this.failure ? this.saved.seconds : Math.max(seconds, this.saved.seconds));
    try {
      await file.write(end, this.writer.index(end));
    } catch (error) {
      // Without room for the index the file is still whole, only slower to seek in.
      await file.resize(end);
      throw error;
    } finally {
      for (const { position, bytes } of this.writer.closingPatches(end, file.size - end, duration)) {
        await file.write(position, bytes);
      }
    }
  }

  private enqueue(step: () => Promise<unknown>): Promise<void> {
    return (this.queued = this.queued.then(step).then(this.onChange));
  }

  private async writeSound(sound: readonly SideBlock[], seconds: number): Promise<void> {
    if (sound.length === 0 || this.failure) return;
    const clusters = this.writer.withoutFrame(sound);
    this.mark(seconds, 0);
    if (this.lastFrame.isInTheWayOf(this.writer.position)) await this.saveLastFrame();
    await this.addBytes(clusters);
  }

  private async saveLastFrame(): Promise<Uint8Array> {
    await this.spool.landing;
    return this.lastFrame.save();
  }

  private addBytes(bytes: Uint8Array): Promise<unknown> {
    return this.spool.add(bytes.length, (offset, piece) => {
      piece.set(bytes.subarray(offset, offset + piece.length));
      return undefined;
    });
  }

  private mark(seconds: number, frameBytes: number): void {
    const last = this.marks.at(-1)!;
    this.marks.push({
      position: this.writer.position,
      frames: last.frames + Math.sign(frameBytes),
      frameBytes: last.frameBytes + frameBytes,
      seconds: Math.max(last.seconds, seconds),
    });
  }

  private forgetMarksBefore(position: number): void {
    while (this.marks.length > 1 && this.marks[1]!.position <= position) this.marks.shift();
  }
}
