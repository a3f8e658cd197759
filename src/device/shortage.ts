import { PinlaneError } from '../core/errors.js';
import { formatSize } from '../core/size.js';
import type { MemoryReport } from '../memory/ledger.js';
import { describeLedger } from '../memory/report.js';
import { describeArray, type View } from './views.js';

const ARRAYS_LISTED = 5;

/** What could not be had. */
export interface Shortage {
  readonly call: string;
  readonly bytes: number;
  /** A way out that only this call has. */
  readonly advice?: string | undefined;
}

function listArrays(arrays: readonly View[]): string {
  if (arrays.length === 0) return 'No arrays are live.';
  const listed = arrays
    .slice(0, ARRAYS_LISTED)
    .map((array) => `${describeArray(array)} ${formatSize(array.storage.bytes)}`);
  const rest = arrays.slice(ARRAYS_LISTED);
  const restBytes = rest.reduce((sum, { storage }) => sum + storage.bytes, 0);
  const more = rest.length > 0 ? `; ${rest.length} more hold ${formatSize(restBytes)}` : '';
  return `Largest arrays: ${listed.join(', ')}${more}.`;
}

/** Says who holds what. */
export function outOfMemory(
  deviceId: string,
  { call, bytes, advice }: Shortage,
  report: MemoryReport,
  arrays: readonly View[],
): PinlaneError {
  const within = report.budget === null ? '' : ` within the ${formatSize(report.budget)} budget`;
  const general =
    arrays.length > 0
      ? 'Dispose arrays that you no longer need, with dispose(), `using` or { consume: true }: ' +
        'one that is merely dropped is not freed before a later turn of the event loop.'
      : `Work in smaller pieces${report.budget === null ? '' : ', or raise the budget'}.`;
  const lines = [
    `Out of memory on ${deviceId}: ${call} needs ${formatSize(bytes)}, and ${formatSize(report.available)} is available${within}.`,
    describeLedger(report),
    listArrays(arrays),
    advice ? `${advice} ${general}` : general,
  ];
  return new PinlaneError('OUT_OF_MEMORY', lines.join('\n'));
}
