// A program that native/launcher has started with one of our libraries in it. All that it starts counts as the program.
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { join, normalize } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { PinlaneError, toError, unsupported } from '../../core/errors.js';
import { systemCode } from '../../formats/file-errors.js';
import { findWindowsTool } from '../library.js';
import { GRACE_MS, type ProgramExit, type StartedProgram } from '../program.js';
import { BATCH_VARIABLES, batchCommandLine, commandLine } from './command-line.js';
import { findProgram, isBatchFile } from './find-program.js';

const [ASK_TO_END, KILL] = ['a', 'k'];
/** The status of a program that Ctrl-C has ended, which the launcher gives to those that it kills too. */
const INTERRUPTED = 0xc000013a;
const TOO_LONG = 'its command line is longer than Windows allows. Give it the arguments in a file';
const NOT_FOR_HERE = 'it is not a program for this Windows';
/** By Windows' numbers for errors. */
const REASONS: Readonly<Record<number, string>> = {
  5: 'Windows denies access to it. Check its permissions, and any antivirus program',
  193: NOT_FOR_HERE,
  216: NOT_FOR_HERE,
  740: "it needs an administrator's rights. Run pinlane from an administrator's prompt",
};

const cannotRun = (name: string, reason: string, cause?: unknown): PinlaneError =>
  new PinlaneError('IO', `Cannot run ${name}: ${reason}.`, { cause });

function refusalOf(name: string, report: string | undefined, error: number): PinlaneError {
  if (report === '32-bit')
    return unsupported(`${name} is a 32-bit program, and pinlane enters only 64-bit ones. Use its 64-bit version.`);
  if (report === 'unstarted') return cannotRun(name, REASONS[error] ?? `Windows gave error ${error}`);
  const what = report ? `Windows gave error ${error} as pinlane entered it` : "pinlane's launcher was ended";
  return cannotRun(name, `${what}. Check whether an antivirus program blocks ${findWindowsTool('launcher')}`);
}

/** The file to start, and its command line. */
function invocationOf([name, ...args]: readonly string[], { env, cwd }: SpawnOptions): [string, string] {
  const file = findProgram(name!, env, cwd?.toString());
  if (!file) {
    const advice = 'Check its name and PATH, give each argument on its own, and put its interpreter before a script';
    throw cannotRun(name!, `there is no such program. ${advice}`);
  }
  if (!isBatchFile(file)) return [file, commandLine([normalize(name!), ...args])];
  const cmd = join(process.env['SystemRoot']!, 'System32', 'cmd.exe');
  return [cmd, batchCommandLine(cmd, [file, ...args])];
}

async function startLauncher(
  command: readonly string[],
  library: string,
  options: SpawnOptions,
): Promise<ChildProcess> {
  const { cwd, env = process.env, stdio = 'inherit', detached } = options;
  const [file, line] = invocationOf(command, options);
  const streams = [0, 1, 2].map((index) => (typeof stdio === 'string' ? stdio : stdio[index]));
  const words = [detached ? 'detached' : 'attached', `"${library}"`, `"${file}"`, line];
  try {
    // Node's own `detached` would take the console away.
    const launcher = spawn(findWindowsTool('launcher'), words, {
      cwd,
      env: { ...env, ...(line.includes('%') && BATCH_VARIABLES) },
      stdio: [...streams, 'pipe', 'pipe'],
      argv0: 'launcher',
      windowsVerbatimArguments: true,
    });
    await once(launcher, 'spawn');
    return launcher;
  } catch (cause) {
    throw cannotRun(command[0]!, systemCode(cause) === 'ENAMETOOLONG' ? TOO_LONG : toError(cause).message, cause);
  }
}

export class WindowsProgram implements StartedProgram {
  exit: ProgramExit | undefined;
  pid = 0;
  running = true;
  private sent: NodeJS.Signals = 'SIGINT';
  private readonly reports: Socket;
  private readonly orders: Socket;
  private readonly over: Promise<unknown>;

  private constructor(private readonly launcher: ChildProcess) {
    [this.reports, this.orders] = launcher.stdio.slice(3) as [Socket, Socket];
    // It may have ended by the time of an order.
    this.orders.on('error', () => undefined);
    this.over = new Promise((done) => this.reports.on('close', done));
  }

  /**
   * With `detached`, Ctrl-C does not reach it, and it outlives this process. `onExit` is called when the first process
   * has ended, and again whenever all those have ended that were running at the last call.
   */
  static async start(
    command: readonly string[],
    library: string,
    options: SpawnOptions,
    onExit: () => void,
  ): Promise<WindowsProgram> {
    const program = new WindowsProgram(await startLauncher(command, library, options));
    await new Promise<void>((started, refused) => {
      createInterface(program.reports).on('line', (line) => {
        const [report, text] = line.split(' ');
        if (report === 'started') program.pid = Number(text);
        else if (report === 'exited') program.exit = program.exitOf(Number(text));
        else if (report === 'left') onExit();
        else refused(refusalOf(command[0]!, report, Number(text)));
        started();
      });
      void program.over.then(() => {
        program.running = false;
        program.exit ??= { status: null, signal: 'SIGKILL' };
        if (program.pid) onExit();
        else refused(refusalOf(command[0]!, undefined, 0));
      });
    });
    return program;
  }

  private exitOf(status: number): ProgramExit {
    return status === INTERRUPTED ? { status: null, signal: this.sent } : { status, signal: null };
  }

  /** Windows cannot interrupt one process alone, so this ends them all at once. */
  signal(name: NodeJS.Signals): void {
    this.sent = name;
    this.orders.write(KILL);
  }

  /** Closes its windows, as the user would, and then makes it end. */
  async end(): Promise<void> {
    this.sent = 'SIGTERM';
    for (const order of [ASK_TO_END, KILL]) {
      if (this.running) this.orders.write(order);
      await Promise.race([this.over, sleep(GRACE_MS, undefined, { ref: false })]);
    }
    this.leave();
  }

  leave(): void {
    for (const handle of [this.launcher, this.reports, this.orders]) handle.unref();
  }
}
