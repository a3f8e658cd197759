// Runs a watched program, and decides when it is over.
import { basename } from 'node:path';
import { warnOnce } from '../../core/warning.js';
import { inheritedDescriptors } from '../../launch/linux/descriptors.js';
import { relaySignals } from '../../launch/linux/signals.js';
import { endingOf, type Ending, type StartedProgram } from '../../launch/program.js';
import { startProgram, type StartOptions } from '../../launch/start.js';
import { isHeldOpen } from '../../launch/windows/open-files.js';
import { sitOutInterrupts } from '../../launch/windows/signals.js';
import { logsWithPrefix } from './launch-folder.js';

export interface LaunchOptions {
  /** The program's, as in `child_process.spawn`. By default they are this process's own. */
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** Where the program's standard output goes; by default, to this process's. */
  stdout?: 'inherit' | 'stderr' | 'ignore';
  /** Interrupts the program, as Ctrl-C does; on Windows, it ends it at once. There is still a result. */
  signal?: AbortSignal;
  /** Passes this process's signals and open files on to the program, as the commands do. */
  standIn?: boolean;
}

const SILENT_WAIT_MS = 2000;

/**
 * On Windows a program such as matlab.exe may only start the real one, and end. What it leaves running is no such
 * successor, but a service of some kind, if the card's users have all come and gone.
 */
function hasSuccessor(program: StartedProgram, logPrefix: string): boolean {
  if (process.platform !== 'win32' || !program.running) return false;
  const logs = logsWithPrefix(logPrefix);
  return logs.length === 0 || logs.some(isHeldOpen);
}

export async function runToEnd(
  command: readonly string[],
  start: Pick<StartOptions, 'env' | 'library' | 'folder'>,
  logPrefix: string,
  { cwd, stdout = 'inherit', signal, standIn }: LaunchOptions,
): Promise<Ending> {
  const stdio = [
    'inherit' as const,
    stdout === 'stderr' ? 2 : stdout,
    'inherit' as const,
    ...(standIn ? inheritedDescriptors() : []),
  ];
  const send = (name: NodeJS.Signals): void => void started.then((program) => program.signal(name));
  const interrupt = (): void => send(signal?.reason === 'SIGTERM' ? 'SIGTERM' : 'SIGINT');
  let onEvent: (event: 'exit' | 'interrupt') => void = () => undefined;
  const listen = (): Disposable =>
    process.platform === 'win32' ? sitOutInterrupts(() => onEvent('interrupt')) : relaySignals(send);
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- it is only disposed
  using listener = standIn ? listen() : undefined;
  const started = startProgram(command, { ...start, cwd, stdio }, () => onEvent('exit'));
  const program = await started;
  if (signal?.aborted) interrupt();
  signal?.addEventListener('abort', interrupt);

  const name = basename(command[0]!);
  const waiting = `${name} has ended, and pinlane waits for the processes that it started. Ctrl-C ends the wait.`;
  let notice: NodeJS.Timeout | undefined;
  await new Promise<void>((done) => {
    onEvent = (event) => {
      if (!program.exit) return;
      if (event === 'interrupt' || !hasSuccessor(program, logPrefix)) done();
      else if (standIn) notice ??= setTimeout(() => warnOnce(waiting, waiting), SILENT_WAIT_MS);
    };
    onEvent('exit');
  });
  onEvent = () => undefined;
  clearTimeout(notice);
  signal?.removeEventListener('abort', interrupt);
  program.leave();
  return endingOf(program.exit!);
}
