import { tmpdir } from 'node:os';
import { checkOptions, show } from '../core/arguments.js';
import { itemSize } from '../core/dtype.js';
import { hasCode, invalidArgument, PinlaneError } from '../core/errors.js';
import { bytesOf, createHostArray, typedView, type HostArray } from '../core/host-array.js';
import { elementCount, formatShape, type Shape } from '../core/shape.js';
import { formatSize } from '../core/size.js';
import type { ArrayInfo, ArrayReader, Catalogue, Keeping, RoomCheck, StoredArray } from './array-file.js';
import { checkNoKey } from './catalogue.js';
import { isText } from './csv/read.js';
import { checkElementRange } from './element-range.js';
import { warnOfFile } from './file-errors.js';
import { binaryFormat, inputFormat, readHead } from './input-formats.js';
import { InputVersion } from './input-version.js';
import { checkPath, OpenFile } from './open-file.js';
import { openRaw, type RawDType } from './raw.js';
import { SpillFiles } from './temporary-file.js';
import { hasTwoOrders, reverseAxes } from './transpose.js';

export interface LoadOptions {
  /** Which array to read from a file that holds several: `'x'`, `'rec.y'`, `'runs{2}'`, `'/group/name'`, a column. */
  key?: string;
  /** Reads the file as raw binary: little-endian values in C order. `ci16`, `ci8` and `cu8` give `complex64`. */
  dtype?: RawDType;
  /** The shape of raw binary, in which one length may be -1. The default is one axis. */
  shape?: Shape;
  /** The bytes to skip at the start of raw binary. */
  offset?: number;
}

export const LOAD_OPTIONS = ['key', 'dtype', 'shape', 'offset'] as const;

export interface LoadedArray extends HostArray {
  /** Samples a second, from a WAV file. */
  rate?: number;
}

export interface OpenArrayOptions extends LoadOptions {
  /** Where compressed input is unpacked. The default is the system's folder for temporary files. */
  spillFolder?: string;
  /** Stops the unpacking, and later reads, with the signal's reason. */
  signal?: AbortSignal;
}

async function findRaw(file: OpenFile, { key, ...layout }: LoadOptions): Promise<StoredArray> {
  checkNoKey(file.name, key);
  const head = await readHead(file);
  if (!layout.offset && isText(head) && /\d/.test(head.toString('latin1'))) {
    warnOfFile(`${file.name} looks like text, and a dtype reads its bytes. Leave that out to read the numbers in it.`);
  }
  return openRaw(file, layout, binaryFormat(head)?.title);
}

/** It is closed as well as its file. */
type FoundArray = StoredArray & Pick<Catalogue, 'close'>;

async function findArray(file: OpenFile, options: LoadOptions, keeping: Keeping): Promise<FoundArray> {
  const { key, dtype, shape, offset } = options;
  if (key !== undefined && typeof key !== 'string') throw invalidArgument(`A key is a name, not ${show(key)}.`);
  if ([dtype, shape, offset].some((given) => given !== undefined)) return findRaw(file, options);
  const catalogue = await (await inputFormat(file)).open(file);
  try {
    return { ...(await catalogue.choose(key, keeping)), close: catalogue.close };
  } catch (error) {
    await catalogue.close?.();
    throw error;
  }
}

/** Opens an array of any size for reading in pieces. Host memory stays bounded. */
export async function openArray(path: string, options: OpenArrayOptions = {}): Promise<ArrayReader> {
  checkOptions('openArray', options, [...LOAD_OPTIONS, 'spillFolder', 'signal']);
  const file = await OpenFile.forReading(checkPath(path), options.signal);
  const spills = new SpillFiles(options.spillFolder ?? tmpdir());
  let stored: FoundArray | undefined;
  let isOpen = true;
  const close = async (): Promise<void> => {
    isOpen = false;
    await Promise.all([file.close(), spills.close(), stored?.close?.()]);
  };
  try {
    const version = await InputVersion.of(file);
    const { info, reader } = await version.unlessRewritten(async () => {
      stored = await findArray(file, options, { spill: spills.create });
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

/** A small file may hold a large array, and the system would grant its memory and then kill the process. */
function checkFits(name: string, { shape, dtype, order }: ArrayInfo, checkRoom?: RoomCheck): void {
  const bytes = elementCount(shape) * itemSize(dtype);
  const copies = order === 'F' && hasTwoOrders(shape) ? 2 : 1;
  try {
    checkRoom?.(copies * bytes);
  } catch (cause) {
    if (!hasCode(cause, 'OUT_OF_MEMORY')) throw cause;
    const need = `${formatSize(bytes)}${copies > 1 ? ', and as much again while it is put in C order' : ''}`;
    const message =
      `Out of host memory: ${name} holds ${formatShape(shape)} ${dtype}, which takes ${need}. ` +
      'Free some memory or raise its limit, or use fftFile, which works in pieces.';
    throw new PinlaneError('OUT_OF_MEMORY', message, { cause });
  }
}

/** Reads an array whole, in C order. */
export async function load(path: string, options: LoadOptions = {}, checkRoom?: RoomCheck): Promise<LoadedArray> {
  checkOptions('load', options, LOAD_OPTIONS);
  const file = await OpenFile.forReading(checkPath(path));
  let stored: FoundArray | undefined;
  try {
    const version = await InputVersion.of(file);
    const { array, order, rate } = await version.unlessRewritten(async () => {
      stored = await findArray(file, options, { checkRoom });
      checkFits(path, stored.info, checkRoom);
      const array = createHostArray(stored.info.shape, stored.info.dtype);
      await stored.values.readAll(bytesOf(array.data));
      return { ...stored.info, array };
    });
    const { shape, dtype } = array;
    if (order === 'C') return rate === undefined ? array : { ...array, rate };
    const reordered = await reverseAxes(bytesOf(array.data), shape.toReversed(), dtype);
    return { ...array, data: typedView(dtype, reordered.buffer) };
  } finally {
    await Promise.all([file.close(), stored?.close?.()]);
  }
}
