import { planeHeaderBytes, PLANES, SYMBOLS, TRAILER_BYTES, type FrameFormat } from '../../utvideo.js';
import { codeLengths } from './codes.js';

/** What the threads that encode one frame share. */
export interface FramePlan {
  /** The counters that `Progress` names, and the CRC-32 of what is written so far. */
  readonly progress: Int32Array;
  /** By slice, plane and symbol. */
  readonly counts: Uint32Array;
  /** By plane and symbol. */
  readonly lengths: Uint8Array;
  /** By plane: the end of each slice, from the start of the first. */
  readonly ends: Uint32Array;
  /** Where each plane starts in the frame, and last the trailer. */
  readonly starts: Uint32Array;
}

export const Progress = { nextToCount: 0, counted: 1, planned: 2, nextToPack: 3, crc: 4 } as const;

export function createFramePlan({ slices }: FrameFormat): FramePlan {
  return {
    progress: new Int32Array(new SharedArrayBuffer(4 * Object.keys(Progress).length)),
    counts: new Uint32Array(new SharedArrayBuffer(4 * slices * PLANES * SYMBOLS)),
    lengths: new Uint8Array(new SharedArrayBuffer(PLANES * SYMBOLS)),
    ends: new Uint32Array(new SharedArrayBuffer(4 * PLANES * slices)),
    starts: new Uint32Array(new SharedArrayBuffer(4 * (PLANES + 1))),
  };
}

/** Fills in the codes and, since the counts give each slice's exact size, the place of everything in the frame. */
export function completePlan(format: FrameFormat, { counts, lengths, ends, starts }: FramePlan): void {
  const { slices } = format;
  for (let plane = 0; plane < PLANES; plane++) {
    const totals = new Uint32Array(SYMBOLS);
    for (let slice = 0; slice < slices; slice++) {
      const first = (slice * PLANES + plane) * SYMBOLS;
      for (let symbol = 0; symbol < SYMBOLS; symbol++) totals[symbol]! += counts[first + symbol]!;
    }
    const planeLengths = codeLengths(totals);
    lengths.set(planeLengths, plane * SYMBOLS);
    let end = 0;
    for (let slice = 0; slice < slices; slice++) {
      const first = (slice * PLANES + plane) * SYMBOLS;
      let bits = 0;
      for (let symbol = 0; symbol < SYMBOLS; symbol++) bits += counts[first + symbol]! * planeLengths[symbol]!;
      end += 4 * Math.ceil(bits / 32);
      ends[plane * slices + slice] = end;
    }
    starts[plane + 1] = starts[plane]! + planeHeaderBytes(format) + end;
  }
}

export function plannedBytes({ starts }: FramePlan): number {
  return starts[PLANES]! + TRAILER_BYTES;
}
