// Runs a program with the CUDA library inside it and its children, and reads the logs that they leave.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { access, constants, mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { cuptiCandidates } from '../../backend/occupancy.js';
import { checkBoolean, checkChoice, show } from '../../core/arguments.js';
import { checkSignal } from '../../core/callbacks.js';
import { invalidArgument } from '../../core/errors.js';
import { MARK_PATTERN, markedProcess, ownMark } from '../../core/process-mark.js';
import { withIo } from '../../formats/file-errors.js';
import { checkPath } from '../../formats/open-file.js';
import { findLibrary, inPackage } from '../../launch/library.js';
import { inheritedDescriptors } from '../../launch/linux/descriptors.js';
import { temporaryParent, WHAT_CAN_BE_ENTERED, withLibrary } from '../../launch/linux/preload.js';
import { relaySignals } from '../../launch/linux/signals.js';
import { endingOf, Program, type Ending } from '../../launch/program.js';
import { LOG_ENDING, ProcessLog } from './log-file.js';
import { inOrder } from './processes.js';

export interface LaunchOptions {
  /** The program's, as in `child_process.spawn`. By default they are this process's own. */
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** Where the program's standard output goes; by default, to this process's. */
  stdout?: 'inherit' | 'stderr' | 'ignore';
  /** Interrupts the program, as Ctrl-C does. There is still a result. */
  signal?: AbortSignal;
  /** Passes this process's signals and open files on to the program, as the commands do. */
  standIn?: boolean;
}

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

const FOLDER_START = 'pinlane-watch-';

export function checkLaunchOptions({ cwd, env, stdout = 'inherit', signal, standIn = false }: LaunchOptions): void {
  if (cwd !== undefined && !existsSync(checkPath(cwd)))
    throw invalidArgument(`cwd is ${cwd}, and there is no such folder.`);
  if (typeof (env ?? {}) !== 'object') throw invalidArgument(`env must be an object, not ${show(env)}.`);
  checkChoice('stdout', stdout, ['inherit', 'stderr', 'ignore']);
  checkSignal(signal);
  checkBoolean('standIn', standIn);
}

/** It also removes those of launchers that were killed. */
async function makePrivateFolder(): Promise<string> {
  const parent = temporaryParent();
  const left = new RegExp(`^${FOLDER_START}${MARK_PATTERN.source}-\\w{6}$`);
  for (const name of await readdir(parent).catch(() => [])) {
    if (left.test(name) && markedProcess(name).state === 'ended')
      await rm(join(parent, name), { recursive: true }).catch(() => undefined);
  }
  return withIo('write', parent, () => mkdtemp(join(parent, `${FOLDER_START}${ownMark()}-`)));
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

async function runToEnd(command: readonly string[], env: NodeJS.ProcessEnv, options: LaunchOptions): Promise<Ending> {
  const { cwd, stdout = 'inherit', signal, standIn } = options;
  const stdio = [
    'inherit' as const,
    stdout === 'stderr' ? 2 : stdout,
    'inherit' as const,
    ...(standIn ? inheritedDescriptors() : []),
  ];
  const interrupt = (): void =>
    void started.then((program) => program.signal(signal?.reason === 'SIGTERM' ? 'SIGTERM' : 'SIGINT'));
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- it is only disposed
  using relay = standIn ? relaySignals((name) => void started.then((program) => program.signal(name))) : undefined;
  let onExit = (): void => undefined;
  const exited = new Promise<void>((done) => (onExit = done));
  const started = Program.start(command, { cwd, env, stdio }, onExit);
  const program = await started;
  if (signal?.aborted) interrupt();
  signal?.addEventListener('abort', interrupt);
  await exited;
  signal?.removeEventListener('abort', interrupt);
  return endingOf(program.exit!);
}

/** The logs in a folder whose names start so. */
export async function logPathsIn(folder: string, start = ''): Promise<string[]> {
  const names = await withIo('read', folder, () => readdir(folder));
  return names.filter((name) => name.startsWith(start) && name.endsWith(LOG_ENDING)).map((name) => join(folder, name));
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
  const folder = await makePrivateFolder();
  try {
    const logFolder = resolve(watching.logFolder ?? folder);
    await withIo('write', logFolder, async () => {
      await mkdir(logFolder, { recursive: true, mode: 0o700 });
      await access(logFolder, constants.W_OK);
    });
    // Other launchers, one for each rank, may share the folder.
    const [start, entered] = [`${randomBytes(4).toString('hex')}-`, join(folder, 'entered')];
    const variables = { ...(options.env ?? process.env), ...variablesFor(watching, join(logFolder, start), entered) };
    const ending = await runToEnd(command, withLibrary(variables, library, folder), options);
    const paths = await logPathsIn(logFolder, start).catch(() => []);
    const logs = await readLogs(paths);
    return {
      ...ending,
      logs,
      caveats: logs.length > 0 ? [] : [whyNoLog(basename(command[0]!), existsSync(entered), paths.length > 0)],
    };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
