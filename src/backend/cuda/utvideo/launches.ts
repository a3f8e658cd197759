// The launches of `kernels/cuda/utvideo.cu` and the scratch memory that they share, as plain numbers.
import { roundUp } from '../../../core/size.js';
import type { Address } from '../../address.js';
import { maxSlicePixels, PLANES, SYMBOLS, type FrameFormat, type Picture } from '../../utvideo.js';
import type { Fields } from '../struct-arguments.js';

export const THREADS = 256;
const TILE_PIXELS = 16 * THREADS;
const TOTALS = 8;

export const KERNELS = ['predict_quads', 'predict', 'codes', 'measure', 'headers', 'pack'] as const;

export interface Launch {
  readonly kernel: (typeof KERNELS)[number];
  readonly blocks: number;
}

function tilesPerSlice(format: FrameFormat): number {
  return Math.ceil(maxSlicePixels(format) / TILE_PIXELS);
}

/** Where each scratch array of the kernels' `Frame` starts, and then the size's word. */
export function scratchLayout(format: FrameFormat): {
  arrays: [name: string, start: number][];
  sizeWord: number;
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
  };
  let end = 0;
  const arrays = Object.entries(bytesPerPlane).map(([name, bytes]): [string, number] => {
    const start = end;
    end += roundUp(PLANES * bytes, 256);
    return [name, start];
  });
  return { arrays, sizeWord: end, bytes: end + 4 };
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
  ];
}

/** The fields of the kernels' `Frame`. */
export function frameFields(
  format: FrameFormat,
  picture: Picture,
  scratch: Address,
  output: Address,
  size: Address,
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
    outputBytes: size,
  };
  for (const [name, start] of scratchLayout(format).arrays) fields[name] = scratch + start;
  return fields;
}
