import type { MemorySource } from '../backend/backend.js';
import type { Fence } from '../backend/fence.js';
import { MappedBlock, type Block } from './block.js';
import type { Ledger } from './ledger.js';

/** The ledger's `cached`: blocks without an owner, and the slack of those that have one. */
export class BlockCache {
  /** Blocks that cannot change size, by capacity. */
  private readonly spareFixed = new Map<number, Block[]>();
  /** Oldest first, since those are the likeliest to be free of queued work. */
  private readonly spareMapped: MappedBlock[] = [];
  private readonly withSlack = new Set<MappedBlock>();

  constructor(
    private readonly source: MemorySource,
    private readonly ledger: Ledger,
  ) {}

  /** Sets how much of a block its owner has, and books the rest as cached. */
  assign(block: Block, size: number): void {
    this.ledger.move('cached', block.line, size - block.size);
    block.size = size;
    if (!(block instanceof MappedBlock)) return;
    if (size > 0 && size < block.capacity) this.withSlack.add(block);
    else this.withSlack.delete(block);
  }

  keep(block: Block): void {
    this.assign(block, 0);
    if (block instanceof MappedBlock) {
      this.spareMapped.push(block);
    } else {
      const spares = this.spareFixed.get(block.capacity);
      if (spares) spares.push(block);
      else this.spareFixed.set(block.capacity, [block]);
    }
  }

  takeFixed(size: number): Block | undefined {
    return this.spareFixed.get(size)?.pop();
  }

  /** The smallest block in which a chunk ends at `size`. */
  takeFitting(size: number): MappedBlock | undefined {
    let best: MappedBlock | undefined;
    for (const block of this.spareMapped) {
      if (block.capacity < (best?.capacity ?? Infinity) && block.endFrom(size) === size) best = block;
    }
    return best && this.unlist(best);
  }

  /** The block that is easiest to cut or extend to `size`, among those with this much address space. */
  takeNearest(size: number, leastReserved: number): MappedBlock | undefined {
    const roomy = this.spareMapped.filter((block) => block.reserved >= leastReserved);
    const bySize = roomy.sort((a, b) => a.capacity - b.capacity);
    const nearest =
      bySize.find((block) => block.capacity > size && block.usage.isIdle()) ??
      bySize.findLast((block) => block.capacity < size && block.reserved >= size);
    return nearest && this.unlist(nearest);
  }

  private unlist(block: MappedBlock): MappedBlock {
    const index = this.spareMapped.indexOf(block);
    if (index === this.spareMapped.length - 1) this.spareMapped.pop();
    else this.spareMapped.splice(index, 1);
    return block;
  }

  /** The queued work on cached memory. */
  pending(): Fence[] {
    const blocks = [...this.spareMapped, ...this.withSlack, ...[...this.spareFixed.values()].flat()];
    return blocks.flatMap((block) => block.usage.pending(block.address + block.size));
  }

  /** Gives back `bytes`, or as much as it can; without `wait`, only what no queued work uses. */
  drop(bytes: number, wait: boolean): void {
    const goal = this.ledger.held - bytes;
    const goes = (block: Block): boolean => this.ledger.held > goal && (wait || block.usage.isIdle());
    for (const block of [...this.spareMapped]) if (goes(block)) this.destroy(this.unlist(block));
    for (const block of this.withSlack) if (this.ledger.held > goal) this.dropSlack(block, wait);
    for (const [capacity, spares] of this.spareFixed) {
      const kept: Block[] = [];
      for (const block of spares) {
        if (goes(block)) this.destroy(block);
        else kept.push(block);
      }
      if (kept.length > 0) this.spareFixed.set(capacity, kept);
      else this.spareFixed.delete(capacity);
    }
  }

  dropIdleSlack(): void {
    for (const block of this.withSlack) this.dropSlack(block, false);
  }

  private dropSlack(block: MappedBlock, wait: boolean): void {
    if (!wait && !block.usage.isIdle(block.address + block.size)) return;
    this.truncate(block, block.size);
    this.withSlack.delete(block);
  }

  private truncate(block: MappedBlock, capacity: number): void {
    block.usage.wait(block.address + capacity);
    this.ledger.add('cached', capacity - block.capacity);
    block.truncate(capacity);
  }

  /** Gives back a block that has no owner and is not kept here. */
  destroy(block: Block): void {
    if (block instanceof MappedBlock) {
      this.truncate(block, 0);
      this.source.virtual!.unreserve(block.address, block.reserved);
    } else {
      block.usage.wait();
      this.ledger.add('cached', -block.capacity);
      this.source.free(block.address);
    }
  }
}
