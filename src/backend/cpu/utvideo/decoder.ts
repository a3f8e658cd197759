import { hasCode, PinlaneError } from '../../../core/errors.js';
import { maxSlicePixels, planeHeaderBytes, PLANES, sliceRows, SYMBOLS, TRAILER_BYTES } from '../../utvideo.js';
import type { FrameFormat } from '../../utvideo.js';
import { instantiate, layOut, type Exports } from './wasm.js';

interface DecodeCalls extends Exports {
  set_codes(plane: number, lengths: number): number;
  read_symbols(plane: number, data: number, bytes: number, symbols: number, count: number): number;
  restore_pixels(
    symbols: number,
    stride: number,
    width: number,
    count: number,
    predictor: number,
    opaque: number,
    pixels: number,
  ): void;
}

const PLANE_NAMES = ['green', 'blue', 'red', 'alpha'];
/** No code is longer than a word. */
const MOST_BYTES_A_SYMBOL = 4;

function damaged(fault: string): PinlaneError {
  return new PinlaneError('BAD_FILE', fault);
}

/** No frame of this format is larger, whichever encoder wrote it. */
export function largestValidFrame(format: FrameFormat): number {
  return (
    format.planes * (planeHeaderBytes(format) + MOST_BYTES_A_SYMBOL * format.width * format.height) + TRAILER_BYTES
  );
}

interface Plane {
  lengths: Uint8Array;
  slices: Uint8Array[];
}

function splitFrame(format: FrameFormat, frame: Uint8Array): { planes: Plane[]; predictor: number } {
  const view = new DataView(frame.buffer, frame.byteOffset, frame.byteLength);
  const trailer = frame.length - TRAILER_BYTES;
  let start = 0;
  const planes = PLANE_NAMES.slice(0, format.planes).map((name) => {
    const header = start;
    const data = (start += planeHeaderBytes(format));
    if (data > trailer) throw damaged(`it ends before its ${name} plane`);
    const slices = Array.from({ length: format.slices }, (_, slice) => {
      const end = data + view.getUint32(header + SYMBOLS + 4 * slice, true);
      if (end < start || end > trailer || end % 4 !== 0) throw damaged(`its ${name} plane has a wrong slice size`);
      return frame.subarray(start, (start = end));
    });
    return { lengths: frame.subarray(header, header + SYMBOLS), slices };
  });
  const flags = view.getUint32(trailer, true);
  if (start !== trailer || (flags & ~0x300) !== 0) throw damaged('it does not end with a Ut Video trailer');
  return { planes, predictor: flags >> 8 };
}

/** Decodes Ut Video frames, a slice at a time, on the calling thread. */
export class FrameDecoder {
  private readonly calls = instantiate('utvideo-decode.wasm') as DecodeCalls;
  private readonly heap: Record<'lengths' | 'data' | 'symbols' | 'pixels', Uint8Array>;
  private readonly stride: number;

  constructor(private readonly format: FrameFormat) {
    this.stride = maxSlicePixels(format);
    this.heap = layOut(this.calls, {
      lengths: SYMBOLS,
      data: MOST_BYTES_A_SYMBOL * this.stride,
      symbols: PLANES * this.stride,
      pixels: 4 * this.stride,
    });
  }

  /** Writes the picture to `rgba`, top row first, if that is given. A `BAD_FILE` error says what is wrong. */
  decode(frame: Uint8Array, rgba?: Uint8Array): void {
    const { calls, heap, format, stride } = this;
    const { planes, predictor } = splitFrame(format, frame);
    planes.forEach(({ lengths }, plane) => {
      heap.lengths.set(lengths);
      if (!calls.set_codes(plane, heap.lengths.byteOffset)) {
        throw damaged(`its ${PLANE_NAMES[plane]!} plane has an impossible code table`);
      }
    });
    const opaque = Number(format.planes < PLANES);
    for (let slice = 0; slice < format.slices; slice++) {
      const { first, count } = sliceRows(format, slice);
      const pixels = count * format.width;
      planes.forEach(({ slices }, plane) => {
        if (this.readSymbols(plane, slices[slice]!, pixels)) return;
        throw damaged(`rows ${first} to ${first + count - 1} of its ${PLANE_NAMES[plane]!} plane do not decode`);
      });
      // Any symbols make a picture, so a check has nothing more to learn.
      if (!rgba || pixels === 0) continue;
      const { symbols, pixels: restored } = heap;
      calls.restore_pixels(symbols.byteOffset, stride, format.width, pixels, predictor, opaque, restored.byteOffset);
      rgba.set(restored.subarray(0, 4 * pixels), 4 * first * format.width);
    }
  }

  /** What is wrong with a frame, if anything. */
  findFault(frame: Uint8Array): string | undefined {
    try {
      this.decode(frame);
      return undefined;
    } catch (error) {
      if (hasCode(error, 'BAD_FILE')) return error.message;
      throw error;
    }
  }

  private readSymbols(plane: number, data: Uint8Array, count: number): boolean {
    const { calls, heap } = this;
    if (data.length > heap.data.length) return false;
    heap.data.set(data);
    const symbols = heap.symbols.byteOffset + plane * this.stride;
    return calls.read_symbols(plane, heap.data.byteOffset, data.length, symbols, count) !== 0;
  }
}
