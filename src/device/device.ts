/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import { randomBytes } from 'node:crypto';
import type { DeviceInfo } from '../backend/backend.js';
import { listDevices, openBackend } from '../backend/select.js';
import { checkArgumentCount, checkOptions, show } from '../core/arguments.js';
import { checkDType, itemSize, type DType, type TypedArray } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import type { HostArray } from '../core/host-array.js';
import { byteLengthOf, checkShape, type Shape } from '../core/shape.js';
import { parseSize, type Size } from '../core/size.js';
import { traceClock, tracer } from '../core/trace.js';
import type { MemoryReport } from '../memory/ledger.js';
import { Usage } from '../memory/usage.js';
import { hostEnd } from '../transfer/port.js';
import { transfer } from '../transfer/transfer.js';
import { withOwedTurn } from './collector.js';
import { compute } from './compute.js';
import { checkCopyOptions, type CopyOptions } from './copy-options.js';
import { arrayOf, type DeviceArray } from './device-array.js';
import { closeWhenDropped, sweepDevices } from './dropped-devices.js';
import { accessTo, Engine } from './engine.js';
import { allocatePinnedArray, checkHost, pinArray, type PinnedArray, type PinState } from './host-memory.js';
import { createKernel, type Kernel } from './kernel.js';
import { deviceEnd, dispose, openAt, openNew, type Home, type Layout } from './opened.js';
import { runInScope } from './scope.js';
import { arange, full, linspace, random } from './terms/creation.js';
import type { Scalar } from './terms/scalars.js';
import type { Term } from './terms/term.js';
import { Tracing } from './tracing.js';
import type { ArrayInfo, Storage } from './views.js';

declare module './owner.js' {
  interface Owners {
    device: Device;
  }
}

export interface OpenOptions {
  /** A hard cap on the device memory held: arrays, caches, plans and workspace together. */
  budget?: Size | null;
  /** A cap on pinned host memory. Past it, copies are slower and still work. */
  pinnedBudget?: Size | null;
}

export interface ArrayOptions {
  /** Shown by `whos` and in errors. */
  name?: string;
}

export interface UploadOptions extends ArrayOptions, CopyOptions {
  /** By default the source's own, or one axis. */
  shape?: Shape;
  /** By default the source's own. It says how to read the data, and converts nothing. */
  dtype?: DType;
}

export interface RangeOptions extends ArrayOptions {
  /** By default `float64`, or `int64` for an `arange` of whole numbers. */
  dtype?: DType;
}

export interface LinspaceOptions extends RangeOptions {
  /** Whether `stop` is the last value, as it is by default. */
  endpoint?: boolean;
}

export interface RandomOptions extends ArrayOptions {
  /** From 0 up to 1, by default; or normal with mean 0 and variance 1. Complex values have two such parts. */
  kind?: 'uniform' | 'normal';
  /** The same seed gives the same values. By default each call has a new one. */
  seed?: number | bigint;
  dtype?: 'float32' | 'float64' | 'complex64' | 'complex128';
}

export interface AllocHostOptions {
  /** Memory for uploads only: the CPU reads it very slowly. */
  writeCombined?: boolean;
}

function checkName(name: unknown): string | undefined {
  if (name === undefined || typeof name === 'string') return name;
  throw invalidArgument(`A name is text, not ${show(name)}.`);
}

function checkLayout(call: string, shape: unknown, dtype: unknown, options: ArrayOptions | undefined): Layout {
  if (options !== undefined) checkOptions(call, options, ['name']);
  return { shape: checkShape(shape), dtype: checkDType(dtype), name: checkName(options?.name) };
}

/** Tells up to `most` numbers from the options that may follow any of them. */
function splitOptions(call: string, given: IArguments, most: number): [numbers: unknown[], options: LinspaceOptions] {
  const all: unknown[] = Array.from(given);
  const at = all.slice(0, most).findIndex((each) => typeof each === 'object' && each !== null);
  const count = at < 0 ? most : at;
  checkArgumentCount(call, given, count + 1);
  return [all.slice(0, count), all[count] ?? {}];
}

/** Refuses a range that runs past the end of its memory. A block of ours has more memory than its array. */
function checkExtent({ backend }: Engine, start: number, bytes: number, ours: Storage | undefined): void {
  const left = ours ? Math.max(0, ours.block!.address + ours.bytes - start) : backend.memory.usableBytes(start, bytes);
  if (left >= bytes) return;
  throw invalidArgument(
    left === 0 && !ours
      ? `0x${start.toString(16)} is not memory of ${backend.info.id}. Wrap an address from that device.`
      : `The shape needs ${bytes} bytes, and the allocation has ${left} from that address. Check the shape and dtype.`,
  );
}

let construct: (engine: Engine) => Device;
let unwrap: (device: Device) => Engine;

/** A GPU or the CPU, with a pool and a ledger of its own. */
export class Device implements AsyncDisposable {
  /** `cuda:N` or `cpu`. */
  readonly id: string;
  readonly name: string;
  readonly #engine: Engine;
  /** One record for all wrapped memory, since wrapped arrays may overlap. */
  readonly #foreignUsage = new Usage();

  static {
    construct = (engine) => new Device(engine);
    unwrap = (device) => device.#engine;
  }

  private constructor(engine: Engine) {
    this.#engine = engine;
    ({ id: this.id, name: this.name } = engine.backend.info);
    closeWhenDropped(this, engine);
  }

  #home(call: string): Home {
    return { device: this, engine: engineOf(call, this) };
  }

  #generate<Details extends readonly unknown[]>(
    call: string,
    generator: (call: string, details: Details) => Term,
    details: Details,
    { name }: ArrayOptions,
  ): DeviceArray {
    const origin = { home: this.#home(call), name: checkName(name) };
    return arrayOf(compute({ call, operands: [], details, build: (_, kept) => generator(call, kept), origin }));
  }

  /** An array whose values are whatever its memory held. */
  empty(shape: Shape | number, dtype: DType = 'float32', options?: ArrayOptions): DeviceArray {
    checkArgumentCount('empty', arguments, 3);
    const layout = checkLayout('empty', shape, dtype, options);
    if (Tracing.current) return this.full(shape, 0, dtype);
    return arrayOf(openNew('empty', this.#home('empty'), layout));
  }

  zeros(shape: Shape | number, dtype: DType = 'float32', options?: ArrayOptions): DeviceArray {
    checkArgumentCount('zeros', arguments, 3);
    const layout = checkLayout('zeros', shape, dtype, options);
    if (Tracing.current) return this.full(shape, 0, dtype);
    const array = openNew('zeros', this.#home('zeros'), layout);
    const { engine, view } = array;
    try {
      if (view.bytes === 0) return arrayOf(array);
      const startedAt = traceClock();
      engine.submit([accessTo(view, true)], () => engine.backend.zero(view.address, view.bytes));
      if (tracer) engine.traceSubmitted({ call: 'zeros', startedAt, bytes: view.bytes, blocks: [view.storage.usage] });
      return arrayOf(array);
    } catch (error) {
      dispose(array);
      throw error;
    }
  }

  ones(shape: Shape | number, dtype: DType = 'float32', options: ArrayOptions = {}): DeviceArray {
    checkArgumentCount('ones', arguments, 3);
    checkOptions('ones', options, ['name']);
    return this.#generate('ones', full, [shape, 1, dtype] as const, options);
  }

  /** By default a number gives `float32`, `{ re, im }` `complex64`, a BigInt `int64` and a boolean `bool`. */
  full(shape: Shape | number, value: Scalar, dtype?: DType, options: ArrayOptions = {}): DeviceArray {
    checkArgumentCount('full', arguments, 4);
    checkOptions('full', options, ['name']);
    return this.#generate('full', full, [shape, value, dtype] as const, options);
  }

  /** The values from `start`, by default 0, that come before `stop`, `step` apart. */
  arange(stop: number, options?: RangeOptions): DeviceArray;
  arange(start: number, stop: number, options?: RangeOptions): DeviceArray;
  arange(start: number, stop: number | undefined, step: number | undefined, options?: RangeOptions): DeviceArray;
  arange(): DeviceArray {
    const [[first, second, step = 1], options] = splitOptions('arange', arguments, 3);
    checkOptions('arange', options, ['dtype', 'name']);
    const [start, stop] = second === undefined ? [0, first] : [first, second];
    return this.#generate('arange', arange, [start, stop, step, options.dtype] as const, options);
  }

  /** `count` evenly spaced values, by default 50. */
  linspace(start: number, stop: number, options?: LinspaceOptions): DeviceArray;
  linspace(start: number, stop: number, count: number | undefined, options?: LinspaceOptions): DeviceArray;
  linspace(): DeviceArray {
    const [[start, stop, count = 50], options] = splitOptions('linspace', arguments, 3);
    checkOptions('linspace', options, ['endpoint', 'dtype', 'name']);
    const { endpoint = true, dtype = 'float64' } = options;
    return this.#generate('linspace', linspace, [start, stop, count, endpoint, dtype] as const, options);
  }

  /** Random values, `float32` by default. They are not fit for secrets. */
  random(shape: Shape | number, options: RandomOptions = {}): DeviceArray {
    checkArgumentCount('random', arguments, 2);
    checkOptions('random', options, ['kind', 'seed', 'dtype', 'name']);
    if (Tracing.current && options.seed === undefined) {
      throw invalidArgument('random needs a seed inside fuse, which traces once. Or pass the values as an argument.');
    }
    const { kind = 'uniform', seed = randomBytes(8).readBigUInt64LE(), dtype = 'float32' } = options;
    return this.#generate('random', random, [shape, kind, seed, dtype] as const, options);
  }

  /** Copies host values into a new array. The source may be changed once the promise settles. */
  async upload(source: TypedArray | HostArray, options: UploadOptions = {}): Promise<DeviceArray> {
    checkArgumentCount('upload', arguments, 2);
    checkOptions('upload', options, ['shape', 'dtype', 'name', 'policy', 'signal']);
    const { policy, signal } = checkCopyOptions(options);
    const { data, shape, dtype } = checkHost('upload', source, options);
    const array = openNew('upload', this.#home('upload'), { shape, dtype, name: checkName(options.name) });
    try {
      const target = deviceEnd('upload', array);
      await withOwedTurn(transfer({ target, source: hostEnd(data), bytes: data.byteLength }, policy, signal));
      return arrayOf(array);
    } catch (error) {
      dispose(array);
      throw error;
    }
  }

  /** An array over memory that another library owns and keeps alive. It is never freed here, and not in the ledger. */
  wrap(address: bigint | number, shape: Shape | number, dtype: DType = 'float32', options?: ArrayOptions): DeviceArray {
    checkArgumentCount('wrap', arguments, 4);
    const engine = engineOf('wrap', this);
    const layout = checkLayout('wrap', shape, dtype, options);
    const bytes = byteLengthOf(layout);
    const start = typeof address === 'bigint' ? Number(address) : address;
    if (!Number.isSafeInteger(start) || start < Math.min(1, bytes) || start % itemSize(dtype) !== 0) {
      throw invalidArgument(
        `${show(address)} is not an address of ${dtype} values, which is a multiple of ${itemSize(dtype)} above 0.`,
      );
    }
    const ours = engine.views.storageAt(start);
    if (bytes > 0) checkExtent(engine, start, bytes, ours);
    const usage = ours?.usage ?? this.#foreignUsage;
    return arrayOf(openAt(this.#home('wrap'), { block: undefined, usage, bytes, views: 0 }, start, layout));
  }

  /** Compiles CUDA C, or loads PTX, and returns its kernel `name`. Needs a GPU. */
  kernel(source: string, name: string): Kernel {
    checkArgumentCount('kernel', arguments, 2, 'It has no options: put #define lines in the source.');
    const engine = engineOf('kernel', this);
    if (typeof source !== 'string' || typeof name !== 'string') {
      throw invalidArgument("kernel takes the source text and the kernel's name, both as strings.");
    }
    const startedAt = traceClock();
    const compiled = engine.backend.compileKernel(source, name);
    if (tracer) engine.trace({ kind: 'upkeep', call: `compile ${name}`, startedAt });
    return createKernel(this, engine, compiled, name);
  }

  /** A host array in pinned memory, with the values that memory held. Past a pin cap it is ordinary memory, and says so. */
  allocHost<D extends DType = 'float32'>(
    shape: Shape | number,
    dtype?: D,
    options: AllocHostOptions = {},
  ): PinnedArray<D> {
    checkArgumentCount('allocHost', arguments, 3);
    const engine = engineOf('allocHost', this);
    checkOptions('allocHost', options, ['writeCombined']);
    const checked = checkDType(dtype ?? 'float32') as D;
    const startedAt = traceClock();
    const array = allocatePinnedArray(engine.port.pinned, checkShape(shape), checked, options.writeCombined === true);
    if (tracer)
      engine.trace({
        kind: 'upkeep',
        call: 'allocHost',
        startedAt,
        bytes: array.data.byteLength,
        reason: array.reason,
      });
    return array;
  }

  /** Pins memory that you already have, until the result is disposed. Past a pin cap it stays ordinary, and says so. */
  pin(source: TypedArray | HostArray): PinState {
    checkArgumentCount('pin', arguments, 1, 'Pin part of an array through its subarray().');
    const engine = engineOf('pin', this);
    const { data } = checkHost('pin', source);
    const startedAt = traceClock();
    const state = pinArray(engine, data);
    if (tracer) engine.trace({ kind: 'upkeep', call: 'pin', startedAt, bytes: data.byteLength, reason: state.reason });
    return state;
  }

  /** Runs `work`, which may be async, and frees all arrays that it made on this device, but for those in its result. */
  scope<Result>(work: () => Result): Result {
    checkArgumentCount('scope', arguments, 1, 'It is a function that takes none.');
    return runInScope(engineOf('scope', this), work);
  }

  /** The ledger: who holds every byte of the card. */
  memory(): MemoryReport {
    return engineOf('memory', this).report();
  }

  /** The live arrays, largest first. */
  whos(): ArrayInfo[] {
    const holders = engineOf('whos', this).views.holders();
    return holders.map(({ name, shape, dtype, storage }) => ({ name, shape: [...shape], dtype, bytes: storage.bytes }));
  }

  /** Waits for all work queued so far. */
  async synchronize(): Promise<void> {
    await withOwedTurn(engineOf('synchronize', this).synchronize());
  }

  /** Gives back cached blocks, plans, workspace and cached pinned memory. Arrays stay. */
  async trim(): Promise<void> {
    await withOwedTurn(engineOf('trim', this).trim());
  }

  /** Lets queued work finish, then frees everything, arrays too. */
  close(): Promise<void> {
    return this.#engine.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Checks that `device` is an open `Device`. */
export function engineOf(call: string, device: unknown): Engine {
  if (!(device instanceof Device))
    throw invalidArgument(`${call} takes a device from await open(), not ${show(device)}.`);
  const engine = unwrap(device);
  engine.checkOpen(call);
  return engine;
}

function checkBudget(what: string, size: Size | null | undefined): number | null {
  return size === undefined || size === null ? null : parseSize(what, size);
}

/**
 * Opens `'cuda'`, `'cuda:N'` or `'cpu'`. The default is `PINLANE_DEVICE`, else the first GPU, else the CPU with a
 * warning that says why. Each call gives a device with its own pool and ledger.
 */
export async function open(id?: string, options: OpenOptions = {}): Promise<Device> {
  checkArgumentCount('open', arguments, 2);
  checkOptions('open', options, ['budget', 'pinnedBudget']);
  const budget = checkBudget('budget', options.budget);
  const pinnedBudget = checkBudget('pinnedBudget', options.pinnedBudget);
  const backend = openBackend(id);
  try {
    sweepDevices();
    return await Promise.resolve(construct(new Engine(backend, { budget, pinnedBudget })));
  } catch (error) {
    backend.close();
    throw error;
  }
}

/** The GPUs, then the CPU. */
export function devices(): Promise<DeviceInfo[]> {
  return new Promise((resolve) => resolve(listDevices()));
}
