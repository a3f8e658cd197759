import type { Command } from 'commander';
import { formatSize } from '../core/size.js';
import { repairInto } from '../record/repair.js';
import { claimTake } from '../record/take-name.js';
import { addCommand, type CommonFlags } from './options.js';
import { printJson } from './output.js';
import { describeRecording, scanWithProgress } from './scan.js';

interface Flags extends CommonFlags {
  output: string;
  force?: boolean;
}

async function run(input: string, { output, force = false, json }: Flags): Promise<void> {
  await using claimed = await claimTake(output, { inputs: [input], force });
  const result = await scanWithProgress((options) => repairInto(input, claimed, options));
  const { lostBytes, damagedFrames } = result;
  const damaged = damagedFrames > 0 ? `, with ${damagedFrames} damaged frame${damagedFrames > 1 ? 's' : ''}` : '';
  const lost = lostBytes > 0 ? ` Left out ${formatSize(lostBytes)}${damaged}.` : '';
  if (json) printJson({ input, output, ...result });
  else console.log(`Wrote ${output}: ${describeRecording(result)}.${lost}`);
}

export function addRepairCommand(program: Command): void {
  addCommand(
    program,
    'repair',
    'save what is whole of a cut or damaged recording',
    'pinlane repair cut.mkv -o whole.mkv',
  )
    .argument('<input>', 'a recording, which is left as it is')
    .requiredOption('-o, --output <file>', 'the finished copy')
    .option('--force', 'replace an existing output')
    .action(run);
}
