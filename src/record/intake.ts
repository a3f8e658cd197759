import { MAX_ENCODINGS, type EncoderPlan, type Encoding, type FrameEncoder } from '../backend/frame-encoder.js';
import type { Picture } from '../backend/utvideo.js';
import type { Summed } from '../core/crc32.js';
import { traceClock, tracer, type AtLine } from '../core/trace.js';
import type { Engine } from '../device/engine.js';
import { hostEnd } from '../transfer/port.js';
import { transfer } from '../transfer/transfer.js';
import { FrameRing, type Extent } from './frame-ring.js';
import type { Settings } from './options.js';
import type { WaitingFrame } from './outflow.js';
import { extentBytes, pictureOffset, tooSmallBuffer, type Rings } from './rings.js';
import { pictureAt, type Incoming } from './source.js';
import type { Textures } from './textures.js';

/** Stands between a download and its end, which is how the benchmark makes the link slower than it is. */
export type LinkModel = (bytes: number, download: Promise<unknown>) => Promise<unknown>;

export interface IntakeParts {
  readonly engine: Engine;
  readonly settings: Settings;
  readonly plan: EncoderPlan;
  readonly encoder: FrameEncoder;
  readonly rings: Rings;
  readonly textures: Textures;
  readonly link: LinkModel;
}

/** Enough to keep an encoder busy. A caller that can wait gains nothing from more, and its frames would be saved later. */
const ENCODINGS_WHEN_WAITING = 4;

/** Gives each frame room in device memory, copies it there and has it encoded. */
export class Intake {
  readonly ring: FrameRing;
  /** The frames that are not encoded yet, oldest first, each with its encoding once that has begun. */
  private readonly unencoded = new Map<Extent, Encoding | undefined>();

  constructor(
    private readonly parts: IntakeParts,
    private readonly onRoom: () => void,
  ) {
    this.ring = new FrameRing(parts.rings.bufferBytes);
  }

  /** The room that a frame needs. Throws when even an empty buffer has less. */
  roomFor({ bytes }: Incoming): number {
    const room = extentBytes(this.parts.settings.format, this.parts.plan, bytes);
    if (room > this.ring.bytes) throw tooSmallBuffer(this.ring.bytes, room);
    return room;
  }

  findRoom(bytes: number): Extent | undefined {
    // A render loop may leave the event loop no time to notice that the last frame is encoded.
    for (const [extent, encoding] of this.unencoded) {
      const encodedBytes = encoding?.peek?.();
      if (encodedBytes === undefined) break;
      this.ring.shrink(extent, encodedBytes);
    }
    const limit = this.parts.settings.whenFull === 'wait' ? ENCODINGS_WHEN_WAITING : MAX_ENCODINGS;
    const extent = this.unencoded.size < limit ? this.ring.take(bytes) : undefined;
    if (extent) this.unencoded.set(extent, undefined);
    return extent;
  }

  /** The source is free again once `copied` settles. If that fails, or this throws, only this one frame is lost. */
  admit(
    incoming: () => Incoming,
    extent: Extent,
    atLine: AtLine,
  ): { frame: WaitingFrame; copied: Promise<unknown> | undefined } {
    const { settings, plan, rings, textures, link } = this.parts;
    const target = rings.at(extent.start + pictureOffset(settings.format, plan));
    const fetch = (offset: number, piece: Uint8Array): Promise<unknown> => {
      const copy = { target: hostEnd(piece), source: rings.at(extent.start + offset), bytes: piece.length };
      return link(
        piece.length,
        atLine(() => transfer(copy, 'auto')),
      );
    };
    try {
      const { from, layout, bytes } = incoming();
      const copied = atLine(() =>
        typeof from === 'number' ? textures.copy(from, target) : transfer({ target, source: from, bytes }, 'auto'),
      );
      const picture = pictureAt(target.address, settings.format, layout);
      const encode = (): Promise<Summed> => atLine(() => this.encode(picture, extent));
      const encoded = copied ? copied.then(encode, () => undefined) : encode();
      return { frame: { encoded, fetch, release: () => this.release(extent) }, copied };
    } catch (error) {
      this.release(extent);
      throw error;
    }
  }

  private async encode(picture: Picture, extent: Extent): Promise<Summed> {
    const startedAt = traceClock();
    const encoding = this.parts.encoder.encode(picture, this.parts.rings.at(extent.start).address);
    if (tracer) this.trace(encoding, startedAt);
    this.unencoded.set(extent, encoding);
    const frame = await encoding.done;
    this.unencoded.delete(extent);
    this.ring.shrink(extent, frame.bytes);
    this.onRoom();
    return frame;
  }

  private trace({ timing }: Encoding, startedAt: number): void {
    const { engine, settings } = this.parts;
    const bytes = 4 * settings.format.width * settings.format.height;
    const stream = engine.port.gpu ? 'compute' : 'encode threads';
    engine.trace({ kind: 'kernel', call: 'encode', startedAt, bytes, stream, timing });
  }

  private release(extent: Extent): void {
    this.unencoded.delete(extent);
    this.ring.free(extent);
    this.onRoom();
  }
}
