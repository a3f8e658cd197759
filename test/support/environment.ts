import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../../..', import.meta.url));

export const sharedData = join(root, '../shared/data');
/** The `skip` option of a test that reads the public data set. */
export const withoutSharedData = !existsSync(sharedData) && 'needs ../shared/data';

/** The reason for a skip that a Debian package cures. */
export const needsPackage = (what: string) => `needs ${what}: run sudo scripts/packages.sh`;

/** The `skip` option of a test that runs these programs. */
export function lacks(...tools: string[]) {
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
    process.on('exit', () => scratchFolders.forEach((path) => rmSync(path, { recursive: true, force: true })));
  }
  return folder;
}
const scratchFolders: string[] = [];
