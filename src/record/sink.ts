// Where a recording's bytes go: a file that can be finished in place, or a stream that only moves on.
import { constants, open, type FileHandle } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { KiB, MiB, roundDown, roundUp } from '../core/size.js';
import { withIo } from '../formats/file-errors.js';
import { OpenFile } from '../formats/open-file.js';
import { findOutputTarget } from '../formats/output-path.js';
import { isPipeOrDevice } from '../formats/output-path.js';

export const DIRECT_ALIGNMENT = 4 * KiB;
/** A direct write waits for the disk itself, which pays only when it is large. */
export const DIRECT_FROM = MiB;

export interface Sink {
  readonly name: string;
  /** Undefined where nothing that was written can be changed. */
  readonly file: OpenFile | undefined;
  /** `direct` once any write has bypassed the page cache. */
  readonly io: 'direct' | 'buffered' | 'stream';
  /** `bytes` lie at the same place in a page as they will in the file, and are free again once this settles. */
  append(bytes: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

/** Appends in order and never past the data, so that at any instant the file is a prefix of the recording. */
class FileSink implements Sink {
  io: Sink['io'] = 'buffered';
  readonly name: string;

  constructor(
    readonly file: OpenFile,
    private direct: FileHandle | undefined,
  ) {
    this.name = file.name;
  }

  async append(bytes: Uint8Array): Promise<void> {
    const { file } = this;
    const start = file.size;
    const from = roundUp(start, DIRECT_ALIGNMENT) - start;
    const to = roundDown(start + bytes.length, DIRECT_ALIGNMENT) - start;
    if (this.direct && to - from >= DIRECT_FROM) {
      await file.write(start, bytes.subarray(0, from));
      await this.appendDirect(this.direct, bytes.subarray(from, to));
    }
    await file.write(file.size, bytes.subarray(file.size - start));
  }

  /** What this leaves is written the ordinary way, which also gives the true error if there is one. */
  private async appendDirect(direct: FileHandle, pages: Uint8Array): Promise<void> {
    try {
      const { bytesWritten } = await direct.write(pages, 0, pages.length, this.file.size);
      this.file.size += bytesWritten;
      this.io = 'direct';
    } catch {
      await this.closeDirect();
    }
  }

  private async closeDirect(): Promise<void> {
    await this.direct?.close().catch(() => undefined);
    this.direct = undefined;
  }

  async close(): Promise<void> {
    await this.closeDirect();
    await this.file.sync().finally(() => this.file.close());
  }
}

/** A named pipe or a device. */
function handleSink(handle: FileHandle, name: string): Sink {
  const append = (bytes: Uint8Array): Promise<void> =>
    withIo('write', name, async () => {
      for (let done = 0; done < bytes.length;) done += (await handle.write(bytes, done)).bytesWritten;
    });
  return { name, file: undefined, io: 'stream', append, close: () => withIo('write', name, () => handle.close()) };
}

function streamSink(stream: Writable): Sink {
  const name = 'the output stream';
  const isOwn = stream !== process.stdout && stream !== process.stderr;
  // A destroyed stream may never call back, and an error with no listener would end the process.
  const ended = finished(stream, { readable: false });
  let interrupt: ((error: unknown) => void) | undefined;
  ended.catch((error: unknown) => interrupt?.(error));
  const write = (bytes: Uint8Array): Promise<void> =>
    new Promise((resolve, reject) => {
      interrupt = reject;
      // A stream may keep what it is given.
      stream.write(Buffer.from(bytes), (error) => (error ? reject(stream.errored ?? error) : resolve()));
    });
  return {
    name,
    file: undefined,
    io: 'stream',
    append: (bytes) => withIo('write', name, () => write(bytes)),
    async close() {
      if (!isOwn) return;
      stream.end();
      await withIo('write', name, () => ended);
    },
  };
}

export async function openSink(output: string | Writable): Promise<Sink> {
  if (typeof output !== 'string') return streamSink(output);
  if (await isPipeOrDevice(output)) {
    return handleSink(await withIo('write', output, () => open(output, 'w')), output);
  }
  const { path } = await findOutputTarget(output);
  const file = new OpenFile(await withIo('write', output, () => open(path, 'w')), path, output, 0);
  const hasDirect = 'O_DIRECT' in constants;
  const direct = hasDirect ? open(path, constants.O_WRONLY | constants.O_DIRECT).catch(() => undefined) : undefined;
  return new FileSink(file, await direct);
}
