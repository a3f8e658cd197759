import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { checkChoice, checkOptions, show } from '../../core/arguments.js';
import { invalidArgument } from '../../core/errors.js';
import { withIo } from '../../formats/file-errors.js';
import { checkPath } from '../../formats/open-file.js';
import { checkReplaceable, findOutputTarget } from '../../formats/output-path.js';
import { writeText } from '../../formats/write-text.js';
import { runScript } from './child.js';
import { chromeTrace } from './chrome-trace.js';
import { Log } from './log.js';
import { profilePage } from './page.js';
import { Sources } from './sources.js';
import { summarize, type ProfileReport } from './summary.js';
import { timelineOf } from './timeline.js';

export interface ProfileOptions {
  /** The script's arguments. */
  args?: readonly string[];
  /** Where to write the report as HTML. */
  output?: string;
  /** Where to write every event in the Chrome trace format. */
  trace?: string;
  /** Allows `output` and `trace` to replace files. */
  force?: boolean;
  /** Where the script's standard output goes; by default, to this process's. */
  stdout?: 'inherit' | 'stderr' | 'ignore';
  /** Interrupts the script, as Ctrl-C does. There is still a report. */
  signal?: AbortSignal;
}

/** Runs a script in a new Node, and reports where its time and memory went. A script that fails still has a report. */
export async function profile(script: string, options: ProfileOptions = {}): Promise<ProfileReport> {
  checkOptions('profile', options, ['args', 'output', 'trace', 'force', 'stdout', 'signal']);
  const { args = [], output, trace, force, signal } = options;
  const stdout = checkChoice('stdout', options.stdout ?? 'inherit', ['inherit', 'stderr', 'ignore']);
  if (!Array.isArray(options.args ?? []) || args.some((arg) => typeof arg !== 'string' || arg.includes('\0'))) {
    throw invalidArgument(`args must be a list of strings, not ${show(args)}.`);
  }
  await withIo('read', checkPath(script), () => stat(script));
  const targets = [];
  for (const path of [output, trace].filter((given) => given !== undefined)) {
    await checkReplaceable(path, { inputs: [script], force });
    targets.push((await findOutputTarget(path)).path);
  }
  if (new Set(targets).size < targets.length) throw invalidArgument('The report and the trace need different files.');

  const folder = await withIo('write', tmpdir(), () => mkdtemp(join(tmpdir(), 'pinlane-profile-')));
  try {
    const ending = await runScript(resolve(script), folder, { args, stdout, signal });
    const [log, sources] = [Log.read(folder), new Sources()];
    const report = summarize(script, ending, log, sources);
    if (output !== undefined) await writeText(output, [profilePage(report, timelineOf(log, sources))]);
    if (trace !== undefined) await writeText(trace, chromeTrace(log, sources));
    return report;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
