import { KiB } from '../core/size.js';
import { cutShort } from './file-errors.js';

/** Bytes that can be read by position: a file, or a stream as long as positions only go forward. */
export interface ByteSource {
  /** What error messages call it. */
  readonly name: string;
  /** `Infinity` when the end is not known. */
  readonly size: number;
  /** Fills all of `into`, or fails. */
  read(position: number, into: Uint8Array): Promise<void>;
}

export function checkHolds(source: ByteSource, end: number): void {
  if (end > source.size) throw cutShort(source.name, end, source.size);
}

export async function readBytes(source: ByteSource, position: number, length: number): Promise<Buffer> {
  checkHolds(source, position + length);
  const bytes = Buffer.alloc(length);
  await source.read(position, bytes);
  return bytes;
}

/** For a walk over many small headers, of which each would otherwise cost several system calls. */
export function withReadAhead(source: ByteSource): ByteSource {
  let [start, held]: [number, Buffer] = [0, Buffer.alloc(0)];
  return {
    name: source.name,
    size: source.size,
    async read(position, into) {
      if (position < start || position + into.length > start + held.length) {
        held = await readBytes(source, position, Math.max(into.length, Math.min(16 * KiB, source.size - position)));
        start = position;
      }
      held.copy(into, 0, position - start);
    },
  };
}

/** A source over chunks that arrive in order. Bytes before the last read are gone. */
export class ByteStream implements ByteSource {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #unread: Uint8Array = new Uint8Array(0);
  #position = 0;

  constructor(
    readonly name: string,
    chunks: AsyncIterable<Uint8Array>,
    readonly size = Infinity,
  ) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** Up to `most` bytes, as soon as there are any; none at the end. */
  async take(most: number): Promise<Uint8Array> {
    while (this.#unread.length === 0) {
      const next = await this.#chunks.next();
      if (next.done) break;
      this.#unread = next.value;
    }
    const taken = this.#unread.subarray(0, most);
    this.#unread = this.#unread.subarray(taken.length);
    this.#position += taken.length;
    return taken;
  }

  async read(position: number, into: Uint8Array): Promise<void> {
    if (position < this.#position) throw new RangeError('A stream cannot be read backwards.');
    const end = position + into.length;
    while (this.#position < end) {
      const filled = this.#position - position;
      const taken = await this.take(filled < 0 ? -filled : end - this.#position);
      if (taken.length === 0) throw cutShort(this.name, end, this.#position);
      if (filled >= 0) into.set(taken, filled);
    }
  }

  /** Reads on to the end, where checksums are compared. */
  async drain(): Promise<void> {
    while ((await this.take(Infinity)).length > 0);
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}

/** An unsigned integer of up to six bytes. */
export function uintAt(bytes: Buffer, offset: number, length: number, bigEndian: boolean): number {
  return bigEndian ? bytes.readUIntBE(offset, length) : bytes.readUIntLE(offset, length);
}
