// Some of a job's lines, and where they lie.
import { itemSize } from '../../../core/dtype.js';
import { pieceSize, roundDown } from '../../../core/size.js';
import type { Address } from '../../address.js';
import type { FftProblem, Lines } from '../../fft.js';

/** Pieces are cut at multiples of this many lanes, so that their runs in memory stay aligned. */
export const LANE_GROUP = 32;
/** A kernel counts its lines in 32 bits. */
export const MOST_LINES = 2 ** 30;

/** So many slabs of (outer, length, inner), and so many of the lines that lie side by side in each. */
export interface Piece {
  readonly slabs: number;
  readonly lanes: number;
}

export interface Place extends Piece {
  readonly slab: number;
  readonly lane: number;
}

type Counts = Pick<FftProblem, 'outer' | 'inner'>;

export function pieceOf({ outer, inner }: Counts, mostLines: number): Piece {
  if (mostLines >= inner) return { slabs: pieceSize(outer, mostLines / inner), lanes: inner };
  return { slabs: 1, lanes: roundDown(mostLines, LANE_GROUP) || Math.max(1, Math.floor(mostLines)) };
}

/** Nearly every job is one launch. */
export function launchesOf(job: Counts): Place[] {
  const { outer, inner } = job;
  const whole = pieceOf(job, MOST_LINES);
  const places: Place[] = [];
  for (let slab = 0; slab < outer; slab += whole.slabs) {
    for (let lane = 0; lane < inner; lane += whole.lanes)
      places.push({
        slab,
        lane,
        slabs: Math.min(whole.slabs, outer - slab),
        lanes: Math.min(whole.lanes, inner - lane),
      });
  }
  return places;
}

/** In bytes, from one slab to the next and from one lane to the next. */
export function stepsIn({ dtype, length, planar }: Lines, inner: number): [number, number] {
  return [length * inner * itemSize(dtype), itemSize(dtype) / (planar ? 2 : 1)];
}

/** Of the values at a place, and of their imaginary parts if those lie apart. */
export function addressesIn(lines: Lines, inner: number, { slab, lane }: Place): [Address, Address] {
  const [slabStep, laneStep] = stepsIn(lines, inner);
  const start = lines.address + slab * slabStep + lane * laneStep;
  return [start, start + inner * laneStep];
}
