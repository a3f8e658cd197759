// The raw driver API. Many bare symbols are the old 32-bit ABI, which is why their names here end in _v2.
import koffi from 'koffi';
import { PinlaneError } from '../../core/errors.js';
import {
  bindStatusFunctions,
  loadLibrary,
  MISSING_FUNCTION,
  type LoadedLibrary,
  type StatusFunction,
} from './libraries.js';

const SIGNATURES = {
  cuInit: 'uint',
  cuDriverGetVersion: 'void *',
  cuGetErrorName: 'int, void *',
  cuDeviceGetCount: 'void *',
  cuDeviceGet: 'void *, int',
  cuDeviceGetName: 'void *, int, int',
  cuDeviceGetPCIBusId: 'void *, int, int',
  cuDeviceTotalMem_v2: 'void *, int',
  cuDeviceGetAttribute: 'void *, int, int',
  cuDeviceCanAccessPeer: 'void *, int, int',
  cuDevicePrimaryCtxRetain: 'void *, int',
  cuDevicePrimaryCtxRelease_v2: 'int',
  cuCtxSetCurrent: 'uintptr_t',
  cuCtxEnablePeerAccess: 'uintptr_t, uint',
  cuMemGetInfo_v2: 'void *, void *',
  cuMemAlloc_v2: 'void *, size_t',
  cuMemFree_v2: 'uint64_t',
  cuMemGetAllocationGranularity: 'void *, void *, int',
  cuMemAddressReserve: 'void *, size_t, size_t, uint64_t, uint64_t',
  cuMemAddressFree: 'uint64_t, size_t',
  cuMemCreate: 'void *, size_t, void *, uint64_t',
  cuMemImportFromShareableHandle: 'void *, uintptr_t, int',
  cuMemRelease: 'uint64_t',
  cuMemMap: 'uint64_t, size_t, size_t, uint64_t, uint64_t',
  cuMemUnmap: 'uint64_t, size_t',
  cuMemSetAccess: 'uint64_t, size_t, void *, size_t',
  cuPointerGetAttribute: 'void *, int, uint64_t',
  cuMemHostAlloc: 'void *, size_t, uint',
  cuMemFreeHost: 'uintptr_t',
  cuMemHostRegister_v2: 'uintptr_t, size_t, uint',
  cuMemHostUnregister: 'uintptr_t',
  cuMemHostGetDevicePointer_v2: 'void *, uintptr_t, uint',
  cuMemcpyHtoDAsync_v2: 'uint64_t, uintptr_t, size_t, uintptr_t',
  cuMemcpyDtoHAsync_v2: 'uintptr_t, uint64_t, size_t, uintptr_t',
  cuMemcpyDtoDAsync_v2: 'uint64_t, uint64_t, size_t, uintptr_t',
  cuMemcpyPeerAsync: 'uint64_t, uintptr_t, uint64_t, uintptr_t, size_t, uintptr_t',
  cuMemsetD8Async: 'uint64_t, uint8_t, size_t, uintptr_t',
  cuStreamCreate: 'void *, uint',
  cuStreamDestroy_v2: 'uintptr_t',
  cuStreamSynchronize: 'uintptr_t',
  cuStreamWaitEvent: 'uintptr_t, uintptr_t, uint',
  cuEventCreate: 'void *, uint',
  cuEventDestroy_v2: 'uintptr_t',
  cuEventRecord: 'uintptr_t, uintptr_t',
  cuEventQuery: 'uintptr_t',
  cuEventSynchronize: 'uintptr_t',
  cuEventElapsedTime: 'void *, uintptr_t, uintptr_t',
  cuModuleLoadData: 'void *, void *',
  cuModuleUnload: 'uintptr_t',
  cuModuleGetFunction: 'void *, uintptr_t, str',
  cuFuncGetAttribute: 'void *, int, uintptr_t',
  cuFuncSetAttribute: 'uintptr_t, int, int',
  cuLaunchKernel: 'uintptr_t, uint, uint, uint, uint, uint, uint, uint, uintptr_t, void *, void *',
} as const;

export type DriverCall = keyof typeof SIGNATURES;

export const STATUS = {
  success: 0,
  invalidValue: 1,
  outOfMemory: 2,
  noDevice: 100,
  notReady: 600,
  peerAccessAlreadyEnabled: 704,
  alreadyRegistered: 712,
} as const;

const KERNEL_FAULT = 'A kernel that touches memory outside its arrays is the usual cause.';

/** After one of these statuses the context is dead for the whole process. Each has its usual cause. */
const FATAL_CAUSES: Readonly<Partial<Record<number, string>>> = {
  226: 'The card reported a fault in its memory or in a link to another card; check it with nvidia-smi.',
  700: KERNEL_FAULT,
  702:
    "A kernel ran for longer than the display's watchdog allows, which is 2 s on Windows. " +
    'Work on smaller arrays, or use a card that drives no display.',
  710: 'An assert in a kernel failed.',
  714: 'A kernel overran its stack, as deep recursion does.',
  715: 'A kernel ran an instruction that this card cannot run.',
  716: 'A kernel used an address that is not aligned for its type.',
  717: 'A kernel used a pointer to the wrong kind of memory, such as an atomic operation on local memory.',
  718: 'A kernel jumped to an address that holds no code.',
  719: KERNEL_FAULT,
  721: 'A kernel ended without freeing its tensor memory.',
  810: 'The MPS server ended this client.',
  911: 'Another device that shares memory with the card reported an error.',
};

export const ATTRIBUTE = {
  multiprocessors: 16,
  cacheBytes: 38,
  copyEngines: 40,
  computeMajor: 75,
  computeMinor: 76,
  pageableMemoryAccess: 88,
  sharedBytesPerBlock: 97,
  virtualMemory: 102,
} as const;

export const FUNCTION = { maxThreads: 0, staticSharedBytes: 1, maxDynamicSharedBytes: 8 } as const;

/** Where calls put their results. Made from a buffer so that it lies off V8's heap. */
const result = new BigUint64Array(new ArrayBuffer(8));

/** A failure that leaves the context alive, and is no lack of memory. */
export class DriverError extends PinlaneError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super('DRIVER', message);
  }
}

export class Driver {
  /** Unchecked calls, which return the status. */
  readonly raw: Readonly<Record<DriverCall, StatusFunction>>;

  constructor(readonly library: LoadedLibrary) {
    this.raw = bindStatusFunctions(library, SIGNATURES);
  }

  /** Such as 12040 for CUDA 12.4. */
  get version(): number {
    return this.read('cuDriverGetVersion');
  }

  statusName(status: number): string {
    if (status === MISSING_FUNCTION) return `a function that is missing from ${this.library.path}`;
    if (this.raw.cuGetErrorName(status, result) !== STATUS.success) return `error ${status}`;
    return `${koffi.decode.string(result[0])} (${status})`;
  }

  error(call: string, status: number): PinlaneError {
    const what = `${call.replace('_v2', '')} failed with ${this.statusName(status)}`;
    const cause = FATAL_CAUSES[status];
    if (cause)
      return new PinlaneError('DEVICE_LOST', `The GPU's context is lost: ${what}. ${cause} Restart the process.`);
    if (status === STATUS.outOfMemory) {
      const advice = 'Dispose arrays and call trim(), or close other programs on the card.';
      return new PinlaneError('OUT_OF_MEMORY', `The driver has no memory for its own needs: ${what}. ${advice}`);
    }
    return new DriverError(status, `${what}. If it happens again, check the card and its driver with nvidia-smi.`);
  }

  call(name: DriverCall, ...args: unknown[]): void {
    const status = this.raw[name](...args);
    if (status !== STATUS.success) throw this.error(name, status);
  }

  /** Calls a function whose first parameter receives a handle, an address or a count, and returns that. */
  read(name: DriverCall, ...args: unknown[]): number {
    result[0] = 0n;
    this.call(name, result, ...args);
    return Number(result[0]);
  }
}

const loaded = new Map<string | undefined, Driver>();

/** Loads and starts the driver on first use. Throws `NO_DEVICE` where there is none, or it has no GPU. */
export function loadDriver(): Driver {
  const chosen = process.env['PINLANE_CUDA_LIBRARY'];
  let driver = loaded.get(chosen);
  if (!driver) {
    const library = loadLibrary('cuda');
    if (typeof library === 'string') {
      throw new PinlaneError('NO_DEVICE', `No NVIDIA driver is installed (${library}); a GPU needs 525 or later.`);
    }
    loaded.set(chosen, (driver = new Driver(library)));
  }
  const status = driver.raw.cuInit(0);
  if (status === STATUS.success) return driver;
  const advice = 'check nvidia-smi and CUDA_VISIBLE_DEVICES';
  throw new PinlaneError(
    'NO_DEVICE',
    `The NVIDIA driver found no usable GPU: ${driver.statusName(status)}; ${advice}.`,
  );
}
