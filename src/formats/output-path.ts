// Where an output goes, and every reason to refuse it that is known before any work.
import { fstatSync, type BigIntStats } from 'node:fs';
import { access, constants, lstat, mkdir, readlink, realpath, stat } from 'node:fs/promises';
import { basename, dirname, extname, parse, resolve, sep } from 'node:path';
import { invalidArgument, PinlaneError } from '../core/errors.js';
import { systemCode, withIo } from './file-errors.js';
import { checkPath } from './open-file.js';
import { faultInName, isWindowsPipe } from './windows-files.js';

/** Stands for standard input among a job's inputs, also on Windows, which has no path for it. */
const STANDARD_INPUT = '/dev/stdin';

function statIfPresent(path: string): Promise<BigIntStats | undefined> {
  return stat(path, { bigint: true }).catch((error: unknown) => {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw error;
  });
}

/** Undefined for a path that cannot be looked at, whatever the reason. */
export async function statsOf(path: string): Promise<BigIntStats | undefined> {
  try {
    if (path === STANDARD_INPUT) return fstatSync(0, { bigint: true });
    return isWindowsPipe(path) ? undefined : await stat(path, { bigint: true });
  } catch {
    return undefined;
  }
}

/** The same for every name of a file. Node on Windows may number a disk in one way by path and in another by descriptor. */
export function identityOf({ dev, ino, birthtimeNs }: BigIntStats): string {
  return `${process.platform === 'win32' ? birthtimeNs : dev} ${ino}`;
}

/** Also by a link that leads nowhere. */
export async function isTaken(path: string): Promise<boolean> {
  return (await lstat(path).catch(() => undefined)) !== undefined;
}

/** `take.mkv` with `-2` is `take-2.mkv`. */
export function withSuffix(path: string, suffix: string): string {
  const extension = extname(path);
  return path.slice(0, path.length - extension.length) + suffix + extension;
}

export async function isPipeOrDevice(path: string): Promise<boolean> {
  const stats = await statsOf(path);
  return stats ? !stats.isFile() && !stats.isDirectory() : isWindowsPipe(path);
}

/** Also through a link whose target does not exist yet. A loop of links has failed in `stat` before this. */
async function followLinks(path: string): Promise<string> {
  const target = await readlink(path).catch(() => undefined);
  return target === undefined ? path : followLinks(resolve(await realpath(dirname(path)), target));
}

function checkNames(path: string, names: readonly string[]): void {
  const fault = names.map(faultInName).find(Boolean);
  if (fault) throw new PinlaneError('IO', `Cannot write ${path}: ${fault}. Choose another name.`);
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
    if (await isPipeOrDevice(path)) throw refuse('it is a pipe or a device. Name an ordinary file');
    checkNames(path, [basename(path)]);
    const existing = await statIfPresent(path);
    if (existing?.isDirectory()) throw refuse('it is a folder. Name a file in it');
    const target = await followLinks(path);
    const folder = dirname(target);
    if (!(await statIfPresent(folder))) throw refuse(`the folder ${folder} does not exist. Create it first`);
    await access(folder, constants.W_OK);
    if (existing) await access(target, constants.W_OK);
    // Windows cannot give the real path on every drive, and itself resolves `..` by the names alone.
    return {
      path: resolve(process.platform === 'win32' ? folder : await realpath(folder), basename(target)),
      existing,
    };
  });
}

/** With the folders above it. Returns the topmost that it made. */
export function makeOutputFolder(path: string, mode?: number): Promise<string | undefined> {
  const folder = resolve(path);
  return withIo('write', path, () => {
    checkNames(path, folder.slice(parse(folder).root.length).split(sep));
    return mkdir(folder, { recursive: true, mode });
  });
}

export interface OutputPathOptions {
  /** Files that the job reads, which no output may replace. */
  inputs?: readonly string[];
  /** Allows an existing file to be replaced. */
  force?: boolean;
}

/** Through links of either kind too. */
export async function checkIsNoInput(output: string, inputs: readonly string[]): Promise<void> {
  const existing = await statsOf(checkPath(output));
  if (!existing) return;
  for (const input of inputs) {
    const stats = await statsOf(input);
    if (stats && identityOf(stats) === identityOf(existing)) {
      const what = input === STANDARD_INPUT ? 'standard input' : `the input ${input}`;
      throw invalidArgument(`The output ${output} is the same file as ${what}. Choose another name.`);
    }
  }
}
