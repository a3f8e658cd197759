// The files that sweeps read and write: the input, the output, and working files or host memory between them.
import { rm } from 'node:fs/promises';
import { allocatePages } from '../backend/os.js';
import { itemSize } from '../core/dtype.js';
import { DirectFile } from '../formats/direct-file.js';
import { runWriter } from '../formats/encoding.js';
import type { ArrayReader, ArrayWriter } from '../formats/index.js';
import { OpenFile } from '../formats/open-file.js';
import { createTemporary, discardTemporary } from '../formats/temporary-file.js';
import { hostUsage } from '../transfer/host-usage.js';
import { hostEnd, type CopyEnd } from '../transfer/port.js';
import { transfer } from '../transfer/transfer.js';
import { storedBytes } from './cost.js';
import type { Side } from './sweep.js';

/** Positions count elements. */
export interface Store {
  /** Where the values start in a file that direct I/O reaches. */
  readonly direct: { readonly file: DirectFile; readonly offset: number } | undefined;
  readonly inMemory?: boolean;
  close(): Promise<void>;
}

export interface Source extends Store {
  read(first: number, into: Uint8Array): Promise<void>;
}

export interface Target extends Store {
  write(first: number, bytes: Uint8Array): Promise<void>;
}

/** Where a result goes: a file, or something that only sums it up. */
export interface Sink extends Pick<ArrayWriter, 'plain' | 'dtype' | 'write'> {
  /** Forgets what was written, where writing it again would count it twice. */
  clear?(): void;
}

async function directAt(region: ArrayReader['plain'], writable: boolean, wanted: boolean): Promise<Store['direct']> {
  const file = region && wanted ? await DirectFile.open(region.path, writable) : undefined;
  return file && { file, offset: region!.offset };
}

export async function inputStore(reader: ArrayReader, wantsDirect: boolean): Promise<Source> {
  const direct = await directAt(reader.plain, false, wantsDirect);
  return { direct, read: reader.read, close: async () => direct?.file.close() };
}

/** It can be read only where the writer has a `plain` region. */
export async function outputStore(writer: Sink, wantsDirect: boolean): Promise<Source & Target> {
  const { plain, dtype, write } = writer;
  const direct = await directAt(plain, true, wantsDirect);
  let readable: Promise<OpenFile> | undefined;
  return {
    direct,
    write,
    async read(first, into) {
      const file = await (readable ??= OpenFile.forReading(plain!.path));
      await file.read(plain!.offset + first * itemSize(dtype), into);
    },
    async close() {
      await Promise.allSettled([direct?.file.close(), readable?.then((file) => file.close())]);
    },
  };
}

/** It loses its name at once, so that not even a killed process leaves it behind. */
export async function workingStore(folder: string, side: Side, wantsDirect: boolean): Promise<Source & Target> {
  const file = await createTemporary(folder, `a temporary file in ${folder}`, 0o600);
  const direct = await directAt({ path: file.path, offset: 0 }, true, wantsDirect);
  const close = async (): Promise<void> => {
    await Promise.all([direct?.file.close(), discardTemporary(file)]);
  };
  try {
    await rm(file.path).catch(() => undefined);
    await file.resize(storedBytes(side));
  } catch (error) {
    await close();
    throw error;
  }
  const read = (first: number, into: Uint8Array): Promise<void> => file.read(first * itemSize(side.dtype), into);
  return { direct, read, write: runWriter(file, 0, side.dtype).write, close };
}

/** In place of a working file; nothing where the system refuses the memory. */
export function memoryStore(side: Side): (Source & Target) | undefined {
  const pages = allocatePages(storedBytes(side));
  if (!pages) return undefined;
  const endAt = (first: number): CopyEnd => ({
    address: pages.address + first * itemSize(side.dtype),
    usage: hostUsage,
  });
  return {
    direct: undefined,
    inMemory: true,
    async read(first, into) {
      await transfer({ target: hostEnd(into), source: endAt(first), bytes: into.length }, 'auto');
    },
    async write(first, bytes) {
      await transfer({ target: endAt(first), source: hostEnd(bytes), bytes: bytes.length }, 'auto');
    },
    close() {
      pages.free();
      return Promise.resolve();
    },
  };
}
