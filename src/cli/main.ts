#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { PinlaneError } from '../core/errors.js';
import { ioError } from '../formats/file-errors.js';
import { addBenchCommand } from './bench.js';
import { addDemoCommand } from './demo.js';
import { addDoctorCommand } from './doctor.js';
import { addFftCommand } from './fft.js';
import { addInfoCommand } from './info.js';
import { addMemoryCommand } from './memory.js';
import { printJson } from './output.js';
import { addProfileCommand } from './profile.js';
import { addRecordCommand } from './record.js';
import { addRepairCommand } from './repair.js';
import { addReportCommand } from './report.js';
import { addRunCommand } from './run.js';
import { addTopCommand } from './top.js';
import { addVerifyCommand } from './verify.js';

const FAILED = 1;
const WRONG_USAGE = 2;

const manifest = readFileSync(new URL('../../package.json', import.meta.url), 'utf8');
const { version, description } = JSON.parse(manifest) as { version: string; description: string };

const program = new Command('pinlane')
  .description(description)
  .version(version)
  .enablePositionalOptions()
  .showHelpAfterError('Run it with --help for the options and an example.')
  .addHelpText('after', '\nExample:\n  pinlane fft signal.npy -o spectrum.npy')
  .exitOverride();
for (const add of [
  addDemoCommand,
  addFftCommand,
  addInfoCommand,
  addMemoryCommand,
  addDoctorCommand,
  addBenchCommand,
  addProfileCommand,
  addReportCommand,
  addRunCommand,
  addTopCommand,
  addRecordCommand,
  addVerifyCommand,
  addRepairCommand,
])
  add(program);

let wantsJson = false;
program.hook('preAction', (_, command) => void (wantsJson = command.opts()['json'] === true));

process.removeAllListeners('warning').on('warning', ({ message }) => console.error(`warning: ${message}`));
let printFailure: PinlaneError | undefined;
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` that has seen enough is no failure.
  if (error.code !== 'EPIPE') printFailure ??= ioError('write', 'standard output', error);
});
// A log that cannot be written is no reason to end a job.
process.stderr.on('error', () => undefined);
process.on('exit', () => {
  if (!printFailure) return;
  console.error(`error: ${printFailure.message}`);
  process.exitCode ||= FAILED;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
  } else if (error instanceof PinlaneError) {
    console.error(`error: ${error.message}`);
    if (wantsJson as boolean) printJson({ error: { code: error.code, message: error.message } });
    process.exitCode = FAILED;
  } else {
    throw error;
  }
}
