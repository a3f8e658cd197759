import type { Address } from './address.js';
import type { Queue } from './fence.js';
import type { FftPlanner, FirPlanner } from './fft.js';
import type { EncoderPlan } from './frame-encoder.js';
import type { KernelPlanner, TransformPlanner } from './kernels.js';
import type { Link } from './link.js';
import type { MemoryImporter } from './memory-importer.js';
import type { FrameFormat } from './utvideo.js';

export interface DeviceInfo {
  /** What `open` takes: `cuda:N` or `cpu`. */
  id: string;
  name: string;
  /** Bytes of memory. */
  total: number;
}

export interface MemoryStatus {
  readonly total: number;
  readonly free: number;
  readonly context: number;
  /** How much of `free` we may take without starving the driver or the OS. */
  readonly obtainable: number;
}

/** Address ranges that get memory behind them chunk by chunk. */
export interface VirtualMemory {
  /** Every address and size here is a multiple of it. */
  readonly granule: number;
  reserve(bytes: number): Address | undefined;
  unreserve(address: Address, bytes: number): void;
  /** Puts chunks of these sizes end to end at `address`: all of them, or none when memory runs out. */
  map(address: Address, chunkSizes: readonly number[]): boolean;
  /** Takes whole chunks away at once, without waiting for queued work. */
  unmap(address: Address, chunkSizes: readonly number[]): void;
}

/** Raw device memory. A lack of memory is an undefined or false result, and giving back never throws. */
export interface MemorySource {
  status(): MemoryStatus;
  /** How far `obtainable` may move between two calls although we do nothing. */
  readonly drift: number;
  allocate(bytes: number): Address | undefined;
  free(address: Address): void;
  readonly virtual: VirtualMemory | undefined;
  /** How many of the bytes of this range, from its start, the device can use; all where it cannot tell. */
  usableBytes(address: Address, bytes: number): number;
}

/** A parameter of a user's kernel, as PTX declares it. */
export interface KernelParameter {
  readonly kind: 'integer' | 'float' | 'struct';
  readonly bytes: number;
}

export interface LaunchGeometry {
  readonly grid: readonly [number, number, number];
  readonly block: readonly [number, number, number];
  readonly sharedBytes: number;
}

export interface CompiledKernel {
  readonly parameters: readonly KernelParameter[];
  /** Throws `INVALID_ARGUMENT` for a geometry that this kernel cannot run with on this device. */
  check(geometry: LaunchGeometry): void;
  /** Queues on the compute queue, with the bytes of each parameter. */
  launch(geometry: LaunchGeometry, values: readonly Uint8Array[]): void;
}

/** All that the layers above know of a device. Whatever queues work is called inside `compute.submit`. */
export interface Backend {
  readonly kind: 'cuda' | 'cpu';
  readonly info: DeviceInfo;
  readonly memory: MemorySource;
  readonly compute: Queue;
  /** The way to and from the host. Undefined where the device's memory is host memory. */
  readonly link: Link | undefined;
  /** Undefined for a device that is not a GPU. */
  readonly importer: MemoryImporter | undefined;
  zero(address: Address, bytes: number): void;
  /** The ranges do not overlap. */
  copy(target: Address, source: Address, bytes: number): void;
  readonly planKernel: KernelPlanner;
  readonly planTransform: TransformPlanner;
  readonly planFft: FftPlanner;
  readonly planFir: FirPlanner;
  planEncoder(format: FrameFormat): EncoderPlan;
  compileKernel(source: string, name: string): CompiledKernel;
  /** Called once, when no work is queued. Never throws. */
  close(): void;
}
