import type { Command } from 'commander';
import { formatSize } from '../core/size.js';
import { checkBudget, runProgram, type ProgramRun } from '../inspect/program/run-program.js';
import { formatCount, formatDuration, formatRate } from '../inspect/units.js';
import { addCommand, parserOf, type CommonFlags } from './options.js';
import { printJson } from './output.js';
import { failureLines, peakLines } from './program-summary.js';

interface Flags extends CommonFlags {
  budget?: number;
  fastCopies: boolean;
  quiet?: boolean;
}

function describeGain({ copies, bytes, seconds, secondsAlone }: ProgramRun['carried']): string {
  if (copies === 0) return 'No copies of ordinary memory were carried.';
  const gain = secondsAlone > seconds ? `about ${formatDuration(secondsAlone - seconds)} less than` : 'no less than';
  return `Carried ${formatCount(copies, 'copy')}, ${formatSize(bytes)} at ${formatRate(bytes / seconds)}, in ${formatDuration(seconds)}: ${gain} the driver takes.`;
}

async function run(command: string[], { budget, fastCopies, quiet, json }: Flags): Promise<void> {
  const result = await runProgram(command, { budget, fastCopies, stdout: json ? 'stderr' : 'inherit', standIn: true });
  const { status, processes, carried, caveats } = result;
  process.exitCode = status;
  if (json) printJson(result);
  const summary = [
    ...peakLines(processes, false),
    ...(fastCopies && processes.length > 0 ? [describeGain(carried)] : []),
  ];
  // A cap that was not held is never passed over.
  const warnings = quiet && (budget === undefined || processes.length > 0) ? [] : caveats;
  for (const line of [
    ...warnings,
    ...(quiet || json ? [] : summary),
    ...(status === 0 ? [] : failureLines(processes)),
  ]) {
    console.error(line.startsWith(' ') ? line : `pinlane: ${line}`);
  }
}

export function addRunCommand(program: Command): void {
  addCommand(
    program,
    'run',
    'run a CUDA program with faster copies, and a cap on its memory',
    'pinlane run -- python3 job.py',
    'pinlane run --budget 4GB -- ./simulate input.dat',
  )
    .argument('<command...>', 'any program and its arguments')
    .passThroughOptions()
    .option(
      '--budget <size>',
      'the most that each process may allocate on each card',
      parserOf((text) => checkBudget('It', text)),
    )
    .option('--no-fast-copies', 'leave all copies to the driver')
    .option('--quiet', 'print nothing, unless the program dies for want of memory')
    .action(run);
}
