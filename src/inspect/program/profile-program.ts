import { checkArgumentCount, checkOptions } from '../../core/arguments.js';
import { invalidArgument } from '../../core/errors.js';
import { checkPath } from '../../formats/open-file.js';
import { checkCommand, describeExit } from '../../launch/program.js';
import { chromeTrace, traceEvents } from '../profile/chrome-trace.js';
import { claimOutputs, type ClaimedOutputs, type ReportOutputs } from '../profile/outputs.js';
import { timelineOf } from '../profile/timeline.js';
import { allocationSpans } from './allocations.js';
import { seriesOf } from './events.js';
import { programPage } from './page.js';
import { analyse, type Analysis, type ProgramProfile, type ProgramReport } from './report.js';
import type { LaunchOptions } from './run-to-end.js';
import { checkLaunchOptions, LAUNCH_OPTIONS, logPathsIn, readLogs, watchProgram } from './watch.js';

export interface ProfileProgramOptions extends ReportOutputs, LaunchOptions {
  /** A folder to keep each process's log in, for `reportLogs`. It is made if need be. */
  log?: string;
}

async function write(
  { report, members, log, sites }: Analysis,
  { page, trace }: ClaimedOutputs,
): Promise<ProgramReport> {
  const ledgers = members.flatMap(seriesOf);
  await page?.writeText([programPage(report, timelineOf(log, sites.sources, ledgers))]);
  await trace?.writeText(
    chromeTrace(traceEvents(log, sites.sources, ledgers), allocationSpans(members, sites, report.wall)),
  );
  return report;
}

/**
 * Runs any CUDA program on Linux or Windows, through no shell, and reports where its memory and time went.
 * A program that fails still has a report: see `status` in it.
 */
export async function profileProgram(
  command: readonly string[],
  options: ProfileProgramOptions = {},
): Promise<ProgramProfile> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('profileProgram', arguments, 2);
  const words = checkCommand(command);
  checkOptions('profileProgram', options, ['output', 'trace', 'force', 'log', ...LAUNCH_OPTIONS]);
  checkLaunchOptions(options);
  const logFolder = options.log === undefined ? undefined : checkPath(options.log);
  // Any word may name a file that the program reads.
  await using outputs = await claimOutputs(options, words.filter(Boolean));
  const { logs, caveats, status, signal } = await watchProgram(words, { tracing: true, logFolder }, options);
  const ended =
    status === 0 ? [] : [`The program ${describeExit({ status, signal: signal as NodeJS.Signals | null })}.`];
  return { status, signal, ...(await write(analyse(words, logs, [...ended, ...caveats]), outputs)) };
}

/** One report from all the logs that `profileProgram` has kept in a folder, such as those of a job's ranks. */
export async function reportLogs(folder: string, options: ReportOutputs = {}): Promise<ProgramReport> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('reportLogs', arguments, 2);
  checkOptions('reportLogs', options, ['output', 'trace', 'force']);
  const paths = await logPathsIn(checkPath(folder));
  await using outputs = await claimOutputs(options, paths);
  const logs = await readLogs(paths);
  if (!logs[0])
    throw invalidArgument(`${folder} has no logs. Make them with: pinlane profile --log ${folder} -- PROGRAM`);
  return await write(analyse(logs[0].command, logs, []), outputs);
}
