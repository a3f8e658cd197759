import { itemSize } from '../../core/dtype.js';
import { PinlaneError } from '../../core/errors.js';
import { elementCount } from '../../core/shape.js';
import { readBytes } from '../byte-source.js';
import type { OpenFile } from '../open-file.js';
import { Hdf5File } from './hdf5-file.js';
import type { NewDataset } from './worker.js';

export const MAX_HDF5_RANK = 32;

/** HDF5 lets a file begin with this much of someone else's data. */
const USER_BLOCK_BYTES = 512;
const MAX_METADATA_BYTES = 2 ** 16;
/** Places in a superblock of version 0. */
const [VERSION, BASE_ADDRESS, END_ADDRESS] = [8, 24, 40];

/**
 * Makes the empty `file` an HDF5 file of one contiguous dataset that begins with `userBlock`, and returns the offset
 * of the values. The library lays the file out, and the values then need only plain writes.
 */
export async function startDataset(file: OpenFile, userBlock: Buffer, dataset: NewDataset): Promise<number> {
  const failure = (symptom: string): PinlaneError =>
    new PinlaneError('IO', `Cannot write ${file.name} as HDF5 (${symptom}). Check the disk, or write an .npy file.`);
  const marker = Buffer.alloc(itemSize(dataset.dtype), 0xa5);
  const hdf5 = new Hdf5File(failure);
  await hdf5.call('create', file.path, dataset, marker).finally(() => hdf5.close());

  // h5wasm does not say where it put the values, so the marker confirms that they end the file.
  await file.refreshSize();
  const valueBytes = elementCount(dataset.shape) * marker.length;
  const start = file.size - valueBytes;
  if (start <= END_ADDRESS || start > MAX_METADATA_BYTES) throw failure('unexpected size');
  const metadata = await readBytes(file, 0, start);
  if (metadata[VERSION] !== 0 || !marker.equals(await readBytes(file, start, marker.length))) {
    throw failure('unexpected layout');
  }

  // Nor can it leave room for a user block. Every other address in the file counts from the base.
  const offset = USER_BLOCK_BYTES + start;
  metadata.writeBigUInt64LE(BigInt(USER_BLOCK_BYTES), BASE_ADDRESS);
  metadata.writeBigUInt64LE(BigInt(offset + valueBytes), END_ADDRESS);
  await file.write(0, Buffer.concat([Buffer.concat([userBlock], USER_BLOCK_BYTES), metadata]));
  await file.resize(offset + valueBytes);
  return offset;
}
