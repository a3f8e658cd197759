// Walks a Matroska file from front to back without reading its blocks' content. The file may stop at any byte.
import { MiB } from '../../core/size.js';
import { readBytes, type ByteSource } from '../../formats/byte-source.js';
import { badFile, unsupportedContent } from '../../formats/file-errors.js';
import { bigEndian, childValue, Id, MAX_HEADER_BYTES, readHeader, readText, readUint, type Header } from './ebml.js';
import { readAlphaMode } from './tags.js';
import { readTracks, type Tracks } from './tracks.js';
import { DISCARDABLE, type Layout } from './writer.js';

export interface Head {
  readonly layout: Layout;
  readonly tracks: Tracks;
  /** Where the walk over the blocks starts. */
  readonly bodyAt: number;
  /** The length that the file claims; Infinity when it was never closed. */
  readonly claimedSize: number;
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
}

/** `cut` is an element that the end of the file interrupts. */
export type Part = Block | (Range & { readonly kind: 'index' | 'cut' | 'unreadable' });

const MAX_HEAD_ELEMENT_BYTES = 16 * MiB;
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
  let position = 0;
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
  }
  const content = found.get(Id.Tracks);
  const tickNanoseconds = childValue(found.get(Id.Info), Id.TimestampScale, readUint) ?? 1e6;
  const isMatroska = ['matroska', 'webm'].includes(childValue(found.get(Id.EBML), Id.DocType, readText) ?? '');
  if (!content || !found.has(Id.Info) || !isMatroska || !Number.isSafeInteger(tickNanoseconds) || !tickNanoseconds) {
    throw badFile(source.name, 'it ends or is damaged within its header, without which no frame can be read.');
  }
  const tracks = readTracks(content, source.name);
  const alphaMode = readAlphaMode(found.get(Id.Tags));
  const layout = { tracks: content, videoTrack: tracks.video.number, tickNanoseconds, alphaMode };
  return { layout, tracks, bodyAt: position, claimedSize };
}

/** The next place that looks like the start of a cluster, or the end of the file. */
async function findCluster(source: ByteSource, from: number): Promise<number> {
  const mark = bigEndian(Id.Cluster);
  for (let position = from; position < source.size; position += MiB) {
    const bytes = await readUpTo(source, position, MiB + MAX_HEADER_BYTES);
    for (let at = bytes.indexOf(mark); at >= 0 && at < MiB; at = bytes.indexOf(mark, at + 1)) {
      const header = readHeader(bytes.subarray(at));
      const firstChild = typeof header === 'string' ? undefined : bytes[at + header.headerBytes];
      if (firstChild === Id.Timestamp || firstChild === Id.CRC32) return position + at;
    }
  }
  return source.size;
}

/** What the walk knows of the cluster that it is in. */
interface Cluster {
  end: number;
  time?: number;
}

function isBlock(id: number): boolean {
  return id === Id.SimpleBlock || id === Id.Block;
}

function makesSense({ id, size }: Header, content: number, cluster: Cluster): boolean {
  if (id === Id.Timestamp) return size <= 8 && content + size <= cluster.end;
  if (isBlock(id)) return cluster.time !== undefined && size >= BLOCK_HEADER_BYTES && content + size <= cluster.end;
  return ENTERED.has(id) || SKIPPED.has(id) || id === Id.Cues;
}

/** Yields each whole block, and each stretch that is not what it should be; after one, it looks for the next cluster. */
export async function* readParts(source: ByteSource, head: Head): AsyncGenerator<Part> {
  let cluster: Cluster = { end: 0 };
  for (let position = head.bodyAt; position < source.size;) {
    const bytes = await readUpTo(source, position, MAX_HEADER_BYTES + 8);
    const header = readHeader(bytes);
    let fault: 'cut' | 'unreadable' = header === 'short' ? 'cut' : 'unreadable';
    if (typeof header !== 'string' && makesSense(header, position + header.headerBytes, cluster)) {
      const { id, headerBytes, size } = header;
      const content = position + headerBytes;
      if (id === Id.Cluster) cluster = { end: content + size };
      if (ENTERED.has(id)) {
        position = content;
        continue;
      }
      const start = bytes.subarray(headerBytes, headerBytes + size);
      if (content + size > source.size) {
        fault = 'cut';
      } else if (!isBlock(id) || head.tracks.numbers.includes(start[0]! - 0x80)) {
        if (id === Id.Timestamp) cluster.time = readUint(start);
        if (id === Id.Cues) yield { kind: 'index', position: content, bytes: size };
        if (isBlock(id)) yield readBlock(source.name, start, { position: content, bytes: size }, cluster.time!);
        position = content + size;
        continue;
      }
    }
    const next = await findCluster(source, position + 1);
    yield { kind: next < source.size ? 'unreadable' : fault, position, bytes: next - position };
    position = next;
  }
}

function readBlock(name: string, start: Buffer, { position, bytes }: Range, clusterTime: number): Block {
  if (start[3]! & LACING) {
    throw unsupportedContent(name, 'laced blocks', 'Rewrite it first with: ffmpeg -i IN.mkv -c copy OUT.mkv');
  }
  return {
    kind: 'block',
    track: start[0]! - 0x80,
    time: Math.max(0, clusterTime + start.readInt16BE(1)),
    repeat: (start[3]! & DISCARDABLE) !== 0,
    position: position + BLOCK_HEADER_BYTES,
    bytes: bytes - BLOCK_HEADER_BYTES,
  };
}
