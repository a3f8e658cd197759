// Finds damage that touches the exported part of a take. Damage elsewhere does not keep a whole part from being exported.
import { withReadAhead } from '../../formats/byte-source.js';
import { badFile } from '../../formats/file-errors.js';
import { checkedParts, type Checker } from '../checked-parts.js';
import type { Head } from '../matroska/reader.js';
import type { Cut } from './schedule.js';
import type { TakeFile } from './take-file.js';

/** The frames that are shown get decoded anyway. */
const SUMS_ONLY: Checker = { depth: 0, check: () => Promise.resolve({ fault: undefined }) };

function overlaps(cut: Cut, from: number, to: number): boolean {
  return (cut.toTheEnd || from < cut.to) && cut.from < to;
}

export function checkHeader(name: string, { isChanged }: Head): void {
  if (!isChanged) return;
  throw badFile(
    name,
    'its header is damaged. Copy it with pinlane repair, check what that prints, and export the copy.',
  );
}

/** What is lost lay between the pieces on either side, in any track. */
export function checkLosses(take: TakeFile, cut: Cut): void {
  const { frames, head } = take;
  for (const { symptom, next } of take.losses) {
    const frame = next.get(head.tracks.video.number)!;
    for (const [track, index] of next) {
      const pieces = take.piecesOf(track);
      // Sound is written before the frames that follow it.
      const to = pieces[index]?.seconds ?? frames[frame]?.end ?? Infinity;
      if (overlaps(cut, pieces[index - 1]?.end ?? 0, to)) throw take.damagedAt(frames[frame - 1]?.end ?? 0, symptom);
    }
  }
}

/**
 * The stretch of the file that a part depends on, which is empty without checksums. A piece's own time may be what has
 * changed, so it counts for all the time between its neighbours.
 */
function stretchToCheck(take: TakeFile, cut: Cut): { from: number; to: number } {
  const stretch = { from: Infinity, to: 0 };
  for (const pieces of take.tracks.values()) {
    pieces.forEach(({ seconds, end, position, bytes, checkFrom }, index) => {
      const from = Math.min(seconds, pieces[index - 1]?.end ?? 0);
      const to = Math.max(end, pieces[index + 1]?.seconds ?? (pieces === take.frames ? Infinity : 0));
      if (checkFrom === undefined || !overlaps(cut, from, to)) return;
      stretch.from = Math.min(stretch.from, checkFrom);
      stretch.to = Math.max(stretch.to, position + bytes);
    });
  }
  return stretch;
}

/** Compares a part's checksums while it is being exported. */
export class ChecksumPass implements AsyncDisposable {
  /** Rejects at the first that does not match. */
  readonly done: Promise<void>;
  private readonly ended = new AbortController();

  constructor(take: TakeFile, cut: Cut) {
    this.done = this.compare(take, cut);
    this.done.catch((error: unknown) => this.ended.abort(error));
  }

  throwIfFailed(): void {
    this.ended.signal.throwIfAborted();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.ended.abort();
    await this.done.catch(() => undefined);
  }

  private async compare(take: TakeFile, cut: Cut): Promise<void> {
    const { from, to } = stretchToCheck(take, cut);
    for await (const part of checkedParts(withReadAhead(take.file), { ...take.head, bodyAt: from }, SUMS_ONLY)) {
      if (part.kind === 'block' && part.fault) throw take.damagedAt(take.secondsOf(part.time), part.fault);
      if (part.position + part.bytes >= to || this.ended.signal.aborted) return;
    }
  }
}
