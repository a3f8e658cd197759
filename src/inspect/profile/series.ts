// A device's ledger over time, as the page and the trace draw it.
import { LINES, type Log } from './log.js';
import { eventsByDevice } from './memory.js';

export interface LedgerSeries {
  readonly device: string;
  /** The first is what is in use. The last is the host's pinned memory, which lies outside the sum of the others. */
  readonly lines: readonly string[];
  readonly count: number;
  /** Milliseconds on the log's clock. */
  time(sample: number): number;
  bytes(sample: number, line: number): number;
}

export function seriesOfScript(log: Log): LedgerSeries[] {
  return [...eventsByDevice(log)].map(([device, ids]) => ({
    device,
    lines: LINES,
    count: ids.length,
    time: (sample) => log.value(ids[sample]!, 'end'),
    bytes: (sample, line) => log.line(ids[sample]!, line),
  }));
}
