// The private folder of a launch, and the logs of the processes that run now.
import { readdirSync, readFileSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { MARK_PATTERN, markedProcess, ownMark } from '../../core/process-mark.js';
import { withIo } from '../../formats/file-errors.js';
import { mappedFiles } from '../../launch/linux/mapped-files.js';
import { temporaryParent } from '../../launch/linux/preload.js';
import { isHeldOpen } from '../../launch/windows/open-files.js';
import { LOG_ENDING } from './log-file.js';

const FOLDER_START = 'pinlane-watch-';
const FOLDER_NAME = new RegExp(`^${FOLDER_START}${MARK_PATTERN.source}-\\w{6}$`);
/** It says how the paths of the launch's logs start, as Windows does not tell which files a process has mapped. */
const SIGNPOST = 'log-prefix';

const parentFolder = (): string => (process.platform === 'win32' ? tmpdir() : temporaryParent());

/** A folder may go at any moment, or be another user's. */
function orNone<Item>(list: () => Item[]): Item[] {
  try {
    return list();
  } catch {
    return [];
  }
}

function launchFolders(): string[] {
  const parent = parentFolder();
  return orNone(() => readdirSync(parent))
    .filter((name) => FOLDER_NAME.test(name))
    .map((name) => join(parent, name));
}

/** Windows keeps the log of a process that runs on. A later launch removes it. */
export const removeLaunchFolder = (folder: string): Promise<void> =>
  rm(folder, { recursive: true, force: true }).catch(() => undefined);

/** It also removes those of launchers that were killed. */
export async function makeLaunchFolder(): Promise<string> {
  for (const folder of launchFolders()) {
    if (markedProcess(basename(folder)).state === 'ended') await removeLaunchFolder(folder);
  }
  const parent = parentFolder();
  return withIo('write', parent, () => mkdtemp(join(parent, `${FOLDER_START}${ownMark()}-`)));
}

export async function announceLogs(folder: string, prefix: string): Promise<void> {
  if (process.platform === 'win32') await withIo('write', folder, () => writeFile(join(folder, SIGNPOST), prefix));
}

export function logsWithPrefix(prefix: string): string[] {
  return orNone(() => readdirSync(dirname(prefix)))
    .filter((name) => name.startsWith(basename(prefix)) && name.endsWith(LOG_ENDING))
    .map((name) => join(dirname(prefix), name));
}

/** By process id, as far as this user may know. */
export function liveLogs(): Map<number, string> {
  if (process.platform !== 'win32') return mappedFiles(LOG_ENDING);
  const paths = launchFolders()
    .flatMap((folder) => orNone(() => logsWithPrefix(readFileSync(join(folder, SIGNPOST), 'utf8'))))
    .filter(isHeldOpen);
  // The id follows the prefix, which ends in the name's first dash.
  return new Map(paths.map((path) => [Number(basename(path).split('-')[1]), path]));
}
