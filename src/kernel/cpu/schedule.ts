// Cuts a walk into tiles, and the tiles into pieces for the threads. Nothing here knows how many threads there are, so
// results do not depend on that.
import { itemSize } from '../../core/dtype.js';
import { clamp, roundUp } from '../../core/size.js';
import type { Strides, Walk } from '../description.js';
import { mergeAxes, pickAxes, sortAxes } from '../walk.js';
import { WIDEST } from './arena.js';
import { STATE_TILES, type Layout } from './layout.js';

/** Rows that a reduction takes one after the other, before it goes on in a tree. */
export const ROWS_IN_SEQUENCE = 8;
/** Shorter lines are turned so that they are reduced side by side. */
const LONG_LINE = 2048;
const WANTED_PIECES = 128;
/** Less work than this does not pay for waking a thread. */
const LEAST_PIECE = 2 ** 17;

/**
 * The first `along` axes of the walk are reduced or scanned, and make the rows of a tile. The others make its columns.
 * A band is all the tiles that have the same columns.
 */
export interface Schedule {
  readonly walk: Walk;
  readonly along: number;
  /** The shape of a tile that meets no edge. */
  readonly box: readonly number[];
  readonly bands: number;
  readonly tilesInBand: number;
  /** A reduction with few bands cuts each into shares, whose partial results meet in the scratch. */
  readonly shares: number;
  readonly sharesInPiece: number;
  readonly pieces: number;
  /** Of the partial result of one share. */
  readonly shareBytes: number;
}

export function product(values: readonly number[]): number {
  return values.reduce((total, value) => total * value, 1);
}

/** The axes along which an operand moves, innermost first. */
export function axesByStride(strides: Strides, shape: readonly number[]): number[] {
  const moving = shape.flatMap((length, axis) => (length > 1 && strides[axis] !== 0 ? [axis] : []));
  return moving.sort((a, b) => Math.abs(strides[a]!) - Math.abs(strides[b]!) || b - a);
}

/** The operands whose order in memory matters: one that is broadcast stays in the cache anyway. */
function largestOperands({ shape, inputs, targets }: Walk): Strides[] {
  const operands = [...targets, ...inputs];
  const sizes = operands.map((strides) => product(shape.filter((_, axis) => strides[axis] !== 0)));
  const largest = Math.max(...sizes);
  return operands.filter((_, index) => sizes[index] === largest);
}

function arrange(walk: Walk, kind: Layout['kind']): { walk: Walk; along: number } {
  const merged = mergeAxes(sortAxes(walk, largestOperands(walk)[0]!));
  const isAlong = (axis: number): boolean =>
    kind === 'reduce' ? merged.targets[0]![axis] === 0 : axis === merged.axis;
  const axes = [...merged.shape.keys()];
  const along = axes.filter(isAlong);
  return { walk: pickAxes(merged, [...along, ...axes.filter((axis) => !isAlong(axis))]), along: along.length };
}

/** Doubles, again and again, the side that lengthens the shortest run of neighbours in any of the operands. */
function chooseBox(walk: Walk, along: number, capacity: number, mostColumns: number, leastRows: number): number[] {
  const { shape } = walk;
  if (product(shape) <= capacity && product(shape.slice(along)) <= mostColumns) return [...shape];
  const box = shape.map(() => 1);
  const inwards = [...shape.keys()].reverse();
  const orders = largestOperands(walk).map((strides) => [...new Set([...axesByStride(strides, shape), ...inwards])]);

  function doubled(axis: number): number {
    const room = Math.min(capacity / product(box), axis < along ? Infinity : mostColumns / product(box.slice(along)));
    return Math.min(shape[axis]!, Math.floor(box[axis]! * Math.min(2, room)));
  }
  function grow(among: readonly number[][]): boolean {
    const wishes = among.flatMap((order) => {
      const place = order.findIndex((axis) => doubled(axis) > box[axis]!);
      return place < 0
        ? []
        : [{ axis: order[place]!, run: product(order.slice(0, place + 1).map((axis) => box[axis]!)) }];
    });
    const [wish] = wishes.sort((a, b) => a.run - b.run);
    if (wish) box[wish.axis] = doubled(wish.axis);
    return wish !== undefined;
  }

  const rowOrders = orders.map((order) => order.filter((axis) => axis < along));
  while (product(box) < leastRows && grow(rowOrders));
  while (grow(orders));
  return box;
}

/** Elements of a state's planes: two areas in which a tile is folded in turn, and then a stack of partial results. */
export function stateAreas(capacity: number): { folds: readonly [number, number]; stack: number } {
  return { folds: [0, capacity / 4 + WIDEST], stack: capacity / 2 + 2 * WIDEST };
}

function reductionBox(walk: Walk, along: number, capacity: number): number[] {
  const { shape } = walk;
  const isLongLine = (strides: Strides): boolean => {
    const [inner = along] = axesByStride(strides, shape);
    return inner < along && shape[inner]! >= LONG_LINE;
  };
  // The stack has an entry for each bit of the number of tiles in a band, and one for the tile at hand.
  const entries = Math.ceil(Math.log2(product(shape.slice(0, along)))) + 2;
  const room = (STATE_TILES * (capacity + WIDEST) - stateAreas(capacity).stack) / entries;
  const mostColumns = largestOperands(walk).every(isLongLine) ? 1 : Math.max(1, Math.floor(room / WIDEST) * WIDEST);
  return chooseBox(walk, along, capacity, mostColumns, ROWS_IN_SEQUENCE);
}

export function scheduleOf(layout: Layout, given: Walk, mostScratch: number): Schedule {
  const { kind, capacity, gathered, states } = layout;
  const counters = [...given.counters.slice(0, layout.counters.length - gathered.length)];
  counters.push(...gathered.map((slot) => given.inputs[slot]!));
  const { walk, along } = arrange({ ...given, counters }, kind);
  const box = kind === 'reduce' ? reductionBox(walk, along, capacity) : chooseBox(walk, along, capacity, capacity, 1);
  const tiles = walk.shape.map((length, axis) => Math.ceil(length / box[axis]!));
  const [tilesInBand, bands] = [product(tiles.slice(0, along)), product(tiles.slice(along))];

  const wanted = clamp(Math.floor(product(walk.shape) / LEAST_PIECE), 1, WANTED_PIECES);
  const stateBytes = states.reduce((bytes, { dtype }) => bytes + itemSize(dtype), 0);
  const shareBytes = roundUp(product(box.slice(along)) * stateBytes, 64);
  const mostShares = kind === 'reduce' ? Math.min(tilesInBand, mostScratch / (bands * shareBytes)) : 1;
  const shares = Math.max(1, Math.floor(Math.min(wanted / bands, mostShares)));
  const sharesInPiece = Math.ceil((bands * shares) / wanted);
  const pieces = Math.ceil((bands * shares) / sharesInPiece);
  return { walk, along, box, bands, tilesInBand, shares, sharesInPiece, pieces, shareBytes };
}
