// Where a take's frames and sound lie in its file, and where it is damaged.
import type { PinlaneError } from '../../core/errors.js';
import { readBytes, withReadAhead } from '../../formats/byte-source.js';
import { badFile } from '../../formats/file-errors.js';
import type { OpenFile } from '../../formats/open-file.js';
import { Contents } from '../contents.js';
import { childValue, Id, readFloat, readHeader } from '../matroska/ebml.js';
import { readParts, type Head } from '../matroska/reader.js';

/** A frame, or a stretch of one track's sound. */
export interface Piece {
  readonly seconds: number;
  readonly position: number;
  readonly bytes: number;
}

/** What is lost lay between the frames at these times. */
interface Damage {
  readonly from: number;
  to: number;
  readonly symptom: string;
}

/** The length that a finished take states, in ticks. It goes past the last frame where that rests or others were dropped. */
async function statedTicks(file: OpenFile, { bodyAt }: Head): Promise<number | undefined> {
  for (let position = 0; position < bodyAt;) {
    const header = readHeader(await readBytes(file, position, Math.min(12, bodyAt - position)));
    if (typeof header === 'string') break;
    position += header.headerBytes;
    if (header.id === Id.Info) return childValue(await readBytes(file, position, header.size), Id.Duration, readFloat);
    if (header.id !== Id.Segment) position += header.size;
  }
  return undefined;
}

export class TakeFile {
  /** When the picture or the sound ends, whichever is later. */
  seconds = 0;
  private readonly tracks = new Map<number, Piece[]>();
  private readonly damage: Damage[] = [];

  private constructor(
    private readonly file: OpenFile,
    readonly head: Head,
  ) {
    for (const number of head.tracks.numbers) this.tracks.set(number, []);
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

  /** Damage elsewhere does not keep a whole part from being exported. */
  checkWhole(from: number, to: number): void {
    const found = this.damage.find((damage) => damage.from < to && from < damage.to);
    if (found) throw this.damagedAt(found.from, found.symptom);
  }

  damagedAt(seconds: number, symptom: string): PinlaneError {
    return badFile(
      this.name,
      `it is damaged near ${seconds.toFixed(3)} s (${symptom}). ` +
        'Export another part with --from and --to, or save what is whole with pinlane repair and export that.',
    );
  }

  private async walk(): Promise<void> {
    const { file, head, frames, damage } = this;
    const contents = new Contents(head);
    const isClosed = Number.isFinite(head.claimedSize);
    const stated = isClosed ? contents.seconds((await statedTicks(file, head)) ?? NaN) : NaN;
    const lastTime = (): number => frames.at(-1)?.seconds ?? 0;
    const isOpen = (): boolean => damage.at(-1)?.to === Infinity;
    function noteLoss(symptom: string): void {
      if (!isOpen()) damage.push({ from: lastTime(), to: Infinity, symptom });
    }
    for await (const part of readParts(withReadAhead(file), head)) {
      if (part.kind === 'index' || (part.kind === 'cut' && file.size < head.claimedSize)) continue;
      if (part.kind !== 'block') {
        noteLoss('a stretch is unreadable');
        continue;
      }
      const seconds = contents.seconds(part.time);
      if (seconds > stated + 1 || (contents.isFrame(part) && seconds < lastTime())) {
        noteLoss('a time is out of order');
        continue;
      }
      if (contents.isFrame(part) && isOpen()) damage.at(-1)!.to = seconds;
      contents.add(part);
      this.tracks.get(part.track)!.push({ seconds, position: part.position, bytes: part.bytes });
    }
    this.seconds = Math.max(contents.seconds(contents.end), stated || 0);
    if (isClosed && file.size < head.claimedSize) noteLoss('the end of the file is missing');
  }
}
