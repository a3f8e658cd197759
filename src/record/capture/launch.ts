import type { StartedProgram } from '../../launch/program.js';
import { startProgram } from '../../launch/start.js';
import type { Site } from './site.js';
import type { RecordProgramOptions } from './options.js';

export type LaunchOptions = Pick<RecordProgramOptions, 'cwd' | 'env' | 'stdio'>;

/** `target` is what `wish` in native/shim/targets.c reads: nothing for the window, `list`, a name or a size. */
export function launchWithShim(
  site: Site,
  command: readonly string[],
  target: string,
  { cwd, env = process.env, stdio = 'inherit' }: LaunchOptions,
  onExit: () => void,
): Promise<StartedProgram> {
  const { shim: library, address, folder } = site;
  const told = {
    ...env,
    PINLANE_CAPTURE_LIBRARY: library,
    PINLANE_CAPTURE_SOCKET: address,
    PINLANE_CAPTURE_TARGET: target,
  };
  // In a group of its own, Ctrl-C reaches the recorder alone, which then ends the program in order.
  return startProgram(command, { library, folder, cwd, stdio, env: told, detached: true }, onExit);
}
