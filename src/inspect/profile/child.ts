import { spawn } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PinlaneError } from '../../core/errors.js';
import { endingOf, type Ending } from '../../launch/program.js';
import { FILES, FOLDER_VARIABLE, readIfPresent } from './log.js';

export interface ChildOptions {
  readonly args: readonly string[];
  readonly stdout: 'inherit' | 'stderr' | 'ignore';
  readonly signal: AbortSignal | undefined;
}

/** Ctrl-C in a terminal reaches the script by itself, and should not come twice. */
const FORWARD_AFTER_MS = 200;
/** The profiler's listener keeps a signal from ending a script that is stuck in synchronous code. */
const KILL_AFTER_MS = 2000;

/** Runs a script in a new Node that writes its log to `folder`. An abort interrupts it, as Ctrl-C does. */
export function runScript(script: string, folder: string, { args, stdout, signal }: ChildOptions): Promise<Ending> {
  const preload = new URL('./preload.js', import.meta.url).href;
  const child = spawn(process.execPath, [`--import=${preload}`, script, ...args], {
    env: { ...process.env, [FOLDER_VARIABLE]: folder },
    stdio: ['inherit', stdout === 'stderr' ? 2 : stdout, 'inherit'],
  });
  const timers: NodeJS.Timeout[] = [];
  function send(name: NodeJS.Signals): void {
    if (process.platform === 'win32' && name !== 'SIGKILL') writeFileSync(join(folder, FILES.sent), name);
    else child.kill(name);
  }
  function unlessHeard(delay: number, name: NodeJS.Signals): void {
    timers.push(setTimeout(() => (existsSync(join(folder, FILES.heard)) ? undefined : send(name)), delay));
  }
  function interrupt(): void {
    unlessHeard(FORWARD_AFTER_MS, signal?.reason === 'SIGTERM' ? 'SIGTERM' : 'SIGINT');
    unlessHeard(KILL_AFTER_MS, 'SIGKILL');
  }
  if (signal?.aborted) interrupt();
  else signal?.addEventListener('abort', interrupt);
  return new Promise<Ending>((resolve, reject) => {
    child.on('error', (cause) => reject(new PinlaneError('IO', `Cannot run ${script}: ${cause.message}.`, { cause })));
    child.on('exit', (status, name) => {
      // On Windows a process that a signal ends has a status like any other.
      const fatal = (readIfPresent(folder, FILES.heard).toString() || name) as NodeJS.Signals | null;
      resolve(endingOf({ status: fatal ? null : status, signal: fatal }));
    });
  }).finally(() => {
    signal?.removeEventListener('abort', interrupt);
    timers.forEach(clearTimeout);
  });
}
