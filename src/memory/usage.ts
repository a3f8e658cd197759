import type { Address } from '../backend/address.js';
import type { Fence } from '../backend/fence.js';

interface Access {
  readonly start: Address;
  readonly end: Address;
  readonly writes: boolean;
  readonly fence: Fence;
}

const SWEEP_FROM = 8;

/** The queued work that reads or writes some memory. New work waits for exactly what its data needs. */
export class Usage {
  private accesses: Access[] = [];
  private sweepAt = SWEEP_FROM;

  /** What must end before a range is read or, with `writes`, written. It is added to `found`. */
  blockers(start: Address, bytes: number, writes: boolean, found: Fence[] = []): Fence[] {
    const end = start + bytes;
    for (const access of this.accesses) {
      if (access.start < end && start < access.end && (writes || access.writes)) found.push(access.fence);
    }
    return found;
  }

  /** Notes work that was ordered after its `blockers`, and so stands in for those that it covers. */
  record(start: Address, bytes: number, writes: boolean, fence: Fence): void {
    const end = start + bytes;
    const { accesses } = this;
    let kept = 0;
    for (const earlier of accesses) {
      const follows = writes || (!earlier.writes && fence.queue !== undefined && earlier.fence.queue === fence.queue);
      if (earlier.start < start || earlier.end > end || !follows) accesses[kept++] = earlier;
    }
    while (accesses.length > kept) accesses.pop();
    if (this.accesses.length >= this.sweepAt) {
      this.accesses = this.accesses.filter((earlier) => !earlier.fence.poll());
      this.sweepAt = Math.max(SWEEP_FROM, 2 * this.accesses.length);
    }
    this.accesses.push({ start, end, writes, fence });
  }

  /** The unfinished work on a range; by default, on any. */
  pending(start = 0, bytes = Infinity): Fence[] {
    return this.blockers(start, bytes, true).filter((fence) => !fence.poll());
  }

  isIdle(start = 0, bytes = Infinity): boolean {
    return this.pending(start, bytes).length === 0;
  }

  wait(start = 0, bytes = Infinity): void {
    for (const fence of this.blockers(start, bytes, true)) fence.wait();
  }
}
