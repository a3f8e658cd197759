// Brings the values of any view to the host.
import { preferHugePages } from '../backend/os.js';
import { isComplex, itemSize, type DType } from '../core/dtype.js';
import { hasCode, invalidArgument } from '../core/errors.js';
import { checkHostBytes, createHostArray, type HostArray } from '../core/host-array.js';
import { formatPreview, shownIndices } from '../core/preview.js';
import { elementCount, formatShape, type Shape } from '../core/shape.js';
import { leadingBox, offsetOf } from '../core/strides.js';
import type { Policy } from '../transfer/policy.js';
import { hostEnd, offsetEnd } from '../transfer/port.js';
import { transfer } from '../transfer/transfer.js';
import { withOwedTurn } from './collector.js';
import { computeNow } from './compute.js';
import { checkHostRoom } from './host-memory.js';
import { deviceEnd, dispose, openView, type Opened } from './opened.js';
import { converted } from './terms/operate.js';
import type { Term } from './terms/term.js';

export type Item = number | bigint | boolean | { re: number; im: number };

/** With less room than this many elements take, a download fails for want of memory. */
const SMALLEST_PIECE = 256;

/** A new host array for a download. Page faults are most of the cost of filling one, so it asks for huge pages. */
export function createTarget<D extends DType>(shape: Shape, dtype: D): HostArray<D> {
  checkHostRoom(checkHostBytes(shape, dtype));
  const host = createHostArray(shape, dtype);
  preferHugePages(hostEnd(host.data).address, host.data.byteLength);
  return host;
}

function packing([term]: readonly Term[], [dtype]: readonly [DType]): Term {
  return converted(term!, dtype);
}

/** Contiguous copies that together hold the values as `dtype`: one if there is room, and else one after another. */
function* packed(source: Opened, dtype: DType): Generator<Opened> {
  const { shape, strides } = source.view;
  const count = elementCount(shape);
  for (let first = 0, most = count; first < count;) {
    const { start, lengths } = leadingBox(shape, first, Math.min(most, count - first));
    const part = openView(source, { shape: lengths, strides, offset: offsetOf(start, strides) });
    let copy: Opened | undefined;
    try {
      copy = computeNow({ call: 'download', operands: [part], details: [dtype] as const, build: packing });
      yield copy;
      first += elementCount(lengths);
    } catch (error) {
      if (!hasCode(error, 'OUT_OF_MEMORY') || most <= SMALLEST_PIECE) throw error;
      most = Math.ceil(most / 4);
    } finally {
      dispose(part);
      if (copy) dispose(copy);
    }
  }
}

/** Fills `host`, which has the array's size. All of it is queued before this returns. */
export async function download(
  source: Opened,
  host: HostArray,
  { policy, signal }: { policy: Policy; signal?: AbortSignal } = { policy: 'auto' },
): Promise<HostArray> {
  const { view } = source;
  const asItLies = view.contiguous && view.dtype === host.dtype;
  const copies: Promise<unknown>[] = [];
  let target = hostEnd(host.data);
  try {
    for (const piece of asItLies ? [source] : packed(source, host.dtype)) {
      const { bytes } = piece.view;
      copies.push(transfer({ target, source: deviceEnd('download', piece), bytes }, policy, signal));
      target = offsetEnd(target, bytes);
    }
  } finally {
    // Nothing may still be writing when the caller hears of a failure.
    await withOwedTurn(Promise.allSettled(copies));
  }
  await Promise.all(copies);
  return host;
}

export async function downloadItem(source: Opened): Promise<Item> {
  const { shape, dtype, bytes } = source.view;
  if (bytes !== itemSize(dtype)) {
    throw invalidArgument(`item needs an array of one element, not of the shape ${formatShape(shape)}. Use values().`);
  }
  const [first, second] = (await download(source, createHostArray(shape, dtype))).data;
  if (isComplex(dtype)) return { re: Number(first), im: Number(second) };
  return dtype === 'bool' ? first !== 0 : first!;
}

export async function downloadPreview(source: Opened): Promise<string> {
  const { shape, strides, dtype } = source.view;
  const shown = shownIndices(shape);
  // The two edges of a long axis are two rows of one view.
  const axes = shown.flatMap(({ length }, axis) => {
    const stride = strides[axis]!;
    if (length === shape[axis]) return [{ length, stride }];
    return [
      { length: 2, stride: (shape[axis]! - length / 2) * stride },
      { length: length / 2, stride },
    ];
  });
  const edges = openView(source, {
    shape: axes.map(({ length }) => length),
    strides: axes.map(({ stride }) => stride),
    offset: 0,
  });
  const host = createHostArray(
    shown.map(({ length }) => length),
    dtype,
  );
  const downloaded = download(edges, host);
  dispose(edges);
  return formatPreview(shape, await downloaded);
}
