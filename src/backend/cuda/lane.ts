// Copies that block their thread. This is all of the driver that a worker thread uses.
import koffi from 'koffi';
import type { Address } from '../address.js';
import type { Direction, LaneHandle } from '../link.js';
import { Driver, STATUS, type DriverCall } from './driver.js';

/** A driver status on its way to the thread that can turn it into an error. */
export class LaneFailure extends Error {
  constructor(readonly status: number) {
    super(`The driver returned ${status}.`);
  }
}

export const COPY_CALL = { upload: 'cuMemcpyHtoDAsync_v2', download: 'cuMemcpyDtoHAsync_v2' } as const;

const drivers = new Map<string, Driver>();

export class Lane {
  private readonly driver: Driver;

  private constructor(private readonly handle: LaneHandle) {
    const path = handle.library;
    this.driver = drivers.get(path) ?? new Driver({ path, handle: koffi.load(path) });
    drivers.set(path, this.driver);
  }

  /** Runs `work` on this thread. However that ends, nothing that it queued is running afterwards. */
  static use(handle: LaneHandle, work: (lane: Lane) => void): void {
    const lane = new Lane(handle);
    lane.call('cuCtxSetCurrent', handle.context);
    try {
      work(lane);
      lane.call('cuStreamSynchronize', handle.stream);
    } catch (error) {
      lane.driver.raw.cuStreamSynchronize(handle.stream);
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

  /** Marks the end of what was queued so far under `slot`, 0 or 1. */
  mark(slot: number): void {
    this.call('cuEventRecord', this.handle.events[slot]!, this.handle.stream);
  }

  waitFor(slot: number): void {
    this.call('cuEventSynchronize', this.handle.events[slot]!);
  }
}
