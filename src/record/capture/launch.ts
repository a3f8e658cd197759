import { Program } from '../../launch/program.js';
import type { Site } from './linux/site.js';
import type { RecordProgramOptions } from './options.js';

export type LaunchOptions = Pick<RecordProgramOptions, 'cwd' | 'env' | 'stdio'>;

/** `target` is what `wish` in native/shim/targets.c reads: nothing for the window, `list`, a name or a size. */
export function launchWithShim(
  site: Site,
  command: readonly string[],
  target: string,
  { cwd, env = process.env, stdio = 'inherit' }: LaunchOptions,
  onExit: () => void,
): Promise<Program> {
  const told = site.environment({ ...env, PINLANE_CAPTURE_TARGET: target });
  // In a group of its own, Ctrl-C reaches the recorder alone, which then ends the program in order.
  return Program.start(command, { cwd, stdio, env: told, detached: true }, onExit);
}
