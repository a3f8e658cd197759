// Where a recording's bytes go: a file that can be finished in place, or a stream that only moves on.
import { open, type FileHandle } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { PinlaneError } from '../core/errors.js';
import { MiB, roundDown, roundUp } from '../core/size.js';
import { readBytes } from '../formats/byte-source.js';
import { BLOCK_BYTES, DirectFile } from '../formats/direct-file.js';
import { warnOfFile, withIo } from '../formats/file-errors.js';
import type { OpenFile } from '../formats/open-file.js';
import { isPipeOrDevice, statsOf } from '../formats/output-path.js';
import { Output } from '../formats/output.js';
import { claimTake } from './take-name.js';

/** A direct write waits for the disk itself, which pays only when it is large. */
export const DIRECT_FROM = MiB;

/** Enough of a file's start to tell it from zeros and from other content. */
const OPENING_BYTES = 32;
/** Small frames are written far more often than this, and would feel a check at each. */
const CHECK_EVERY_MS = 50;

/** A path is claimed here, and may be replaced. An `Output` is given up when the take ends. */
export type Destination = string | Output | Writable;

export interface Sink {
  readonly name: string;
  /** Undefined where nothing that was written can be changed. */
  readonly file: OpenFile | undefined;
  /** `direct` once any write has bypassed the page cache. */
  readonly io: 'direct' | 'buffered' | 'stream';
  /** Something else has deleted or overwritten the file, which then holds nothing of the take. */
  readonly isLost?: boolean;
  /** Fails once the file is lost. */
  checkIntact?(): Promise<void>;
  /** `bytes` lie at the same place in a page as they will in the file, and are free again once this settles. */
  append(bytes: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

/** Appends in order and never past the data, so that at any instant the file is a prefix of the recording. */
class FileSink implements Sink {
  io: Sink['io'] = 'buffered';
  readonly name: string;
  private loss: PinlaneError | undefined;
  private checkedAt = -Infinity;
  private opening = Buffer.alloc(0);

  constructor(
    readonly file: OpenFile,
    private readonly direct: DirectFile | undefined,
    private readonly output: Output,
  ) {
    this.name = file.name;
  }

  get isLost(): boolean {
    return this.loss !== undefined;
  }

  async append(bytes: Uint8Array): Promise<void> {
    const isDue = performance.now() - this.checkedAt >= CHECK_EVERY_MS;
    // Side by side, so that the check costs the event loop no extra turn.
    for (const outcome of await Promise.allSettled([isDue && this.checkIntact(), this.write(bytes)])) {
      if (outcome.status === 'rejected') throw outcome.reason;
    }
    if (this.opening.length === 0) this.opening = Buffer.from(bytes.subarray(0, OPENING_BYTES));
  }

  private async write(bytes: Uint8Array): Promise<void> {
    const { file, direct } = this;
    const start = file.size;
    const from = roundUp(start, BLOCK_BYTES) - start;
    const to = roundDown(start + bytes.length, BLOCK_BYTES) - start;
    if (direct && to - from >= DIRECT_FROM) {
      await file.write(start, bytes.subarray(0, from));
      if (await direct.write(start + from, bytes.subarray(from, to))) [file.size, this.io] = [start + to, 'direct'];
    }
    await file.write(file.size, bytes.subarray(file.size - start));
  }

  /** Writes to a file that was deleted or emptied go on without any error. */
  async checkIntact(): Promise<void> {
    const { file, opening } = this;
    const written = file.size;
    this.checkedAt = performance.now();
    const [{ nlink, size }, found] = await Promise.all([
      file.stats(),
      readBytes(file, 0, opening.length).catch(() => undefined),
    ]);
    if (nlink === 0n || size < written || found?.equals(opening) === false) {
      const event = nlink === 0n ? 'deleted or replaced' : 'overwritten';
      this.loss ??= new PinlaneError('IO', `${this.name} was ${event} while it was being recorded.`);
    }
    if (this.loss) throw this.loss;
  }

  async close(): Promise<void> {
    const { file } = this;
    try {
      await this.direct?.close();
      await file.sync();
      if (!this.loss && (await statsOf(file.path))?.ino !== (await file.stats()).ino) {
        warnOfFile(`${this.name} was moved while it was being recorded. The take is in the file under its new name.`);
      }
    } finally {
      await file.close();
      await this.output[Symbol.asyncDispose]();
    }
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

async function fileSink(output: Output): Promise<Sink> {
  try {
    return new FileSink(await output.openInPlace(), await DirectFile.open(output.path, true), output);
  } catch (error) {
    await output[Symbol.asyncDispose]();
    throw error;
  }
}

export async function openSink(destination: Destination): Promise<Sink> {
  if (destination instanceof Output) return fileSink(destination);
  if (typeof destination !== 'string') return streamSink(destination);
  if (!(await isPipeOrDevice(destination))) return fileSink(await claimTake(destination, { force: true }));
  return handleSink(await withIo('write', destination, () => open(destination, 'w')), destination);
}
