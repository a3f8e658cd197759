// What `pinlane fft` prints for people.
import { formatShape } from '../core/shape.js';
import { formatSize } from '../core/size.js';
import type { FftFileResult } from '../jobs/fft-file.js';
import type { Outcome } from '../jobs/fft-folder.js';
import type { FilePass, FileTraffic } from '../jobs/run-plan.js';
import { formatSeconds, formatTable, ledgerCells } from './output.js';

const FIELDS = ['live', 'cached', 'plans', 'workspace', 'held', 'peak', 'context', 'other', 'free', 'total'] as const;

function describeTraffic({ requestBytes, direct }: FileTraffic): string {
  return `${formatSize(requestBytes)} ${direct ? 'direct' : 'cached'}`;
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

export function formatLedgers(devices: FftFileResult['devices']): string {
  return formatTable([['', ...FIELDS], ...devices.map(({ id, memory }) => [id, ...ledgerCells(memory, FIELDS)])]);
}

export function formatResult(result: FftFileResult, plot: string | undefined): string {
  const { transform, axes, device, paths, seconds, output, dtype, shape, passes, devices } = result;
  const code = paths.length > 0 ? ` (${paths.join('; ')})` : '';
  const pieces = passes.flatMap((pass) => pass.pieces).reduce((sum, count) => sum + count, 0);
  return [
    `${transform} along axis ${axes.join(', ')} on ${device}${code} in ${formatSeconds(seconds)}`,
    `Wrote ${output}: ${dtype}, ${formatShape(shape)}`,
    ...(plot === undefined ? [] : [`Drew ${plot}`]),
    ...(pieces > 1 ? ['', formatPasses(passes)] : []),
    '',
    formatLedgers(devices),
  ].join('\n');
}

export function formatOutcome(outcome: Outcome): string {
  if (outcome.status === 'failed') return `error: ${outcome.input}: ${outcome.error.message}`;
  if (outcome.status === 'skipped') return `Kept ${outcome.output}, which is already there`;
  const { output, dtype, shape, transform, axes, device, seconds } = outcome;
  const how = `${transform} along axis ${axes.join(', ')} on ${device} in ${formatSeconds(seconds)}`;
  return `Wrote ${output}: ${dtype}, ${formatShape(shape)} (${how})`;
}
