// Walks a Matroska file from front to back without reading its blocks' content. The file may stop at any byte.
import { MiB } from '../../core/size.js';
import { readBytes, type ByteSource } from '../../formats/byte-source.js';
import { badFile, unsupportedContent } from '../../formats/file-errors.js';
import { bigEndian, childValue, CRC_ELEMENT_BYTES, failsCrc, Id, leadingCrc, MAX_HEADER_BYTES } from './ebml.js';
import { readFloat, readHeader, readText, readUint, textElement, type Header } from './ebml.js';
import { readAlphaMode, recogniseChangedTags } from './tags.js';
import { readTracks, type Tracks } from './tracks.js';
import { APP_NAME, DISCARDABLE, type Layout } from './writer.js';

export interface Head {
  readonly layout: Layout;
  readonly tracks: Tracks;
  /** Where the walk over the blocks starts. */
  readonly bodyAt: number;
  /** The length that the file claims; Infinity when it was never closed. */
  readonly claimedSize: number;
  /** The length that it states, in ticks. */
  readonly duration: number | undefined;
  /** Whether pinlane wrote it with checksums. Every byte of such a take is accounted for. */
  readonly isSealed: boolean;
  /** Whether what it says of its times, tracks and alpha has changed. */
  readonly isChanged: boolean;
}

/** The CRC-32 that the file states for a range of itself. */
export interface Checksum {
  readonly from: number;
  readonly to: number;
  readonly crc: number;
}

interface Range {
  readonly position: number;
  readonly bytes: number;
}

/** Its range is that of its content. */
export interface Block extends Range {
  readonly kind: 'block';
  readonly track: number;
  readonly time: number;
  /** A copy of the frame before it, which makes players hold a resting picture. */
  readonly repeat: boolean;
  /** That of its cluster, which all the blocks in it share, and that of the block alone. */
  readonly cluster: Checksum | undefined;
  readonly group: Checksum | undefined;
}

/** `cut` is an element that the end of the file interrupts. */
export type Part = Block | (Range & { readonly kind: 'index' | 'cut' | 'unreadable'; readonly checksum?: Checksum });

const MAX_HEAD_ELEMENT_BYTES = 16 * MiB;
const OWN_TAGS_ROOM = 64;
const BLOCK_HEADER_BYTES = 4;
const LACING = 0x06;
const ENTERED = new Set<number>([Id.Cluster, Id.BlockGroup]);
const SKIPPED = new Set<number>([
  ...[Id.Void, Id.CRC32, Id.SeekHead, Id.Tags, Id.Chapters, Id.Attachments],
  ...[Id.Position, Id.PrevSize, Id.BlockDuration, Id.ReferenceBlock, Id.DiscardPadding],
]);

function readUpTo(source: ByteSource, position: number, bytes: number): Promise<Buffer> {
  return readBytes(source, position, Math.min(bytes, source.size - position));
}

export async function readHead(source: ByteSource): Promise<Head> {
  if (readUint(await readUpTo(source, 0, 4)) !== Id.EBML) {
    throw badFile(source.name, 'it is not a Matroska file. Give a .mkv file that pinlane recorded.');
  }
  const found = new Map<number, Buffer>();
  let claimedSize = Infinity;
  let [position, tracksEnd] = [0, 0];
  for (;;) {
    const header = readHeader(await readUpTo(source, position, MAX_HEADER_BYTES));
    if (typeof header === 'string' || header.id === Id.Cluster) break;
    if (found.has(Id.Info) && found.has(Id.Tracks) && header.id !== Id.Tags) break;
    if (header.id !== Id.Segment && position + header.headerBytes + header.size > source.size) break;
    position += header.headerBytes;
    if (header.id === Id.Segment) {
      claimedSize = position + header.size;
      continue;
    }
    const wanted = ([Id.EBML, Id.Info, Id.Tracks, Id.Tags] as number[]).includes(header.id);
    if (wanted && header.size <= MAX_HEAD_ELEMENT_BYTES)
      found.set(header.id, await readUpTo(source, position, header.size));
    position += header.size;
    if (header.id === Id.Tracks) tracksEnd = position;
  }
  const content = found.get(Id.Tracks);
  const tickNanoseconds = childValue(found.get(Id.Info), Id.TimestampScale, readUint) ?? 1e6;
  const isMatroska = ['matroska', 'webm'].includes(childValue(found.get(Id.EBML), Id.DocType, readText) ?? '');
  if (!content || !found.has(Id.Info) || !isMatroska || !Number.isSafeInteger(tickNanoseconds) || !tickNanoseconds) {
    throw badFile(source.name, 'it ends or is damaged within its header, without which no frame can be read.');
  }
  const tracks = readTracks(content, source.name);
  const info = found.get(Id.Info)!;
  const entries = content.subarray(leadingCrc(content) === undefined ? 0 : CRC_ELEMENT_BYTES);
  // Each is said twice, so that no one changed byte can hide it.
  const isOurs = [Id.MuxingApp, Id.WritingApp].some((id) => info.includes(textElement(id, APP_NAME)));
  const isSealed = isOurs && [info, content].some((part) => leadingCrc(part) !== undefined);
  const changedTags = isSealed ? recogniseChangedTags(await readUpTo(source, tracksEnd, OWN_TAGS_ROOM)) : undefined;
  const alphaMode = changedTags?.alphaMode ?? readAlphaMode(found.get(Id.Tags));
  const layout = { tracks: entries, videoTrack: tracks.video.number, tickNanoseconds, alphaMode };
  return {
    layout,
    tracks,
    bodyAt: changedTags ? tracksEnd + changedTags.bytes : position,
    claimedSize,
    duration: childValue(info, Id.Duration, readFloat),
    isSealed,
    isChanged: changedTags !== undefined || [...found.values()].some(failsCrc),
  };
}

/** The first place before `to` that has this ID, a size and content that `fits`; or else `to`. */
async function findElement(
  source: ByteSource,
  id: number,
  from: number,
  to: number,
  fits: (start: Buffer) => boolean,
): Promise<number> {
  const mark = bigEndian(id);
  for (let position = from; position < to; position += MiB) {
    const length = Math.min(MiB, to - position);
    const bytes = await readUpTo(source, position, length + MAX_HEADER_BYTES + 8);
    for (let at = bytes.indexOf(mark); at >= 0 && at < length; at = bytes.indexOf(mark, at + 1)) {
      const header = readHeader(bytes.subarray(at));
      if (typeof header !== 'string' && fits(bytes.subarray(at + header.headerBytes))) return position + at;
    }
  }
  return to;
}

const startsCluster = (start: Buffer): boolean => start[0] === Id.Timestamp || start[0] === Id.CRC32;
const startsSealedBlock = (start: Buffer): boolean =>
  leadingCrc(start) !== undefined && start[CRC_ELEMENT_BYTES] === Id.Block;

/** Where to go on after damage: at a block of this cluster that can vouch for itself, the next cluster, or the end. */
async function findResumption(source: ByteSource, from: number, cluster: Cluster): Promise<number> {
  const next = await findElement(source, Id.Cluster, from, source.size, startsCluster);
  // Damage before the first block may have reached the time from which they all count.
  if (!cluster.checksum || !cluster.hasBlock) return next;
  const end = Math.min(next, cluster.end);
  const group = await findElement(source, Id.BlockGroup, from, end, startsSealedBlock);
  return group < end ? group : next;
}

/** What the walk knows of the cluster that it is in. */
interface Cluster {
  end: number;
  time?: number;
  checksum?: Checksum;
  /** That of the group which the next block is in. */
  group?: Checksum;
  hasBlock?: boolean;
}

function isBlock(id: number): boolean {
  return id === Id.SimpleBlock || id === Id.Block;
}

function makesSense({ id, size }: Header, content: number, cluster: Cluster, isSealed: boolean): boolean {
  if (id === Id.Timestamp) return cluster.time === undefined && size <= 8 && content + size <= cluster.end;
  if (isBlock(id)) return cluster.time !== undefined && size >= BLOCK_HEADER_BYTES && content + size <= cluster.end;
  return ENTERED.has(id) || (SKIPPED.has(id) && !isSealed) || id === Id.Cues;
}

/** Of an element whose content begins with `start`, at `content`. */
function checksumOf(start: Buffer, content: number, size: number): Checksum | undefined {
  const crc = Number.isFinite(size) ? leadingCrc(start) : undefined;
  return crc === undefined ? undefined : { from: content + CRC_ELEMENT_BYTES, to: content + size, crc };
}

/** Yields each whole block, and each stretch that is not what it should be. */
export async function* readParts(source: ByteSource, head: Head): AsyncGenerator<Part> {
  let cluster: Cluster = { end: 0 };
  for (let position = head.bodyAt; position < source.size;) {
    const bytes = await readUpTo(source, position, MAX_HEADER_BYTES + 8);
    const header = readHeader(bytes);
    const isCutCrc = bytes[0] === Id.CRC32 && bytes.length < CRC_ELEMENT_BYTES;
    let fault: 'cut' | 'unreadable' = header === 'short' || isCutCrc ? 'cut' : 'unreadable';
    if (typeof header !== 'string' && makesSense(header, position + header.headerBytes, cluster, head.isSealed)) {
      const { id, headerBytes, size } = header;
      const content = position + headerBytes;
      const start = bytes.subarray(headerBytes, headerBytes + size);
      const checksum = checksumOf(start, content, size);
      if (id === Id.Cluster) cluster = { end: content + size, checksum };
      if (id === Id.BlockGroup) cluster.group = checksum;
      if (ENTERED.has(id)) {
        position = checksum?.from ?? content;
        continue;
      }
      if (content + size > source.size) {
        fault = 'cut';
      } else if (!isBlock(id) || head.tracks.numbers.includes(start[0]! - 0x80)) {
        if (id === Id.Timestamp) cluster.time = readUint(start);
        if (id === Id.Cues) yield { kind: 'index', position, bytes: headerBytes + size, checksum };
        if (isBlock(id)) {
          // In a sealed take that flag can only be damage, which its checksum will show.
          if (start[3]! & LACING && !head.isSealed) {
            throw unsupportedContent(
              source.name,
              'laced blocks',
              'Rewrite it first with: ffmpeg -i IN.mkv -c copy OUT.mkv',
            );
          }
          yield readBlock(start, { position: content, bytes: size }, cluster);
          [cluster.group, cluster.hasBlock] = [undefined, true];
        }
        position = content + size;
        continue;
      }
    }
    const next = await findResumption(source, position + 1, cluster);
    yield { kind: next < source.size ? 'unreadable' : fault, position, bytes: next - position };
    position = next;
  }
}

function readBlock(start: Buffer, { position, bytes }: Range, cluster: Cluster): Block {
  return {
    kind: 'block',
    track: start[0]! - 0x80,
    time: Math.max(0, cluster.time! + start.readInt16BE(1)),
    repeat: (start[3]! & DISCARDABLE) !== 0,
    cluster: cluster.checksum,
    group: cluster.group,
    position: position + BLOCK_HEADER_BYTES,
    bytes: bytes - BLOCK_HEADER_BYTES,
  };
}
