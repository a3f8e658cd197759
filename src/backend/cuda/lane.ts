import koffi from 'koffi';
import type { Address } from '../address.js';
import type { Direction, Lane, LaneHandle } from '../link.js';
import { Driver, STATUS, type DriverCall } from './driver.js';

/** A driver status on its way to the thread that can turn it into an error. */
export class LaneFailure extends Error {
  constructor(readonly status: number) {
    super(`The driver returned ${status}.`);
  }
}

export const COPY_CALL = { upload: 'cuMemcpyHtoDAsync_v2', download: 'cuMemcpyDtoHAsync_v2' } as const;

const drivers = new Map<string, Driver>();

export class CudaLane implements Lane {
  private readonly driver: Driver;

  constructor(private readonly handle: LaneHandle) {
    const path = handle.library;
    this.driver = drivers.get(path) ?? new Driver({ path, handle: koffi.load(path) });
    drivers.set(path, this.driver);
  }

  use(work: (lane: Lane) => void): void {
    const { context, stream } = this.handle;
    this.call('cuCtxSetCurrent', context);
    try {
      work(this);
      this.call('cuStreamSynchronize', stream);
    } catch (error) {
      this.driver.raw.cuStreamSynchronize(stream);
      throw error;
    }
  }

  private call(name: DriverCall, ...args: number[]): void {
    const status = this.driver.raw[name](...args);
    if (status !== STATUS.success) throw new LaneFailure(status);
  }

  copy(direction: Direction, target: Address, source: Address, bytes: number): void {
    this.call(COPY_CALL[direction], target, source, bytes, this.handle.stream);
  }

  mark(slot: number): void {
    this.call('cuEventRecord', this.handle.events[slot]!, this.handle.stream);
  }

  waitFor(slot: number): void {
    this.call('cuEventSynchronize', this.handle.events[slot]!);
  }
}
