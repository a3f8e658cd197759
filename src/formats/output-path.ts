// Where an output goes and in which format, and every reason to refuse it that is known before any work.
import type { BigIntStats } from 'node:fs';
import { access, constants, readlink, realpath, stat } from 'node:fs/promises';
import { basename, dirname, extname, resolve } from 'node:path';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import type { Order, OutputFormat } from './array-file.js';
import { systemCode, withIo } from './file-errors.js';
import { matOutput } from './mat/write.js';
import { npyOutput } from './npy.js';
import { npzOutput } from './npz.js';
import { checkPath } from './open-file.js';
import { rawOutput } from './raw.js';

const OUTPUT_FORMATS: readonly OutputFormat[] = [npyOutput, npzOutput, matOutput, rawOutput];

export function outputFormat(path: string): OutputFormat {
  const extension = extname(checkPath(path)).toLowerCase();
  const format = OUTPUT_FORMATS.find(({ extensions }) => extensions.includes(extension));
  if (format) return format;
  const known = OUTPUT_FORMATS.flatMap(({ extensions }) => extensions).join(', ');
  throw invalidArgument(`Cannot tell from its name how to write ${path}. End the name with one of ${known}.`);
}

/** The storage orders that the format of this path takes, the preferred one first. */
export function outputOrders(path: string): readonly Order[] {
  return outputFormat(path).orders;
}

function statIfPresent(path: string): Promise<BigIntStats | undefined> {
  return stat(path, { bigint: true }).catch((error: unknown) => {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw error;
  });
}

/** Undefined for a path that cannot be looked at, whatever the reason. */
export function statsOf(path: string): Promise<BigIntStats | undefined> {
  return stat(path, { bigint: true }).catch(() => undefined);
}

export async function isPipeOrDevice(path: string): Promise<boolean> {
  const stats = await statsOf(path);
  return stats !== undefined && !stats.isFile() && !stats.isDirectory();
}

/** Also through a link whose target does not exist yet. A loop of links has failed in `stat` before this. */
async function followLinks(path: string): Promise<string> {
  const target = await readlink(path).catch(() => undefined);
  return target === undefined ? path : followLinks(resolve(await realpath(dirname(path)), target));
}

export interface OutputTarget {
  /** The real file that gets replaced, so that a symbolic link stays a link. */
  readonly path: string;
  readonly existing?: BigIntStats;
}

/** Finds the file that `path` means, and checks that it can be written. */
export function findOutputTarget(path: string): Promise<OutputTarget> {
  const refuse = (reason: string): PinlaneError => new PinlaneError('IO', `Cannot write ${path}: ${reason}.`);
  return withIo('write', path, async () => {
    const existing = await statIfPresent(path);
    if (existing?.isDirectory()) throw refuse('it is a folder. Name a file in it');
    if (existing && !existing.isFile()) throw refuse('it is a pipe or a device. Name an ordinary file');
    const target = await followLinks(path);
    const folder = dirname(target);
    if (!(await statIfPresent(folder))) throw refuse(`the folder ${folder} does not exist. Create it first`);
    await access(folder, constants.W_OK);
    if (existing) await access(target, constants.W_OK);
    return { path: resolve(await realpath(folder), basename(target)), existing };
  });
}

export interface OutputPathOptions {
  /** Files that the job reads, which no output may replace. */
  inputs?: readonly string[];
  /** Allows an existing file to be replaced. */
  force?: boolean;
}

/** Refuses a file that a command could not, or should not, write. It changes nothing on disk. */
export async function checkReplaceable(output: string, { inputs = [], force }: OutputPathOptions): Promise<void> {
  const existing = await statsOf(checkPath(output));
  for (const input of existing ? inputs : []) {
    const stats = await statsOf(input);
    if (stats && stats.dev === existing?.dev && stats.ino === existing.ino) {
      throw invalidArgument(`The output ${output} is the same file as the input ${input}. Choose another name.`);
    }
  }
  await findOutputTarget(output);
  if (existing && !force) {
    throw invalidArgument(`${output} already exists. Choose another name, or replace it with --force.`);
  }
}

/** Likewise for an array, whose format must also be known from the name. */
export async function checkOutputPath(output: string, { inputs, force }: OutputPathOptions = {}): Promise<void> {
  await checkReplaceable(output, { inputs, force: true });
  outputFormat(output);
  if (!force) await checkReplaceable(output, {});
}
