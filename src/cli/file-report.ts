// What the commands that work from file to file print for people.
import { formatShape } from '../core/shape.js';
import { formatSize } from '../core/size.js';
import type { FileJobResult } from '../jobs/file-job.js';
import type { Outcome } from '../jobs/folder.js';
import type { FilePass, FileTraffic } from '../jobs/run-plan.js';
import { formatSeconds, formatTable, ledgerCells } from './output.js';

const FIELDS = ['live', 'cached', 'plans', 'workspace', 'held', 'peak', 'context', 'other', 'free', 'total'] as const;

function describeTraffic({ requestBytes, direct, inMemory }: FileTraffic): string {
  if (requestBytes === 0) return 'none';
  return `${formatSize(requestBytes)} ${inMemory ? 'in memory' : direct ? 'direct' : 'cached'}`;
}

export function formatPasses(passes: readonly FilePass[]): string {
  const rows = passes.map(({ method, pieces, pieceBytes, reads, writes, seconds }) => [
    method,
    `${pieces.join(' + ')} of ${formatSize(pieceBytes)}`,
    describeTraffic(reads),
    describeTraffic(writes),
    formatSeconds(seconds),
  ]);
  return formatTable([['pass', 'pieces', 'reads', 'writes', 'time'], ...rows]);
}

export function formatLedgers(devices: FileJobResult['devices']): string {
  return formatTable([['', ...FIELDS], ...devices.map(({ id, memory }) => [id, ...ledgerCells(memory, FIELDS)])]);
}

export function describeArray({ output, dtype, shape }: FileJobResult): string {
  return /\.(png|svg|html)$/i.test(output) ? `Drew ${output}` : `Wrote ${output}: ${dtype}, ${formatShape(shape)}`;
}

/** `outputs` are lines on what was made. */
export function formatResult(result: FileJobResult, outputs: readonly string[]): string {
  const { transform, axes, device, paths, seconds, passes, devices } = result;
  const code = paths.length > 0 ? ` (${paths.join('; ')})` : '';
  const pieces = passes.flatMap((pass) => pass.pieces).reduce((sum, count) => sum + count, 0);
  return [
    `${transform} along axis ${axes.join(', ')} on ${device}${code} in ${formatSeconds(seconds)}`,
    ...outputs,
    ...(pieces > 1 ? ['', formatPasses(passes)] : []),
    '',
    formatLedgers(devices),
  ].join('\n');
}

export function formatOutcome(outcome: Outcome<FileJobResult>): string {
  if (outcome.status === 'failed') return `error: ${outcome.input}: ${outcome.error.message}`;
  if (outcome.status === 'skipped') return `Kept ${outcome.output}, which is already there`;
  const { transform, axes, device, seconds } = outcome;
  const how = `${transform} along axis ${axes.join(', ')} on ${device} in ${formatSeconds(seconds)}`;
  return `${describeArray(outcome)} (${how})`;
}
