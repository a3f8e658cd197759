// Runs a program with the CUDA library inside it and its children, and reads the logs that they leave.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { access, constants, readdir } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { cuptiCandidates } from '../../backend/occupancy.js';
import { checkBoolean, checkChoice, show } from '../../core/arguments.js';
import { checkSignal } from '../../core/callbacks.js';
import { invalidArgument } from '../../core/errors.js';
import { withIo } from '../../formats/file-errors.js';
import { checkPath } from '../../formats/open-file.js';
import { makeOutputFolder } from '../../formats/output-path.js';
import { findLibrary, inPackage } from '../../launch/library.js';
import type { Ending } from '../../launch/program.js';
import { WHAT_CAN_BE_ENTERED } from '../../launch/start.js';
import { announceLogs, logsWithPrefix, makeLaunchFolder, removeLaunchFolder } from './launch-folder.js';
import { LOG_ENDING, ProcessLog } from './log-file.js';
import { inOrder } from './processes.js';
import { runToEnd, type LaunchOptions } from './run-to-end.js';

export const LAUNCH_OPTIONS = ['cwd', 'env', 'stdout', 'signal', 'standIn'] as const;

/** What the library is to do. native/cuda/settings.c reads the variables. */
export interface Watching {
  tracing: boolean;
  budget?: number | undefined;
  fastCopies?: boolean;
  /** Where the logs stay; by default they are removed. */
  logFolder?: string | undefined;
}

export interface Watched extends Ending {
  logs: ProcessLog[];
  /** Why there are no logs. */
  caveats: string[];
}

export function checkLaunchOptions({ cwd, env, stdout = 'inherit', signal, standIn = false }: LaunchOptions): void {
  if (cwd !== undefined && !existsSync(checkPath(cwd)))
    throw invalidArgument(`cwd is ${cwd}, and there is no such folder.`);
  if (typeof (env ?? {}) !== 'object') throw invalidArgument(`env must be an object, not ${show(env)}.`);
  checkChoice('stdout', stdout, ['inherit', 'stderr', 'ignore']);
  checkSignal(signal);
  checkBoolean('standIn', standIn);
}

function variablesFor({ tracing, budget, fastCopies }: Watching, prefix: string, entered: string): NodeJS.ProcessEnv {
  return {
    PINLANE_LOG_PREFIX: prefix,
    PINLANE_ENTERED: entered,
    PINLANE_TRACE: tracing ? '1' : '0',
    PINLANE_SAMPLER: inPackage('native/cuda/frameworks.py'),
    ...(tracing && { PINLANE_CUPTI_CANDIDATES: cuptiCandidates().join('\n') }),
    ...(budget !== undefined && { PINLANE_BUDGET: BigInt(budget).toString() }),
    ...(fastCopies === false && { PINLANE_COPY_THREADS: '0' }),
  };
}

export async function logPathsIn(folder: string): Promise<string[]> {
  const names = await withIo('read', folder, () => readdir(folder));
  return names.filter((name) => name.endsWith(LOG_ENDING)).map((name) => join(folder, name));
}

export async function readLogs(paths: readonly string[], most?: number): Promise<ProcessLog[]> {
  const logs = [];
  for (const path of paths) logs.push(await ProcessLog.read(path, most));
  return inOrder(logs.filter((log) => log !== undefined));
}

function whyNoLog(name: string, entered: boolean, made: boolean): string {
  if (made) return `${name} used CUDA, but there was no room for its log. Free some space in its folder.`;
  if (entered) return `${name} ran as usual, and no use of a CUDA card was seen in it.`;
  return `${name} ran as usual, and could not be watched. pinlane enters only ${WHAT_CAN_BE_ENTERED}.`;
}

export async function watchProgram(
  command: readonly string[],
  watching: Watching,
  options: LaunchOptions,
): Promise<Watched> {
  const library = findLibrary('cuda');
  const folder = await makeLaunchFolder();
  try {
    const logFolder = resolve(watching.logFolder ?? folder);
    await makeOutputFolder(logFolder, 0o700);
    await withIo('write', logFolder, () => access(logFolder, constants.W_OK));
    // Other launchers, one for each rank, may share the folder.
    const [prefix, entered] = [join(logFolder, `${randomBytes(4).toString('hex')}-`), join(folder, 'entered')];
    await announceLogs(folder, prefix);
    const env = { ...(options.env ?? process.env), ...variablesFor(watching, prefix, entered) };
    const ending = await runToEnd(command, { env, library, folder }, prefix, options);
    const paths = logsWithPrefix(prefix);
    const logs = await readLogs(paths);
    return {
      ...ending,
      logs,
      caveats: logs.length > 0 ? [] : [whyNoLog(basename(command[0]!), existsSync(entered), paths.length > 0)],
    };
  } finally {
    await removeLaunchFolder(folder);
  }
}
