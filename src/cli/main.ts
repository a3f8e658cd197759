#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { PinlaneError } from '../core/errors.js';
import { ioError } from '../formats/file-errors.js';
import { printJson } from './output.js';

const FAILED = 1;
const WRONG_USAGE = 2;

/** Loading code is most of a short command's time, so each loads only its own. */
const COMMANDS = new Map([
  ['demo', async () => (await import('./demo.js')).addDemoCommand],
  ['fft', async () => (await import('./fft.js')).addFftCommand],
  ['spectrogram', async () => (await import('./spectrogram.js')).addSpectrogramCommand],
  ['welch', async () => (await import('./welch.js')).addWelchCommand],
  ['info', async () => (await import('./info.js')).addInfoCommand],
  ['memory', async () => (await import('./memory.js')).addMemoryCommand],
  ['doctor', async () => (await import('./doctor.js')).addDoctorCommand],
  ['bench', async () => (await import('./bench.js')).addBenchCommand],
  ['profile', async () => (await import('./profile.js')).addProfileCommand],
  ['report', async () => (await import('./report.js')).addReportCommand],
  ['run', async () => (await import('./run.js')).addRunCommand],
  ['top', async () => (await import('./top.js')).addTopCommand],
  ['record', async () => (await import('./record.js')).addRecordCommand],
  ['control', async () => (await import('./control.js')).addControlCommand],
  ['verify', async () => (await import('./verify.js')).addVerifyCommand],
  ['repair', async () => (await import('./repair.js')).addRepairCommand],
  ['export', async () => (await import('./export.js')).addExportCommand],
]);

const manifest = readFileSync(new URL('../../package.json', import.meta.url), 'utf8');
const { version, description } = JSON.parse(manifest) as { version: string; description: string };

const program = new Command('pinlane')
  .description(description)
  .version(version)
  .enablePositionalOptions()
  .showHelpAfterError('Run it with --help for the options and an example.')
  .addHelpText('after', '\nExample:\n  pinlane fft signal.npy -o spectrum.npy')
  .exitOverride();
const named = COMMANDS.get(process.argv[2] ?? '');
for (const load of named ? [named] : COMMANDS.values()) (await load())(program);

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
