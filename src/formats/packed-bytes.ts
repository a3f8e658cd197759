// Compressed or checksummed stretches of a file, which can only be read from their start.
import { pipeline } from 'node:stream';
import { crc32, createInflate, createInflateRaw } from 'node:zlib';
import { toError } from '../core/errors.js';
import { formatSize, KiB } from '../core/size.js';
import type { StoredValues, ValueReader } from './array-file.js';
import { ByteStream, checkHolds, type ByteSource } from './byte-source.js';
import { damaged, systemCode } from './file-errors.js';
import type { OpenFile } from './open-file.js';

/** The format's own bound: 258 bytes for two bits. */
export const MAX_DEFLATE_RATIO = 1032;

export interface PackedBytes {
  readonly file: OpenFile;
  readonly start: number;
  readonly end: number;
  readonly packing: 'stored' | 'deflate' | 'zlib';
  /** The unpacked size that the file claims. */
  readonly size: number;
  readonly crc?: number;
}

export function checkPackedSize({ file, start, end, packing, size }: PackedBytes): void {
  checkHolds(file, end);
  if (size <= (end - start) * (packing === 'stored' ? 1 : MAX_DEFLATE_RATIO)) return;
  throw damaged(file.name, `${formatSize(end - start)} of it claim to unpack to ${formatSize(size)}`);
}

async function* unpack({ file, start, end, packing, size, crc }: PackedBytes): AsyncGenerator<Buffer> {
  let chunks: AsyncIterable<Buffer> = file.chunks(start, end);
  if (packing !== 'stored') {
    const inflate = (packing === 'zlib' ? createInflate : createInflateRaw)({ chunkSize: 256 * KiB });
    // A failure reaches the loop below through the last stream.
    chunks = pipeline(chunks, inflate, () => undefined);
  }
  let total = 0;
  let sum = 0;
  try {
    for await (const chunk of chunks) {
      total += chunk.length;
      if (total > size) throw damaged(file.name, 'it unpacks to more than it claims');
      if (crc !== undefined) sum = crc32(chunk, sum);
      yield chunk;
    }
  } catch (error) {
    if (!systemCode(error).startsWith('Z_')) throw error;
    throw damaged(file.name, `in its compressed data: ${toError(error).message}`, error);
  }
  if (crc !== undefined && sum !== crc) throw damaged(file.name, 'its checksum is wrong');
}

/** Close it after use. */
export function unpackedStream(packed: PackedBytes): ByteStream {
  return new ByteStream(packed.file.name, unpack(packed), packed.size);
}

/** Gives `use` the unpacked bytes as a stream. Checksums are compared only if it drains the stream. */
export async function withUnpacked<Result>(
  packed: PackedBytes,
  use: (stream: ByteStream) => Promise<Result>,
): Promise<Result> {
  const stream = unpackedStream(packed);
  try {
    return await use(stream);
  } finally {
    await stream.close();
  }
}

/** Values inside packed bytes. `readerOf` is given a source in which the unpacked bytes begin at `start`. */
export function packedValues(
  packed: PackedBytes,
  readerOf: (source: ByteSource, start: number) => ValueReader,
): StoredValues {
  return {
    readAll: (into) =>
      withUnpacked(packed, async (stream) => {
        await readerOf(stream, 0).read(0, into);
        await stream.drain();
      }),
    async randomAccess(spill) {
      if (packed.packing === 'stored') {
        await withUnpacked(packed, (stream) => stream.drain());
        return readerOf(packed.file, packed.start);
      }
      const unpacked = await spill();
      await unpacked.append(unpack(packed));
      // A spill file has no name, so it offers no plain region.
      const source = { name: packed.file.name, size: unpacked.size, read: unpacked.read.bind(unpacked) };
      return readerOf(source, 0);
    },
  };
}
