// The tables that a piece is multiplied by: windows, and the factors of a four-step transform's first half.
import { partDType, type DType } from '../core/dtype.js';
import type { Shape } from '../core/shape.js';
import type { Box } from './pieces.js';
import type { Sweep, Taper, Twiddle } from './sweep.js';

export interface Table {
  readonly shape: Shape;
  readonly dtype: DType;
  /** Computes the elements from `first` on. */
  fill(first: number, into: Float32Array | Float64Array): void;
}

export interface PieceTables {
  /** Applied before the transform, in the source's order. */
  readonly weights: readonly Table[];
  /** Applied after it, in the target's order. */
  readonly twiddles?: Table;
}

function roots(count: number, turns: number, scale: number): Float64Array {
  const table = new Float64Array(2 * count);
  for (let index = 0; index < count; index++) {
    table[2 * index] = scale * Math.cos(2 * Math.PI * turns * index);
    table[2 * index + 1] = scale * Math.sin(2 * Math.PI * turns * index);
  }
  return table;
}

/** Each root is the product of a coarse and a fine one, which is as exact as a sine and several times faster. */
function twiddleMaker({ n, inverse, halfSpectrum }: Twiddle, dtype: DType): (box: Box) => Table {
  const base = Math.ceil(Math.sqrt(n));
  const turn = (inverse ? 1 : -1) / n;
  const fine = roots(base, turn, 1);
  const coarse = roots(base, turn * base, halfSpectrum ? 2 : 1);
  return ({ start, extent }) => ({
    shape: [extent[2]!, extent[1]!],
    dtype,
    fill(first, into) {
      const n1 = extent[1]!;
      let j2 = start[2]! + Math.floor(first / n1);
      let k1 = first % n1;
      for (let at = 0; at < into.length; at += 2) {
        const high = Math.floor((j2 * k1) / base);
        const low = j2 * k1 - high * base;
        into[at] = coarse[2 * high]! * fine[2 * low]! - coarse[2 * high + 1]! * fine[2 * low + 1]!;
        into[at + 1] = coarse[2 * high]! * fine[2 * low + 1]! + coarse[2 * high + 1]! * fine[2 * low]!;
        if (++k1 < n1) continue;
        k1 = 0;
        j2++;
      }
    },
  });
}

/** Bins 0 and n / 2 are their own mirror images, so they are halved before every bin is counted twice. */
function weightsOf(n: number, dtype: DType, { start, extent }: Box): Table | undefined {
  const [n1, width] = [extent[1]!, extent[2]!];
  const n2 = n / n1;
  const halved = (n % 2 === 0 ? [0, n / 2] : [0]).flatMap((bin) => {
    const column = (bin % n2) - start[2]!;
    return column >= 0 && column < width ? [Math.floor(bin / n2) * width + column] : [];
  });
  if (halved.length === 0) return undefined;
  return {
    shape: [n1, width, 1],
    dtype,
    fill(first, into) {
      into.fill(1);
      for (const index of halved) if (index >= first && index < first + into.length) into[index - first] = 0.5;
    },
  };
}

/** The part of a window of length `n` that falls on a piece of a four-step transform. */
function splitWindow(window: Taper, n: number, dtype: DType, { start, extent }: Box): Table {
  const [n1, width] = [extent[1]!, extent[2]!];
  return {
    shape: [n1, width, 1],
    dtype,
    fill(first, into) {
      for (let at = 0; at < into.length; at++) {
        into[at] = window(Math.floor((first + at) / width) * (n / n1) + start[2]! + ((first + at) % width));
      }
    },
  };
}

function wholeWindows({ source, transforms }: Sweep): Table[] {
  return transforms.flatMap(({ axis, sourceLength, sourceDType, window }) => {
    if (!window) return [];
    const fill: Table['fill'] = (first, into) => {
      for (let at = 0; at < into.length; at++) into[at] = window(first + at);
    };
    return [{ shape: source.shape.map(() => 1).with(axis, sourceLength), dtype: partDType(sourceDType), fill }];
  });
}

export function tablesFor(sweep: Sweep): (box: Box) => PieceTables {
  const { twiddle, target } = sweep;
  if (!twiddle) return () => ({ weights: wholeWindows(sweep) });
  const { n, halfSpectrum, window } = twiddle;
  const twiddlesOf = twiddleMaker(twiddle, target.dtype);
  const dtype = partDType(target.dtype);
  return (box) => {
    const weights = halfSpectrum ? weightsOf(n, dtype, box) : window && splitWindow(window, n, dtype, box);
    return { twiddles: twiddlesOf(box), weights: weights ? [weights] : [] };
  };
}
