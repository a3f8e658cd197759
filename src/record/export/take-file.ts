// Where a take's frames and sound lie in its file, and where something is missing between them.
import type { PinlaneError } from '../../core/errors.js';
import { readBytes, withReadAhead } from '../../formats/byte-source.js';
import { badFile } from '../../formats/file-errors.js';
import type { OpenFile } from '../../formats/open-file.js';
import { readParts, type Block, type Head } from '../matroska/reader.js';

/** A frame, or a stretch of one track's sound. */
export interface Piece {
  readonly seconds: number;
  /** In seconds. For a frame it is one period later, however long the picture rests. */
  readonly end: number;
  readonly position: number;
  readonly bytes: number;
  /** Where a walk that checks it must start. Undefined when no checksum covers it. */
  readonly checkFrom: number | undefined;
}

/** A place in the file where something cannot be used. */
export interface Loss {
  readonly symptom: string;
  /** By the number of the track, the index of its next piece. */
  readonly next: ReadonlyMap<number, number>;
}

export class TakeFile {
  /** When the picture or the sound ends, whichever is later. */
  seconds = 0;
  readonly losses: Loss[] = [];
  readonly tracks = new Map<number, Piece[]>();

  private constructor(
    readonly file: OpenFile,
    readonly head: Head,
  ) {
    for (const { number } of [head.tracks.video, ...head.tracks.audio]) this.tracks.set(number, []);
  }

  static async survey(file: OpenFile, head: Head): Promise<TakeFile> {
    const take = new TakeFile(file, head);
    await take.walk();
    if (take.frames.length === 0) throw badFile(file.name, 'it holds no whole frame, so there is nothing to export.');
    return take;
  }

  get name(): string {
    return this.file.name;
  }

  get frames(): readonly Piece[] {
    return this.piecesOf(this.head.tracks.video.number);
  }

  piecesOf(track: number): readonly Piece[] {
    return this.tracks.get(track)!;
  }

  read({ position, bytes }: Piece): Promise<Buffer> {
    return readBytes(this.file, position, bytes);
  }

  damagedAt(seconds: number, symptom: string): PinlaneError {
    return badFile(
      this.name,
      `it is damaged near ${seconds.toFixed(3)} s (${symptom}). ` +
        'Export another part with --from and --to, or save what is whole with pinlane repair and export that.',
    );
  }

  secondsOf(ticks: number): number {
    return (ticks * this.head.layout.tickNanoseconds) / 1e9;
  }

  private noteLoss(symptom: string): void {
    this.losses.push({ symptom, next: new Map([...this.tracks].map(([track, { length }]) => [track, length])) });
  }

  private add({ track, time, position, bytes }: Block, checkFrom: number | undefined, latest: number): void {
    const pieces = this.tracks.get(track);
    if (!pieces) return;
    const seconds = this.secondsOf(time);
    const isEarly = seconds < (pieces.at(-1)?.seconds ?? 0);
    // Either of the two may be the one whose time is wrong.
    if (isEarly) pieces.pop();
    if (isEarly || seconds > latest) {
      this.noteLoss('a time is out of order');
      return;
    }
    const { video, audio } = this.head.tracks;
    const sound = audio.find(({ number }) => number === track);
    const lasts = sound ? Math.floor(bytes / sound.sampleBytes) / sound.rate : video.frameNanoseconds / 1e9;
    pieces.push({ seconds, end: seconds + lasts, position, bytes, checkFrom });
  }

  private async walk(): Promise<void> {
    const { file, head } = this;
    const isClosed = Number.isFinite(head.claimedSize);
    // It goes past the last frame where that rests, or others were dropped.
    const stated = isClosed && head.duration ? this.secondsOf(head.duration) : undefined;
    let [clusterAt, walked] = [head.bodyAt, head.bodyAt];
    let cluster: Block['cluster'];
    for await (const part of readParts(withReadAhead(file), head)) {
      if (part.kind === 'block') {
        if (!part.cluster || part.cluster !== cluster) clusterAt = walked;
        cluster = part.cluster;
        this.add(part, (cluster ?? head.isSealed) ? clusterAt : undefined, (stated ?? Infinity) + 1);
      } else if (part.kind === 'unreadable' || (part.kind === 'cut' && file.size >= head.claimedSize)) {
        this.noteLoss('a stretch is unreadable');
      }
      walked = part.position + part.bytes;
    }
    this.seconds = Math.max(stated ?? 0, ...[...this.tracks.values()].map((pieces) => pieces.at(-1)?.end ?? 0));
    if (isClosed && file.size < head.claimedSize) this.noteLoss('the end of the file is missing');
  }
}
