/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { inspect } from 'node:util';
import { preferHugePages } from '../backend/os.js';
import { checkArgumentCount, checkInteger, checkOptions, show } from '../core/arguments.js';
import { itemSize, type DType, type TypedArray } from '../core/dtype.js';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { checkHostBytes, createHostArray, type HostArray } from '../core/host-array.js';
import { checkShape, elementCount, formatShape, type Shape } from '../core/shape.js';
import { clamp } from '../core/size.js';
import type { Block } from '../memory/block.js';
import { Usage } from '../memory/usage.js';
import { hostEnd, type CopyEnd } from '../transfer/port.js';
import { transfer } from '../transfer/transfer.js';
import { withOwedTurn } from './collector.js';
import { checkCopyOptions, type CopyOptions } from './copy-options.js';
import type { Engine } from './engine.js';
import { checkDestination, checkHostRoom } from './host-memory.js';
import type { Owner } from './owner.js';
import { describeArray, type Storage, type View } from './views.js';

/** An array with what the layers above need of it. */
export interface Opened {
  readonly device: Owner;
  readonly engine: Engine;
  readonly view: View;
}

export interface Layout {
  readonly shape: Shape;
  readonly dtype: DType;
  readonly name: string | undefined;
  readonly madeBy?: string | undefined;
}

/** How NumPy's users spell what `reshape` and `slice` do. */
const C_ORDER = ['C', { order: 'C' }];
const EVERY_ROW = [1, { step: 1 }, { axis: 0 }];

let construct: (opened: Opened) => DeviceArray;
let unwrap: (array: DeviceArray) => Opened;

/** An array in a device's memory, in C order. Dispose it when done; one that is dropped is freed after collection. */
export class DeviceArray implements Disposable {
  readonly #opened: Opened;

  static {
    construct = (opened) => new DeviceArray(opened);
    unwrap = (array) => array.#opened;
  }

  private constructor(opened: Opened) {
    this.#opened = opened;
    opened.engine.views.add(opened.view, this);
  }

  get shape(): number[] {
    return [...this.#opened.view.shape];
  }

  get dtype(): DType {
    return this.#opened.view.dtype;
  }

  get byteLength(): number {
    return this.#opened.view.bytes;
  }

  get device(): Owner {
    return this.#opened.device;
  }

  /** Views and results keep the name of the array that they come from. */
  get name(): string | undefined {
    return this.#opened.view.name;
  }

  /** Where the first element lies, for other libraries. Await `device.synchronize()` before they use it. */
  get address(): bigint {
    return BigInt(liveArray('address', this).view.address);
  }

  /** Copies the values as they are at this call into a new host array, or `into` one of the same size. */
  async download(into?: TypedArray | HostArray, options: CopyOptions = {}): Promise<HostArray> {
    checkArgumentCount('download', arguments, 2);
    const opened = liveArray('download', this);
    checkOptions('download', options, ['policy', 'signal']);
    const { policy, signal } = checkCopyOptions(options);
    const { shape, dtype, bytes } = opened.view;
    const host = into === undefined ? createTarget(shape, dtype) : checkDestination('download', into, shape, dtype);
    await withOwedTurn(transfer({ target: hostEnd(host.data), source: deviceEnd(opened), bytes }, policy, signal));
    return host;
  }

  /** A view with another shape. One length may be -1, which stands for what is left. */
  reshape(shape: Shape | number): DeviceArray {
    checkArgumentCount('reshape', arguments, 1, 'Give the lengths as one list; the order is always C.', C_ORDER);
    const opened = liveArray('reshape', this);
    return viewOf(opened, 0, resolveShape(shape, opened.view.shape));
  }

  /** A view of part of the first axis. The bounds work as those of `Array.prototype.slice`. */
  slice(start = 0, end?: number): DeviceArray {
    checkArgumentCount('slice', arguments, 2, 'It cuts the first axis, and has no step.', EVERY_ROW);
    const opened = liveArray('slice', this);
    const [length, ...rest] = opened.view.shape;
    if (length === undefined) throw invalidArgument('A scalar has no axis to slice. Reshape it to [1] first.');
    const bound = (what: string, value: number): number =>
      clamp(checkInteger(what, value) < 0 ? value + length : value, 0, length);
    const first = bound('start', start);
    const count = Math.max(0, bound('end', end === undefined || end === Infinity ? length : end) - first);
    return viewOf(opened, first * elementCount(rest), [count, ...rest]);
  }

  /** Ends this handle. The memory goes back with the last view of it. Queued work still gets the values. */
  dispose(): void {
    this.#opened.engine.views.end(this.#opened.view, 'freed by dispose()');
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  [inspect.custom](): string {
    const { view, device } = this.#opened;
    return `DeviceArray: ${describeArray(view)} on ${device.id}${view.fate ? `, ${view.fate}` : ''}`;
  }
}

/** Checks that `array` is a live `DeviceArray`. */
export function liveArray(call: string, array: unknown): Opened {
  if (!(array instanceof DeviceArray)) {
    const advice = array instanceof Promise ? 'Await the upload first.' : 'Upload it first.';
    throw invalidArgument(`${call} takes a DeviceArray, not ${show(array)}. ${advice}`);
  }
  const opened = unwrap(array);
  const { view } = opened;
  if (view.fate === undefined) return opened;
  throw new PinlaneError('DISPOSED', `${call} cannot use ${describeArray(view)}: it was ${view.fate}.`);
}

export function deviceEnd({ engine, view }: Opened): CopyEnd {
  return { address: view.address, usage: view.storage.usage, port: engine.port };
}

export function byteLengthOf({ shape, dtype }: Pick<Layout, 'shape' | 'dtype'>): number {
  return elementCount(shape) * itemSize(dtype);
}

export function arrayAt(device: Owner, engine: Engine, storage: Storage, address: number, layout: Layout): DeviceArray {
  const { shape, dtype, name, madeBy } = layout;
  const view = { storage, address, shape, dtype, bytes: byteLengthOf(layout), name, madeBy, fate: undefined };
  return construct({ device, engine, view });
}

/** An array that owns `block`, or an empty one. */
export function arrayIn(device: Owner, engine: Engine, block: Block | undefined, layout: Layout): DeviceArray {
  const storage = { block, usage: block?.usage ?? new Usage(), bytes: byteLengthOf(layout), views: 0 };
  return arrayAt(device, engine, storage, block?.address ?? 0, layout);
}

function viewOf({ device, engine, view }: Opened, firstElement: number, shape: Shape): DeviceArray {
  const address = view.address + firstElement * itemSize(view.dtype);
  return arrayAt(device, engine, view.storage, address, {
    shape,
    dtype: view.dtype,
    name: view.name,
    madeBy: view.madeBy,
  });
}

function resolveShape(wanted: unknown, current: Shape): Shape {
  const lengths: unknown = typeof wanted === 'number' ? [wanted] : wanted;
  const free = Array.isArray(lengths) ? lengths.indexOf(-1) : -1;
  const shape = checkShape(free < 0 ? lengths : (lengths as unknown[]).with(free, 1));
  const count = elementCount(current);
  if (free >= 0) shape[free] = Math.floor(count / elementCount(shape));
  if (elementCount(shape) === count) return shape;
  throw invalidArgument(
    `An array of shape ${formatShape(current)} has ${count} elements, which do not fill ${show(wanted)}.`,
  );
}

/** A new host array for a download. Page faults are most of the cost of filling one, so it asks for huge pages. */
export function createTarget(shape: Shape, dtype: DType): HostArray {
  checkHostRoom(checkHostBytes(shape, dtype));
  const host = createHostArray(shape, dtype);
  preferHugePages(hostEnd(host.data).address, host.data.byteLength);
  return host;
}
