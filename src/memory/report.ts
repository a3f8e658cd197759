// The ledger set beside what the driver or the OS says.
import type { MemorySource } from '../backend/backend.js';
import { formatSize } from '../core/size.js';
import { largestBlockWithin } from './block-sizes.js';
import type { MemoryReport } from './ledger.js';
import type { Pool } from './pool.js';

export function reportOn(pool: Pool, source: MemorySource, pinned: number): MemoryReport {
  const { total, free, context, obtainable } = source.status();
  const { lines, held, peak, budget, room } = pool.ledger;
  const reclaimable = pool.budget.reclaimable();
  const available = Math.min(room, obtainable) + reclaimable;
  const steady = Math.max(0, Math.min(room, obtainable - source.drift) + reclaimable);
  const largest = largestBlockWithin(steady, pool.granule);
  const other = total - free - held - context;
  return { total, free, held, ...lines, context, other, available, largest, peak, budget, pinned };
}

/** The ledger in one sentence. */
export function describeLedger(report: MemoryReport): string {
  const list = (...fields: Exclude<keyof MemoryReport, 'budget'>[]): string =>
    fields.map((field) => `${field} ${formatSize(report[field])}`).join(', ');
  return `Ledger: ${list('live', 'cached', 'plans', 'workspace')}; ${list('context', 'other', 'free', 'total')}.`;
}
