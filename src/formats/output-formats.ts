import { extname } from 'node:path';
import { invalidArgument } from '../core/errors.js';
import type { Order, OutputFormat } from './array-file.js';
import { matOutput } from './mat/write.js';
import { npyOutput } from './npy.js';
import { npzOutput } from './npz.js';
import { checkPath } from './open-file.js';
import { rawOutput } from './raw.js';
import { wavOutput } from './wav-write.js';

const OUTPUT_FORMATS: readonly OutputFormat[] = [npyOutput, npzOutput, matOutput, wavOutput, rawOutput];

export function findOutputFormat(path: string): OutputFormat | undefined {
  const extension = extname(checkPath(path)).toLowerCase();
  return OUTPUT_FORMATS.find(({ extensions }) => extensions.includes(extension));
}

export function outputFormat(path: string): OutputFormat {
  const format = findOutputFormat(path);
  if (format) return format;
  const known = OUTPUT_FORMATS.flatMap(({ extensions }) => extensions).join(', ');
  throw invalidArgument(`Cannot tell from its name how to write ${path}. End the name with one of ${known}.`);
}

/** The storage orders that the format of this path takes, the preferred one first. */
export function outputOrders(path: string): readonly Order[] {
  return outputFormat(path).orders;
}
