// NumPy's .npz: a zip archive of .npy files. yauzl reads the directory; the entries are unpacked and checked here.
import { PassThrough, Readable } from 'node:stream';
import yauzl from 'yauzl';
import yazl from 'yazl';
import { show } from '../core/arguments.js';
import { invalidArgument, PinlaneError, toError } from '../core/errors.js';
import type { InputFormat, OutputFormat } from './array-file.js';
import { checkHolds } from './byte-source.js';
import { runReader } from './encoding.js';
import { badFile, unsupportedContent } from './file-errors.js';
import { chooseByKey, lastAxis } from './header-checks.js';
import { readNpyHeader, startNpy } from './npy.js';
import type { OpenFile } from './open-file.js';
import { checkPackedSize, packedValues, withUnpacked, type PackedBytes } from './packed-bytes.js';

const SUFFIX = '.npy';
/** What `numpy.savez` calls an array that was given no name. */
const DEFAULT_KEY = 'arr_0';

class ZipSource extends yauzl.RandomAccessReader {
  constructor(private readonly file: OpenFile) {
    super();
  }

  override read(into: Buffer, at: number, length: number, position: number, done: (error: Error | null) => void): void {
    const fill = async (): Promise<void> => {
      checkHolds(this.file, position + length);
      await this.file.read(position, into.subarray(at, at + length));
    };
    fill().then(
      () => done(null),
      (error: unknown) => done(toError(error)),
    );
  }
}

async function findEntry(file: OpenFile, wanted: string | undefined): Promise<{ key: string; packed: PackedBytes }> {
  // Names are never used as paths, so those that yauzl would refuse to decode are harmless.
  const options = { autoClose: false, decodeStrings: false };
  const zip = await yauzl.fromRandomAccessReaderPromise(new ZipSource(file), file.size, options);
  const arrays: { key: string; entry: yauzl.Entry }[] = [];
  for await (const entry of zip.eachEntry()) {
    const name = yauzl.getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, true);
    if (name.endsWith(SUFFIX) && !name.startsWith('__MACOSX/'))
      arrays.push({ key: name.slice(0, -SUFFIX.length), entry });
  }
  if (arrays.length === 0) throw badFile(file.name, 'it is a zip archive with no .npy arrays in it.');
  const { key, entry } = chooseByKey(file.name, arrays, wanted);
  if (!entry.canDecodeFileData()) {
    const content = entry.isEncrypted() ? 'encrypted data' : `data packed by zip method ${entry.compressionMethod}`;
    throw unsupportedContent(file.name, content, 'Unzip it, and read the .npy file.');
  }
  const { fileDataStart: start } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
  const packing = entry.compressionMethod === 0 ? 'stored' : 'deflate';
  const end = start + entry.compressedSize;
  return { key, packed: { file, start, end, packing, size: entry.uncompressedSize, crc: entry.crc32 } };
}

export const npzInput: InputFormat = {
  title: '.npz',
  recognizes: (head) => ['PK\x03\x04', 'PK\x05\x06'].includes(head.toString('latin1', 0, 4)),
  async open(file, wanted) {
    const { key, packed } = await findEntry(file, wanted).catch((error: unknown) => {
      if (error instanceof PinlaneError) throw error;
      const reason = `its zip directory is cut short or damaged. Copy or save it again. (${toError(error).message})`;
      throw badFile(file.name, reason, error);
    });
    checkPackedSize(packed);
    const { layout, run } = await withUnpacked(packed, readNpyHeader);
    return {
      info: { ...layout, format: 'npz', defaultAxis: lastAxis(layout.shape), key },
      values: packedValues(packed, (source, start) =>
        runReader(source, { ...run, offset: start + run.offset }, layout.dtype),
      ),
    };
  },
};

function checkEntryKey(key: string): void {
  const isPlainPath = !/^\/|^[a-z]:|[\\\0]|(^|\/)\.\.\//i.test(key);
  if (isPlainPath && key.length > 0 && key.length <= 255) return;
  throw invalidArgument(`${show(key)} cannot name an array in an .npz file. Use a plain name such as 'spectrum'.`);
}

async function writeArchive(file: OpenFile, npy: OpenFile, key: string, compress: boolean): Promise<void> {
  const zip = new yazl.ZipFile();
  const output = zip.outputStream.pipe(new PassThrough());
  const input = Readable.from(npy.chunks(0, npy.size), { objectMode: false });
  for (const emitter of [input, zip]) emitter.on('error', (error: Error) => output.destroy(error));
  // Deflating can grow data a little, which yazl does not allow for when it chooses the entry's format.
  zip.addReadStream(input, key + SUFFIX, { compress, size: npy.size, forceZip64Format: npy.size >= 2 ** 31 });
  zip.end();
  await file.append(output).finally(() => input.destroy());
}

export const npzOutput: OutputFormat = {
  extensions: ['.npz'],
  orders: ['C', 'F'],
  compresses: true,
  async start(file, { key = DEFAULT_KEY, compress = false, ...layout }, spill) {
    checkEntryKey(key);
    // A zip entry is written from start to end, and values arrive in any order.
    const npy = await spill();
    const { write } = await startNpy(npy, layout);
    return { write, finish: () => writeArchive(file, npy, key, compress) };
  },
};
