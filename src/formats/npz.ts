// NumPy's .npz: a zip archive of .npy files. yauzl reads the directory; the entries are unpacked and checked here.
import { PassThrough, Readable } from 'node:stream';
import type { Entry as ZipEntry, ZipFile } from 'yauzl';
import { show } from '../core/arguments.js';
import { invalidArgument, PinlaneError, toError } from '../core/errors.js';
import type { InputFormat, Listing, OutputFormat, StoredArray, ValueWriter } from './array-file.js';
import { checkHolds } from './byte-source.js';
import { itemOf, MAX_LISTED, noSuchKey, onlyArray } from './catalogue.js';
import { runReader } from './encoding.js';
import { badFile, unsupportedContent } from './file-errors.js';
import { lastAxis } from './header-checks.js';
import { readNpyHeader, startNpy } from './npy.js';
import type { OpenFile } from './open-file.js';
import { checkPackedSize, packedValues, withUnpacked, type PackedBytes } from './packed-bytes.js';

const SUFFIX = '.npy';
/** What `numpy.savez` calls an array that was given no name. */
const DEFAULT_KEY = 'arr_0';

/** The zip libraries are loaded only when they are needed, since that takes as long as much of pinlane. */
async function openZip(file: OpenFile): Promise<ZipFile> {
  const yauzl = (await import('yauzl')).default;
  class ZipSource extends yauzl.RandomAccessReader {
    override read(
      into: Buffer,
      at: number,
      length: number,
      position: number,
      done: (error: Error | null) => void,
    ): void {
      const fill = async (): Promise<void> => {
        checkHolds(file, position + length);
        await file.read(position, into.subarray(at, at + length));
      };
      fill().then(
        () => done(null),
        (error: unknown) => done(toError(error)),
      );
    }
  }
  // Names are never used as paths, so those that yauzl would refuse to decode are harmless.
  return yauzl.fromRandomAccessReaderPromise(new ZipSource(), file.size, { autoClose: false, decodeStrings: false });
}

/** Words a failure of yauzl for the user. */
async function inZip<Result>(file: OpenFile, calls: () => Promise<Result>): Promise<Result> {
  try {
    return await calls();
  } catch (error) {
    if (error instanceof PinlaneError) throw error;
    const reason = `its zip directory is cut short or damaged. Copy or save it again. (${toError(error).message})`;
    throw badFile(file.name, reason, error);
  }
}

async function openEntry(file: OpenFile, zip: ZipFile, key: string, entry: ZipEntry): Promise<StoredArray> {
  if (!entry.canDecodeFileData()) {
    const content = entry.isEncrypted() ? 'encrypted data' : `data packed by zip method ${entry.compressionMethod}`;
    throw unsupportedContent(file.name, content, 'Unzip it, and read the .npy file.');
  }
  const { fileDataStart: start } = await inZip(file, () => zip.readLocalFileHeaderPromise(entry, { minimal: true }));
  const packing = entry.compressionMethod === 0 ? 'stored' : 'deflate';
  const end = start + entry.compressedSize;
  const packed: PackedBytes = { file, start, end, packing, size: entry.uncompressedSize, crc: entry.crc32 };
  checkPackedSize(packed);
  const { layout, run } = await withUnpacked(packed, readNpyHeader);
  return {
    info: { ...layout, format: 'npz', defaultAxis: lastAxis(layout.shape), key },
    values: packedValues(packed, (source, at) => runReader(source, { ...run, offset: at + run.offset }, layout.dtype)),
  };
}

/** What opens each array, by its key. Of two with one name, the later counts. */
async function readDirectory(file: OpenFile): Promise<Map<string, () => Promise<StoredArray>>> {
  const { getFileNameLowLevel } = (await import('yauzl')).default;
  const zip = await openZip(file);
  const arrays = new Map<string, () => Promise<StoredArray>>();
  let isSpreadsheet = false;
  for await (const entry of zip.eachEntry()) {
    const name = getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, true);
    const key = name.slice(0, -SUFFIX.length);
    if (name.endsWith(SUFFIX) && !name.startsWith('__MACOSX/')) arrays.set(key, () => openEntry(file, zip, key, entry));
    isSpreadsheet ||= name === 'xl/workbook.xml' || name === 'content.xml';
  }
  if (arrays.size > 0) return arrays;
  const what = isSpreadsheet ? 'a spreadsheet. Save its sheet as CSV' : 'a zip archive with no .npy arrays in it';
  throw badFile(file.name, `it is ${what}.`);
}

export const npzInput: InputFormat = {
  name: 'npz',
  title: '.npz',
  recognizes: (head) => ['PK\x03\x04', 'PK\x05\x06'].includes(head.toString('latin1', 0, 4)),
  async open(file) {
    const arrays = await inZip(file, () => readDirectory(file));
    async function list(): Promise<Listing> {
      const items = [];
      for (const [key, open] of [...arrays].slice(0, MAX_LISTED)) items.push(await itemOf(key, open));
      return { items, isComplete: items.length === arrays.size };
    }
    async function choose(key: string | undefined): Promise<StoredArray> {
      if (key === undefined) return onlyArray(file.name, await list());
      const open = arrays.get(key);
      if (!open) throw noSuchKey(file.name, key, await list());
      return open();
    }
    return { list, choose };
  },
};

function checkEntryKey(key: string): void {
  const isPlainPath = !/^\/|^[a-z]:|[\\\0]|(^|\/)\.\.\//i.test(key);
  if (isPlainPath && key.length > 0 && key.length <= 255) return;
  throw invalidArgument(`${show(key)} cannot name an array in an .npz file. Use a plain name such as 'spectrum'.`);
}

/** An array's .npy file, as a range of the working file. */
interface Entry {
  readonly key: string;
  readonly start: number;
  readonly end: number;
}

async function writeArchive(
  file: OpenFile,
  npys: OpenFile,
  entries: readonly Entry[],
  compress = false,
): Promise<void> {
  const yazl = (await import('yazl')).default;
  const zip = new yazl.ZipFile();
  const output = zip.outputStream.pipe(new PassThrough());
  const fail = (error: Error): unknown => output.destroy(error);
  zip.on('error', fail);
  const inputs = entries.map(({ key, start, end }) => {
    const input = Readable.from(npys.chunks(start, end), { objectMode: false }).on('error', fail);
    const size = end - start;
    // Deflating can grow data a little, which yazl does not allow for when it chooses the entry's format.
    zip.addReadStream(input, key + SUFFIX, { compress, size, forceZip64Format: end >= 2 ** 31 });
    return input;
  });
  zip.end();
  await file.append(output).finally(() => inputs.forEach((input) => input.destroy()));
}

export const npzOutput: OutputFormat = {
  extensions: ['.npz'],
  orders: ['C', 'F'],
  compresses: true,
  async start(file, requests, spill) {
    // A zip entry is written from start to end, and values arrive in any order.
    const npys = await spill();
    const entries: Entry[] = [];
    const writers: ValueWriter[] = [];
    for (const { key = DEFAULT_KEY, ...layout } of requests) {
      checkEntryKey(key);
      const start = npys.size;
      writers.push({ write: (await startNpy(npys, layout)).write });
      entries.push({ key, start, end: npys.size });
    }
    return { writers, finish: () => writeArchive(file, npys, entries, requests[0]!.compress) };
  },
};
