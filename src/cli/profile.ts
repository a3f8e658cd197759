import type { Command } from 'commander';
import { formatSize } from '../core/size.js';
import { profile } from '../inspect/profile/profile.js';
import { describeClock, type ProfileReport } from '../inspect/profile/summary.js';
import { programNamed } from '../inspect/program/is-script.js';
import { profileProgram } from '../inspect/program/profile-program.js';
import { addCommand, deviceOption, type CommonFlags } from './options.js';
import { printJson } from './output.js';
import { describeWritten, formatCalls, formatProgramReport } from './program-summary.js';

interface Flags extends CommonFlags {
  output?: string;
  trace?: string;
  log?: string;
  force?: boolean;
}

function printSummary(report: ProfileReport): void {
  console.log(`\n${describeClock(report)}`);
  for (const { device, peak } of report.memory) console.log(`Peak memory on ${device}: ${formatSize(peak)}`);
  if (report.calls.length > 0) console.log(`\n${formatCalls(report.calls)}\n`);
  for (const { site, text } of report.advice) console.log(`${site}: ${text}`);
}

async function runScript(script: string, args: string[], { output, trace, force, json }: Flags): Promise<void> {
  const interruption = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interruption.abort(name));
  const stdout = json ? 'stderr' : 'inherit';
  const report = await profile(script, { args, output, trace, force, stdout, signal: interruption.signal });
  process.exitCode = report.status;
  for (const caveat of report.caveats) console.error(`warning: ${caveat}`);
  if (report.status !== 0 && /\.(py|sh|m|jar)$/.test(script)) {
    console.error(
      `warning: ${script} is not executable, so it was taken as a Node script. Put its interpreter before it.`,
    );
  }
  if (json) {
    printJson({ output, trace, ...report });
    return;
  }
  printSummary(report);
  console.log(describeWritten(output, trace));
}

/** Standard output is the program's own, so ours goes to standard error. */
async function runProgram(command: string[], { output, trace, log, force, json }: Flags): Promise<void> {
  const report = await profileProgram(command, {
    output,
    trace,
    log,
    force,
    stdout: json ? 'stderr' : 'inherit',
    standIn: true,
  });
  process.exitCode = report.status;
  for (const caveat of report.caveats) console.error(`warning: ${caveat}`);
  const logs = log !== undefined && report.processes.length > 0 ? `logs in ${log}` : undefined;
  if (json) printJson({ output, trace, log, ...report });
  else if (output ?? trace ?? logs)
    console.error(`${output ? formatProgramReport(report) : ''}${describeWritten(output, trace, logs)}`);
}

function run(first: string, args: string[], flags: Flags, command: Command): Promise<void> {
  if (flags.device) process.env['PINLANE_DEVICE'] = flags.device;
  const program = programNamed(first);
  if (program === undefined && flags.log !== undefined)
    command.error(`error: --log is for programs, and ${first} is a Node script. Put node before it.`);
  if (flags.output === undefined && flags.log === undefined)
    command.error("error: required option '-o, --output <file>' not specified");
  return program === undefined ? runScript(first, args, flags) : runProgram([program, ...args], flags);
}

export function addProfileCommand(program: Command): void {
  addCommand(
    program,
    'profile',
    "show where a CUDA program's memory and time go",
    'pinlane profile -o profile.html -- python3 job.py',
    'pinlane profile --log logs -- torchrun --nproc-per-node 2 train.py',
    'pinlane profile -o profile.html filter.js signal.npy',
  )
    .argument('<program>', 'any program, or a Node script that uses pinlane')
    .argument('[args...]', 'its own arguments')
    .passThroughOptions()
    .option('-o, --output <file>', 'where to write the report, as HTML')
    .option('--trace <file>', 'also write every event in the Chrome trace format, for Perfetto')
    .option('--log <folder>', "keep each process's log there, for pinlane report")
    .addOption(deviceOption("what a script's open() gets by default: cuda, cuda:N or cpu"))
    .option('--force', 'replace existing outputs')
    .action(run);
}
