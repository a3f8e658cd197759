// CSV and other tables of numbers in text. A file is parsed once, whatever its length.
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { show } from '../../core/arguments.js';
import { invalidArgument } from '../../core/errors.js';
import { bytesOf } from '../../core/host-array.js';
import { MiB } from '../../core/size.js';
import type { InputFormat, Keeping, StoredArray, StoredValues } from '../array-file.js';
import { directValues, NO_VALUES } from '../encoding.js';
import { warnOfFile } from '../file-errors.js';
import { firstLongAxis } from '../header-checks.js';
import type { OpenFile } from '../open-file.js';
import { loadSplitter } from './cells.js';
import { findLayout, SAMPLE_LINES, type TableLayout } from './layout.js';
import { readLines } from './lines.js';
import { TableReader } from './table.js';

/** A few wide rows say as much as many narrow ones. */
const SAMPLE_LENGTH = MiB;
const VALUE_BYTES = Float64Array.BYTES_PER_ELEMENT;

/** Text has no control characters but tabs and line ends. */
export function isText(head: Buffer): boolean {
  return head.length > 0 && head.every((byte) => (byte >= 0x20 && byte !== 0x7f) || (byte >= 0x09 && byte <= 0x0d));
}

async function readSample(file: OpenFile): Promise<string[]> {
  const sample: string[] = [];
  let length = 0;
  for await (const lines of readLines(file)) {
    for (const line of lines) {
      if (sample.push(line) === SAMPLE_LINES || (length += line.length) > SAMPLE_LENGTH) return sample;
    }
  }
  return sample;
}

/** By its name in the header, or else by its number from 1, as messages count columns. */
function findColumn(name: string, key: string, { columns, names }: TableLayout): number {
  const column = columns[names?.indexOf(key) ?? -1] ?? columns.find((each) => String(each + 1) === key);
  if (column !== undefined) return column;
  const numbers = `a number from ${columns[0]! + 1} to ${columns.at(-1)! + 1}`;
  throw invalidArgument(
    `${name} has no column ${show(key)}. Give ${names ? `one of ${show(names)}, or ` : ''}${numbers}.`,
  );
}

type Batches = AsyncIterable<Uint8Array>;

async function keepValues(batches: Batches, { spill, checkRoom }: Keeping): Promise<StoredValues> {
  if (spill) {
    const parsed = await spill();
    await parsed.append(batches);
    return directValues({ read: (first, into) => parsed.read(first * VALUE_BYTES, into) });
  }
  const kept: { position: number; batch: Uint8Array }[] = [];
  let position = 0;
  for await (const batch of batches) {
    kept.push({ position, batch });
    position += batch.length;
    // They will need as much again, in one piece.
    checkRoom?.(position);
  }
  return directValues({
    read(first, into) {
      for (const { position, batch } of kept) {
        const at = position - first * VALUE_BYTES;
        if (at < into.length) into.set(batch.subarray(Math.max(0, -at), into.length - at), Math.max(0, at));
      }
      return Promise.resolve();
    },
  });
}

async function dropValues(batches: Batches): Promise<StoredValues> {
  await finished(Readable.from(batches).resume());
  return NO_VALUES;
}

async function openTable(
  file: OpenFile,
  key: string | undefined,
  keep: (batches: Batches) => Promise<StoredValues>,
): Promise<StoredArray> {
  const split = await loadSplitter();
  const layout = findLayout(file.name, await readSample(file), split);
  const chosen = key === undefined ? undefined : findColumn(file.name, key, layout);
  const reader = new TableReader(file.name, layout, split, chosen);
  async function* batches(): Batches {
    for await (const lines of readLines(file)) yield bytesOf(reader.read(lines));
  }
  const values = await keep(batches());
  reader.finish().forEach(warnOfFile);
  const shape = [reader.rows, chosen === undefined ? layout.columns.length : 1];
  const columns = chosen === undefined ? layout.names : undefined;
  return {
    info: { shape, dtype: 'float64', order: 'C', format: 'csv', defaultAxis: firstLongAxis(shape), key, columns },
    values,
  };
}

export const csvInput: InputFormat = {
  name: 'csv',
  title: '.csv',
  recognizes: isText,
  open: (file) =>
    Promise.resolve({
      choose: (key, keeping) => openTable(file, key, (batches) => keepValues(batches, keeping)),
      list: async () => ({ items: [await openTable(file, undefined, dropValues)], isComplete: true }),
    }),
};
