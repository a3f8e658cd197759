// Starts a program with one of our libraries inside it and its children, on either system.
import type { SpawnOptions } from 'node:child_process';
import { WHAT_CAN_BE_ENTERED as ON_LINUX, withLibrary } from './linux/preload.js';
import { Program, type StartedProgram } from './program.js';
import { WindowsProgram } from './windows/program.js';

export const WHAT_CAN_BE_ENTERED =
  process.platform === 'win32' ? '64-bit programs that are neither protected nor sandboxed' : ON_LINUX;

export interface StartOptions extends Pick<SpawnOptions, 'cwd' | 'stdio' | 'detached'> {
  env: NodeJS.ProcessEnv;
  /** From `findLibrary`. */
  library: string;
  /** One that is private to this launch. */
  folder: string;
}

export function startProgram(
  command: readonly string[],
  { library, folder, ...options }: StartOptions,
  onExit: () => void,
): Promise<StartedProgram> {
  if (process.platform === 'win32') return WindowsProgram.start(command, library, options, onExit);
  return Program.start(command, { ...options, env: withLibrary(options.env, library, folder) }, onExit);
}
