/* eslint-disable prefer-rest-params -- Extra arguments are refused, and a rest parameter would declare them. */
import type { DeviceInfo } from '../backend/backend.js';
import { listDevices, openBackend } from '../backend/select.js';
import { checkArgumentCount, checkOptions, show } from '../core/arguments.js';
import { checkDType, itemSize, type DType, type TypedArray } from '../core/dtype.js';
import { invalidArgument } from '../core/errors.js';
import type { HostArray } from '../core/host-array.js';
import { checkShape, type Shape } from '../core/shape.js';
import { parseSize, type Size } from '../core/size.js';
import { traceClock, tracer } from '../core/trace.js';
import type { MemoryReport } from '../memory/ledger.js';
import { Usage } from '../memory/usage.js';
import { hostEnd } from '../transfer/port.js';
import { transfer } from '../transfer/transfer.js';
import { withOwedTurn } from './collector.js';
import { checkCopyOptions, type CopyOptions } from './copy-options.js';
import { arrayAt, arrayIn, byteLengthOf, deviceEnd, liveArray, type DeviceArray, type Layout } from './device-array.js';
import { closeWhenDropped, sweepDevices } from './dropped-devices.js';
import { accessTo, Engine } from './engine.js';
import { allocatePinnedArray, checkHost, pinArray, type PinnedArray, type PinState } from './host-memory.js';
import { createKernel, type Kernel } from './kernel.js';
import { describeArray, type ArrayInfo, type Storage } from './views.js';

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

  #create(call: string, layout: Layout): DeviceArray {
    const engine = engineOf(call, this);
    const bytes = byteLengthOf(layout);
    const startedAt = traceClock();
    const block = bytes > 0 ? engine.allocate(call, bytes) : undefined;
    if (tracer && block)
      engine.trace({ kind: 'allocate', call, startedAt, bytes, array: describeArray(layout), blocks: [block.usage] });
    return arrayIn(this, engine, block, layout);
  }

  /** An array whose values are whatever its memory held. */
  empty(shape: Shape | number, dtype: DType = 'float32', options?: ArrayOptions): DeviceArray {
    checkArgumentCount('empty', arguments, 3);
    return this.#create('empty', checkLayout('empty', shape, dtype, options));
  }

  zeros(shape: Shape | number, dtype: DType = 'float32', options?: ArrayOptions): DeviceArray {
    checkArgumentCount('zeros', arguments, 3);
    const array = this.#create('zeros', checkLayout('zeros', shape, dtype, options));
    const { engine, view } = liveArray('zeros', array);
    try {
      if (view.bytes === 0) return array;
      const startedAt = traceClock();
      engine.submit([accessTo(view, true)], () => engine.backend.zero(view.address, view.bytes));
      if (tracer) engine.traceSubmitted({ call: 'zeros', startedAt, bytes: view.bytes, blocks: [view.storage.usage] });
      return array;
    } catch (error) {
      array.dispose();
      throw error;
    }
  }

  /** Copies host values into a new array. The source may be changed once the promise settles. */
  async upload(source: TypedArray | HostArray, options: UploadOptions = {}): Promise<DeviceArray> {
    checkArgumentCount('upload', arguments, 2);
    checkOptions('upload', options, ['shape', 'dtype', 'name', 'policy', 'signal']);
    const { policy, signal } = checkCopyOptions(options);
    const { data, shape, dtype } = checkHost('upload', source, options);
    const array = this.#create('upload', { shape, dtype, name: checkName(options.name) });
    try {
      const target = deviceEnd(liveArray('upload', array));
      await withOwedTurn(transfer({ target, source: hostEnd(data), bytes: data.byteLength }, policy, signal));
      return array;
    } catch (error) {
      array.dispose();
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
    return arrayAt(this, engine, { block: undefined, usage, bytes, views: 0 }, start, layout);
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
