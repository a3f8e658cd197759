import type { Command } from 'commander';
import { formatSize } from '../core/size.js';
import { profile } from '../inspect/profile/profile.js';
import { describeClock, nameOfCall, type ProfileReport } from '../inspect/profile/summary.js';
import { formatDuration } from '../inspect/units.js';
import { addCommand, deviceOption, type CommonFlags } from './options.js';
import { formatTable, printJson } from './output.js';

interface Flags extends CommonFlags {
  output: string;
  trace?: string;
  force?: boolean;
}

const CALLS_PRINTED = 10;

function printSummary(report: ProfileReport): void {
  const rows = report.calls
    .slice(0, CALLS_PRINTED)
    .map((call) => [
      nameOfCall(call),
      call.site,
      call.policy,
      String(call.count),
      ...[call.inCall, call.inQueue, call.onDevice].map(formatDuration),
    ]);
  console.log(`\n${describeClock(report)}`);
  for (const { device, peak } of report.memory) console.log(`Peak memory on ${device}: ${formatSize(peak)}`);
  if (rows.length > 0)
    console.log(
      `\n${formatTable([['call', 'line', 'policy', 'count', 'in call', 'in queue', 'on device'], ...rows], 3)}\n`,
    );
  for (const { site, text } of report.advice) console.log(`${site}: ${text}`);
}

async function run(script: string, args: string[], { output, trace, force, device, json }: Flags): Promise<void> {
  if (device) process.env['PINLANE_DEVICE'] = device;
  const interruption = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interruption.abort(name));
  const stdout = json ? 'stderr' : 'inherit';
  const report = await profile(script, { args, output, trace, force, stdout, signal: interruption.signal });
  process.exitCode = report.status;
  for (const caveat of report.caveats) console.error(`warning: ${caveat}`);
  if (json) {
    printJson({ output, trace, ...report });
    return;
  }
  printSummary(report);
  console.log(`Wrote ${output}${trace ? ` and ${trace}` : ''}`);
}

export function addProfileCommand(program: Command): void {
  addCommand(
    program,
    'profile',
    "show where a script's time and memory go",
    'pinlane profile -o profile.html filter.js signal.npy',
  )
    .argument('<script>', 'a Node script that uses pinlane')
    .argument('[args...]', "the script's own arguments")
    .passThroughOptions()
    .requiredOption('-o, --output <file>', 'where to write the report, as HTML')
    .option('--trace <file>', 'also write every event in the Chrome trace format, for Perfetto')
    .addOption(deviceOption("what the script's open() gets by default: cuda, cuda:N or cpu"))
    .option('--force', 'replace existing outputs')
    .action(run);
}
