import { dirname } from 'node:path';
import { checkOptions } from '../core/arguments.js';
import { MiB } from '../core/size.js';
import { readBytes } from '../formats/byte-source.js';
import { badFile } from '../formats/file-errors.js';
import { checkPath, OpenFile } from '../formats/open-file.js';
import { findOutputTarget } from '../formats/output-path.js';
import { createTemporary, discardTemporary, publishTemporary } from '../formats/temporary-file.js';
import { Contents, type RecordingInfo } from './contents.js';
import { FrameChecker } from './frame-check.js';
import { readHead, readParts, type Block, type Head } from './matroska/reader.js';
import { MatroskaWriter, type SideBlock } from './matroska/writer.js';
import { checkReplaceable } from '../formats/output-path.js';
import type { ScanOptions } from './verify.js';

export interface Repair extends RecordingInfo {
  /** The size of the new file. */
  bytes: number;
  /** What was left out: the frame at which the input stops, and anything unreadable. */
  lostBytes: number;
}

/** Sound waits for the next frame's cluster, up to this much. */
const MAX_WAITING_BYTES = 16 * MiB;

/**
 * The blocks worth keeping, and the size of each stretch that is not. After a power cut the last frame can have its
 * full length and yet end in zeros, so one that comes before such a stretch or the end is decoded first.
 */
async function* usableBlocks(file: OpenFile, head: Head): AsyncGenerator<Block | number> {
  const { number, format } = head.tracks.video;
  const checker = new FrameChecker(file.path, format, 1);
  const checked = async (block: Block): Promise<Block | number> =>
    block.track === number && (await checker.findFault(block)) !== undefined ? block.bytes : block;
  let last: Block | undefined;
  try {
    for await (const part of readParts(file, head)) {
      if (last) yield part.kind === 'block' ? last : await checked(last);
      last = part.kind === 'block' ? part : undefined;
      if (part.kind === 'cut' || part.kind === 'unreadable') yield part.bytes;
    }
    if (last) yield await checked(last);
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

  await append(writer.header);
  for await (const block of usableBlocks(from, head)) {
    if (typeof block === 'number') {
      lostBytes += block;
      continue;
    }
    const end = block.position + block.bytes;
    contents.add(block);
    if (contents.isFrame(block)) {
      await append(writer.beforeFrame(block.time, block.bytes, waiting.splice(0)));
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
  return { ...contents.describe(), bytes: to.size, lostBytes };
}

/**
 * Copies the whole frames and the sound of a cut recording into a finished file, with an index and a duration.
 * Nothing is encoded again and the input stays as it is. `output` is replaced only once the copy is complete.
 */
export async function repair(input: string, output: string, options: ScanOptions = {}): Promise<Repair> {
  checkOptions('repair', options, ['onProgress', 'signal']);
  await checkReplaceable(output, { inputs: [checkPath(input)], force: true });
  const target = await findOutputTarget(output);
  const from = await OpenFile.forReading(input, options.signal);
  let to: OpenFile | undefined;
  try {
    to = await createTemporary(dirname(target.path), output);
    const result = await rewrite(from, to, options);
    await publishTemporary(to, target.path);
    return result;
  } catch (error) {
    if (to) await discardTemporary(to);
    throw error;
  } finally {
    await from.close();
  }
}
