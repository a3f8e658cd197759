import { setImmediate } from 'node:timers/promises';
import { itemSize, type DType } from '../core/dtype.js';
import { bytesOf, createHostArray, typedView } from '../core/host-array.js';
import { contiguousStrides, elementCount, type Shape } from '../core/shape.js';

type Words = Uint8Array | Uint16Array | Uint32Array;

/** One axis of a box of words, with its steps in the two arrays. */
interface Axis {
  readonly length: number;
  readonly fromStep: number;
  readonly toStep: number;
}

/** A box this small lies in the cache in both arrays. */
const TILE_WORDS = 4096;
const WORDS_BETWEEN_PAUSES = 2 ** 21;

function wordsIn(box: readonly Axis[]): number {
  return elementCount(box.map(({ length }) => length));
}

function copyTile(from: Words, to: Words, box: readonly Axis[], depth: number, fromAt: number, toAt: number): void {
  const { length, fromStep, toStep } = box[depth]!;
  if (depth === box.length - 1) for (let i = 0; i < length; i++) to[toAt + i * toStep] = from[fromAt + i * fromStep]!;
  else for (let i = 0; i < length; i++) copyTile(from, to, box, depth + 1, fromAt + i * fromStep, toAt + i * toStep);
}

/** Halves the longest axis until the pieces are tiles, each with its longest axis innermost. */
function* tiles(box: readonly Axis[], fromAt: number, toAt: number): Generator<[readonly Axis[], number, number]> {
  const sorted = box.toSorted((a, b) => a.length - b.length);
  if (wordsIn(box) <= TILE_WORDS) {
    yield [sorted, fromAt, toAt];
    return;
  }
  const longest = sorted.pop()!;
  const half = Math.floor(longest.length / 2);
  yield* tiles([...sorted, { ...longest, length: half }], fromAt, toAt);
  const rest = { ...longest, length: longest.length - half };
  yield* tiles([...sorted, rest], fromAt + half * longest.fromStep, toAt + half * longest.toStep);
}

/** Copies the C array `shape` with its axes reversed, pausing now and then. */
function* copyReversed(source: Uint8Array, target: Uint8Array, shape: Shape, dtype: DType): Generator<void> {
  const order = [...shape.keys()].reverse();
  const word = (['uint32', 'uint16'] as const).find(
    (type) => (itemSize(dtype) | source.byteOffset | target.byteOffset) % itemSize(type) === 0,
  );
  const asWords = (array: Uint8Array): Words =>
    typedView(word ?? 'uint8', array.buffer, array.byteOffset, array.length);
  const [from, to] = [asWords(source), asWords(target)];
  const width = itemSize(dtype) / from.BYTES_PER_ELEMENT;
  const fromSteps = contiguousStrides(shape);
  const toSteps = contiguousStrides(order.map((axis) => shape[axis]!));
  const box = order
    .map((axis, at) => ({ length: shape[axis]!, fromStep: fromSteps[axis]! * width, toStep: toSteps[at]! * width }))
    .filter(({ length }) => length !== 1);
  // An axis that is innermost in both arrays makes one run with the words of its elements.
  const run = box.at(-1)?.fromStep === width ? box.pop()!.length * width : width;
  let copied = 0;
  for (const [tile, fromAt, toAt] of tiles([...box, { length: run, fromStep: 1, toStep: 1 }], 0, 0)) {
    copyTile(from, to, tile, 0, fromAt, toAt);
    copied += wordsIn(tile);
    if (copied < WORDS_BETWEEN_PAUSES) continue;
    copied = 0;
    yield;
  }
}

/** Whether C order and Fortran order differ, so that `reverseAxes` makes a copy. */
export function hasTwoOrders(shape: Shape): boolean {
  return shape.filter((length) => length !== 1).length > 1;
}

/**
 * The bytes of the C array `shape` with its axes reversed, which turns C order into Fortran order and back.
 * Where the two orders are the same, that is `bytes` itself. The event loop keeps turning meanwhile.
 */
export async function reverseAxes(bytes: Uint8Array, shape: Shape, dtype: DType): Promise<Uint8Array> {
  if (!hasTwoOrders(shape) || bytes.length === 0) return bytes;
  const result = bytesOf(createHostArray(shape, dtype).data);
  const copying = copyReversed(bytes, result, shape, dtype);
  while (!copying.next().done) await setImmediate();
  return result;
}
