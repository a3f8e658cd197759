// Loaded with --import before a profiled script. It loads no back end, as the script may have its own copy of pinlane.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTracer } from '../../core/trace.js';
import { FILES, FOLDER_VARIABLE, readIfPresent } from './log.js';
import { Recorder } from './recorder.js';

const LOOK_MS = 100;

function awaitSentSignal(folder: string): void {
  const timer = setInterval(() => {
    const signal = readIfPresent(folder, FILES.sent).toString() as NodeJS.Signals | '';
    if (signal === '') return;
    clearInterval(timer);
    if (!existsSync(join(folder, FILES.heard))) process.emit(signal, signal);
  }, LOOK_MS).unref();
}

function startRecording(folder: string): void {
  const recorder = new Recorder(folder);
  setTracer(recorder);
  process.on('exit', () => recorder.finish());
  if (process.platform === 'win32') awaitSentSignal(folder);
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, function onSignal() {
      writeFileSync(join(folder, FILES.heard), '');
      // The script's own listeners come after this one, and find things as they would be without it.
      process.off(signal, onSignal);
      if (process.listenerCount(signal) > 0) {
        recorder.flush();
      } else {
        recorder.finish();
        writeFileSync(join(folder, FILES.heard), signal);
        process.kill(process.pid, signal);
      }
    });
  }
}

const folder = process.env[FOLDER_VARIABLE];
// Processes and threads that the script starts must not write to the same log.
Reflect.deleteProperty(process.env, FOLDER_VARIABLE);
process.execArgv = process.execArgv.filter((flag) => flag !== `--import=${import.meta.url}`);
if (folder) startRecording(folder);
