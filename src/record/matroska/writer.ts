// Lays out a Matroska file as a run of bytes to append. Every prefix of that run is a file that plays.
// It never sees a frame's own bytes, nor where any of them go.
import type { Summed } from '../../core/crc32.js';
import { bigEndian, element, floatElement, Id, openElement, sealedElement, sizeBytes, textElement } from './ebml.js';
import { uintElement, UNKNOWN_SIZE, voidElement } from './ebml.js';
import { writeTags, type AlphaMode } from './tags.js';

/** A block whose bytes are at hand. Times are in ticks. */
export interface SideBlock {
  readonly track: number;
  readonly time: number;
  readonly data: Uint8Array;
}

/** A frame whose bytes the caller appends. */
export interface Frame extends Summed {
  readonly repeat?: boolean;
}

/** Bytes to write over those already at `position`. */
export interface Patch {
  readonly position: number;
  readonly bytes: Uint8Array;
}

export interface Layout {
  /** The content of the Tracks element. */
  readonly tracks: Uint8Array;
  readonly videoTrack: number;
  readonly tickNanoseconds: number;
  /** Undefined when the take does not say. */
  readonly alphaMode?: AlphaMode;
}

export const APP_NAME = 'pinlane';
const SEEK_HEAD_ROOM = 96;
const DURATION_ROOM = 11;
const KEY_FRAME = 0x80;
/** Matroska's flag for a frame that a player may leave out. It marks those that only repeat a resting picture. */
export const DISCARDABLE = 0x01;
/** A block further than this many ticks from a frame gets a cluster of its own, which keeps seeking exact. */
const CLUSTER_REACH = 1000;
/** Past this, every other cue goes, so that memory stays flat however long the take. */
const MAX_CUES = 2 ** 15;

function blockHeader(track: number, offset: number, flags: number): Buffer {
  const timing = Buffer.of(0, 0, flags);
  timing.writeInt16BE(offset);
  return Buffer.concat([sizeBytes(track), timing]);
}

/** A block that shares its cluster has a checksum of its own too, so that damage to one does not cost the others. */
function sealedBlock(track: number, offset: number, content: Uint8Array[], following?: Summed): Buffer {
  const block = openElement(Id.Block, [blockHeader(track, offset, 0), ...content], following?.bytes ?? 0);
  return sealedElement(Id.BlockGroup, [block], following);
}

function loneCluster({ track, time, data }: SideBlock, following?: Frame): Buffer {
  const header = blockHeader(track, 0, KEY_FRAME | (following?.repeat ? DISCARDABLE : 0));
  const block = openElement(Id.SimpleBlock, [header, data], following?.bytes ?? 0);
  return sealedElement(Id.Cluster, [uintElement(Id.Timestamp, time), block], following);
}

function sharedCluster(track: number, time: number, beside: readonly SideBlock[], frame: Frame): Buffer {
  const blocks = beside.map((block) => sealedBlock(block.track, block.time - time, [block.data]));
  return sealedElement(
    Id.Cluster,
    [uintElement(Id.Timestamp, time), ...blocks, sealedBlock(track, 0, [], frame)],
    frame,
  );
}

/** Of the same size with a duration and without. */
function info({ tickNanoseconds }: Layout, duration: number): Buffer {
  return sealedElement(Id.Info, [
    uintElement(Id.TimestampScale, tickNanoseconds),
    textElement(Id.MuxingApp, APP_NAME),
    textElement(Id.WritingApp, APP_NAME),
    duration > 0 ? floatElement(Id.Duration, duration) : voidElement(DURATION_ROOM),
  ]);
}

function cuePoint(track: number, { time, position }: { time: number; position: number }): Buffer {
  const place = [uintElement(Id.CueTrack, track), uintElement(Id.CueClusterPosition, position)];
  return element(Id.CuePoint, uintElement(Id.CueTime, time), element(Id.CueTrackPositions, ...place));
}

export class MatroskaWriter {
  /** The first bytes of the file. */
  readonly header: Buffer;
  /** The file's length once everything handed out so far is appended. */
  position: number;
  private readonly segmentAt: number;
  private readonly tracksAt: number;
  private cues: { time: number; position: number }[] = [];
  private framesPerCue = 1;
  private frames = 0;

  constructor(private readonly layout: Layout) {
    const versions = [uintElement(Id.DocTypeVersion, 4), uintElement(Id.DocTypeReadVersion, 2)];
    const opening = [element(Id.EBML, textElement(Id.DocType, 'matroska'), ...versions), bigEndian(Id.Segment)];
    const start = Buffer.concat([...opening, UNKNOWN_SIZE]);
    const beforeTracks = Buffer.concat([start, voidElement(SEEK_HEAD_ROOM), info(layout, 0)]);
    const tags = layout.alphaMode ? [writeTags(layout.alphaMode)] : [];
    this.header = Buffer.concat([beforeTracks, sealedElement(Id.Tracks, [layout.tracks]), ...tags]);
    this.segmentAt = start.length;
    this.tracksAt = beforeTracks.length;
    this.position = this.header.length;
  }

  /** What goes before a frame's own bytes. The frame comes last, so a whole frame always has its sound. */
  beforeFrame(time: number, frame: Frame, beside: readonly SideBlock[] = []): Buffer {
    // Only a block without a checksum of its own can be flagged as a repeat, so a repeat shares no cluster.
    const isNear = (block: SideBlock): boolean => !frame.repeat && Math.abs(block.time - time) <= CLUSTER_REACH;
    // A track's blocks must stay in order, so everything up to the last far one stands alone.
    const firstNear = beside.findLastIndex((block) => !isNear(block)) + 1;
    const alone = this.withoutFrame(beside.slice(0, firstNear));
    this.noteFrame(time);
    const track = this.layout.videoTrack;
    const cluster =
      firstNear < beside.length
        ? sharedCluster(track, time, beside.slice(firstNear), frame)
        : loneCluster({ track, time, data: new Uint8Array(0) }, frame);
    this.position += cluster.length + frame.bytes;
    return Buffer.concat([alone, cluster]);
  }

  withoutFrame(blocks: readonly SideBlock[]): Buffer {
    const bytes = Buffer.concat(blocks.map((block) => loneCluster(block)));
    this.position += bytes.length;
    return bytes;
  }

  /** The index to append to the first `end` bytes. Empty when they hold no frame. */
  index(end: number): Buffer {
    const kept = this.cues.filter(({ position }) => this.segmentAt + position < end);
    if (kept.length === 0) return Buffer.alloc(0);
    return sealedElement(
      Id.Cues,
      kept.map((cue) => cuePoint(this.layout.videoTrack, cue)),
    );
  }

  /** What marks a file as finished, given the `end` of its clusters. The size comes last, once the rest is true. */
  closingPatches(end: number, indexBytes: number, duration: number): Patch[] {
    const seek = (id: number, at: number): Buffer =>
      element(Id.Seek, element(Id.SeekID, bigEndian(id)), uintElement(Id.SeekPosition, at - this.segmentAt));
    const seeks = [seek(Id.Info, this.segmentAt + SEEK_HEAD_ROOM), seek(Id.Tracks, this.tracksAt)];
    if (indexBytes > 0) seeks.push(seek(Id.Cues, end));
    const seekHead = sealedElement(Id.SeekHead, seeks);
    const size = sizeBytes(end + indexBytes - this.segmentAt, UNKNOWN_SIZE.length);
    return [
      { position: this.segmentAt, bytes: Buffer.concat([seekHead, voidElement(SEEK_HEAD_ROOM - seekHead.length)]) },
      { position: this.segmentAt + SEEK_HEAD_ROOM, bytes: info(this.layout, duration) },
      { position: this.segmentAt - size.length, bytes: size },
    ];
  }

  private noteFrame(time: number): void {
    if (this.frames++ % this.framesPerCue !== 0) return;
    this.cues.push({ time, position: this.position - this.segmentAt });
    if (this.cues.length <= MAX_CUES) return;
    this.cues = this.cues.filter((_, index) => index % 2 === 0);
    this.framesPerCue *= 2;
  }
}
