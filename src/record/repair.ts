import { FrameChecker } from '../backend/frame-checker.js';
import { checkArgumentCount } from '../core/arguments.js';
import { MiB } from '../core/size.js';
import { readBytes } from '../formats/byte-source.js';
import { badFile } from '../formats/file-errors.js';
import { checkPath, OpenFile } from '../formats/open-file.js';
import { InputVersion } from '../formats/input-version.js';
import type { Output } from '../formats/output.js';
import { Contents, type RecordingInfo } from './contents.js';
import { readHead, readParts, type Block, type Head } from './matroska/reader.js';
import { MatroskaWriter, type SideBlock } from './matroska/writer.js';
import { claimTake } from './take-name.js';
import { checkScanOptions, type ScanOptions } from './verify.js';

export interface Repair extends RecordingInfo {
  /** The size of the new file. */
  bytes: number;
  /** What was left out: the frame at which the input stops, damaged frames, and anything unreadable. */
  lostBytes: number;
  /** Frames that were left out because they do not decode, or their time is wrong. */
  damagedFrames: number;
}

/** Sound waits for the next frame's cluster, up to this much. */
const MAX_WAITING_BYTES = 16 * MiB;

/** A stretch of the input that is left out. */
interface Loss {
  readonly kind: 'cut' | 'unreadable' | 'damaged frame';
  readonly bytes: number;
}

/** Sound between two frames cannot hold up the checks for longer than this. */
const MAX_PARTS_AHEAD = 4096;

/** A time that is earlier than the last frame's, or later than those of the next two, is a damaged one. */
function isOutOfOrder(time: number, last: number, next: readonly number[]): boolean {
  return time < last || (next.length === 2 && next.every((later) => later >= last && later < time));
}

/** The blocks worth keeping, and each stretch that is not. Frames are decoded a few ahead, on all cores. */
async function* usableBlocks(file: OpenFile, head: Head): AsyncGenerator<Block | Loss> {
  const { number, format } = head.tracks.video;
  const checker = new FrameChecker(file.path, format, file.size);
  const ahead: (Block | Loss)[] = [];
  const frames: { block: Block; fault: Promise<string | undefined> }[] = [];
  let lastTime = 0;
  async function settleFirst(): Promise<Block | Loss> {
    const part = ahead.shift()!;
    if (part !== frames[0]?.block) return part;
    const { block, fault } = frames.shift()!;
    const next = frames.slice(0, 2).map((frame) => frame.block.time);
    if ((await fault) !== undefined || isOutOfOrder(block.time, lastTime, next)) {
      return { kind: 'damaged frame', bytes: block.bytes };
    }
    lastTime = block.time;
    return block;
  }
  try {
    for await (const part of readParts(file, head)) {
      if (part.kind === 'index') continue;
      ahead.push(part.kind === 'block' ? part : { kind: part.kind, bytes: part.bytes });
      if (part.kind === 'block' && part.track === number) frames.push({ block: part, fault: checker.findFault(part) });
      while (frames.length > checker.depth || ahead.length > MAX_PARTS_AHEAD) yield await settleFirst();
    }
    while (ahead.length > 0) yield await settleFirst();
  } finally {
    await checker.close();
  }
}

async function rewrite(from: OpenFile, to: OpenFile, options: ScanOptions): Promise<Repair> {
  const head = await readHead(from);
  const contents = new Contents(head);
  const writer = new MatroskaWriter(head.layout);
  const append = (bytes: Uint8Array): Promise<void> => to.write(to.size, bytes);
  const waiting: SideBlock[] = [];
  let waitingBytes = 0;
  let lostBytes = 0;
  let damagedFrames = 0;

  await append(writer.header);
  for await (const block of usableBlocks(from, head)) {
    if (block.kind !== 'block') {
      lostBytes += block.bytes;
      if (block.kind === 'damaged frame') damagedFrames++;
      continue;
    }
    const end = block.position + block.bytes;
    contents.add(block);
    if (contents.isFrame(block)) {
      await append(writer.beforeFrame(block.time, block.bytes, waiting.splice(0), block.repeat));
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
  try {
    const version = await InputVersion.of(from);
    return await output.write((to) => version.unlessRewritten(() => rewrite(from, to, options)));
  } finally {
    await from.close();
  }
}

/**
 * Copies the sound and the frames that decode from a cut or damaged recording into a finished file, with an index and
 * a duration. Nothing is encoded again and the input stays as it is. `output` is replaced once the copy is complete.
 */
export async function repair(input: string, output: string, options: ScanOptions = {}): Promise<Repair> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('repair', arguments, 3);
  checkScanOptions('repair', options);
  await using claimed = await claimTake(output, { inputs: [checkPath(input)], force: true });
  return await repairInto(input, claimed, options);
}
