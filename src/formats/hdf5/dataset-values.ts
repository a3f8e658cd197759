import { show } from '../../core/arguments.js';
import { itemSize, partDType, type DType } from '../../core/dtype.js';
import { bytesOf, createHostArray } from '../../core/host-array.js';
import { elementCount, type Shape } from '../../core/shape.js';
import { formatSize, MiB } from '../../core/size.js';
import type { StoredValues } from '../array-file.js';
import { decode, directValues, encodedSize } from '../encoding.js';
import { badFile, unsupportedContent } from '../file-errors.js';
import type { OpenFile } from '../open-file.js';
import { MAX_DEFLATE_RATIO } from '../packed-bytes.js';
import { leadingBox, type Box } from '../../core/strides.js';
import { chunkBoxes, rangesOf } from './boxes.js';
import type { Dataset } from './entity.js';
import type { Hdf5Input } from './open.js';

const BOX_BYTES = 32 * MiB;
const MAX_CHUNK_BYTES = 256 * MiB;
const WRITES_AT_ONCE = 64;

type ReadBox = (box: Box) => Promise<Uint8Array>;

function storedSize({ partType, isComplex }: Dataset): number {
  return encodedSize({ type: partType, bigEndian: false }) * (isComplex ? 2 : 1);
}

function checkClaims(file: OpenFile, name: string, dataset: Dataset): void {
  const { shape, chunks, missingFilter } = dataset;
  if (missingFilter !== undefined) {
    const remedy = 'Save it with gzip or no compression, or convert it with h5repack -f GZIP=1.';
    throw unsupportedContent(file.name, `${show(name)} packed by the HDF5 filter ${missingFilter}`, remedy);
  }
  const bytes = elementCount(shape) * storedSize(dataset);
  if (bytes > file.size * (chunks ? MAX_DEFLATE_RATIO : 1)) {
    const claim = `${show(name)} claims ${formatSize(bytes)}, more than a file of ${formatSize(file.size)} can hold`;
    throw badFile(file.name, `${claim}. It is damaged, or most of the array was never written.`);
  }
  const chunkBytes = elementCount(chunks ?? []) * storedSize(dataset);
  if (chunkBytes === 0 || chunkBytes > MAX_CHUNK_BYTES) {
    const remedy = `The limit is ${formatSize(MAX_CHUNK_BYTES)}: make them smaller with h5repack.`;
    throw unsupportedContent(file.name, `HDF5 chunks of ${formatSize(chunkBytes)}`, remedy);
  }
}

function contiguousValues(shape: Shape, size: number, readBox: ReadBox): StoredValues {
  return directValues({
    async read(first, into) {
      for (let done = 0; done < into.length;) {
        const bytes = await readBox(
          leadingBox(shape, first + done / size, Math.min(into.length - done, BOX_BYTES) / size),
        );
        into.set(bytes, done);
        done += bytes.length;
      }
    },
  });
}

/** A range of elements may touch every chunk, so random access goes through a temporary file. */
function chunkedValues(shape: Shape, chunks: Shape, size: number, readBox: ReadBox): StoredValues {
  const unpack = async (put: (position: number, bytes: Uint8Array) => unknown): Promise<void> => {
    for (const box of chunkBoxes(shape, chunks, BOX_BYTES / size)) {
      const bytes = await readBox(box);
      const { length, firsts } = rangesOf(shape, box);
      const putRange = (i: number): unknown =>
        put(firsts[i]! * size, bytes.subarray(i * length * size, (i + 1) * length * size));
      for (let done = 0; done < firsts.length; done += WRITES_AT_ONCE) {
        await Promise.all(firsts.slice(done, done + WRITES_AT_ONCE).map((_, i) => putRange(done + i)));
      }
    }
  };
  return {
    readAll: (into) => unpack((position, bytes) => into.set(bytes, position)),
    async randomAccess(spill) {
      const unpacked = await spill();
      await unpack((position, bytes) => unpacked.write(position, bytes));
      return { read: (first, into) => unpacked.read(first * size, into) };
    },
  };
}

/** A dataset's values as `dtype`, which is complex exactly when the dataset is. */
export function datasetValues({ file, hdf5 }: Hdf5Input, name: string, dataset: Dataset, dtype: DType): StoredValues {
  checkClaims(file, name, dataset);
  const { shape, chunks, partType } = dataset;
  const readBox: ReadBox = async (box) => {
    const stored = await hdf5.call('read', name, box, elementCount(box.lengths) * storedSize(dataset));
    if (partType === partDType(dtype) && dtype !== 'bool') return stored;
    const { data } = createHostArray(box.lengths, dtype);
    decode(stored, { type: partType, bigEndian: false }, partDType(dtype), data);
    return bytesOf(data);
  };
  return chunks
    ? chunkedValues(shape, chunks, itemSize(dtype), readBox)
    : contiguousValues(shape, itemSize(dtype), readBox);
}
