import type { Command } from 'commander';
import { formatSize } from '../core/size.js';
import { checkReplaceable } from '../formats/output-path.js';
import { repair } from '../record/repair.js';
import { addCommand, type CommonFlags } from './options.js';
import { printJson } from './output.js';
import { describeRecording, scanWithProgress } from './scan.js';

interface Flags extends CommonFlags {
  output: string;
  force?: boolean;
}

async function run(input: string, { output, force = false, json }: Flags): Promise<void> {
  await checkReplaceable(output, { inputs: [input], force });
  const result = await scanWithProgress((options) => repair(input, output, options));
  const lost = result.lostBytes > 0 ? ` Left out ${formatSize(result.lostBytes)} that held no whole frame.` : '';
  if (json) printJson({ input, output, ...result });
  else console.log(`Wrote ${output}: ${describeRecording(result)}.${lost}`);
}

export function addRepairCommand(program: Command): void {
  addCommand(program, 'repair', 'index a recording that was cut short', 'pinlane repair cut.mkv -o whole.mkv')
    .argument('<input>', 'a recording, which is left as it is')
    .requiredOption('-o, --output <file>', 'the finished copy')
    .option('--force', 'replace an existing output')
    .action(run);
}
