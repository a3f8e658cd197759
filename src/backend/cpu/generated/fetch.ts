// Fetches the values of a gather, whose indices the kernel has written to a plane.
import { itemSize } from '../../../core/dtype.js';
import { placeIn, RAW, RAW_BYTES, type Offset, type Plane } from '../../../kernel/cpu/arena.js';
import type { Address } from '../../address.js';
import { moveBytes } from '../../os.js';
import type { Arena } from './arena.js';
import { copyFew } from './windows.js';

const INDEX_BYTES = itemSize('int64');
/** Runs of neighbours are copied with a call each, for as long as they have this many elements on average. */
const LONG_RUN = 32;
/** The whole range of the indices is copied to the arena if it has no more than these bytes for each. */
const DENSE_BYTES = 32;

function indexAt(view: DataView, offset: Offset): number {
  return view.getInt32(offset + 4, true) * 2 ** 32 + view.getUint32(offset, true);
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
  // A window is under 2 GiB, so arithmetic that wraps at 32 bits finds the place in it.
  const origin = (array - window.start) | 0;
  for (let at = 0; at < count; at++) {
    const from = (origin + Math.imul(view.getInt32(indices + at * INDEX_BYTES, true), size)) | 0;
    copyFew(view, to.start + at * size, window.view, from, size);
  }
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
