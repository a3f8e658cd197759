// Moves part of a piece between a file and a host buffer, with several requests in flight.
import { itemSize, type DType } from '../core/dtype.js';
import { typedView } from '../core/host-array.js';
import { BLOCK_BYTES, EDGE_BYTES } from '../formats/direct-file.js';
import { runsOf, type Box, type Run } from './pieces.js';
import type { Source, Store, Target } from './store.js';
import type { Side } from './sweep.js';
import type { TaskGroup } from './tasks.js';

const REQUESTS_PER_CHUNK = 4;
/** What a buffer needs before its values: each request's edges, and a block within which the values can be shifted. */
export const CHUNK_MARGIN_BYTES = REQUESTS_PER_CHUNK * EDGE_BYTES + BLOCK_BYTES;
const VALUES_AT = CHUNK_MARGIN_BYTES - BLOCK_BYTES;

/** `count` elements of a piece from its element `first` on, and a buffer for them that starts on a block. */
export interface Chunk {
  readonly first: number;
  readonly count: number;
  readonly buffer: Uint8Array;
}

/** One side of a sweep, and its file. */
export interface FileEnd<Kind extends Store> {
  readonly side: Side;
  readonly store: Kind;
  /** Set where this sweep uses direct I/O. */
  readonly direct: Store['direct'];
}

export function valuesIn({ buffer, count }: Chunk, size: number, shift = 0): Uint8Array {
  return buffer.subarray(VALUES_AT + shift, VALUES_AT + shift + count * size);
}

/** The values of a chunk of floats, or the parts of complex ones. */
export function numbersIn(chunk: Chunk, dtype: DType): Float32Array | Float64Array {
  const { buffer, byteOffset, length } = valuesIn(chunk, itemSize(dtype));
  return typedView(dtype, buffer, byteOffset, length) as Float32Array | Float64Array;
}

/** Settles only when no request uses the buffer any more. */
async function forEachRun(
  runs: Iterator<Run>,
  group: TaskGroup,
  request: (run: Run, lane: number) => Promise<void>,
): Promise<void> {
  async function serve(lane: number): Promise<void> {
    for (let next = runs.next(); !next.done && !group.stopped; next = runs.next()) await request(next.value, lane);
  }
  await Promise.all(Array.from({ length: REQUESTS_PER_CHUNK }, (_, lane) => group.run(() => serve(lane))));
  group.check();
}

/** Returns the values, which lie within a block as they do in the file, whatever the length of its header. */
export async function readChunk(end: FileEnd<Source>, box: Box, chunk: Chunk, group: TaskGroup): Promise<Uint8Array> {
  const { side, store, direct } = end;
  const size = itemSize(side.dtype);
  const [opening] = runsOf(side, box, chunk.first, 1);
  const values = valuesIn(chunk, size, direct ? (direct.offset + (opening?.first ?? 0) * size) % BLOCK_BYTES : 0);
  await forEachRun(runsOf(side, box, chunk.first, chunk.count), group, async ({ at, count, first }, lane) => {
    const into = values.subarray(at * size, (at + count) * size);
    const edges = chunk.buffer.subarray(lane * EDGE_BYTES, (lane + 1) * EDGE_BYTES);
    if (first === undefined) into.fill(0);
    else if (!(await direct?.file.read(direct.offset + first * size, into, edges))) await store.read(first, into);
  });
  return values;
}

export async function writeChunk(end: FileEnd<Target>, box: Box, chunk: Chunk, group: TaskGroup): Promise<void> {
  const { side, store, direct } = end;
  const size = itemSize(side.dtype);
  const values = valuesIn(chunk, size);
  await forEachRun(runsOf(side, box, chunk.first, chunk.count), group, async ({ at, count, first }) => {
    if (first === undefined) return;
    const bytes = values.subarray(at * size, (at + count) * size);
    if (!(await direct?.file.write(direct.offset + first * size, bytes))) await store.write(first, bytes);
  });
}
