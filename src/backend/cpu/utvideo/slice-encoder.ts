import type { Address } from '../../address.js';
import { addressOf, moveBytes } from '../../os.js';
import { maxSlicePixels, PLANES, sliceRows, SYMBOLS, type FrameFormat, type Picture } from '../../utvideo.js';
import { instantiate, layOut, type Exports } from './wasm.js';

type SliceArguments = [pixels: number, width: number, height: number, bgra: number, scratch: number];

interface EncodeCalls extends Exports {
  scratch_bytes(width: number): number;
  count_slice(...args: [...SliceArguments, counts: number]): void;
  set_codes(lengths: number): void;
  pack_slice(...args: [...SliceArguments, words: number, planeWords: number]): void;
}

/** One thread's share of the encoder. Its memory holds a single slice, whatever the size of the frame. */
export class SliceEncoder {
  private readonly calls = instantiate('utvideo-encode.wasm') as EncodeCalls;
  private readonly heap: Record<'pixels' | 'scratch' | 'counts' | 'lengths' | 'words', Uint8Array>;
  private readonly planeWords: number;
  private readonly pixelsAt: Address;

  constructor(private readonly format: FrameFormat) {
    const pixels = maxSlicePixels(format);
    // One slice may hold all the rarest symbols, at two a word.
    this.planeWords = Math.ceil(pixels / 2) + 2;
    this.heap = layOut(this.calls, {
      pixels: 4 * pixels,
      scratch: this.calls.scratch_bytes(format.width),
      counts: 4 * PLANES * SYMBOLS,
      lengths: PLANES * SYMBOLS,
      words: 4 * PLANES * this.planeWords,
    });
    this.pixelsAt = addressOf(this.heap.pixels);
  }

  /** How often each symbol occurs in each plane of a slice. The next call overwrites the result. */
  count(picture: Picture, slice: number): Uint32Array {
    const { buffer, byteOffset } = this.heap.counts;
    this.calls.count_slice(...this.load(picture, slice), byteOffset);
    return new Uint32Array(buffer, byteOffset, PLANES * SYMBOLS);
  }

  setCodes(lengths: Uint8Array): void {
    this.heap.lengths.set(lengths);
    this.calls.set_codes(this.heap.lengths.byteOffset);
  }

  /** Packs a slice, and returns the memory that starts with each plane's bits. */
  pack(picture: Picture, slice: number): Uint8Array[] {
    this.calls.pack_slice(...this.load(picture, slice), this.heap.words.byteOffset, this.planeWords);
    return Array.from({ length: PLANES }, (_, plane) => this.heap.words.subarray(4 * plane * this.planeWords));
  }

  private load({ top, step, pixelFormat }: Picture, slice: number): SliceArguments {
    const { width } = this.format;
    const { first, count } = sliceRows(this.format, slice);
    const rowBytes = 4 * width;
    const rowsAtOnce = step === rowBytes ? count : 1;
    for (let row = 0; row < count; row += rowsAtOnce) {
      moveBytes(this.pixelsAt + row * rowBytes, top + (first + row) * step, rowsAtOnce * rowBytes);
    }
    return [this.heap.pixels.byteOffset, width, count, Number(pixelFormat === 'bgra'), this.heap.scratch.byteOffset];
  }
}
