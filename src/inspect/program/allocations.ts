// Each allocation that a program took from the driver, with its lifetime.
import { micros } from '../profile/chrome-trace.js';
import { deviceLabel, type Member } from './events.js';
import type { LoggedBlock, LoggedOwner, MemoryKind } from './log-file.js';
import type { Sites } from './sites.js';

export interface Allocation {
  device: string;
  site: string;
  code: string;
  library: string;
  memory: MemoryKind;
  bytes: number;
  /** Seconds from the start. `freed` is null for one that stayed to the end. */
  made: number;
  freed: number | null;
}

export function* blocksOf({ log }: Member): Generator<[LoggedBlock, LoggedOwner]> {
  const owners = new Map(log.records.owner.map((at) => [at, log.owner(at)]));
  for (const at of log.records.block) {
    const block = log.block(at);
    const owner = owners.get(block.owner);
    if (owner) yield [block, owner];
  }
}

function* allocationsOf(members: readonly Member[], sites: Sites): Generator<Allocation> {
  for (const member of members) {
    const { log, offset } = member;
    const shared = new Map<LoggedOwner, Omit<Allocation, 'bytes' | 'made' | 'freed'>>();
    for (const [{ bytes, made, freed }, owner] of blocksOf(member)) {
      const { card, site, library, memory } = owner;
      if (!shared.has(owner))
        shared.set(owner, { device: deviceLabel(member, card), ...sites.describe(log, site), library, memory });
      yield { ...shared.get(owner)!, bytes, made: offset + made, freed: freed === null ? null : offset + freed };
    }
  }
}

export const MOST_ALLOCATIONS = 10_000;

/** The largest, in the order in which they were made. */
export function largestAllocations(members: readonly Member[], sites: Sites): Allocation[] {
  const largest = (all: Allocation[]): Allocation[] => all.sort((a, b) => b.bytes - a.bytes).slice(0, MOST_ALLOCATIONS);
  let kept: Allocation[] = [];
  for (const allocation of allocationsOf(members, sites)) {
    if (kept.push(allocation) === 4 * MOST_ALLOCATIONS) kept = largest(kept);
  }
  return largest(kept).sort((a, b) => a.made - b.made);
}

/** All of them, as spans of a Chrome trace that ends after `seconds`. */
export function* allocationSpans(members: readonly Member[], sites: Sites, seconds: number): Generator<object> {
  let id = 0;
  for (const { device, made, freed, site, library, memory, bytes } of allocationsOf(members, sites)) {
    const span = { name: `blocks on ${device}`, cat: 'block', pid: 1, id: ++id };
    yield { ph: 'b', ...span, ts: micros(1000 * made), args: { site, library, memory, bytes } };
    yield { ph: 'e', ...span, ts: micros(1000 * (freed ?? Math.max(made, seconds))) };
  }
}
