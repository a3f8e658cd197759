import { formatSize } from '../core/size.js';
import type { MemoryReport } from '../memory/ledger.js';

export function printJson(value: object): void {
  console.log(JSON.stringify(value, null, 2));
}

/** Columns two spaces apart: the first `textColumns` to the left, and the others, which are figures, to the right. */
export function formatTable(rows: readonly (readonly string[])[], textColumns = 1): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const align = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(width(column)) : cell.padStart(width(column));
  return rows.map((row) => row.map(align).join('  ').trimEnd()).join('\n');
}

export function formatSeconds(seconds: number): string {
  if (seconds >= 1) return `${seconds.toFixed(2)} s`;
  return seconds >= 1e-3 ? `${(seconds * 1e3).toPrecision(3)} ms` : `${(seconds * 1e6).toFixed(0)} µs`;
}

export type LedgerField = Exclude<keyof MemoryReport, 'budget'>;

export function ledgerCells(report: MemoryReport, fields: readonly LedgerField[]): string[] {
  return fields.map((field) => formatSize(report[field]));
}
