import { PinlaneError, unsupported } from '../../core/errors.js';
import { readPrebuilt } from '../../core/prebuilt.js';
import { GiB } from '../../core/size.js';
import type { DeviceInfo } from '../backend.js';
import { addressOf } from '../os.js';
import { ATTRIBUTE, loadDriver, STATUS, type Driver, type DriverCall } from './driver.js';
import { cString, type ToolkitTarget } from './libraries.js';
import { nvmlFreeBytes } from './nvml.js';
import { parseSignatures } from './ptx.js';
import { StructArguments } from './struct-arguments.js';

const OLDEST_DRIVER = 12000;
export const OLDEST_ARCHITECTURE = 60;

const openCards = new Map<number, Card>();
const result = new BigUint64Array(new ArrayBuffer(8));
const secondResult = new BigUint64Array(new ArrayBuffer(8));

export interface ShippedKernel {
  readonly handle: number;
  readonly packed: StructArguments;
  /** To the one argument, as the driver takes it. */
  readonly pointers: BigUint64Array;
}

function readText(driver: Driver, call: DriverCall, handle: number): string {
  const text = Buffer.alloc(256);
  driver.call(call, text, text.length, handle);
  return cString(text);
}

export function describeCard(driver: Driver, ordinal: number): DeviceInfo {
  const handle = driver.read('cuDeviceGet', ordinal);
  const name = readText(driver, 'cuDeviceGetName', handle);
  return { id: `cuda:${ordinal}`, name, total: driver.read('cuDeviceTotalMem_v2', handle) };
}

/** Such as 75 for compute capability 7.5. It needs no context. */
export function architectureOf(driver: Driver, ordinal: number): number {
  const handle = driver.read('cuDeviceGet', ordinal);
  const read = (attribute: number): number => driver.read('cuDeviceGetAttribute', attribute, handle);
  return 10 * read(ATTRIBUTE.computeMajor) + read(ATTRIBUTE.computeMinor);
}

/**
 * One GPU's primary context, which other CUDA libraries in the process share. It lives while anything holds it, so
 * closing the last device gives the context's memory back.
 */
export class Card implements ToolkitTarget {
  readonly info: DeviceInfo;
  readonly handle: number;
  readonly driverVersion: number;
  readonly architecture: number;
  readonly busId: string;
  readonly context: number;
  /** What the driver took for the context, kernels and libraries, as measured around each of those. */
  contextBytes = 0;
  private holders = 0;
  private lost: PinlaneError | undefined;
  private readonly modules = new Map<string, number>();
  private readonly kernels = new Map<string, ShippedKernel>();

  static retain(ordinal: number): Card {
    const card = openCards.get(ordinal) ?? new Card(loadDriver(), ordinal);
    openCards.set(ordinal, card);
    card.holders++;
    return card;
  }

  private constructor(
    readonly driver: Driver,
    readonly ordinal: number,
  ) {
    const count = driver.read('cuDeviceGetCount');
    if (ordinal >= count) {
      const present = Array.from({ length: count }, (_, index) => `cuda:${index}`);
      throw new PinlaneError(
        'NO_DEVICE',
        `There is no cuda:${ordinal}. Use one of: ${[...present, 'cpu'].join(', ')}.`,
      );
    }
    this.info = describeCard(driver, ordinal);
    this.handle = driver.read('cuDeviceGet', ordinal);
    this.driverVersion = driver.version;
    this.architecture = architectureOf(driver, ordinal);
    if (this.driverVersion < OLDEST_DRIVER || this.architecture < OLDEST_ARCHITECTURE) {
      const needs = 'driver 525 or later and a card of compute capability 6.0 or later';
      throw unsupported(`${this.info.name} cannot run pinlane, which needs ${needs}. Update the driver, or use 'cpu'.`);
    }
    this.busId = readText(driver, 'cuDeviceGetPCIBusId', this.handle);
    const freeBefore = nvmlFreeBytes(this.busId);
    this.context = driver.read('cuDevicePrimaryCtxRetain', this.handle);
    try {
      this.contextBytes = this.newContextBytes(freeBefore);
    } catch (error) {
      driver.raw.cuDevicePrimaryCtxRelease_v2(this.handle);
      throw error;
    }
  }

  /** Only NVML can tell what was free before there was a context. Without it, what is in use is the upper bound. */
  private newContextBytes(freeBefore: number | undefined): number {
    const { total, free } = this.memoryInfo();
    const freeAfter = nvmlFreeBytes(this.busId);
    const taken = freeBefore === undefined || freeAfter === undefined ? GiB : freeBefore - freeAfter;
    return Math.min(taken, total - free);
  }

  release(): void {
    if (--this.holders > 0) return;
    for (const module of this.modules.values()) this.undo('cuModuleUnload', module);
    openCards.delete(this.ordinal);
    this.undo('cuDevicePrimaryCtxRelease_v2', this.handle);
  }

  attribute(name: keyof typeof ATTRIBUTE): number {
    return this.driver.read('cuDeviceGetAttribute', ATTRIBUTE[name], this.handle);
  }

  /** The error for a status, remembered when it means that the context is dead. */
  error(call: string, status: number): PinlaneError {
    const error = this.driver.error(call, status);
    if (error.code === 'DEVICE_LOST') this.lost ??= error;
    return this.lost ?? error;
  }

  /** Makes the context current, as any other library or card may have changed that. */
  enter(): void {
    if (this.lost) throw this.lost;
    const status = this.driver.raw.cuCtxSetCurrent(this.context);
    if (status !== STATUS.success) throw this.error('cuCtxSetCurrent', status);
  }

  /** Calls in this context, and returns a status other than success for the caller to judge, unless it is fatal. */
  attempt(name: DriverCall, ...args: unknown[]): number {
    this.enter();
    const status = this.driver.raw[name](...args);
    if (status !== STATUS.success && status !== STATUS.notReady) {
      const error = this.error(name, status);
      if (error.code === 'DEVICE_LOST') throw error;
    }
    return status;
  }

  call(name: DriverCall, ...args: unknown[]): void {
    const status = this.attempt(name, ...args);
    if (status !== STATUS.success) throw this.error(name, status);
  }

  /** Calls a function whose first parameter receives a handle, an address or a count, and returns that. */
  read(name: DriverCall, ...args: unknown[]): number {
    result[0] = 0n;
    this.call(name, result, ...args);
    return Number(result[0]);
  }

  /** Gives something back, or waits. Clean-up has no one to report to, so it tries twice and never throws. */
  undo(name: DriverCall, ...args: unknown[]): void {
    for (let tries = 0; tries < 2; tries++) {
      this.driver.raw.cuCtxSetCurrent(this.context);
      if (this.driver.raw[name](...args) === STATUS.success) return;
    }
  }

  memoryInfo(): { total: number; free: number } {
    this.call('cuMemGetInfo_v2', result, secondResult);
    return { free: Number(result[0]), total: Number(secondResult[0]) };
  }

  private freeBytes(): number {
    this.driver.raw.cuCtxSetCurrent(this.context);
    return this.driver.raw.cuMemGetInfo_v2(result, secondResult) === STATUS.success ? Number(result[0]) : NaN;
  }

  /** Books under `context` what `action` takes from the card beyond `booked` bytes, which a ledger has already. */
  measured<Result>(action: () => Result, booked = 0): Result {
    const freeBefore = this.freeBytes();
    const outcome = action();
    this.contextBytes += freeBefore - this.freeBytes() - booked || 0;
    return outcome;
  }

  /** Loads PTX or a cubin, once for each `key`, and keeps it for as long as the context. */
  module(key: string, image: () => Uint8Array): number {
    let module = this.modules.get(key);
    if (module === undefined) {
      const terminated = Buffer.concat([image(), Buffer.of(0)]);
      module = this.measured(() => this.read('cuModuleLoadData', terminated));
      this.modules.set(key, module);
    }
    return module;
  }

  functionIn(module: number, name: string): number {
    return this.measured(() => this.read('cuModuleGetFunction', module, name));
  }

  /** One of our own kernels, from `prebuilt/FILE.ptx`, loaded on first use. */
  kernel(file: string, name: string): ShippedKernel {
    let kernel = this.kernels.get(name);
    if (kernel === undefined) {
      const ptx = readPrebuilt(`${file}.ptx`);
      const module = this.module(file, () => ptx);
      const packed = new StructArguments(name, parseSignatures(ptx.toString()).get(name)!);
      const pointers = BigUint64Array.of(BigInt(addressOf(packed.bytes)));
      kernel = { handle: this.functionIn(module, name), packed, pointers };
      this.kernels.set(name, kernel);
    }
    return kernel;
  }
}
