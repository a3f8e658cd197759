import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { checkArgumentCount, checkChoice, checkOptions, show } from '../../core/arguments.js';
import { checkSignal } from '../../core/callbacks.js';
import { invalidArgument } from '../../core/errors.js';
import { withIo } from '../../formats/file-errors.js';
import { checkPath } from '../../formats/open-file.js';
import { runScript } from './child.js';
import { chromeTrace, traceEvents } from './chrome-trace.js';
import { Log } from './log.js';
import { claimOutputs, type ReportOutputs } from './outputs.js';
import { profilePage } from './page.js';
import { seriesOfScript } from './series.js';
import { Sources } from './sources.js';
import { summarize, type ProfileReport } from './summary.js';
import { timelineOf } from './timeline.js';

export interface ProfileOptions extends ReportOutputs {
  /** The script's arguments. */
  args?: readonly string[];
  /** Where the script's standard output goes; by default, to this process's. */
  stdout?: 'inherit' | 'stderr' | 'ignore';
  /** Interrupts the script, as Ctrl-C does. There is still a report. */
  signal?: AbortSignal;
}

/** Runs a script in a new Node, and reports where its time and memory went. A script that fails still has a report. */
export async function profile(script: string, options: ProfileOptions = {}): Promise<ProfileReport> {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would declare the extra ones.
  checkArgumentCount('profile', arguments, 2);
  checkOptions('profile', options, ['args', 'output', 'trace', 'force', 'stdout', 'signal']);
  const { args = [], signal } = options;
  checkSignal(signal);
  const stdout = checkChoice('stdout', options.stdout ?? 'inherit', ['inherit', 'stderr', 'ignore']);
  if (!Array.isArray(options.args ?? []) || args.some((arg) => typeof arg !== 'string' || arg.includes('\0'))) {
    throw invalidArgument(`args must be a list of strings, not ${show(args)}.`);
  }
  await withIo('read', checkPath(script), () => stat(script));
  await using outputs = await claimOutputs(options, [script]);

  const folder = await withIo('write', tmpdir(), () => mkdtemp(join(tmpdir(), 'pinlane-profile-')));
  try {
    const ending = await runScript(resolve(script), folder, { args, stdout, signal });
    const [log, sources] = [Log.read(folder), new Sources()];
    const report = summarize(script, ending, log, sources);
    const ledgers = seriesOfScript(log);
    await outputs.page?.writeText([profilePage(report, timelineOf(log, sources, ledgers))]);
    await outputs.trace?.writeText(chromeTrace(traceEvents(log, sources, ledgers)));
    return report;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
