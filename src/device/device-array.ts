/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { inspect } from 'node:util';
import { checkArgumentCount, checkOptions, show } from '../core/arguments.js';
import { checkDType, itemSize, type DType, type TypedArray, type TypedArrayOf } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import type { HostArray } from '../core/host-array.js';
import {
  byteLengthOf,
  contiguousStrides,
  elementCount,
  formatShape,
  type ArrayType,
  type Shape,
} from '../core/shape.js';
import { assign } from './assign.js';
import { computeView } from './compute.js';
import { checkCopyOptions, type CopyOptions } from './copy-options.js';
import { createTarget, download, downloadItem, downloadPreview, type Item } from './download.js';
import { checkDestination } from './host-memory.js';
import { checkLive, dispose, type Opened } from './opened.js';
import type { Owner } from './owner.js';
import { isScalar, type Scalar } from './terms/scalars.js';
import { reinterpret, reshape, slice } from './terms/views.js';
import { checkCurrent, isTraced, Tracing, type Operand } from './tracing.js';
import { describeArray } from './views.js';

export interface SliceOptions {
  /** The first by default. Negative ones count from the end. */
  axis?: number;
  /** 1 by default. A negative one goes backwards, as in Python. */
  step?: number;
}

/** How NumPy's users spell what `reshape` does. */
const C_ORDER = ['C', { order: 'C' }];

let construct: (operand: Operand) => DeviceArray;
let unwrap: (array: DeviceArray) => Operand;

/** An array in a device's memory. Dispose it when done; one that is dropped is freed after collection. */
export class DeviceArray implements Disposable {
  readonly #operand: Operand;

  static {
    construct = (operand) => new DeviceArray(operand);
    unwrap = (array) => array.#operand;
  }

  private constructor(operand: Operand) {
    this.#operand = operand;
  }

  get #type(): ArrayType {
    return isTraced(this.#operand) ? this.#operand.term : this.#operand.view;
  }

  /** For what depends on lengths, which a traced function must not be assumed to ignore from here on. */
  get #sized(): ArrayType & { readonly strides?: readonly number[] } {
    if (Tracing.current) Tracing.current.sawLengths = true;
    return this.#type;
  }

  get shape(): number[] {
    return [...this.#sized.shape];
  }

  /** The number of axes. */
  get ndim(): number {
    return this.#type.shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return elementCount(this.#sized.shape);
  }

  /** The bytes from one element to the next along each axis. */
  get strides(): number[] {
    const { shape, dtype, strides = contiguousStrides(shape) } = this.#sized;
    return strides.map((stride) => stride * itemSize(dtype));
  }

  get dtype(): DType {
    return this.#type.dtype;
  }

  /** Of its elements, as a download would have them. */
  get byteLength(): number {
    return byteLengthOf(this.#sized);
  }

  get device(): Owner {
    return isTraced(this.#operand) ? this.#operand.tracing.home.device : this.#operand.device;
  }

  /** Views and results keep the name of the array that they come from. */
  get name(): string | undefined {
    return isTraced(this.#operand) ? undefined : this.#operand.view.name;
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
    const checked = checkCopyOptions(options);
    const { shape, dtype } = opened.view;
    const host = into === undefined ? createTarget(shape, dtype) : checkDestination('download', into, shape, dtype);
    return download(opened, host, checked);
  }

  /** The values in C order, converted as `astype` would, in the typed array of that dtype. */
  values<D extends DType>(dtype: D): Promise<TypedArrayOf[D]>;
  values(): Promise<TypedArray>;
  async values(dtype: DType = this.dtype): Promise<TypedArray> {
    checkArgumentCount('values', arguments, 1, 'It is the dtype to convert to.');
    const opened = liveArray('values', this);
    return (await download(opened, createTarget(opened.view.shape, checkDType(dtype)))).data;
  }

  /** The value of an array of one element: a BigInt for 64-bit integers, and `{ re, im }` for a complex one. */
  async item(): Promise<Item> {
    checkArgumentCount('item', arguments, 0, 'Slice the element out first.');
    return downloadItem(liveArray('item', this));
  }

  /** The values as NumPy prints them. Of a large array, only the edges are downloaded. */
  async preview(): Promise<string> {
    return downloadPreview(liveArray('preview', this));
  }

  /** Another shape: a view where the strides allow it, and else a copy. One length may be -1, for what is left. */
  reshape(shape: Shape | number): DeviceArray {
    checkArgumentCount('reshape', arguments, 1, 'Give the lengths as one list; the order is always C.', C_ORDER);
    return construct(computeView('reshape', operandOf('reshape', this), [shape] as const, reshape));
  }

  /** A view of part of one axis. The bounds work as Python's, and as those of `Array.prototype.slice`. */
  slice(start?: number, end?: number, options?: SliceOptions): DeviceArray;
  slice(start?: number, end?: number, given?: unknown): DeviceArray {
    const hasOptions = typeof given === 'object' && given !== null && !(Symbol.iterator in given);
    const advice = 'Options go in one object, as in a.slice(0, 8, { step: 2 }).';
    checkArgumentCount('slice', arguments, hasOptions ? 3 : 2, advice, [1]);
    const options: SliceOptions = hasOptions ? given : {};
    checkOptions('slice', options, ['axis', 'step']);
    const details = [start, end, options.axis, options.step] as const;
    return construct(computeView('slice', operandOf('slice', this), details, slice));
  }

  /** A view of the same bytes as another dtype. With another item size, the last axis changes its length. */
  view(dtype: DType): DeviceArray {
    checkArgumentCount('view', arguments, 1, 'It is the dtype to read the bytes as.');
    return construct(computeView('view', operandOf('view', this), [dtype] as const, reinterpret));
  }

  /** Writes `source` into this array or view, broadcast and converted as in NumPy. The two may overlap. */
  set(source: DeviceArray | Scalar): void {
    checkArgumentCount('set', arguments, 1, 'To write a part, call it on a slice.');
    if (Tracing.current) throw invalidArgument('set cannot be fused. Return new values, as from where or concatenate.');
    assign(liveArray('set', this), isScalar(source) ? source : liveArray('set', source));
  }

  /** Ends this handle. The memory goes back with the last view of it. Queued work still gets the values. */
  dispose(): void {
    if (!isTraced(this.#operand)) dispose(this.#operand);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** JavaScript has no operators for arrays, and `a * 2` would be NaN in silence. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this[inspect.custom]();
    throw invalidArgument(
      `${this[inspect.custom]()} is not a number. Use add, mul, less and the like on it, or await its item().`,
    );
  }

  [inspect.custom](): string {
    const operand = this.#operand;
    if (isTraced(operand)) return `DeviceArray: traced by fuse (${this.dtype}, ${formatShape(operand.term.shape)})`;
    const { view, device } = operand;
    return `DeviceArray: ${describeArray(view)} on ${device.id}${view.fate ? `, ${view.fate}` : ''}`;
  }
}

/** The handle that a user gets. */
export function arrayOf(operand: Operand): DeviceArray {
  return construct(operand);
}

/** What is behind a handle, live or not. */
export function behind(array: DeviceArray): Operand {
  return unwrap(array);
}

/** Checks that `array` is a live `DeviceArray`, or one of the function that is being traced. */
export function operandOf(call: string, array: unknown): Operand {
  if (!(array instanceof DeviceArray)) {
    const advice = array instanceof Promise ? 'Await the upload first.' : 'Upload it first.';
    throw invalidArgument(`${call} takes a DeviceArray, not ${show(array)}. ${advice}`);
  }
  const operand = unwrap(array);
  return isTraced(operand) ? checkCurrent(call, operand) : checkLive(call, operand);
}

/** Checks that `array` is a live `DeviceArray` in memory. */
export function liveArray(call: string, array: unknown): Opened {
  const operand = operandOf(call, array);
  if (!isTraced(operand)) return operand;
  throw invalidArgument(`${call} cannot be fused: arrays have no values while fuse traces. Call it on the result.`);
}

/** A user's `consume` option, as `compute` takes it. */
export function consumeOption({ consume }: { readonly consume?: unknown }): { given: unknown } {
  return { given: consume instanceof DeviceArray ? unwrap(consume) : consume };
}
