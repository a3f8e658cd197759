import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../../..', import.meta.url));

export const sharedData = join(root, '../shared/data');
/** The `skip` option of a test that reads the public data set. */
export const withoutSharedData = !existsSync(sharedData) && 'needs ../shared/data';

const python = [process.env.PINLANE_PYTHON ?? 'python3', '/usr/bin/python3'].find(
  (candidate) => spawnSync(candidate, ['-c', 'import numpy, scipy']).status === 0,
);
/** The `skip` option of a test whose expected values come from NumPy or SciPy. */
export const withoutPython = !python && 'needs Python with NumPy and SciPy';

/** Runs a Python program and returns what it printed. */
export function runPython(program: string, ...args: string[]): string {
  return execFileSync(python!, ['-c', program, ...args], { encoding: 'utf8', maxBuffer: 2 ** 28 });
}

/** A new empty folder that goes when the process ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'pinlane-test-'));
  if (scratchFolders.push(folder) === 1) {
    process.on('exit', () => scratchFolders.forEach((path) => rmSync(path, { recursive: true, force: true })));
  }
  return folder;
}
const scratchFolders: string[] = [];
