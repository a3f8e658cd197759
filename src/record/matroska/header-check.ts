import { readBytes, type ByteSource } from '../../formats/byte-source.js';
import type { Head } from './reader.js';
import { MatroskaWriter } from './writer.js';

/**
 * Whether the header of a sealed take has changed. Matroska's checksums leave out its first elements and its filler, so
 * the header is written again from what it says, checksums and all, and compared. `index` is as it was found in the file.
 */
export async function hasChangedHeader(
  source: ByteSource,
  { layout, bodyAt, claimedSize, duration = 0 }: Head,
  index = { position: source.size, bytes: 0 },
): Promise<boolean> {
  const writer = new MatroskaWriter(layout);
  const expected = Buffer.from(writer.header);
  if (expected.length !== bodyAt) return true;
  const found = await readBytes(source, 0, bodyAt);
  const patches = writer.closingPatches(index.position, index.bytes, duration);
  // A recorder may have been killed before any of the patches.
  for (const { position, bytes } of patches) {
    if (claimedSize === Infinity && found.equals(expected)) return false;
    expected.set(bytes, position);
  }
  return !found.equals(expected);
}
