import type { BigIntStats } from 'node:fs';
import { open, stat, type FileHandle } from 'node:fs/promises';
import { resolve } from 'node:path';
import { show } from '../core/arguments.js';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { GiB, KiB, MiB } from '../core/size.js';
import type { ByteSource } from './byte-source.js';
import { cutShort, withIo } from './file-errors.js';

/** One system call moves less than 2 GiB. */
const MAX_CALL_BYTES = GiB;

export function checkPath(path: unknown): string {
  if (typeof path === 'string' && path !== '' && !path.includes('\0')) return path;
  throw invalidArgument(`Expected the path of a file, not ${show(path)}.`);
}

/** A file read and written by position, in full, with errors in the user's terms. */
export class OpenFile implements ByteSource {
  constructor(
    private readonly handle: FileHandle,
    /** Where it really is; `name` is what the user calls it. */
    readonly path: string,
    readonly name: string,
    public size: number,
    readonly signal?: AbortSignal,
  ) {}

  static forReading(path: string, signal?: AbortSignal): Promise<OpenFile> {
    return withIo('read', path, async () => {
      // Asked before opening, which would wait for ever on a pipe.
      const stats = await stat(path);
      if (stats.isFile()) return new OpenFile(await open(path, 'r'), resolve(path), path, stats.size, signal);
      const reason = stats.isDirectory()
        ? 'a folder. Name a file in it'
        : 'a pipe or a device. Save it to a file first';
      throw new PinlaneError('IO', `Cannot read ${path}: it is ${reason}.`);
    });
  }

  async read(position: number, into: Uint8Array): Promise<void> {
    for (let done = 0; done < into.length;) {
      this.signal?.throwIfAborted();
      const part = into.subarray(done, done + MAX_CALL_BYTES);
      const at = position + done;
      const { bytesRead } = await withIo('read', this.name, () => this.handle.read(part, 0, part.length, at));
      if (bytesRead === 0) throw cutShort(this.name, position + into.length, at);
      done += bytesRead;
    }
  }

  /** The bytes from `start` to `end`. The first chunks are small, for callers that only want a header. */
  async *chunks(start: number, end: number): AsyncGenerator<Buffer> {
    for (let position = start, most = 4 * KiB; position < end; most = Math.min(4 * most, MiB)) {
      const chunk = Buffer.allocUnsafe(Math.min(most, end - position));
      await this.read(position, chunk);
      position += chunk.length;
      yield chunk;
    }
  }

  async write(position: number, bytes: Uint8Array): Promise<void> {
    for (let done = 0; done < bytes.length;) {
      const part = bytes.subarray(done, done + MAX_CALL_BYTES);
      const at = position + done;
      done += (await withIo('write', this.name, () => this.handle.write(part, 0, part.length, at))).bytesWritten;
    }
    this.size = Math.max(this.size, position + bytes.length);
  }

  async append(chunks: AsyncIterable<Uint8Array>): Promise<void> {
    for await (const chunk of chunks) await this.write(this.size, chunk);
  }

  async resize(size: number): Promise<void> {
    await withIo('write', this.name, () => this.handle.truncate(size));
    this.size = size;
  }

  stats(): Promise<BigIntStats> {
    return withIo('read', this.name, () => this.handle.stat({ bigint: true }));
  }

  /** For when something else has written to the file. */
  async refreshSize(): Promise<void> {
    this.size = Number((await this.stats()).size);
  }

  setMode(mode: number): Promise<void> {
    return withIo('write', this.name, () => this.handle.chmod(mode));
  }

  sync(): Promise<void> {
    return withIo('write', this.name, () => this.handle.sync());
  }

  /** Never fails: what matters has been synced before. */
  close(): Promise<void> {
    return this.handle.close().catch(() => undefined);
  }
}
