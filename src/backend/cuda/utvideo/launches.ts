// The launches of `kernels/cuda/utvideo.cu` and the scratch memory that they share, as plain numbers.
import { roundUp } from '../../../core/size.js';
import type { Address } from '../../address.js';
import { RESULT_BYTES } from '../../frame-encoder.js';
import { maxFrameBytes, maxSlicePixels, PLANES, SYMBOLS, type FrameFormat, type Picture } from '../../utvideo.js';
import type { Fields } from '../struct-arguments.js';

export const THREADS = 256;
const TILE_PIXELS = 16 * THREADS;
const TOTALS = 8;
/** Each block of the checksum has a power of its own in a table of this many. */
const MAX_CHECKSUM_BLOCKS = 256;
/** With fewer words than this to a thread, joining the threads' sums would be most of the work. */
const CHECKSUM_WORDS = 32;

export const KERNELS = ['predict_quads', 'predict', 'codes', 'measure', 'headers', 'pack', 'checksum'] as const;

export interface Launch {
  readonly kernel: (typeof KERNELS)[number];
  readonly blocks: number;
}

function tilesPerSlice(format: FrameFormat): number {
  return Math.ceil(maxSlicePixels(format) / TILE_PIXELS);
}

/** Where each scratch array of the kernels' `Frame` starts, and then the room for a result. */
export function scratchLayout(format: FrameFormat): {
  arrays: [name: string, start: number][];
  result: number;
  bytes: number;
} {
  const tiles = format.slices * tilesPerSlice(format);
  const bytesPerPlane = {
    symbols: tiles * TILE_PIXELS,
    tileCounts: 2 * tiles * SYMBOLS,
    totals: 4 * TOTALS * SYMBOLS,
    codes: 4 * SYMBOLS,
    tileBits: 4 * tiles,
    sliceWords: 4 * format.slices,
    tally: 4,
  };
  let end = 0;
  const arrays = Object.entries(bytesPerPlane).map(([name, bytes]): [string, number] => {
    const start = end;
    end += roundUp(PLANES * bytes, 256);
    return [name, start];
  });
  return { arrays, result: end, bytes: end + RESULT_BYTES };
}

export function frameLaunches(format: FrameFormat, { top, step }: Picture): Launch[] {
  const tiles = format.slices * tilesPerSlice(format);
  const inQuads = format.width % 4 === 0 && top % 16 === 0 && step % 16 === 0;
  return [
    { kernel: inQuads ? 'predict_quads' : 'predict', blocks: tiles },
    { kernel: 'codes', blocks: PLANES },
    { kernel: 'measure', blocks: PLANES * format.slices },
    { kernel: 'headers', blocks: 1 },
    { kernel: 'pack', blocks: PLANES * tiles },
    {
      kernel: 'checksum',
      blocks: Math.min(MAX_CHECKSUM_BLOCKS, Math.ceil(maxFrameBytes(format) / (4 * CHECKSUM_WORDS * THREADS))),
    },
  ];
}

/** The fields of the kernels' `Frame`. */
export function frameFields(
  format: FrameFormat,
  picture: Picture,
  scratch: Address,
  output: Address,
  result: Address,
): Fields {
  const fields: Record<string, number | boolean> = {
    top: picture.top,
    step: picture.step,
    bgra: picture.pixelFormat === 'bgra',
    width: format.width,
    height: format.height,
    slices: format.slices,
    tilesPerSlice: tilesPerSlice(format),
    output,
    result,
  };
  for (const [name, start] of scratchLayout(format).arrays) fields[name] = scratch + start;
  return fields;
}
