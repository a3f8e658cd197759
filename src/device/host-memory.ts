// Host memory as users hold it: their own arrays, pins on them, and arrays from the pinned pool.
import { bufferAt, detachBuffer } from '../backend/os.js';
import { DTYPE_INFO, itemSize, type DType, type TypedArray } from '../core/dtype.js';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { checkHostArray, checkHostBytes, isTypedArray, typedView, type HostArray } from '../core/host-array.js';
import { elementCount, formatShape, type Shape } from '../core/shape.js';
import type { HostBlock, PinnedPool } from '../transfer/pinned-pool.js';
import { pinMemory } from '../transfer/pins.js';
import type { Engine } from './engine.js';

/** Whether memory is pinned, and if not, why. */
export interface PinState extends Disposable {
  readonly pinned: boolean;
  readonly reason: string | undefined;
  dispose(): void;
}

/** A host array from `allocHost`. After `dispose`, `data` and every view of it are empty. */
export interface PinnedArray<D extends DType = DType> extends HostArray<D>, PinState {}

const disposedBuffers = new WeakSet<ArrayBufferLike>();

interface Lease {
  readonly pool: PinnedPool;
  readonly block: HostBlock;
}

/** Tied to the buffer, because the wrapper can be collected while a typed array still points there. */
const droppedBuffers = new FinalizationRegistry<Lease>(({ pool, block }) => pool.release(block));

export function allocatePinnedArray<D extends DType>(
  pool: PinnedPool,
  shape: number[],
  dtype: D,
  writeCombined: boolean,
): PinnedArray<D> {
  const bytes = checkHostBytes(shape, dtype);
  const block = pool.allocate(bytes, writeCombined);
  const buffer = bufferAt(block.address, bytes);
  droppedBuffers.register(buffer, { pool, block }, block);
  let refusal: string | undefined;
  function dispose(): void {
    if (disposedBuffers.has(buffer)) return;
    detachBuffer(buffer);
    disposedBuffers.add(buffer);
    droppedBuffers.unregister(block);
    refusal = 'it was disposed';
    pool.release(block);
  }
  return {
    data: typedView(dtype, buffer),
    shape,
    dtype,
    get pinned() {
      return this.reason === undefined;
    },
    get reason() {
      return refusal ?? block.refusal;
    },
    dispose,
    [Symbol.dispose]: dispose,
  };
}

export function pinArray(engine: Engine, data: TypedArray): PinState {
  const outcome = pinMemory(engine.port.pinned, data);
  let reason = typeof outcome === 'string' ? outcome : undefined;
  function dispose(): void {
    engine.onClose.delete(dispose);
    reason ??= 'it was unpinned';
    if (typeof outcome !== 'string') outcome();
  }
  if (reason === undefined) engine.onClose.add(dispose);
  return {
    get pinned() {
      return reason === undefined;
    },
    get reason() {
      return reason;
    },
    dispose,
    [Symbol.dispose]: dispose,
  };
}

/** `checkHostArray`, with the right error for an array from `allocHost` that is gone. */
export function checkHost(call: string, source: unknown, override?: { shape?: unknown; dtype?: unknown }): HostArray {
  const data: unknown = isTypedArray(source) ? source : (source as Partial<HostArray> | null | undefined)?.data;
  if (isTypedArray(data) && disposedBuffers.has(data.buffer)) {
    throw new PinlaneError('DISPOSED', `${call} cannot use this host array: it was freed by dispose().`);
  }
  return checkHostArray(source, override);
}

/** A user's array as the target for values of this shape and dtype. */
export function checkDestination(call: string, into: unknown, shape: Shape, dtype: DType): HostArray {
  const { data } = checkHost(call, into);
  const { Array: Holder } = DTYPE_INFO[dtype];
  const bytes = elementCount(shape) * itemSize(dtype);
  const kind = data[Symbol.toStringTag];
  const viewable = data.BYTES_PER_ELEMENT === 1 && data.byteOffset % Holder.BYTES_PER_ELEMENT === 0;
  if (data.byteLength !== bytes || (kind !== Holder.name && !viewable)) {
    throw invalidArgument(
      `${call} of ${formatShape(shape)} ${dtype} needs a ${Holder.name} of length ${bytes / Holder.BYTES_PER_ELEMENT}, ` +
        `not a ${kind} of length ${data.length}. To move bytes whatever their type, use copy.`,
    );
  }
  return {
    data: kind === Holder.name ? data : typedView(dtype, data.buffer, data.byteOffset, bytes),
    shape: [...shape],
    dtype,
  };
}
