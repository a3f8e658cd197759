// All the sound of a recording, which may be several files.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AudioOptions } from '../../options.js';
import { isSystemAudio, openSystemAudio } from '../../system-audio.js';
import type { Take } from '../../take.js';
import { monotonicSeconds } from '../protocol.js';
import type { TakeTime } from '../take-time.js';
import type { FirstFrame, SoundSource } from './source.js';
import { SystemSound } from './system-sound.js';
import { Track } from './track.js';
import { WavSound } from './wav-sound.js';

/** How long a file waits for its last sound while the next is being recorded. */
const LATE_SOUND_SECONDS = 1.5;
const POLL_MS = 20;
/** Sound that is not recorded is kept this long, since a frame from that time may be on its way. */
const KEPT_SECONDS = 1;

/** The values of `--audio` that name files. */
export const soundFiles = (audio: readonly string[]): string[] => audio.filter((name) => !isSystemAudio(name));

export class Soundtrack implements Disposable {
  /** One for each track of the next file. */
  readonly sources: SoundSource[] = [];
  private readonly tracks: Track[] = [];
  private first: FirstFrame | undefined;
  /** A file is finished while the next is being fed, so they take turns. */
  private line: Promise<unknown> = Promise.resolve();

  private constructor(private readonly time: TakeTime) {}

  /** Pipes are not waited for. `byClock` says that frames go by the clock, so that what a pipe played earlier is left out. */
  static async open(audio: readonly string[], time: TakeTime, byClock: boolean): Promise<Soundtrack> {
    const sound = new Soundtrack(time);
    try {
      for (const name of audio) {
        const source = isSystemAudio(name)
          ? new SystemSound(await openSystemAudio(name), name)
          : new WavSound(name, byClock);
        sound.sources.push(source);
        if (!source.live) await source.options();
      }
      return sound;
    } catch (error) {
      sound[Symbol.dispose]();
      throw error;
    }
  }

  options(): Promise<AudioOptions[]> {
    return Promise.all(this.sources.map((source) => source.options()));
  }

  /** From `seconds` on, the first `count` tracks go to `take`, whose first frame is of `clock`. */
  beginFile(take: Take, count: number, seconds: number, clock: number): Promise<void> {
    const programTime = this.time.programTimeAt(clock);
    const first = (this.first ??= { clock, programTime });
    return this.inTurn(async () => {
      for (const [number, source] of this.sources.slice(0, count).entries()) {
        const align = (): number | Promise<number> => source.align(first, programTime - first.programTime);
        this.tracks[number] ??= new Track(source.feed!, number, await align());
        await this.tracks[number].beginFile(take, seconds);
      }
    });
  }

  /** Gives the sound before `seconds` into the take, or as much of it as there is. */
  advance(seconds: number): Promise<void> {
    return this.inTurn(async () => {
      for (const track of this.tracks) await track.advance(this.time.stretches, seconds);
    });
  }

  /** Before the first frame and in a pause: lets sound go by, once all before `seconds` into the take has been given. */
  pass(seconds: number, clock: number): Promise<void> {
    const programTime = this.time.programTimeAt(clock) - KEPT_SECONDS;
    return this.inTurn(async () => {
      const { first, tracks, time } = this;
      for (const source of this.sources.slice(tracks.length)) await source.pass(clock - KEPT_SECONDS, programTime);
      for (const track of tracks) {
        if (await track.advance(time.stretches, seconds)) await track.pass(programTime - first!.programTime);
      }
    });
  }

  /** Ends a file's sound at `seconds`, and waits for what is late. After the `last` file no more is read. */
  async endFile(take: Take, seconds: number, last: boolean): Promise<void> {
    const tracks = [...this.tracks];
    for (const track of tracks) track.endFile(take, seconds);
    const isLate = (track: Track, number: number): boolean => {
      const source = this.sources[number]!;
      return track.isWaitedForBy(take) && (source.live || !(source instanceof WavSound));
    };
    try {
      if (last) {
        await this.inTurn(() =>
          Promise.all(tracks.map((track) => track.advance(this.time.stretches, seconds, 'finish'))),
        );
        return;
      }
      const deadline = monotonicSeconds() + LATE_SOUND_SECONDS;
      for (;;) {
        await this.advance(seconds);
        if (!tracks.some(isLate) || monotonicSeconds() > deadline) return;
        await sleep(POLL_MS);
      }
    } finally {
      await this.inTurn(() => {
        for (const track of tracks) track.leaveFile(take);
      });
    }
  }

  [Symbol.dispose](): void {
    for (const source of this.sources) source[Symbol.dispose]();
  }

  private async inTurn(work: () => unknown): Promise<void> {
    const turn = this.line.then(work);
    this.line = turn.catch(() => undefined);
    await turn;
  }
}
