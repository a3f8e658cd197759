// A program that we have started.
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { show } from '../core/arguments.js';
import { invalidArgument, PinlaneError, toError } from '../core/errors.js';
import { systemCode } from '../formats/file-errors.js';
import { isGroupRunning, signalGroup } from './linux/process-group.js';

/** One of the two is null. */
export interface ProgramExit {
  status: number | null;
  signal: NodeJS.Signals | null;
}

export const GRACE_MS = 3000;
const POLL_MS = 20;
const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such program. Check its name and PATH, and give each argument on its own',
  EACCES: 'it is not an executable file. Check its mode',
};

export function describeExit({ status, signal }: ProgramExit): string {
  if (signal) return `was killed by ${signal}`;
  // Windows' statuses for crashes are known by their hexadecimal form.
  return `exited with status ${status! < 2 ** 31 ? status! : `0x${status!.toString(16).toUpperCase()}`}`;
}

/** After a signal, `status` is 128 plus its number, as in a shell. */
export interface Ending {
  status: number;
  signal: string | null;
}

export function endingOf({ status, signal }: ProgramExit): Ending {
  return { status: status ?? 128 + constants.signals[signal!], signal };
}

export function checkCommand(command: unknown): readonly string[] {
  const isText = (word: unknown): word is string => typeof word === 'string';
  if (Array.isArray(command) && command.every(isText) && command[0]) return command;
  throw invalidArgument(`A command is a program and its arguments, such as ['glxgears'], not ${show(command)}.`);
}

/** What a program has on either system. */
export type StartedProgram = Pick<Program, 'exit' | 'pid' | 'running' | 'signal' | 'end' | 'leave'>;

export class Program {
  /** Of the process that was started. Others that it started may run on. */
  exit: ProgramExit | undefined;
  readonly pid: number;

  private constructor(
    private readonly child: ChildProcess,
    onExit: () => void,
  ) {
    this.pid = child.pid!;
    child.on('exit', (status, signal) => {
      this.exit = { status, signal };
      onExit();
    });
  }

  /** With `detached` it gets a process group of its own, all of which counts as the program. */
  static async start(command: readonly string[], options: SpawnOptions, onExit: () => void): Promise<Program> {
    try {
      const child = spawn(command[0]!, command.slice(1), options);
      await once(child, 'spawn');
      return new Program(child, onExit);
    } catch (cause) {
      const reason = REASONS[systemCode(cause)] ?? toError(cause).message;
      throw new PinlaneError('IO', `Cannot run ${command[0]!}: ${reason}.`, { cause });
    }
  }

  get running(): boolean {
    return !this.exit || isGroupRunning(this.pid);
  }

  /** To the process that was started. */
  signal(name: NodeJS.Signals): void {
    this.child.kill(name);
  }

  /** Asks its group to end, and then makes it. */
  async end(): Promise<void> {
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      if (this.running) signalGroup(this.pid, signal);
      for (let waited = 0; this.running && waited < GRACE_MS; waited += POLL_MS) await sleep(POLL_MS);
    }
    this.leave();
  }

  /** Lets this process end before it does. */
  leave(): void {
    this.child.unref();
  }
}
