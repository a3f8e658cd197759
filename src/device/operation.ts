// Runs anything that makes one array from others: decides whether memory is reused, reserves all of it, then queues.
import type { Address } from '../backend/address.js';
import type { Fence } from '../backend/fence.js';
import type { DType } from '../core/dtype.js';
import { hasCode, PinlaneError } from '../core/errors.js';
import { byteLengthOf, type Shape } from '../core/shape.js';
import { KiB, MiB } from '../core/size.js';
import { traceClock, tracer } from '../core/trace.js';
import { warnOnce } from '../core/warning.js';
import type { Block } from '../memory/block.js';
import { accessTo, writeTo, type Engine } from './engine.js';
import { openIn, type Opened } from './opened.js';
import type { Shortage } from './shortage.js';
import { describeArray, nameInMessage, type View } from './views.js';

export interface ConsumeOptions {
  /** Lets the result take over the input's memory. The input handle is dead afterwards. */
  consume?: boolean;
}

/** Memory that a pass needs besides its arrays and scratch, such as a plan. */
export interface Resource {
  readonly bytes: number;
  /** False when there is no memory for it. It then stays until `release`. */
  acquire(): boolean;
  /** `fence` is the end of the work that uses it, if any was queued. */
  release(fence: Fence | undefined): void;
}

/** One sweep over the data. In place, `source` and `target` are the same address. */
export interface Pass {
  readonly targetBytes: number;
  readonly scratchBytes: number;
  readonly resource?: Resource;
  run(source: Address, target: Address, scratch: Address): void;
}

export interface Operation {
  readonly call: string;
  readonly input: Opened;
  /** Further arrays that it reads. */
  readonly others?: readonly View[];
  /** Those of `others` that the user could have had it consume. */
  readonly alternatives?: readonly View[];
  /** Further results, which the caller has made. */
  readonly alsoWrites?: readonly View[];
  readonly consume: boolean;
  /** An input whose memory is not reused stays alive, because the call can still fail after this. */
  readonly spares?: boolean;
  /** The user has no say in whether the input is consumed, so nothing is advised or warned of. */
  readonly quiet?: boolean;
  /** Of the result. */
  readonly name: string | undefined;
  readonly shape: Shape;
  readonly dtype: DType;
  /** Why this operation cannot work in its input's memory, if it cannot. */
  readonly obstacle?: string | undefined;
  /** Only the first pass can be out of place, and is so unless `inPlace`. */
  passes(inPlace: boolean, scratchLimit: number): Pass[];
}

/** Tried in turn. The first fills a large card and still fits its cache; a tight budget costs time only. */
const SCRATCH_LIMITS = [32 * MiB, 8 * MiB, 2 * MiB, 512 * KiB, 64 * KiB, 4 * KiB];
/** Moving a block this small costs nothing worth a warning. */
const NEGLIGIBLE_BYTES = MiB;
/** Work on no more than this takes about as long as its launch. */
const BRIEF_BYTES = 64 * KiB;

function most(passes: readonly Pass[], field: 'targetBytes' | 'scratchBytes'): number {
  let bytes = 0;
  for (const pass of passes) bytes = Math.max(bytes, pass[field]);
  return bytes;
}

function sharingObstacle({ storage, bytes }: View): string | undefined {
  if (!storage.block) return 'its memory belongs to another library';
  if (storage.views > 1) return 'another view of its memory is live (dispose that first)';
  return bytes < storage.bytes ? 'it is a slice of a larger block' : undefined;
}

/** The input's block if the result can have it, or why not; nothing where that is not worth saying. */
function reusableBlock(operation: Operation): Block | string | undefined {
  const { view, engine } = operation.input;
  if (view.bytes === 0) return undefined;
  const isAlias = ({ storage }: View): boolean => storage !== view.storage && storage.usage === view.storage.usage;
  const aliased = operation.others?.some(isAlias) ? 'another operand wraps the same memory' : undefined;
  const obstacle = sharingObstacle(view) ?? operation.obstacle ?? aliased;
  if (obstacle) return obstacle;
  const block = view.storage.block!;
  if (engine.pool.canGrow(block, most(operation.passes(true, SCRATCH_LIMITS[0]!), 'targetBytes'))) return block;
  if (block.size <= NEGLIGIBLE_BYTES) return undefined;
  return engine.backend.memory.virtual
    ? 'the result is too many times larger'
    : 'the result is larger, and blocks cannot grow without virtual memory management';
}

/** What to say of `consume` when memory runs out. It is advised only where it would help. */
function reuseAdvice(operation: Operation, reused: Block | undefined): string | undefined {
  const { input, consume, alternatives = [], quiet } = operation;
  const { view, engine } = input;
  const bytes = byteLengthOf(operation);
  if (reused || quiet || view.bytes === 0) return undefined;
  const fits = (each: View): boolean => !sharingObstacle(each) && engine.pool.canGrow(each.storage.block!, bytes);
  if (!operation.obstacle && fits(view)) {
    return consume ? undefined : `Pass { consume: true } to reuse the memory of ${nameOfOperand(view, 'the input')}.`;
  }
  const other = alternatives.find(fits);
  if (other) return `Pass ${nameOfOperand(other, 'the other array')} itself as the option consume to reuse its memory.`;
  const obstacle = sharingObstacle(view) ?? operation.obstacle;
  return obstacle && `The memory of ${nameOfOperand(view, 'the input')} cannot be reused: ${obstacle}.`;
}

function nameOfOperand(view: View, unnamed: string): string {
  return view.name === undefined ? unnamed : nameInMessage(view);
}

/** All that one run needs. */
class Reservation {
  block: Block | undefined;
  scratch: Block | undefined;
  private readonly acquired: Resource[] = [];
  private readonly sizeBefore: number;
  private readonly targetBytes: number;
  private readonly scratchBytes: number;

  constructor(
    private readonly engine: Engine,
    readonly passes: readonly Pass[],
    private readonly reused: Block | undefined,
  ) {
    this.sizeBefore = reused?.size ?? 0;
    this.targetBytes = most(passes, 'targetBytes');
    this.scratchBytes = most(passes, 'scratchBytes');
  }

  /** What was asked for, up to the first refusal. */
  get wantedBytes(): number {
    const { pool } = this.engine;
    const growth = Math.max(0, pool.blockSize(this.targetBytes) - this.sizeBefore);
    if (!this.block) return growth;
    const withScratch = growth + pool.blockSize(this.scratchBytes);
    return this.passes.reduce((bytes, { resource }) => bytes + (resource?.bytes ?? 0), withScratch);
  }

  takeBlock(): boolean {
    const { pool } = this.engine;
    const bytes = this.targetBytes;
    if (!this.reused) this.block = pool.allocate(bytes);
    else if (pool.canGrow(this.reused, bytes) && pool.grow(this.reused, bytes)) this.block = this.reused;
    return this.block !== undefined;
  }

  takeExtras(): boolean {
    const { scratchBytes } = this;
    if (scratchBytes > 0 && !(this.scratch = this.engine.workspace.borrow(scratchBytes))) return false;
    for (const { resource } of this.passes) {
      if (!resource) continue;
      if (!resource.acquire()) return false;
      this.acquired.push(resource);
    }
    return true;
  }

  releaseExtras(fence?: Fence): void {
    for (const resource of this.acquired.splice(0)) resource.release(fence);
    this.engine.workspace.giveBack();
  }

  rollBack(): void {
    this.releaseExtras();
    // The next attempt may fit only because it asks for less scratch.
    this.engine.workspace.drop();
    if (this.reused) this.engine.pool.shrink(this.reused, this.sizeBefore);
    else if (this.block) this.engine.pool.release(this.block);
  }
}

function reserve(operation: Operation, reused: Block | undefined): Reservation {
  const { call, input, others = [] } = operation;
  const { engine, view } = input;
  let last: Reservation;
  function attempt(): Reservation | undefined {
    for (const limit of SCRATCH_LIMITS) {
      const reservation = (last = new Reservation(engine, operation.passes(reused !== undefined, limit), reused));
      let complete = false;
      try {
        if (!reservation.takeBlock()) return undefined;
        if ((complete = reservation.takeExtras())) return reservation;
      } finally {
        if (!complete) reservation.rollBack();
      }
    }
    return undefined;
  }
  const shortage = (): Shortage => ({ call, bytes: last.wantedBytes, advice: reuseAdvice(operation, reused) });
  return engine.reserve(attempt, shortage, () => [view, ...others]);
}

function launch({ call, input, others = [], alsoWrites = [] }: Operation, reservation: Reservation): Block {
  const { engine, view } = input;
  const { passes, scratch } = reservation;
  const block = reservation.block!;
  const accesses = [accessTo(view, false)];
  for (const other of others) accesses.push(accessTo(other, false));
  for (const other of alsoWrites) accesses.push(accessTo(other, true));
  accesses.push(writeTo(block));
  if (scratch) accesses.push(writeTo(scratch));
  function work(): void {
    let source = view.address;
    for (const pass of passes) {
      pass.run(source, block.address, scratch?.address ?? 0);
      source = block.address;
    }
  }
  try {
    const bytes = others.reduce((sum, other) => sum + other.bytes, view.bytes + block.size);
    const fence = engine.submit(accesses, work, bytes <= BRIEF_BYTES);
    reservation.releaseExtras(fence);
    return block;
  } catch (cause) {
    reservation.rollBack();
    // Work may have begun, so this must not look like a refusal that left the input unchanged.
    if (!hasCode(cause, 'OUT_OF_MEMORY')) throw cause;
    throw new PinlaneError('DRIVER', `${call} failed while it ran. ${cause.message}`, { cause });
  }
}

/** It comes after the launch, so that the device works while the profiler finds the source line. */
function trace(
  operation: Operation,
  block: Block,
  reuse: Block | string | undefined,
  startedAt: number,
  reservedAt: number,
): void {
  const endedAt = traceClock();
  const { call, input, others = [], consume, quiet, name, shape, dtype } = operation;
  const { engine, view } = input;
  const bytes = byteLengthOf(operation);
  const reason = typeof reuse === 'string' ? `out of place: ${reuse}` : reuse ? 'in place' : 'out of place';
  const blocks = [...[view, ...others].map(({ storage }) => storage.usage), block.usage];
  const array = describeArray({ name, shape, dtype });
  const consumable = !consume && !quiet && typeof reusableBlock(operation) === 'object';
  engine.trace({ kind: 'allocate', call, startedAt, endedAt: reservedAt, bytes, array, blocks: [block.usage], reason });
  engine.traceSubmitted({ call, startedAt: reservedAt, endedAt, bytes, blocks, reason, consumable });
}

/** The fate of an array that a call took over. */
export function consumedBy(call: string): string {
  return `consumed by ${call}; use that call's result instead`;
}

export function warnNotReused(call: string, { engine, view }: Opened, obstacle: string): void {
  const message = `${call} could not reuse the memory of ${describeArray(view)}, and took more: ${obstacle}.`;
  warnOnce(obstacle, message, engine.warned);
}

function produce(operation: Operation): Opened {
  const startedAt = traceClock();
  const { call, input, consume, name, shape, dtype } = operation;
  const { engine, view } = input;
  const bytes = byteLengthOf(operation);
  const reuse = consume && bytes > 0 ? reusableBlock(operation) : undefined;
  const reused = typeof reuse === 'string' ? undefined : reuse;
  const reservation = bytes > 0 ? reserve(operation, reused) : undefined;
  const reservedAt = traceClock();
  const block = reservation && launch(operation, reservation);
  if (tracer && block) trace(operation, block, reuse, startedAt, reservedAt);
  if (typeof reuse === 'string' && !operation.quiet) warnNotReused(call, input, reuse);
  if (block) engine.pool.shrink(block, bytes);
  if (consume && (reused || !operation.spares)) engine.views.end(view, consumedBy(call), reused !== undefined);
  return openIn(input, block, { shape, dtype, name, madeBy: call });
}

export function runOperation(operation: Operation): Opened {
  const { call, consume, input } = operation;
  try {
    return produce(operation);
  } catch (error) {
    const ruined = consume && hasCode(error, 'DRIVER', 'DEVICE_LOST');
    if (ruined) input.engine.views.end(input.view, `consumed by ${call}, which failed`);
    throw error;
  } finally {
    input.engine.kernels.trim();
  }
}
