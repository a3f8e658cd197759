import { checkArgumentCount, checkBoolean, checkOptions } from '../../core/arguments.js';
import { invalidArgument } from '../../core/errors.js';
import { parseSize, type Size } from '../../core/size.js';
import { checkCommand, type Ending } from '../../launch/program.js';
import { labelsOf, ledgerCaveats, mergeCaveats, processOf, type ProgramProcess } from './processes.js';
import { Sites } from './sites.js';
import type { LaunchOptions } from './run-to-end.js';
import { checkLaunchOptions, LAUNCH_OPTIONS, watchProgram } from './watch.js';

export interface RunProgramOptions extends LaunchOptions {
  /** The most that each process may allocate on each card, and the size that it sees the card as. */
  budget?: Size;
  /** False leaves all copies to the driver. */
  fastCopies?: boolean;
}

export interface ProgramRun extends Ending {
  command: string[];
  processes: ProgramProcess[];
  /** The copies that went through our threads. `secondsAlone` is an estimate, from samples of the driver's speed. */
  carried: { copies: number; bytes: number; seconds: number; secondsAlone: number };
  /** What was not seen or not done, and why. */
  caveats: string[];
}

export function checkBudget(what: string, budget: unknown): number {
  const bytes = parseSize(what, budget);
  if (bytes > 0 && Number.isSafeInteger(bytes)) return bytes;
  throw invalidArgument(`${what} must be above 0 and below 9000 TB. Leave it out for no limit.`);
}

/**
 * Runs any CUDA program on Linux or Windows, through no shell, with faster copies of ordinary memory and an
 * optional cap on its device memory. A program that fails is no error here: see `status` in the result.
 */
export async function runProgram(command: readonly string[], options: RunProgramOptions = {}): Promise<ProgramRun> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('runProgram', arguments, 2);
  const words = checkCommand(command);
  checkOptions('runProgram', options, ['budget', 'fastCopies', ...LAUNCH_OPTIONS]);
  checkLaunchOptions(options);
  const budget = options.budget === undefined ? undefined : checkBudget('budget', options.budget);
  const fastCopies = checkBoolean('fastCopies', options.fastCopies ?? true);
  const { logs, caveats, ...ending } = await watchProgram(words, { tracing: false, budget, fastCopies }, options);
  const sites = new Sites();
  const processes = logs.map((log) => processOf(log, sites));
  const sum = (field: keyof ProgramRun['carried']): number =>
    logs.reduce((total, { carried }) => total + carried[field], 0);
  // Lines are printed only after a failure.
  const failed = processes.some(({ devices }) => devices.some(({ failure }) => failure));
  return {
    command: [...words],
    ...ending,
    processes,
    carried: { copies: sum('copies'), bytes: sum('bytes'), seconds: sum('seconds'), secondsAlone: sum('secondsAlone') },
    caveats: [
      ...caveats,
      ...mergeCaveats(logs.map(ledgerCaveats), labelsOf(processes)),
      ...(failed ? sites.caveats : []),
    ],
  };
}
