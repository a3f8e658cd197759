// One job in a process of its own, so that the host's peak is that of the job alone.
import { readFileSync } from 'node:fs';
import { fftFile, spectrogramFile, type FftFileResult } from 'pinlane';

export interface JobReport extends FftFileResult {
  /** The most resident memory of the process. */
  hostPeak: number;
}

const [input, output, options] = process.argv.slice(2) as [string, string, string];
const job = output.endsWith('.png') ? spectrogramFile : fftFile;
const result = await job(input, output, JSON.parse(options) as object);
const hostPeak = 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1]);
console.log(JSON.stringify({ ...result, hostPeak } satisfies JobReport));
