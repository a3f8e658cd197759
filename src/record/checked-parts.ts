// Reads a whole take and says what is wrong with each part: by its checksums where it has them, and by decoding its frames.
import { crc32 } from 'node:zlib';
import type { FrameCheck, FrameChecker } from '../backend/frame-checker.js';
import { joinCrc } from '../core/crc32.js';
import { MiB } from '../core/size.js';
import { readBytes, type ByteSource } from '../formats/byte-source.js';
import { readParts, type Block, type Checksum, type Head, type Part } from './matroska/reader.js';

export interface CheckedBlock extends Block {
  /** Of a frame's bytes as they are now. */
  readonly crc?: number;
  readonly fault: string | undefined;
}

export type CheckedPart = CheckedBlock | (Exclude<Part, Block> & { readonly fault?: string });
export type Checker = Pick<FrameChecker, 'check' | 'depth'>;

type Found = Part & Partial<FrameCheck>;

const CHANGED = 'its checksum does not match';
/** Sound between two frames cannot hold up the checks for longer than this. */
const MAX_PARTS_AHEAD = 4096;

/** The parts in order, with each frame decoded. That is done a few frames ahead, on all cores. */
async function* decodedParts(source: ByteSource, head: Head, checker: Checker): AsyncGenerator<Found> {
  const ahead: { part: Part; check: Promise<FrameCheck> | undefined }[] = [];
  let frames = 0;
  async function settleFirst(): Promise<Found> {
    const { part, check } = ahead.shift()!;
    if (check) frames--;
    return { ...part, ...(await check) };
  }
  for await (const part of readParts(source, head)) {
    const isFrame = part.kind === 'block' && part.track === head.tracks.video.number;
    ahead.push({ part, check: isFrame ? checker.check(part) : undefined });
    if (isFrame) frames++;
    while (frames > checker.depth || ahead.length > MAX_PARTS_AHEAD) yield await settleFirst();
  }
  while (ahead.length > 0) yield await settleFirst();
}

/** Frames among `parts` are not read again: their CRCs are joined to that of the bytes around them. */
async function holds(source: ByteSource, { from, to, crc }: Checksum, parts: readonly Found[]): Promise<boolean> {
  if (to > source.size) return false;
  let [found, at] = [0, from];
  async function readTo(end: number): Promise<void> {
    for (; at < end; at = Math.min(end, at + MiB)) {
      found = crc32(await readBytes(source, at, Math.min(MiB, end - at)), found);
    }
  }
  for (const part of parts) {
    if (part.crc === undefined) continue;
    await readTo(part.position);
    found = joinCrc(found, { bytes: part.bytes, crc: part.crc });
    at += part.bytes;
  }
  await readTo(to);
  return at === to && found === crc;
}

/**
 * The blocks of one cluster that are not as they were written. `lastFault` is the last unreadable stretch before them,
 * and `next` the part that follows them.
 */
async function findChanged(
  source: ByteSource,
  head: Head,
  blocks: (Block & Found)[],
  lastFault?: Part,
  next?: Part,
): Promise<Block[]> {
  const { cluster } = blocks[0]!;
  if (!cluster) return head.isSealed ? blocks : [];
  const endsEarly = (next?.position ?? source.size) < cluster.to;
  if (!endsEarly && (await holds(source, cluster, blocks))) return [];
  // Another program's cluster holds many frames, and no checksum can speak for those before a cut.
  if (endsEarly && !head.isSealed) return [];
  const changed: Block[] = [];
  for (const block of blocks) if (!block.group || !(await holds(source, block.group, [block]))) changed.push(block);
  // When nothing else explains it, the change may be in the cluster's time, from which all of its blocks count.
  const isCutOff = endsEarly && blocks.every(({ track }) => track !== head.tracks.video.number);
  const startsLate = lastFault !== undefined && lastFault.position > cluster.from;
  return changed.length > 0 || isCutOff || startsLate ? changed : blocks;
}

export async function* checkedParts(source: ByteSource, head: Head, checker: Checker): AsyncGenerator<CheckedPart> {
  const waiting: (Block & Found)[] = [];
  let lastFault: Part | undefined;
  async function settleCluster(next?: Part): Promise<CheckedBlock[]> {
    const blocks = waiting.splice(0);
    const changed = new Set(blocks.length > 0 ? await findChanged(source, head, blocks, lastFault, next) : []);
    return blocks.map((block) => ({ ...block, fault: block.fault ?? (changed.has(block) ? CHANGED : undefined) }));
  }
  for await (const part of decodedParts(source, head, checker)) {
    if (part.kind !== 'block' || !part.cluster || part.cluster !== waiting[0]?.cluster)
      yield* await settleCluster(part);
    if (part.kind === 'unreadable') lastFault = part;
    if (part.kind === 'block') waiting.push(part);
    else if (part.kind !== 'index') yield part;
    else
      yield (part.checksum ? await holds(source, part.checksum, []) : !head.isSealed)
        ? part
        : { ...part, fault: CHANGED };
  }
  yield* await settleCluster();
}
