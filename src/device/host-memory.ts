// Host memory as users hold it: their own arrays, pins on them, and arrays from the pinned pool.
import { bufferAt, detachBuffer, hostMemory } from '../backend/os.js';
import { DTYPE_INFO, itemSize, type DType, type TypedArray } from '../core/dtype.js';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { checkHostArray, checkHostBytes, isTypedArray, typedView, type HostArray } from '../core/host-array.js';
import { elementCount, formatShape, type Shape } from '../core/shape.js';
import { MiB } from '../core/size.js';
import { hostUsage } from '../transfer/host-usage.js';
import { outOfHostMemory, type HostBlock, type PinnedPool } from '../transfer/pinned-pool.js';
import { pinMemory } from '../transfer/pins.js';
import { collectGarbage } from '../core/garbage.js';
import { oweTurn } from './collector.js';
import type { Engine } from './engine.js';
import { atThreadEnd } from './thread-end.js';

/** Whether memory is pinned, and if not, why. */
export interface PinState extends Disposable {
  readonly pinned: boolean;
  readonly reason: string | undefined;
  dispose(): void;
}

/** A host array from `allocHost`. After `dispose`, `data` and every view of it are empty. */
export interface PinnedArray<D extends DType = DType> extends HostArray<D>, PinState {}

const disposedBuffers = new WeakSet<ArrayBufferLike>();

/** Tied to the buffer, because the wrapper can be collected while a typed array still points there. */
const droppedBuffers = new FinalizationRegistry<() => void>((release) => release());

/** Returns how to empty `buffer` and give its block back. That also happens without being asked, if it is dropped. */
function lend(pool: PinnedPool, block: HostBlock, buffer: WeakRef<ArrayBuffer>): () => void {
  function release(): void {
    const alive = buffer.deref();
    if (alive) {
      detachBuffer(alive);
      disposedBuffers.add(alive);
    }
    droppedBuffers.unregister(block);
    cancelThreadEnd();
    pool.release(block);
  }
  const cancelThreadEnd = atThreadEnd(() => {
    hostUsage.wait(block.address, block.bytes);
    release();
  });
  droppedBuffers.register(buffer.deref()!, release, block);
  oweTurn();
  return release;
}

export function allocatePinnedArray<D extends DType>(
  pool: PinnedPool,
  shape: number[],
  dtype: D,
  writeCombined: boolean,
): PinnedArray<D> {
  const bytes = checkHostBytes(shape, dtype);
  const block = pool.allocate(bytes, writeCombined);
  const buffer = bufferAt(block.address, bytes);
  const release = lend(pool, block, new WeakRef(buffer));
  let refusal: string | undefined;
  function dispose(): void {
    if (disposedBuffers.has(buffer)) return;
    release();
    refusal = 'it was disposed';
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
    engine.pins.delete(dispose);
    reason ??= 'it was unpinned';
    if (typeof outcome !== 'string') outcome();
  }
  if (reason === undefined) engine.pins.add(dispose);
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

/** Asking the OS what is free would show in the time that a smaller array takes. */
const CHECKED_FROM = 64 * MiB;

/** Call it before making an array that gets filled: the OS would grant it, and then kill the process. */
export function checkHostRoom(bytes: number): void {
  if (bytes < CHECKED_FROM || bytes <= hostMemory().free) return;
  // V8 frees dropped buffers in the background, and the second collection waits for that.
  collectGarbage();
  collectGarbage();
  if (bytes > hostMemory().free) throw outOfHostMemory(bytes);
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
