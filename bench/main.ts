// npm run bench -- NAME [options]. Each benchmark measures its peers in the same run, and fails when it misses a target.
import { PinlaneError } from 'pinlane';

const BENCHMARKS: Record<string, () => Promise<{ run(args: string[]): Promise<void> }>> = {
  arrays: () => import('./arrays.js'),
  capture: () => import('./capture.js'),
  export: () => import('./export.js'),
  fft: () => import('./fft.js'),
  profile: () => import('./profile.js'),
  program: () => import('./program.js'),
  file: () => import('./file.js'),
  record: () => import('./record.js'),
  signal: () => import('./signal.js'),
  soak: () => import('./soak.js'),
  transfer: () => import('./transfer.js'),
};

const [name = '', ...args] = process.argv.slice(2);
const benchmark = BENCHMARKS[name];
if (benchmark) {
  try {
    await (await benchmark()).run(args);
  } catch (error) {
    if (!(error instanceof PinlaneError && error.code === 'NO_DEVICE')) throw error;
    console.error(`The ${name} benchmark needs a GPU. ${error.message}`);
    process.exitCode = 1;
  }
} else {
  console.error(`Usage: npm run bench -- ${Object.keys(BENCHMARKS).join('|')}`);
  process.exitCode = 2;
}
