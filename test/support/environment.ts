import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../../..', import.meta.url));

export const sharedData = join(root, '../shared/data');
/** The `skip` option of a test that reads the public data set. */
export const withoutSharedData = !existsSync(sharedData) && 'needs ../shared/data';

export const onWindows = process.platform === 'win32';
/** The `skip` option of a test that needs something of Unix. */
export const needsUnix = (what: string) => onWindows && `needs ${what}, which Windows lacks`;
/** Set by the test that runs suites on Windows' Node. */
export const underWine = process.env.PINLANE_TEST_WINE !== undefined;

/** The reason for a skip that a Debian package cures. */
export const needsPackage = (what: string) => `needs ${what}${onWindows ? '' : ': run sudo scripts/packages.sh'}`;

/** The `skip` option of a test that runs these programs. Only ffmpeg is used in a way that its build for Windows serves. */
export function lacks(...tools: string[]) {
  const unixOnly = tools.find((tool) => tool !== 'ffmpeg');
  if (onWindows && unixOnly) return `needs ${unixOnly} on Linux`;
  const folders = (process.env.PATH ?? '').split(delimiter);
  const isIn = (folder, tool) => [tool, `${tool}.exe`].some((name) => existsSync(join(folder, name)));
  const missing = tools.find((tool) => !folders.some((folder) => isIn(folder, tool)));
  return missing ? needsPackage(missing) : false;
}

export const withoutFfmpeg = lacks('ffmpeg');

/** A new empty folder that goes when the process ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'pinlane-test-'));
  if (scratchFolders.push(folder) === 1) {
    process.on('exit', () => scratchFolders.forEach(removeScratch));
  }
  return folder;
}
const scratchFolders: string[] = [];

function removeScratch(path: string) {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch (error) {
    // Windows keeps a folder while a file in it is open or loaded.
    if (!onWindows) throw error;
  }
}

/** Waits for a condition, for as long as a very busy machine may need. */
export async function until(holds: () => unknown): Promise<void> {
  for (const deadline = Date.now() + 120_000; !(await holds()); await sleep(5)) {
    if (Date.now() > deadline) throw new Error(`It never came true: ${holds}`);
  }
}
