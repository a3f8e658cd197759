import type { Command } from 'commander';
import { itemSize } from '../core/dtype.js';
import { PinlaneError } from '../core/errors.js';
import { elementCount, formatShape } from '../core/shape.js';
import { formatSize } from '../core/size.js';
import { info, type FileInfo, type ListedArray } from '../formats/info.js';
import { addCommand, type CommonFlags } from './options.js';
import { formatTable, printJson } from './output.js';
import { expandWildcards } from './wildcards.js';

/** A file can name things anything, so control characters, which would drive a terminal, are replaced. */
const printable = (text: string): string => text.replace(/\p{Cc}/gu, '?');

function describeArray({ shape, dtype, rate, columns }: ListedArray): string {
  return [
    `${dtype}, ${formatSize(elementCount(shape) * itemSize(dtype))}`,
    ...(rate ? [`${(shape[0]! / rate).toFixed(3)} s at ${rate} Hz`] : []),
    ...(columns ? [`columns: ${columns.join(' | ')}`] : []),
  ].join(', ');
}

function formatInfo({ path, format, bytes, arrays, others, complete }: FileInfo): string {
  const rows = [
    ...arrays.map((array) => [array.key ?? '', formatShape(array.shape), describeArray(array)]),
    ...others.map(({ key, shape, description }) => [key, shape?.length ? formatShape(shape) : '', `(${description})`]),
  ];
  const cells = rows.map((row) => ['', ...row.slice(row[0] === '' ? 1 : 0).map(printable)]);
  return [
    `${path}: ${format}, ${formatSize(bytes)}`,
    rows.length > 0 ? formatTable(cells, 4) : '  It holds nothing.',
    ...(complete ? [] : ['  It holds more than this. A key reaches the rest too.']),
  ].join('\n');
}

async function run(patterns: string[], { json }: CommonFlags): Promise<void> {
  const paths = await expandWildcards(patterns);
  const files = [];
  for (const path of paths) {
    try {
      const found = await info(path);
      files.push(found);
      if (!json) console.log(formatInfo(found));
    } catch (error) {
      if (paths.length === 1 || !(error instanceof PinlaneError)) throw error;
      files.push({ path, error: { code: error.code, message: error.message } });
      console.error(`error: ${error.message}`);
      process.exitCode = 1;
    }
  }
  if (json) printJson(paths.length === 1 ? files[0]! : { files });
}

export function addInfoCommand(program: Command): void {
  addCommand(program, 'info', 'list the arrays in a file, with their keys, shapes and dtypes', 'pinlane info run.mat')
    .argument('<file...>', '.npy, .npz, .mat, HDF5, WAV or CSV files')
    .action(run);
}
