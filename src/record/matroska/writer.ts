// Lays out a Matroska file as a run of bytes to append. Every prefix of that run is a file that plays.
// It never sees a frame's own bytes, nor where any of them go.
import { bigEndian, element, floatElement, Id, openElement, sizeBytes, textElement } from './ebml.js';
import { uintElement, UNKNOWN_SIZE, voidElement } from './ebml.js';
import { writeAlphaMode, type AlphaMode } from './tags.js';

/** A block whose bytes are at hand. Times are in ticks. */
export interface SideBlock {
  readonly track: number;
  readonly time: number;
  readonly data: Uint8Array;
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

const SEEK_HEAD_ROOM = 96;
const DURATION_ROOM = 11;
const KEY_FRAME = 0x80;
/** Matroska's flag for a frame that a player may leave out. It marks those that only repeat a resting picture. */
export const DISCARDABLE = 0x01;
/** A block further than this many ticks from a frame gets a cluster of its own, which keeps seeking exact. */
const CLUSTER_REACH = 1000;
/** Past this, every other cue goes, so that memory stays flat however long the take. */
const MAX_CUES = 2 ** 15;

function openBlock(track: number, offset: number, content: Uint8Array[], following: number, repeat = false): Buffer {
  const timing = Buffer.of(0, 0, KEY_FRAME | (repeat ? DISCARDABLE : 0));
  timing.writeInt16BE(offset);
  return openElement(Id.SimpleBlock, [sizeBytes(track), timing, ...content], following);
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
    const info = element(
      Id.Info,
      uintElement(Id.TimestampScale, layout.tickNanoseconds),
      textElement(Id.MuxingApp, 'pinlane'),
      textElement(Id.WritingApp, 'pinlane'),
      voidElement(DURATION_ROOM),
    );
    const tags = layout.alphaMode ? [element(Id.Tags, writeAlphaMode(layout.alphaMode))] : [];
    this.header = Buffer.concat([start, voidElement(SEEK_HEAD_ROOM), info, element(Id.Tracks, layout.tracks), ...tags]);
    this.segmentAt = start.length;
    this.tracksAt = start.length + SEEK_HEAD_ROOM + info.length;
    this.position = this.header.length;
  }

  /** What goes before a frame's own bytes. The frame comes last, so a whole frame always has its sound. */
  beforeFrame(time: number, frameBytes: number, beside: readonly SideBlock[] = [], repeat = false): Buffer {
    const isNear = (block: SideBlock): boolean => Math.abs(block.time - time) <= CLUSTER_REACH;
    // A track's blocks must stay in order, so everything up to the last far one stands alone.
    const firstNear = beside.findLastIndex((block) => !isNear(block)) + 1;
    const alone = this.withoutFrame(beside.slice(0, firstNear));
    this.noteFrame(time);
    const near = beside.slice(firstNear).map((block) => openBlock(block.track, block.time - time, [block.data], 0));
    const frame = openBlock(this.layout.videoTrack, 0, [], frameBytes, repeat);
    const cluster = openElement(Id.Cluster, [uintElement(Id.Timestamp, time), ...near, frame], frameBytes);
    this.position += cluster.length + frameBytes;
    return Buffer.concat([alone, cluster]);
  }

  withoutFrame(blocks: readonly SideBlock[]): Buffer {
    const bytes = Buffer.concat(
      blocks.map(({ track, time, data }) =>
        element(Id.Cluster, uintElement(Id.Timestamp, time), openBlock(track, 0, [data], 0)),
      ),
    );
    this.position += bytes.length;
    return bytes;
  }

  /** The index to append to the first `end` bytes. Empty when they hold no frame. */
  index(end: number): Buffer {
    const kept = this.cues.filter(({ position }) => this.segmentAt + position < end);
    if (kept.length === 0) return Buffer.alloc(0);
    return element(Id.Cues, Buffer.concat(kept.map((cue) => cuePoint(this.layout.videoTrack, cue))));
  }

  /** What marks a file as finished, given the `end` of its clusters. The size comes last, once the rest is true. */
  closingPatches(end: number, indexBytes: number, duration: number): Patch[] {
    const seek = (id: number, at: number): Buffer =>
      element(Id.Seek, element(Id.SeekID, bigEndian(id)), uintElement(Id.SeekPosition, at - this.segmentAt));
    const seeks = [seek(Id.Info, this.segmentAt + SEEK_HEAD_ROOM), seek(Id.Tracks, this.tracksAt)];
    if (indexBytes > 0) seeks.push(seek(Id.Cues, end));
    const seekHead = element(Id.SeekHead, ...seeks);
    const size = sizeBytes(end + indexBytes - this.segmentAt, UNKNOWN_SIZE.length);
    return [
      { position: this.segmentAt, bytes: Buffer.concat([seekHead, voidElement(SEEK_HEAD_ROOM - seekHead.length)]) },
      ...(duration > 0
        ? [{ position: this.tracksAt - DURATION_ROOM, bytes: floatElement(Id.Duration, duration) }]
        : []),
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
