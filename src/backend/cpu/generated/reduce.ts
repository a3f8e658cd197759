// Reduces in a tree: the rows of a tile first, then the tiles of a share in pairs, and then the shares of a band.
import { itemSize } from '../../../core/dtype.js';
import { roundUp } from '../../../core/size.js';
import { placeIn, WIDEST } from '../../../kernel/cpu/arena.js';
import { ROWS_IN_SEQUENCE, stateAreas } from '../../../kernel/cpu/schedule.js';
import type { KernelArguments } from '../../kernels.js';
import { moveBytes } from '../../os.js';
import type { Traversal } from './traversal.js';

const STATES_IN_SEQUENCE = 4;

/** Partial results for the columns of the band at hand. Like a binary counter, it joins two of equal weight. */
class Stack {
  private readonly bottom: number;
  private readonly pitch: number;
  private depth = 0;
  private pushed = 0;

  constructor(private readonly traversal: Traversal) {
    this.bottom = stateAreas(traversal.layout.capacity).stack;
    this.pitch = roundUp(traversal.tile.columns, WIDEST);
  }

  /** The element of the state's planes at which the next entry is written, before `push`. */
  get next(): number {
    return this.bottom + this.depth * this.pitch;
  }

  push(): void {
    this.depth++;
    for (let count = ++this.pushed; count % 2 === 0; count /= 2) this.join();
  }

  /** Returns the element at which the total lies. */
  total(): number {
    while (this.depth > 1) this.join();
    return this.bottom;
  }

  private join(): void {
    const { functions, tile } = this.traversal;
    this.depth--;
    const lower = this.next - this.pitch;
    functions.combine(lower, tile.columns, 2, this.pitch, lower);
  }
}

/** Sees the tile as a few very long rows, so that whole vectors are at work however few its columns are. */
function foldTile({ functions, layout, tile }: Traversal, result: number): void {
  const { folds } = stateAreas(layout.capacity);
  let { rows } = tile;
  let from = 0;
  for (let level = 0; level === 0 || rows > 1; level++) {
    const fold = level === 0 ? functions.lift : functions.combine;
    const left = Math.ceil(rows / (level === 0 ? ROWS_IN_SEQUENCE : STATES_IN_SEQUENCE));
    const to = left === 1 ? result : folds[level % 2]!;
    const pitch = left * tile.columns;
    const wholeRows = Math.floor(rows / left);
    // The last long row may be short. The second call overwrites what the first one spills.
    const longer = (rows % left) * tile.columns;
    if (longer > 0) fold(from, longer, wholeRows + 1, pitch, to);
    fold(from + longer, pitch - longer, wholeRows, pitch, to + longer);
    rows = left;
    from = to;
  }
}

function finish(traversal: Traversal, values: KernelArguments, total: number): void {
  traversal.functions.finish(traversal.tile.columns, total);
  traversal.write(values);
}

function copyShare(
  traversal: Traversal,
  values: KernelArguments,
  share: number,
  element: number,
  saves: boolean,
): void {
  const { arena, layout, schedule, tile } = traversal;
  let saved = values.scratch + share * schedule.shareBytes;
  for (const plane of layout.states) {
    const [held, bytes] = [arena.address + placeIn(plane, element), tile.columns * itemSize(plane.dtype)];
    if (saves) moveBytes(saved, held, bytes);
    else moveBytes(held, saved, bytes);
    saved += bytes;
  }
}

/** Shares are numbered through all the bands. */
export function reduceShare(traversal: Traversal, values: KernelArguments, share: number): void {
  const { tile } = traversal;
  const { shares, tilesInBand } = traversal.schedule;
  const startOf = (part: number): number => Math.floor((part * tilesInBand) / shares);
  tile.moveToBand(Math.floor(share / shares));
  const stack = new Stack(traversal);
  for (let number = startOf(share % shares), end = startOf((share % shares) + 1); number < end; number++) {
    tile.moveInBand(number);
    traversal.read(values);
    foldTile(traversal, stack.next);
    stack.push();
  }
  if (shares === 1) finish(traversal, values, stack.total());
  else copyShare(traversal, values, share, stack.total(), true);
}

export function joinShares(traversal: Traversal, values: KernelArguments): void {
  const { bands, shares } = traversal.schedule;
  for (let band = 0; band < bands; band++) {
    traversal.tile.moveToBand(band);
    const stack = new Stack(traversal);
    for (let share = band * shares; share < (band + 1) * shares; share++) {
      copyShare(traversal, values, share, stack.next, false);
      stack.push();
    }
    finish(traversal, values, stack.total());
  }
}
