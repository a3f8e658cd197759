// Encodes rows of 8-bit pixels as a PNG, a band at a time.
import { pipeline } from 'node:stream';
import { crc32, createDeflate } from 'node:zlib';
import { KiB } from '../../core/size.js';

export interface Pixels {
  readonly width: number;
  readonly height: number;
  /** RGB, or RGBA with straight alpha. */
  readonly channels: 3 | 4;
  /** Fills `into` with a row, counted from the top. */
  readonly fillRow: (row: number, into: Uint8Array) => void;
}

const SIGNATURE = Buffer.from('\x89PNG\r\n\x1a\n', 'latin1');
const COLOUR_TYPES = { 3: 2, 4: 6 };
const PAETH_FILTER = 4;
const BAND_BYTES = 256 * KiB;
/** After the filter, higher levels take several times as long and gain little. */
const DEFLATE = { level: 3, chunkSize: BAND_BYTES };

function chunk(type: string, data: Uint8Array): Buffer {
  const bytes = Buffer.alloc(data.length + 12);
  bytes.writeUInt32BE(data.length);
  bytes.write(type, 4, 'latin1');
  bytes.set(data, 8);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

function header({ width, height, channels }: Pixels): Buffer {
  const fields = Buffer.alloc(13);
  fields.writeUInt32BE(width);
  fields.writeUInt32BE(height, 4);
  fields.set([8, COLOUR_TYPES[channels]], 8);
  return chunk('IHDR', fields);
}

/** The neighbour that is nearest to the plane through all three. */
function predict(left: number, above: number, corner: number): number {
  const fromLeft = Math.abs(above - corner);
  const fromAbove = Math.abs(left - corner);
  const fromCorner = Math.abs(left + above - 2 * corner);
  if (fromLeft <= fromAbove && fromLeft <= fromCorner) return left;
  return fromAbove <= fromCorner ? above : corner;
}

function* filteredBands({ width, height, channels, fillRow }: Pixels): Generator<Uint8Array> {
  const rowBytes = width * channels;
  const rowsPerBand = Math.ceil(BAND_BYTES / rowBytes);
  // Each starts with a pixel of zeros, which stands for what is left of the picture.
  let [current, previous] = [new Uint8Array(channels + rowBytes), new Uint8Array(channels + rowBytes)];
  for (let top = 0; top < height; top += rowsPerBand) {
    const band = new Uint8Array(Math.min(rowsPerBand, height - top) * (1 + rowBytes));
    for (let row = top, at = 0; at < band.length; row++) {
      fillRow(row, current.subarray(channels));
      band[at++] = PAETH_FILTER;
      for (let i = 0; i < rowBytes; i++) {
        band[at++] = current[i + channels]! - predict(current[i]!, previous[i + channels]!, previous[i]!);
      }
      [current, previous] = [previous, current];
    }
    yield band;
  }
}

/** The bytes of the file, in order. `title` is stored as text beside the picture. */
export async function* encodePng(pixels: Pixels, title?: string): AsyncGenerator<Uint8Array> {
  yield SIGNATURE;
  yield header(pixels);
  // The zeros end the keyword, say that the text is not packed, and leave out its language.
  if (title !== undefined) yield chunk('iTXt', Buffer.from(`Title\0\0\0\0\0${title}`));
  // A failure reaches the loop below, through the last stream.
  const deflated = pipeline(filteredBands(pixels), createDeflate(DEFLATE), () => undefined);
  for await (const data of deflated) yield chunk('IDAT', data as Buffer);
  yield chunk('IEND', new Uint8Array());
}
