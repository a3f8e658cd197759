import type { Command } from 'commander';
import type { ReportOutputs } from '../inspect/profile/outputs.js';
import { reportLogs } from '../inspect/program/profile-program.js';
import { addCommand, type CommonFlags } from './options.js';
import { printJson } from './output.js';
import { describeWritten, formatProgramReport } from './program-summary.js';

async function run(folder: string, { output, trace, force, json }: CommonFlags & ReportOutputs): Promise<void> {
  const report = await reportLogs(folder, { output, trace, force });
  for (const caveat of report.caveats) console.error(`warning: ${caveat}`);
  if (json) printJson({ output, trace, ...report });
  else console.log(`${formatProgramReport(report)}${(output ?? trace) ? describeWritten(output, trace) : ''}`.trim());
}

export function addReportCommand(program: Command): void {
  addCommand(program, 'report', 'make one report from the logs of many processes', 'pinlane report logs -o job.html')
    .argument('<folder>', 'the logs that pinlane profile --log has kept')
    .option('-o, --output <file>', 'where to write the report, as HTML')
    .option('--trace <file>', 'also write every event in the Chrome trace format, for Perfetto')
    .option('--force', 'replace existing outputs')
    .action(run);
}
