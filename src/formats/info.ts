import { checkArgumentCount } from '../core/arguments.js';
import type { DType } from '../core/dtype.js';
import type { Catalogue, FormatName, Refused, StoredArray } from './array-file.js';
import { NotNumeric } from './file-errors.js';
import { inputFormat } from './input-formats.js';
import { checkPath, OpenFile } from './open-file.js';

/** An array that `load` reads. */
export interface ListedArray {
  /** What to pass as `key`; null in a format without names. */
  key: string | null;
  shape: number[];
  dtype: DType;
  /** Samples a second, in a WAV file. */
  rate?: number;
  /** The names in a CSV file's header. */
  columns?: string[];
}

/** Something else in the file, such as text or a struct. */
export interface ListedOther {
  key: string;
  shape: number[] | null;
  /** What it is, or why it cannot be read, for people. */
  description: string;
}

export interface FileInfo {
  path: string;
  format: FormatName;
  bytes: number;
  arrays: ListedArray[];
  others: ListedOther[];
  /** False when the file holds more than a listing takes. */
  complete: boolean;
}

function describeArray({ info: { key, shape, dtype, rate, columns } }: StoredArray): ListedArray {
  return { key: key ?? null, shape: [...shape], dtype, ...(rate && { rate }), ...(columns && { columns }) };
}

function describeOther(path: string, { key, shape, refusal }: Refused): ListedOther {
  const description =
    refusal instanceof NotNumeric ? refusal.kind : refusal.message.replace(`Cannot read ${path}: `, '');
  return { key, shape: shape ? [...shape] : null, description };
}

/** Lists what a file holds, without loading it. */
export async function info(path: string): Promise<FileInfo> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('info', arguments, 1, 'It lists the whole file.');
  const file = await OpenFile.forReading(checkPath(path));
  let catalogue: Catalogue | undefined;
  try {
    const format = await inputFormat(file);
    catalogue = await format.open(file);
    const { items, isComplete } = await catalogue.list();
    return {
      path,
      format: format.name,
      bytes: file.size,
      arrays: items.filter((item) => 'info' in item).map(describeArray),
      others: items.filter((item) => 'refusal' in item).map((item) => describeOther(path, item)),
      complete: isComplete,
    };
  } finally {
    await Promise.all([file.close(), catalogue?.close?.()]);
  }
}
