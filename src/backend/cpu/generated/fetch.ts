// Fetches the values of a gather, whose indices the kernel has written to a plane.
import { itemSize } from '../../../core/dtype.js';
import { placeIn, RAW, RAW_BYTES, type Offset, type Plane } from '../../../kernel/cpu/arena.js';
import type { Address } from '../../address.js';
import { moveBytes } from '../../os.js';
import type { Arena } from './arena.js';
import type { Units, Window } from './windows.js';

const INDEX_BYTES = itemSize('int64');
/** Runs of neighbours are copied with a call each, for as long as they have this many elements on average. */
const LONG_RUN = 32;
/** The whole range of the indices is copied to the arena if it has no more than these bytes for each. */
const DENSE_BYTES = 32;

function indexAt(view: DataView, offset: Offset): number {
  return view.getInt32(offset + 4, true) * 2 ** 32 + view.getUint32(offset, true);
}

/** Four at a time, so that their misses in the cache overlap. It may write three more, as a plane has room for. */
function pickUnits(
  target: Units,
  start: number,
  step: number,
  source: Units,
  base: number,
  indices: Int32Array,
  count: number,
): void {
  for (let at = 0, to = start; at < 2 * count; at += 8, to += 4 * step) {
    const first = source[(base + Math.imul(indices[at]!, step)) | 0]!;
    const second = source[(base + Math.imul(indices[at + 2]!, step)) | 0]!;
    const third = source[(base + Math.imul(indices[at + 4]!, step)) | 0]!;
    const fourth = source[(base + Math.imul(indices[at + 6]!, step)) | 0]!;
    target[to] = first;
    target[to + step] = second;
    target[to + 2 * step] = third;
    target[to + 3 * step] = fourth;
  }
}

/** A window is under 2 GiB, so the low 32 bits of an index, and of the array's `origin` in it, find the place. */
function pickThrough(window: Window, arena: Window, origin: number, indices: Offset, to: Plane, count: number): void {
  const size = itemSize(to.dtype);
  const [kind, unit] = ((origin | size) & 3) === 0 ? (['words', 4] as const) : (['bytes', 1] as const);
  const words = arena.words.subarray(indices / 4);
  // Stale indices could name what is not the array's.
  words.fill(words[0]!, 2 * count, 2 * (count + 3));
  for (let part = 0; part < size / unit; part++) {
    pickUnits(arena[kind], to.start / unit + part, size / unit, window[kind], (origin / unit + part) | 0, words, count);
  }
}

function fetchScattered(
  arena: Arena,
  array: Address,
  indices: Offset,
  to: Plane,
  count: number,
  elements: number,
): void {
  const { tiles, view } = arena;
  const size = itemSize(to.dtype);
  tiles.findRange(RAW, indices, count);
  const least = view.getFloat64(RAW, true);
  const low = array + least * size;
  const bytes = (view.getFloat64(RAW + 8, true) - least + 1) * size;
  if (bytes <= Math.min(RAW_BYTES, (count + 1024) * DENSE_BYTES)) {
    moveBytes(arena.address + RAW, low, bytes);
    tiles[`pick${size}`]!(to.start, RAW, indices, count, least);
    return;
  }
  const window = arena.windows.over(low, low + bytes, elements);
  if (!window) {
    for (let at = 0; at < count; at++) {
      moveBytes(arena.address + placeIn(to, at), array + indexAt(view, indices + at * INDEX_BYTES) * size, size);
    }
    return;
  }
  pickThrough(window, arena.window, array - window.start, indices, to, count);
}

/** `elements` is the size of the whole walk. */
export function fetch(arena: Arena, array: Address, indices: Plane, to: Plane, count: number, elements: number): void {
  const size = itemSize(to.dtype);
  let done = 0;
  // The edge of a tile may cut the first run short.
  for (let runs = 0; done < count && done >= (runs - 1) * LONG_RUN; runs++) {
    const first = placeIn(indices, done);
    const length = arena.tiles.runLength(first, count - done);
    moveBytes(arena.address + placeIn(to, done), array + indexAt(arena.view, first) * size, length * size);
    done += length;
  }
  if (done === count) return;
  const rest = { start: placeIn(to, done), dtype: to.dtype };
  fetchScattered(arena, array, placeIn(indices, done), rest, count - done, elements);
}
