import { tmpdir } from 'node:os';
import { checkOptions } from '../core/arguments.js';
import type { DType } from '../core/dtype.js';
import { PinlaneError } from '../core/errors.js';
import { bytesOf, createHostArray, typedView, type HostArray } from '../core/host-array.js';
import type { Shape } from '../core/shape.js';
import type { ArrayReader, InputFormat, StoredArray } from './array-file.js';
import { readBytes } from './byte-source.js';
import { checkElementRange } from './element-range.js';
import { badFile } from './file-errors.js';
import { checkNoKey } from './header-checks.js';
import { InputVersion } from './input-version.js';
import { mat4Input } from './mat/read-4.js';
import { mat5Input } from './mat/read-5.js';
import { mat73Input } from './mat/read-73.js';
import { npyInput } from './npy.js';
import { npzInput } from './npz.js';
import { checkPath, OpenFile } from './open-file.js';
import { openRaw } from './raw.js';
import { SpillFiles } from './temporary-file.js';
import { reverseAxes } from './transpose.js';
import { wavInput } from './wav.js';

/** Formats with a magic number at their start come first: values that follow may look like anything. */
const INPUT_FORMATS: readonly InputFormat[] = [npyInput, npzInput, wavInput, mat4Input, mat5Input, mat73Input];
const HEAD_BYTES = 128;

export interface LoadOptions {
  /** Which array to read from a file that holds several. */
  key?: string;
  /** Reads the file as raw binary: little-endian values in C order, with no header. */
  dtype?: DType;
  /** The shape of raw binary. The default is one axis. */
  shape?: Shape;
}

export interface OpenArrayOptions extends LoadOptions {
  /** Where compressed input is unpacked. The default is the system's folder for temporary files. */
  spillFolder?: string;
  /** Stops the unpacking, and later reads, with the signal's reason. */
  signal?: AbortSignal;
}

async function findArray(file: OpenFile, { key, shape, dtype }: LoadOptions): Promise<StoredArray> {
  const head = await readBytes(file, 0, Math.min(HEAD_BYTES, file.size));
  const format = INPUT_FORMATS.find((candidate) => candidate.recognizes(head));
  if (shape !== undefined || dtype !== undefined) {
    checkNoKey(file.name, key);
    return openRaw(file, { shape, dtype }, format?.title);
  }
  if (format) return format.open(file, key);
  const titles = [...new Set(INPUT_FORMATS.map(({ title }) => title))].join(', ');
  throw badFile(
    file.name,
    `it is ${file.size === 0 ? 'empty' : 'of an unknown format'}. These are read: ${titles}, ` +
      'and raw binary with --dtype and --shape.',
  );
}

/** Opens an array of any size for reading in pieces. Host memory stays bounded. */
export async function openArray(path: string, options: OpenArrayOptions = {}): Promise<ArrayReader> {
  checkOptions('openArray', options, ['key', 'dtype', 'shape', 'spillFolder', 'signal']);
  const file = await OpenFile.forReading(checkPath(path), options.signal);
  const spills = new SpillFiles(options.spillFolder ?? tmpdir());
  let stored: StoredArray | undefined;
  let isOpen = true;
  const close = async (): Promise<void> => {
    isOpen = false;
    await Promise.all([file.close(), spills.close(), stored?.close?.()]);
  };
  try {
    const version = await InputVersion.of(file);
    const { info, reader } = await version.unlessRewritten(async () => {
      stored = await findArray(file, options);
      return { info: stored.info, reader: await stored.values.randomAccess(spills.create) };
    });
    const read = async (firstElement: number, into: Uint8Array): Promise<void> => {
      if (!isOpen) throw new PinlaneError('DISPOSED', `Cannot read ${path} after close().`);
      options.signal?.throwIfAborted();
      checkElementRange(info, firstElement, into);
      await reader.read(firstElement, into);
    };
    return { ...info, plain: reader.plain, read, checkUnchanged: () => version.checkUnchanged(), close };
  } catch (error) {
    await close();
    options.signal?.throwIfAborted();
    throw error;
  }
}

/** Reads an array into host memory, in C order. The format comes from the file's content, not from its name. */
export async function load(path: string, options: LoadOptions = {}): Promise<HostArray> {
  checkOptions('load', options, ['key', 'dtype', 'shape']);
  const file = await OpenFile.forReading(checkPath(path));
  let stored: StoredArray | undefined;
  try {
    const version = await InputVersion.of(file);
    const { array, order } = await version.unlessRewritten(async () => {
      stored = await findArray(file, options);
      const array = createHostArray(stored.info.shape, stored.info.dtype);
      await stored.values.readAll(bytesOf(array.data));
      return { array, order: stored.info.order };
    });
    const { shape, dtype } = array;
    if (order === 'C') return array;
    const reordered = await reverseAxes(bytesOf(array.data), shape.toReversed(), dtype);
    return { ...array, data: typedView(dtype, reordered.buffer) };
  } finally {
    await Promise.all([file.close(), stored?.close?.()]);
  }
}
