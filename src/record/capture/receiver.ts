// Answers the shim's messages, and puts its frames on the reel.
import type { MemoryImporter } from '../../backend/memory-importer.js';
import type { Mailbox } from '../../backend/sharing.js';
import { hasCode } from '../../core/errors.js';
import type { Device } from '../../device/device.js';
import type { Presenter } from './listener.js';
import { Flag, Kind, monotonicSeconds, type Message } from './protocol.js';
import type { Reel } from './reel.js';
import { createSharedRing, importGpuRing, type Ring } from './ring.js';

/** `interop` keeps a program's frames on the GPU; `readback` takes them through shared memory. */
export type CapturePath = 'interop' | 'readback';

/** What takes in a ring on the GPU. */
export interface GpuInlet {
  readonly importer: MemoryImporter;
  readonly mailbox: Mailbox;
}

/** A frame that is this late was lost with its GL context. */
const PATIENCE_SECONDS = 60;

export class Receiver {
  dropped = 0;
  /** Why frames were read back, once any have been. */
  readbackReason: string | undefined;
  /** The last thing that the shim could not record. */
  lastNote: string | undefined;
  private ring: Ring | undefined;
  /** The slot of the reel's picture, which the shim gets back when the next has come. */
  private keptSlot: number | undefined;
  private importFault: string | undefined;
  private waitingSince: number | undefined;

  constructor(
    private readonly reel: Reel,
    private readonly device: Device,
    private readonly inlet: GpuInlet | undefined,
    private readonly warn: (message: string) => void,
  ) {}

  /** Whether the message is of a frame that the program's GPU has yet to finish. */
  async mustWaitFor(presenter: Presenter, message: Message): Promise<boolean> {
    const due = message.kind === Kind.frame && !presenter.gone && (await this.ring?.holds(message)) === false;
    this.waitingSince = due ? (this.waitingSince ?? monotonicSeconds()) : undefined;
    return due && monotonicSeconds() - this.waitingSince! < PATIENCE_SECONDS;
  }

  async receive(presenter: Presenter, message: Message): Promise<void> {
    this.dropped += message.dropped;
    if (message.kind === Kind.frame) await this.addFrame(presenter, message);
    if (message.kind === Kind.ring && !presenter.gone) await this.openRing(presenter, message);
    if (message.kind === Kind.note) this.note(message);
    if (message.kind === Kind.skip) this.reel.time.skip(message.slot);
    if (message.kind === Kind.retire) {
      this.closeRing();
      presenter.reply({ kind: Kind.accept });
    }
  }

  note({ text }: Message): void {
    this.warn((this.lastNote = `${text}.`));
  }

  closeRing(): void {
    this.reel.picture = this.keptSlot = undefined;
    this.ring?.close();
    this.ring = undefined;
  }

  private async addFrame(presenter: Presenter, message: Message): Promise<void> {
    const { slot, seconds } = message;
    const frame = this.ring?.frames[slot];
    this.waitingSince = undefined;
    const isOutdone = (next: Message): boolean => next.kind === Kind.frame && next.end > message.end;
    let freed: number | undefined = slot;
    if (!frame || !(await this.ring!.holds(message))) this.dropped++;
    else if (this.reel.frames > 0 || !presenter.inbox.some(isOutdone)) {
      await this.reel.add(frame, seconds);
      [freed, this.keptSlot] = [this.keptSlot, slot];
    }
    if (freed !== undefined) presenter.reply({ kind: Kind.free, slot: freed });
  }

  private async openRing(presenter: Presenter, message: Message): Promise<void> {
    const { flags, seconds } = message;
    this.closeRing();
    await this.reel.fit(message, seconds);
    if (!(flags & Flag.hasAlpha)) {
      this.warn('The picture has no alpha, and is recorded opaque. For alpha, have the program ask for 8 bits of it.');
    }
    if (flags & Flag.isDeep) this.warn('The picture has more than 8 bits a channel, and is recorded with 8.');
    this.ring = flags & Flag.onGpu ? await this.importRing(message) : this.shareRing(message);
    presenter.reply(this.ring ? { kind: Kind.accept, text: this.ring.path } : { kind: Kind.refuse });
  }

  private async importRing(offer: Message): Promise<Ring | undefined> {
    using received = this.inlet?.mailbox.take(offer.text);
    if (!received) return undefined;
    try {
      return await importGpuRing(offer, received.handle, this.device, this.inlet!.importer);
    } catch (error) {
      if (!hasCode(error, 'DRIVER', 'OUT_OF_MEMORY', 'INVALID_ARGUMENT')) throw error;
      this.importFault = error.message.split('. ', 1)[0];
      return undefined;
    }
  }

  private shareRing(request: Message): Ring {
    this.readbackReason = this.importFault ? `${request.text}: ${this.importFault}` : request.text;
    if (this.inlet) this.warn(`Frames go through the host, which is slower, because ${this.readbackReason}.`);
    return createSharedRing(request);
  }
}
