import { setTracer } from '#lib/core/trace.js';
import { Log } from '#lib/inspect/profile/log.js';
import { Recorder } from '#lib/inspect/profile/recorder.js';
import { Sources } from '#lib/inspect/profile/sources.js';
import { summarize } from '#lib/inspect/profile/summary.js';
import { scratchFolder } from './environment.js';

export const reportOf = (log: Log) => summarize('', { status: 0, signal: null }, log, new Sources());

/** Profiles `work` in this process. */
export async function logOf(work: () => Promise<unknown>) {
  const folder = scratchFolder();
  const recorder = new Recorder(folder);
  setTracer(recorder);
  try {
    await work();
  } finally {
    setTracer(undefined);
    recorder.finish();
  }
  return Log.read(folder);
}

/** The copies and kernels that are known to have taken time, each as `count call on stream`. */
export function workIn(log: Log) {
  const timed = reportOf(log).calls.filter(({ onDevice }) => onDevice > 0);
  return timed.map(({ count, call, stream }) => `${count} ${call} on ${stream}`);
}
