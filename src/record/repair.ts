import { FrameChecker } from '../backend/frame-checker.js';
import { checkArgumentCount } from '../core/arguments.js';
import { MiB } from '../core/size.js';
import { readBytes } from '../formats/byte-source.js';
import { badFile, warnOfFile } from '../formats/file-errors.js';
import { checkPath, OpenFile } from '../formats/open-file.js';
import { InputVersion } from '../formats/input-version.js';
import type { Output } from '../formats/output.js';
import { checkedParts, type CheckedBlock, type CheckedPart } from './checked-parts.js';
import { Contents, type RecordingInfo } from './contents.js';
import { readHead, type Head } from './matroska/reader.js';
import { MatroskaWriter, type SideBlock } from './matroska/writer.js';
import { claimTake } from './take-name.js';
import { checkScanOptions, type ScanOptions } from './verify.js';

export interface Repair extends RecordingInfo {
  /** The size of the new file. */
  bytes: number;
  /** What was left out: the frame at which the input stops, damaged frames and sound, and anything unreadable. */
  lostBytes: number;
  /** Frames that were left out because they have changed, do not decode, or their time is wrong. */
  damagedFrames: number;
}

/** Sound waits for the next frame's cluster, up to this much. */
const MAX_WAITING_BYTES = 16 * MiB;

/** A time that is earlier than the last frame's, or later than those of the next two, is a damaged one. */
function isOutOfOrder(time: number, last: number, next: readonly number[]): boolean {
  return time < last || (next.length === 2 && next.every((later) => later >= last && later < time));
}

/** Gives a fault to each frame whose time is out of order. No checksum shows that in the first format of takes. */
async function* withTimesChecked(parts: AsyncIterable<CheckedPart>, videoTrack: number): AsyncGenerator<CheckedPart> {
  const ahead: CheckedPart[] = [];
  const frames: CheckedBlock[] = [];
  let lastTime = 0;
  function settleFirst(): CheckedPart {
    const part = ahead.shift()!;
    if (part !== frames[0]) return part;
    const frame = frames.shift()!;
    const next = frames.map(({ time }) => time);
    if (isOutOfOrder(frame.time, lastTime, next)) return { ...frame, fault: 'its time is out of order' };
    lastTime = frame.time;
    return frame;
  }
  for await (const part of parts) {
    ahead.push(part);
    if (part.kind === 'block' && part.track === videoTrack && !part.fault) frames.push(part);
    while (ahead.length > 0 && (ahead[0] !== frames[0] || frames.length > 2)) yield settleFirst();
  }
  while (ahead.length > 0) yield settleFirst();
}

async function rewrite(
  from: OpenFile,
  head: Head,
  checker: FrameChecker,
  to: OpenFile,
  options: ScanOptions,
): Promise<Repair> {
  const contents = new Contents(head);
  const writer = new MatroskaWriter(head.layout);
  const append = (bytes: Uint8Array): Promise<void> => to.write(to.size, bytes);
  const waiting: SideBlock[] = [];
  let waitingBytes = 0;
  let lostBytes = 0;
  let damagedFrames = 0;
  /** A repeat then has the only copy of its picture, and becomes a frame. */
  let isPictureLost = false;

  await append(writer.header);
  for await (const block of withTimesChecked(checkedParts(from, head, checker), head.layout.videoTrack)) {
    if (block.kind === 'index') continue;
    if (block.kind !== 'block' || block.fault) {
      lostBytes += block.bytes;
      if (block.kind === 'block' && contents.isFrame(block)) damagedFrames++;
      isPictureLost ||= block.kind !== 'block' || (contents.isFrame(block) && !block.repeat);
      continue;
    }
    const end = block.position + block.bytes;
    const repeat = block.repeat && !isPictureLost;
    contents.add({ ...block, repeat });
    if (contents.isFrame(block)) {
      isPictureLost = false;
      await append(writer.beforeFrame(block.time, { bytes: block.bytes, crc: block.crc!, repeat }, waiting.splice(0)));
      await to.append(from.chunks(block.position, end));
    } else {
      waitingBytes = (waiting.length > 0 ? waitingBytes : 0) + block.bytes;
      waiting.push({ ...block, data: await readBytes(from, block.position, block.bytes) });
      if (waitingBytes > MAX_WAITING_BYTES) await append(writer.withoutFrame(waiting.splice(0)));
    }
    options.onProgress?.({ frames: contents.frames, bytes: end, totalBytes: from.size });
  }
  if (contents.frames === 0) throw badFile(from.name, 'it holds no whole frame, so there is nothing to save.');
  await append(writer.withoutFrame(waiting));

  const end = to.size;
  await append(writer.index(end));
  for (const patch of writer.closingPatches(end, to.size - end, contents.end))
    await to.write(patch.position, patch.bytes);
  return { ...contents.describe(), bytes: to.size, lostBytes, damagedFrames };
}

export async function repairInto(input: string, output: Output, options: ScanOptions): Promise<Repair> {
  const from = await OpenFile.forReading(input, options.signal);
  let checker: FrameChecker | undefined;
  try {
    const version = await InputVersion.of(from);
    const head = await readHead(from);
    if (head.isChanged) {
      warnOfFile(`The header of ${from.name} is damaged. It is copied as it is, so check the copy's rates and tracks.`);
    }
    const started = (checker = new FrameChecker(from.path, head.tracks.video.format, from.size));
    return await output.write((to) => version.unlessRewritten(() => rewrite(from, head, started, to, options)));
  } finally {
    await checker?.close();
    await from.close();
  }
}

/**
 * Copies the undamaged sound and frames of a recording into a finished file, with checksums, an index and a duration.
 * Nothing is encoded again and the input stays as it is. `output` is replaced once the copy is complete.
 */
export async function repair(input: string, output: string, options: ScanOptions = {}): Promise<Repair> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('repair', arguments, 3);
  checkScanOptions('repair', options);
  await using claimed = await claimTake(output, { inputs: [checkPath(input)], force: true });
  return await repairInto(input, claimed, options);
}
