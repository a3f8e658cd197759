import type { Address } from '../backend/address.js';
import type { Backend } from '../backend/backend.js';
import { allEnded, ENDED, succeeded, type Fence } from '../backend/fence.js';
import { itemSize } from '../core/dtype.js';
import { PinlaneError } from '../core/errors.js';
import { extentOf } from '../core/strides.js';
import {
  LIBRARY_FOLDER,
  traceClock,
  tracer,
  UNASKED_FREES,
  type Interval,
  type Timing,
  type TraceEvent,
} from '../core/trace.js';
import { workersMayWrite } from '../core/worker-queue.js';
import type { Block } from '../memory/block.js';
import type { MemoryReport } from '../memory/ledger.js';
import { Pool } from '../memory/pool.js';
import { reportOn } from '../memory/report.js';
import type { Usage } from '../memory/usage.js';
import { Workspace } from '../memory/workspace.js';
import { hostUsage } from '../transfer/host-usage.js';
import { Port } from '../transfer/port.js';
import { KernelCache } from './kernel-cache.js';
import { outOfMemory, type Shortage } from './shortage.js';
import { atThreadEnd } from './thread-end.js';
import { Views, type Operands, type View } from './views.js';

/** A range that queued work reads or writes. */
export interface Access {
  readonly usage: Usage;
  readonly address: Address;
  readonly bytes: number;
  readonly writes: boolean;
}

/** A strided view counts with its gaps. */
export function accessTo(view: View, writes: boolean): Access {
  const { storage, address, bytes, dtype } = view;
  if (view.contiguous) return { usage: storage.usage, address, bytes, writes };
  const { first, count } = extentOf(view);
  return { usage: storage.usage, address: address + first * itemSize(dtype), bytes: count * itemSize(dtype), writes };
}

export function writeTo({ usage, address, size }: Block): Access {
  return { usage, address, bytes: size, writes: true };
}

export interface Budgets {
  readonly budget: number | null;
  readonly pinnedBudget: number | null;
}

/** The working parts of one open device. `Device` is its public face. */
export class Engine {
  readonly pool: Pool;
  readonly workspace: Workspace;
  readonly views: Views;
  readonly port: Port;
  readonly kernels = new KernelCache();
  /** The topics that this device has warned about. */
  readonly warned = new Set<string>();
  /** Run when the device closes, before its queued work is awaited. */
  readonly onClose = new Set<() => void | Promise<void>>();
  /** How to undo each pin on a user's memory. */
  readonly pins = new Set<() => void>();
  private readonly cancelThreadEnd: () => void;
  private lastCompute: Fence = ENDED;
  private lastOnHost: Timing | undefined;
  private closing: Promise<void> | undefined;
  private givenBack = false;

  constructor(
    readonly backend: Backend,
    { budget, pinnedBudget }: Budgets,
  ) {
    this.pool = new Pool(backend.memory, budget);
    this.workspace = new Workspace(this.pool);
    this.views = new Views(this.pool, backend);
    this.port = new Port(backend, pinnedBudget);
    this.cancelThreadEnd = atThreadEnd(() => this.shutDownNow());
    tracer?.opened(backend, {
      ...backend.info,
      lines: this.pool.ledger.lines,
      pinned: this.port.pinned,
      library: LIBRARY_FOLDER,
    });
  }

  /** Callers test `tracer` first, so that no event is built when nobody listens. */
  trace(event: Omit<TraceEvent, 'device'>): void {
    tracer?.record({ device: this.backend, ...event });
  }

  /** Traces the work that was submitted last. */
  traceSubmitted(event: Omit<TraceEvent, 'device' | 'kind'>): void {
    this.trace({ kind: 'kernel', stream: 'compute', timing: this.lastCompute.timing ?? this.lastOnHost, ...event });
  }

  /** Traces a wait that lasts until `end` settles. */
  traceWait(call: string, startedAt: number, end: Promise<unknown>): void {
    let waited: Interval | undefined;
    const note = (): void => void (waited = { start: startedAt, end: performance.now() });
    end.then(note, note);
    this.trace({ kind: 'wait', call, startedAt, timing: () => waited });
  }

  checkOpen(call: string): void {
    if (!this.closing) return;
    throw new PinlaneError('DISPOSED', `${call} cannot use ${this.backend.info.id} after close(). Open it again.`);
  }

  /** Queues `work` on the compute queue, after all that it depends on. */
  submit(accesses: readonly Access[], work: () => void, isBrief = false): Fence {
    const blockers: Fence[] = [];
    for (const { usage, address, bytes, writes } of accesses) usage.blockers(address, bytes, writes, blockers);
    const timed = tracer && !this.backend.link ? () => this.timeOnHost(work) : work;
    const fence = (this.lastCompute = this.backend.compute.submit(blockers, timed, isBrief));
    for (const { usage, address, bytes, writes } of accesses) usage.record(address, bytes, writes, fence);
    return fence;
  }

  private timeOnHost(work: () => void): void {
    const start = performance.now();
    work();
    const interval = { start, end: performance.now() };
    this.lastOnHost = () => interval;
  }

  /** What `attempt` gets, if need be after freeing dropped arrays other than `operands`. Otherwise `OUT_OF_MEMORY`. */
  reserve<Reserved>(attempt: () => Reserved | undefined, shortage: () => Shortage, operands?: Operands): Reserved {
    const { views } = this;
    if (views.needsSweep) views.sweep(operands);
    const reserved = attempt() ?? (views.sweep(operands) ? attempt() : undefined);
    if (reserved !== undefined) return reserved;
    throw outOfMemory(this.backend.info.id, shortage(), this.report(), views.holders());
  }

  allocate(call: string, bytes: number, line: Block['line'] = 'live'): Block {
    const attempt = (): Block | undefined => this.pool.allocate(bytes, line);
    return this.reserve(attempt, () => ({ call, bytes: this.pool.blockSize(bytes) }));
  }

  report(): MemoryReport {
    return reportOn(this.pool, this.backend.memory, this.port.pinned.bytes);
  }

  /** Waits for all that is queued now. A failed copy is reported by its own promise, and failed compute here. */
  async synchronize(): Promise<void> {
    const startedAt = traceClock();
    const ended = Promise.all([allEnded(this.port.copies), succeeded(this.lastCompute)]);
    if (tracer) this.traceWait('synchronize', startedAt, ended);
    await ended;
  }

  async trim(): Promise<void> {
    await allEnded([...this.port.copies, ...this.pool.budget.pending(), ...this.port.pinned.pending()]);
    if (this.closing) return;
    const startedAt = traceClock();
    this.pool.budget.dropCaches(false);
    this.port.trim();
    this.views.lowerThreshold();
    if (tracer) this.trace({ kind: 'upkeep', call: 'trim', startedAt });
  }

  close(): Promise<void> {
    return (this.closing ??= this.shutDown());
  }

  private async shutDown(): Promise<void> {
    this.endHandles();
    await Promise.allSettled([...this.onClose].map(async (step) => step()));
    await allEnded(this.unfinished());
    this.giveBack();
  }

  /** For a thread whose event loop will not turn again. */
  private shutDownNow(): void {
    this.closing ??= Promise.resolve();
    hostUsage.wait();
    for (const fence of this.unfinished()) fence.wait();
    this.backend.compute.drain();
    this.endHandles();
    // A recording that is still open has a block. An encoder's thread may be writing there, and cannot be waited for.
    if (!workersMayWrite()) this.pool.releaseWorkspace();
    this.giveBack();
  }

  private endHandles(): void {
    this.views.endAll(UNASKED_FREES.closed);
    for (const unpin of this.pins) unpin();
  }

  private unfinished(): Fence[] {
    return [...this.port.copies, this.lastCompute, ...this.pool.budget.pending(), ...this.port.pinned.pending()];
  }

  private giveBack(): void {
    if (this.givenBack) return;
    this.givenBack = true;
    this.cancelThreadEnd();
    const startedAt = traceClock();
    this.pool.budget.dropCaches(true);
    this.kernels.trim(0);
    this.port.trim();
    this.port.pinned.close();
    this.backend.close();
    if (tracer) this.trace({ kind: 'upkeep', call: 'close', startedAt });
  }
}
