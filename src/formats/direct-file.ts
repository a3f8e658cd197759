// Reads and writes past the page cache, which is faster for large files and leaves other programs' cache alone.
import { constants, open, type FileHandle } from 'node:fs/promises';
import { roundDown, roundUp } from '../core/size.js';

/** Direct I/O needs positions, lengths and addresses that are multiples of this, which suits every common disk. */
export const BLOCK_BYTES = 4096;
/** Room for the blocks at both ends of a read. */
export const EDGE_BYTES = 2 * BLOCK_BYTES;

const onWindows = process.platform === 'win32';
/** Node has no name for libuv's `UV_FS_O_DIRECT`, which on Windows is `FILE_FLAG_NO_BUFFERING`. */
const UNBUFFERED = onWindows ? 0x02000000 : constants.O_DIRECT;
/** Windows serves the requests of one handle in turn, so each of Node's four threads gets its own. */
const HANDLES = onWindows ? 4 : 1;

/**
 * Buffers must lie in memory that starts on a block. A call that gives false has not done its work, and leaves that,
 * and the wording of any error, to ordinary I/O.
 */
export class DirectFile {
  /** Falls when the file system refuses a request. */
  works = true;

  private requests = 0;

  private constructor(private readonly handles: FileHandle[]) {}

  /** Nothing where the system has no direct I/O for this file. */
  static async open(path: string, writable: boolean): Promise<DirectFile | undefined> {
    if (!UNBUFFERED) return undefined;
    const flags = UNBUFFERED | (writable ? constants.O_RDWR : constants.O_RDONLY);
    const opened = await Promise.all(Array.from({ length: HANDLES }, () => open(path, flags).catch(() => [])));
    return opened.flat().length > 0 ? new DirectFile(opened.flat()) : undefined;
  }

  private nextHandle(): FileHandle {
    return this.handles[this.requests++ % this.handles.length]!;
  }

  private async attempt(request: Promise<boolean>): Promise<boolean> {
    return request.catch(() => (this.works = false));
  }

  /** Any range, as long as `into` lies at the same place within a block. The partial blocks pass through `edges`. */
  async read(position: number, into: Uint8Array, edges: Uint8Array): Promise<boolean> {
    const start = roundDown(position, BLOCK_BYTES);
    const head = roundUp(position, BLOCK_BYTES) - position;
    if (!this.works || into.length < head || (into.byteOffset + head) % BLOCK_BYTES !== 0) return false;
    const tail = (into.length - head) % BLOCK_BYTES;
    const parts = [
      edges.subarray(0, head > 0 ? BLOCK_BYTES : 0),
      into.subarray(head, into.length - tail),
      edges.subarray(BLOCK_BYTES, tail > 0 ? EDGE_BYTES : BLOCK_BYTES),
    ].filter(({ length }) => length > 0);
    const request = this.nextHandle().readv(parts, start);
    if (!(await this.attempt(request.then(({ bytesRead }) => start + bytesRead >= position + into.length))))
      return false;
    into.set(edges.subarray(BLOCK_BYTES - head, BLOCK_BYTES));
    into.set(edges.subarray(BLOCK_BYTES, BLOCK_BYTES + tail), into.length - tail);
    return true;
  }

  /** Whole blocks only. */
  async write(position: number, bytes: Uint8Array): Promise<boolean> {
    if (!this.works || [position, bytes.length, bytes.byteOffset].some((count) => count % BLOCK_BYTES)) return false;
    const request = this.nextHandle().write(bytes, 0, bytes.length, position);
    return this.attempt(request.then(({ bytesWritten }) => bytesWritten === bytes.length));
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.handles.map((handle) => handle.close()));
  }
}
