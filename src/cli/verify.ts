import type { Command } from 'commander';
import { formatSize } from '../core/size.js';
import { verify } from '../record/verify.js';
import { addCommand, type CommonFlags } from './options.js';
import { printJson } from './output.js';
import { describeRecording, scanWithProgress } from './scan.js';

async function run(input: string, { json }: CommonFlags): Promise<void> {
  const result = await scanWithProgress((options) => verify(input, options));
  const { ok, problems, damagedFrames, checksums, closed, cutBytes } = result;
  const sums = checksums ? 'Every checksum matches.' : 'It has no checksums, so a changed byte can go unnoticed.';
  const verdict = ok
    ? `Every frame decodes. ${sums}`
    : `It is damaged${damagedFrames > 0 ? `, in ${damagedFrames} of its frames` : ''}.`;
  if (json) printJson({ input, ...result });
  else console.log(`${input}: ${describeRecording(result)}. ${verdict}`);
  for (const problem of problems) console.error(`error: ${problem}`);
  if (!closed) {
    const cut = cutBytes > 0 ? `, and its last ${formatSize(cutBytes)} are part of a frame` : '';
    console.error(`warning: It was never closed, so it has no index or duration${cut}. pinlane repair finishes it.`);
  }
  if (!ok) process.exitCode = 1;
}

export function addVerifyCommand(program: Command): void {
  addCommand(program, 'verify', 'decode and check every frame of a recording', 'pinlane verify take.mkv')
    .argument('<input>', 'a recording')
    .action(run);
}
