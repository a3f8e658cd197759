/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { checkArgumentCount, checkInteger, checkOptions } from '../core/arguments.js';
import { PinlaneError, toError } from '../core/errors.js';
import { MiB } from '../core/size.js';
import { keepLine, traceClock, tracer, type AtLine } from '../core/trace.js';
import { Breathing } from './breathing.js';
import { Changes } from './changes.js';
import type { Extent } from './frame-ring.js';
import { Intake, type IntakeParts } from './intake.js';
import { VIDEO_TRACK, writeTracks } from './matroska/tracks.js';
import type { FrameOptions, SampleOptions } from './options.js';
import { Outflow } from './outflow.js';
import type { Sink } from './sink.js';
import { SoundQueue } from './sound.js';
import { checkFrame, checkTime, type FrameSource, type Incoming } from './source.js';
import type { TexturePath } from './textures.js';
import { TICKS_A_SECOND, Timeline, type FrameMoment, type Moment } from './timeline.js';

export interface TakeStatus {
  /** Frames in the output so far. */
  frames: number;
  /** Frames left out because the buffer was full. Their time stays in the take. */
  dropped: number;
  /** Frames that had to wait for the buffer or the encoder. */
  waits: number;
  /** The size of the output so far. */
  bytes: number;
  /** The length of the take, with the frames that are still on their way. */
  seconds: number;
  /** Raw bytes for each encoded byte. */
  ratio: number;
  /** Bytes of device memory in which frames wait, and the most there can be. */
  buffered: number;
  buffer: number;
  /** `direct` when writes bypass the page cache, as large ones do where the file system allows it. */
  io: Sink['io'];
  /** Null when no frame was a texture. */
  textures: TexturePath | null;
}

export interface TakeParts extends IntakeParts {
  readonly sink: Sink;
  /** Gives back all but the sink. Never fails. */
  readonly release: () => Promise<void>;
}

/** Sound that is this far ahead of the frames is written without them. */
const MAX_HELD_SOUND = 16 * MiB;
/** A frame takes the sound of its period along, up to this much. */
const MAX_SOUND_LEAD_SECONDS = 0.5;
/** While no frames come, the sound of that time is still written this often. */
const SOUND_FLUSH_MS = 400;

/** A recording under way. Calls take their place in its order when they are made, awaited or not. */
export class Take implements AsyncDisposable {
  readonly #parts: TakeParts;
  readonly #changes = new Changes();
  readonly #breathing = new Breathing();
  readonly #timeline: Timeline;
  readonly #intake: Intake;
  readonly #outflow: Outflow;
  readonly #sound: SoundQueue;
  readonly #soundTimer: NodeJS.Timeout | undefined;
  /** The frames that wait for room. */
  #line: Promise<unknown> = Promise.resolve();
  #inLine = 0;
  #lastFrameAt = performance.now();
  #dropped = 0;
  #waits = 0;
  #closing: Promise<TakeStatus> | undefined;
  #failureThrown = false;

  /** @internal Use `record`. */
  constructor(parts: TakeParts) {
    const { format, fps, audio, alpha: alphaMode } = parts.settings;
    const tracks = writeTracks(format, fps, audio);
    const layout = { tracks, videoTrack: VIDEO_TRACK, tickNanoseconds: 1e9 / TICKS_A_SECOND, alphaMode };
    this.#parts = parts;
    this.#timeline = new Timeline(fps);
    this.#intake = new Intake(parts, () => this.#changes.announce());
    this.#outflow = new Outflow(layout, parts.rings.spool, parts.sink, () => this.#noticeFailure());
    this.#sound = new SoundQueue(audio);
    if (audio.length > 0) this.#soundTimer = setInterval(() => this.#flushSound(), SOUND_FLUSH_MS).unref();
  }

  get status(): TakeStatus {
    const { settings, sink, textures } = this.#parts;
    const { saved, bytes, failure } = this.#outflow;
    const rawBytes = saved.frames * 4 * settings.format.width * settings.format.height;
    return {
      frames: saved.frames,
      dropped: this.#dropped,
      waits: this.#waits,
      bytes,
      seconds: failure ? saved.seconds : Math.max(this.#timeline.end, saved.seconds),
      ratio: saved.frames > 0 ? rawBytes / saved.frameBytes : 1,
      buffered: this.#intake.ring.usedBytes,
      buffer: this.#intake.ring.bytes,
      io: sink.io,
      textures: textures.path,
    };
  }

  /**
   * Adds a frame. Once this settles the source is free again; the result is false for a frame that was dropped.
   * A frame that is refused leaves the take as it was. After `IO` or a device's error the take is over, and its
   * output is finished with the frames that were whole.
   */
  async frame(source: FrameSource, options: FrameOptions = {}): Promise<boolean> {
    if (this.#closing) return this.#refuse('frame');
    checkArgumentCount('frame', arguments, 2);
    const incoming = checkFrame(source, options, this.#parts.settings);
    const room = this.#intake.roomFor(incoming);
    const moment = this.#timeline.advance(incoming.time);
    const blockedMs = this.#breathing.blockedMs();
    this.#lastFrameAt = performance.now();

    const extent = this.#inLine === 0 ? this.#intake.findRoom(room) : undefined;
    const kept = extent !== undefined || this.#parts.settings.whenFull === 'wait';
    if (extent) await this.#admit(() => incoming, moment, extent, keepLine());
    else if (kept) await this.#admitInTurn(source, { ...options }, moment, room);
    else this.#dropped++;
    await this.#breathing.breathe(blockedMs, () => this.#outflow.drain());
    return this.#outflow.failure ? this.#refuse('frame') : kept;
  }

  /** Adds interleaved samples after those before. The first sample is at time 0. They are copied at the call. */
  async audio(samples: Int16Array | Float32Array, options: SampleOptions = {}): Promise<void> {
    if (this.#closing) return this.#refuse('audio');
    checkArgumentCount('audio', arguments, 2, 'Samples follow those before them, with the channels interleaved.');
    checkOptions('audio', options, ['track']);
    const sound = this.#sound;
    sound.add(samples, options.track);
    if (sound.heldBytes > MAX_HELD_SOUND) await this.#outflow.addSound(sound.take(Infinity), sound.end);
  }

  /**
   * Makes the last picture last until `seconds` from the start of the take, unless a frame with an earlier `time` follows.
   * The next frame without a `time` comes then. A time that the take has reached already changes nothing.
   */
  async hold(seconds: number): Promise<void> {
    if (this.#closing) return this.#refuse('hold');
    checkArgumentCount('hold', arguments, 1);
    this.#timeline.hold(checkTime(seconds));
  }

  /** Lets go of a texture. Call it, with the texture's context current, before deleting it or giving it new storage. */
  forget(texture: number): void {
    checkArgumentCount('forget', arguments, 1, 'Call it once for each texture.');
    this.#parts.textures.forget(checkInteger('texture', texture, 1));
  }

  /** Writes all that was added and finishes the output. After textures, their context must still be current. */
  close(): Promise<TakeStatus> {
    if (this.#closing) return this.#closing;
    const startedAt = traceClock();
    this.#closing = this.#finish();
    if (tracer) this.#parts.engine.traceWait('take.close', startedAt, this.#closing);
    return this.#closing;
  }

  /** A failure that a call has thrown already is not thrown again, which would hide it in a `SuppressedError`. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.#failureThrown) await this.close();
  }

  #admit(incoming: () => Incoming, moment: FrameMoment, extent: Extent, atLine: AtLine): Promise<unknown> | undefined {
    const { frame, copied } = this.#intake.admit(incoming, extent, atLine);
    if (moment.repeat) this.#repeat(moment.repeat);
    const soundEnd = Math.min(moment.end, moment.tick / TICKS_A_SECOND + MAX_SOUND_LEAD_SECONDS);
    this.#outflow.addFrame(frame, moment, this.#sound.take(soundEnd));
    return copied;
  }

  #repeat(moment: Moment): void {
    this.#outflow.addRepeat(moment, this.#sound.take(moment.tick / TICKS_A_SECOND));
  }

  async #admitInTurn(source: FrameSource, options: FrameOptions, moment: FrameMoment, room: number): Promise<void> {
    const startedAt = traceClock();
    const atLine = keepLine();
    this.#waits++;
    this.#inLine++;
    const turn = this.#line.then(async () => {
      let extent: Extent | undefined;
      try {
        await this.#changes.until(() => !!this.#outflow.failure || !!(extent = this.#intake.findRoom(room)));
        // In an object, so that the next frame's turn does not wait for this one's copy.
        return {
          copied:
            extent && this.#admit(() => checkFrame(source, options, this.#parts.settings), moment, extent, atLine),
        };
      } finally {
        this.#inLine--;
      }
    });
    this.#line = turn.catch(() => undefined);
    if (tracer) this.#parts.engine.traceWait('take.frame', startedAt, turn);
    await (
      await turn
    ).copied;
  }

  #flushSound(): void {
    const sound = this.#sound;
    const pausedMs = performance.now() - this.#lastFrameAt;
    if (pausedMs < SOUND_FLUSH_MS || this.#inLine > 0 || this.#intake.ring.usedBytes > 0) return;
    void this.#outflow.addSound(sound.take(this.#timeline.end + pausedMs / 1000), sound.end);
  }

  /** The output is finished at once, whether or not the caller ever asks. */
  #noticeFailure(): void {
    if (!this.#outflow.failure) return;
    this.close().catch(() => undefined);
    this.#changes.announce();
  }

  async #refuse(call: string): Promise<never> {
    if (this.#outflow.failure) await this.close().finally(() => (this.#failureThrown = true));
    throw new PinlaneError('DISPOSED', `${call} cannot add to a take that was closed. Start a new one with record().`);
  }

  async #finish(): Promise<TakeStatus> {
    clearInterval(this.#soundTimer);
    if (this.#inLine > 0) await this.#line;
    this.#parts.textures.forgetAll();
    for (const moment of this.#timeline.lastRepeats) this.#repeat(moment);
    void this.#outflow.addSound(this.#sound.take(Infinity), this.#sound.end);
    const lateFailure = await this.#outflow.finish(this.#timeline.end).then(() => undefined, toError);
    await this.#parts.release();
    const { status } = this;
    const cause = this.#outflow.failure ?? lateFailure;
    if (!cause) return status;
    const code = cause instanceof PinlaneError ? cause.code : 'DRIVER';
    const { isLost, name } = this.#parts.sink;
    const outcome = isLost
      ? 'The take has ended, and its frames are lost.'
      : `The take has ended, with ${status.frames} of its frames in ${name}.`;
    throw new PinlaneError(code, `${cause.message} ${outcome}`, { cause });
  }
}
