// `pinlane record --list`.
import { checkCommand } from '../launch/program.js';
import { LISTING_SECONDS, listTargets } from '../record/capture/list-targets.js';
import { checkCaptureOptions, type RecordProgramOptions } from '../record/capture/options.js';
import { catchInterrupt } from './interrupt.js';
import type { CommonFlags } from './options.js';
import { formatTable, printJson } from './output.js';

type Flags = CommonFlags & Pick<RecordProgramOptions, 'duration' | 'timeout' | 'leaveRunning'>;

export async function runListing(words: string[], flags: Flags): Promise<void> {
  const { duration = LISTING_SECONDS, timeout, leaveRunning, json } = flags;
  const settings = checkCaptureOptions({ duration, timeout, leaveRunning });
  using interrupt = catchInterrupt();
  // Standard output is the list's alone.
  const targets = await listTargets(checkCommand(words), settings, { signal: interrupt.signal, stdio: [0, 2, 2] });
  if (json) {
    printJson({ targets });
    return;
  }
  const rows = targets.map(({ id, width, height, format, samples }) => [
    id === null ? 'window' : 'framebuffer',
    String(id ?? ''),
    `${width}x${height}`,
    samples > 0 ? `${format}, ${samples} samples` : format,
  ]);
  console.log(formatTable([['target', 'id', 'size', 'format'], ...rows], 4));
  if (targets.some(({ id }) => id !== null))
    console.log('Record a framebuffer with --offscreen ID or --offscreen WxH.');
}
