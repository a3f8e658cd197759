import { tmpdir } from 'node:os';
import { checkOptions } from '../core/arguments.js';
import { PinlaneError } from '../core/errors.js';
import { bytesOf, createHostArray, typedView, type HostArray } from '../core/host-array.js';
import type { ArrayReader, InputFormat, StoredArray } from './array-file.js';
import { readBytes } from './byte-source.js';
import { checkElementRange } from './element-range.js';
import { badFile } from './file-errors.js';
import { npyInput } from './npy.js';
import { npzInput } from './npz.js';
import { checkPath, OpenFile } from './open-file.js';
import { SpillFiles } from './temporary-file.js';
import { reverseAxes } from './transpose.js';

const INPUT_FORMATS: readonly InputFormat[] = [npyInput, npzInput];
const HEAD_BYTES = 128;

export interface LoadOptions {
  /** Which array to read from a file that holds several. */
  key?: string;
}

export interface OpenArrayOptions extends LoadOptions {
  /** Where compressed input is unpacked. The default is the system's folder for temporary files. */
  spillFolder?: string;
  /** Stops the unpacking, and later reads, with the signal's reason. */
  signal?: AbortSignal;
}

async function findArray(file: OpenFile, { key }: LoadOptions): Promise<StoredArray> {
  const head = await readBytes(file, 0, Math.min(HEAD_BYTES, file.size));
  const format = INPUT_FORMATS.find((candidate) => candidate.recognizes(head));
  if (format) return format.open(file, key);
  const titles = INPUT_FORMATS.map(({ title }) => title).join(', ');
  throw badFile(file.name, `it is ${file.size === 0 ? 'empty' : 'of an unknown format'}. These are read: ${titles}.`);
}

/** Opens an array of any size for reading in pieces. Host memory stays bounded. */
export async function openArray(path: string, options: OpenArrayOptions = {}): Promise<ArrayReader> {
  checkOptions('openArray', options, ['key', 'spillFolder', 'signal']);
  const file = await OpenFile.forReading(checkPath(path), options.signal);
  const spills = new SpillFiles(options.spillFolder ?? tmpdir());
  let isOpen = true;
  const close = async (): Promise<void> => {
    isOpen = false;
    await Promise.all([file.close(), spills.close()]);
  };
  try {
    const { info, values } = await findArray(file, options);
    const reader = await values.randomAccess(spills.create);
    const read = async (firstElement: number, into: Uint8Array): Promise<void> => {
      if (!isOpen) throw new PinlaneError('DISPOSED', `Cannot read ${path} after close().`);
      options.signal?.throwIfAborted();
      checkElementRange(info, firstElement, into);
      await reader.read(firstElement, into);
    };
    return { ...info, plain: reader.plain, read, close };
  } catch (error) {
    await close();
    options.signal?.throwIfAborted();
    throw error;
  }
}

/** Reads an array into host memory, in C order. The format comes from the file's content, not from its name. */
export async function load(path: string, options: LoadOptions = {}): Promise<HostArray> {
  checkOptions('load', options, ['key']);
  const file = await OpenFile.forReading(checkPath(path));
  try {
    const { info, values } = await findArray(file, options);
    const { shape, dtype, order } = info;
    const array = createHostArray(shape, dtype);
    await values.readAll(bytesOf(array.data));
    if (order === 'C') return array;
    const reordered = await reverseAxes(bytesOf(array.data), shape.toReversed(), dtype);
    return { ...array, data: typedView(dtype, reordered.buffer) };
  } finally {
    await file.close();
  }
}
