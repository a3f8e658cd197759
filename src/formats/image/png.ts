// Encodes rows of 8-bit pixels as a PNG, a band at a time.
import { Readable } from 'node:stream';
import { constants, crc32, deflateRawSync, deflateSync } from 'node:zlib';
import { KiB, MiB, pieceSize } from '../../core/size.js';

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
/** What is taken from each byte. Paeth's filter costs several times as much as the best of these, and gains little. */
const Filter = { above: 2, left: 1, none: 0 } as const;
type Filter = (typeof Filter)[keyof typeof Filter];
/** A photo's differences gain little from a long search for repeats, which is all that plain rows have. */
const PACKINGS = [
  { filter: Filter.above, level: 4 },
  { filter: Filter.left, level: 4 },
  { filter: Filter.none, level: 5 },
] as const;
/** A longer search takes half as long again, so it must save this share of the bytes. */
const THOROUGH = { level: 6, saving: 0.04 } as const;
/** Rows that pack to this share are mostly long repeats, as a gradient's are, and so are quick to search. */
const SMOOTH_SHARE = 1 / 32;
/** After a smooth band, one that packs to no more than this many times as much is packed in the same way. */
const ALIKE = 1.25;
const TRIAL = { rows: 3, every: 90 };
const BAND_BYTES = 2 * MiB;
const WORD = 4;
const WINDOW_BYTES = 32 * KiB;
const ZLIB_HEADER = Buffer.from([0x78, 0x5e]);
const ADLER_BASE = 65521;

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

/** Each byte of `into` becomes that of `rows` at `from` onwards, less the one `distance` before it, four at a time. */
function subtract(rows: DataView, from: number, distance: number, into: DataView, at: number, bytes: number): void {
  for (let index = 0; index < bytes; index += 4) {
    const value = rows.getInt32(from + index, true);
    const guess = rows.getInt32(from + index - distance, true);
    // With its top bit set, no byte borrows from the next.
    const difference = ((value | 0x80808080) - (guess & 0x7f7f7f7f)) ^ (~(value ^ guess) & 0x80808080);
    into.setInt32(at + index, difference, true);
  }
}

/** Some rows of a picture, and the one above them. */
class Band {
  count = 0;
  readonly rowBytes: number;
  /** A word of zeros comes before each row, and stands for what is left of the picture. */
  private readonly pitch: number;
  private readonly rows: Buffer;
  private readonly filtered: Buffer;

  constructor(
    private readonly pixels: Pixels,
    private readonly capacity: number,
  ) {
    this.rowBytes = pixels.width * pixels.channels;
    this.pitch = WORD + this.rowBytes;
    this.rows = Buffer.alloc((1 + capacity) * this.pitch + WORD);
    this.filtered = Buffer.alloc(capacity * (1 + this.rowBytes) + WORD);
  }

  /** Moves down to the rows from `top` on. */
  load(top: number): void {
    this.rows.copyWithin(0, this.count * this.pitch, (this.count + 1) * this.pitch);
    this.count = Math.min(this.capacity, this.pixels.height - top);
    for (let row = 0; row < this.count; row++) {
      this.pixels.fillRow(top + row, this.rows.subarray(this.startOf(row), this.startOf(row) + this.rowBytes));
    }
  }

  /** The rows from `first` up to `end`, as they go into the stream. The next call overwrites them. */
  filter(filter: Filter, first = 0, end = this.count): Buffer {
    const { rows, filtered, rowBytes } = this;
    const [from, into] = [new DataView(rows.buffer), new DataView(filtered.buffer)];
    const distance = filter === Filter.left ? this.pixels.channels : this.pitch;
    let at = 0;
    for (let row = first; row < end; row++) {
      const start = this.startOf(row);
      filtered[at++] = filter;
      if (filter === Filter.none) rows.copy(filtered, at, start, start + rowBytes);
      else subtract(from, start, distance, into, at, rowBytes);
      at += rowBytes;
    }
    return filtered.subarray(0, at);
  }

  private startOf(row: number): number {
    return (1 + row) * this.pitch + WORD;
  }
}

interface Packing {
  readonly filter: Filter;
  readonly level: number;
}

interface Trial extends Packing {
  readonly share: number;
}

/** The share of their bytes that some of the rows pack to. Each trial knows the rows before it, as the stream will. */
function trialShare(band: Band, { filter, level }: Packing): number {
  const pitch = 1 + band.rowBytes;
  let [packed, tried] = [0, 0];
  for (let end = band.count - (Math.min(band.count, TRIAL.every) >> 1); end > 0; end -= TRIAL.every) {
    const first = Math.max(0, end - TRIAL.rows);
    const data = band.filter(filter, Math.max(0, first - Math.ceil(WINDOW_BYTES / pitch)), end);
    const at = data.length - (end - first) * pitch;
    packed += deflateRawSync(data.subarray(at), { level, dictionary: data.subarray(0, at) }).length;
    tried += data.length - at;
  }
  return packed / tried;
}

function bestOf(band: Band, packings: readonly Packing[]): Trial {
  const trials = packings.map((packing) => ({ ...packing, share: trialShare(band, packing) }));
  return trials.reduce((best, each) => (each.share < best.share ? each : best));
}

/** Photos pack best as differences, and text or few colours as they are. Only a trial tells. */
function choosePacking(band: Band, before?: Trial): Trial {
  // A smooth band packs so quickly that its trials would take a quarter of the time.
  if (before && before.share <= SMOOTH_SHARE && trialShare(band, before) <= ALIKE * before.share) return before;
  const quick = bestOf(band, PACKINGS);
  const isSmooth = quick.share <= SMOOTH_SHARE;
  if (!isSmooth && quick.filter !== Filter.none) return quick;
  const filters = isSmooth ? Object.values(Filter) : [Filter.none];
  const thorough = bestOf(
    band,
    filters.map((filter) => ({ filter, level: THOROUGH.level })),
  );
  return thorough.share < (1 - THOROUGH.saving) * quick.share ? thorough : quick;
}

/** The Adler-32 of what `sum` covers and then of `data`. Node gives one only at the end of a stream. */
function extendAdler(sum: number, data: Uint8Array): number {
  const stored = deflateSync(data, { level: 0, chunkSize: data.length + KiB });
  const [high, low] = [stored.readUInt16BE(stored.length - 4), stored.readUInt16BE(stored.length - 2)];
  const before = (sum & 0xffff) - 1 + ADLER_BASE;
  return (((sum >>> 16) + high + before * data.length) % ADLER_BASE) * 2 ** 16 + ((before + low) % ADLER_BASE);
}

/** One zlib stream, made of a call for each band. Node's own streams would share four threads among all workers. */
function* deflatedBands(pixels: Pixels): Generator<Uint8Array> {
  const { width, height, channels } = pixels;
  const band = new Band(pixels, pieceSize(height, BAND_BYTES / (width * channels)));
  let sum = 1;
  let dictionary: Buffer | undefined;
  let packing: Trial | undefined;
  for (let top = 0; top < height; top += band.count) {
    band.load(top);
    packing = choosePacking(band, packing);
    const { filter, level } = packing;
    const data = band.filter(filter);
    const isLast = top + band.count === height;
    const finishFlush = isLast ? constants.Z_FINISH : constants.Z_SYNC_FLUSH;
    const packed = deflateRawSync(data, { level, chunkSize: 128 * KiB, dictionary, finishFlush });
    dictionary = Buffer.from(data.subarray(-WINDOW_BYTES));
    sum = extendAdler(sum, data);
    const trailer = Buffer.alloc(4);
    trailer.writeUInt32BE(sum);
    yield Buffer.concat([...(top === 0 ? [ZLIB_HEADER] : []), packed, ...(isLast ? [trailer] : [])]);
  }
}

/** The bytes of the file, in order. `title` is stored as text beside the picture. */
export function* pngParts(pixels: Pixels, title?: string): Generator<Uint8Array> {
  yield SIGNATURE;
  yield header(pixels);
  // The zeros end the keyword, say that the text is not packed, and leave out its language.
  if (title !== undefined) yield chunk('iTXt', Buffer.from(`Title\0\0\0\0\0${title}`));
  for (const data of deflatedBands(pixels)) yield chunk('IDAT', data);
  yield chunk('IEND', new Uint8Array());
}

/** The same for a file to append, which lets the event loop turn between bands. */
export function encodePng(pixels: Pixels, title?: string): AsyncIterable<Uint8Array> {
  return Readable.from(pngParts(pixels, title));
}
