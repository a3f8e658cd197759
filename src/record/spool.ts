import { toError } from '../core/errors.js';
import { MiB, roundDown } from '../core/size.js';
import { BLOCK_BYTES } from '../formats/direct-file.js';
import { Changes } from './changes.js';
import { DIRECT_FROM, type Sink } from './sink.js';

const LARGEST_PIECE = 16 * MiB;

/**
 * The pinned ring. It holds the next bytes of the file exactly as they will lie there, at the same place in a page, so
 * the link can put a frame behind its header and the disk can take it from there with no copy in between.
 */
export class Spool {
  /** Positions in the file: `written <= landed <= reserved`. */
  written = 0;
  private landed = 0;
  private reserved = 0;
  /** Why no more can be added. */
  failure: Error | undefined;
  /** Resolves when all that was added has come or failed. */
  landing: Promise<void> = Promise.resolve();
  private writing: Promise<void> | undefined;
  private readonly changes = new Changes();

  /** `ring` is page-aligned, and a whole number of pages. */
  constructor(
    private readonly ring: Uint8Array,
    private readonly sink: Sink,
    private readonly onChange: () => void,
  ) {}

  /**
   * Adds `bytes`, which `fill` supplies piece by piece as room comes free. It resolves once the last piece is asked
   * for, so that the next can follow at once; `landing` then tells when they have come.
   */
  async add(bytes: number, fill: (offset: number, piece: Uint8Array) => Promise<unknown> | undefined): Promise<void> {
    const { length } = this.ring;
    for (let offset = 0; offset < bytes;) {
      const at = this.reserved % length;
      const size = Math.min(bytes - offset, length - at, length / 4, LARGEST_PIECE);
      await this.changes.until(() => this.reserved + size - this.written <= length || this.failure !== undefined);
      if (this.failure) break;
      this.expect(fill(offset, this.ring.subarray(at, at + size)), (this.reserved += size));
      offset += size;
    }
  }

  /** Resolves when nothing touches the ring any more. After a failure, what had landed before it is still written. */
  async drain(): Promise<void> {
    await this.landing;
    await this.writing;
  }

  private expect(filled: Promise<unknown> | undefined, end: number): void {
    const outcome = Promise.resolve(filled).then(() => undefined, toError);
    this.landing = this.landing.then(async () => {
      const error = await outcome;
      if (error) this.fail(error);
      if (this.failure) return;
      this.landed = end;
      this.writing ??= this.writeOut();
    });
  }

  private async writeOut(): Promise<void> {
    const { length } = this.ring;
    while (this.written < this.landed) {
      const at = this.written % length;
      let end = Math.min(this.landed, this.written + length / 2, this.written + length - at);
      // A part of a page costs a write of its own, so it waits for the rest when that is on its way.
      if (end < this.reserved && end - this.written > DIRECT_FROM) end = roundDown(end, BLOCK_BYTES);
      try {
        await this.sink.append(this.ring.subarray(at, at + end - this.written));
        this.written = end;
      } catch (error) {
        this.fail(toError(error));
        break;
      }
      this.changes.announce();
      this.onChange();
    }
    this.writing = undefined;
  }

  private fail(error: Error): void {
    this.failure ??= error;
    this.changes.announce();
    this.onChange();
  }
}
