import type { BigIntStats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { invalidArgument } from '../core/errors.js';
import { checkPath } from '../formats/open-file.js';
import { findOutputTarget } from '../formats/output-path.js';

function statOf(path: string): Promise<BigIntStats | undefined> {
  return stat(path, { bigint: true }).catch(() => undefined);
}

export async function isPipeOrDevice(path: string): Promise<boolean> {
  const stats = await statOf(path);
  return stats !== undefined && !stats.isFile() && !stats.isDirectory();
}

/** Refuses a file that cannot be written, is one of the `inputs`, or is there already and not to be replaced. */
export async function checkRecordingPath(output: string, inputs: readonly string[], replace: boolean): Promise<void> {
  const { existing } = await findOutputTarget(checkPath(output));
  if (!existing) return;
  for (const input of inputs) {
    const stats = await statOf(input);
    if (stats?.dev !== existing.dev || stats.ino !== existing.ino) continue;
    throw invalidArgument(`The output ${output} is the same file as the input ${input}. Choose another name.`);
  }
  if (!replace) throw invalidArgument(`${output} already exists. Choose another name, or replace it with --force.`);
}
