// Importing NumPy and SciPy takes longer than most programs here, so one Python runs all those of a test file.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { needsPackage } from './environment.js';

const LOCATE = `
import importlib.util, sys
if all(map(importlib.util.find_spec, sys.argv[1:])): print(sys.executable)`;

/** Only where the machine's own NumPy is too old. */
const FETCHED = fileURLToPath(new URL('../../../.toolchain/numpy/bin/python', import.meta.url));

/** The path of a Python that has these modules. */
export function findPython(...modules: string[]): string | undefined {
  for (const candidate of [process.env.PINLANE_PYTHON ?? FETCHED, 'python3', '/usr/bin/python3', 'python']) {
    const path = spawnSync(candidate, ['-c', LOCATE, ...modules], { encoding: 'utf8' }).stdout?.trim();
    if (path) return path;
  }
  return undefined;
}

/** A function that runs a program with its arguments, in a namespace of its own, and returns what it printed. */
export function runnerOf(python: string) {
  const { port1: port, port2: theirs } = new MessageChannel();
  const replies = new Int32Array(new SharedArrayBuffer(4));
  let thread: Worker | undefined;
  return (program: string, ...args: string[]): string => {
    const setup = { workerData: { python, port: theirs, replies }, transferList: [theirs] };
    (thread ??= new Worker(new URL('./python-thread.js', import.meta.url), setup)).unref();
    const before = Atomics.load(replies, 0);
    port.postMessage({ program, args });
    Atomics.wait(replies, 0, before);
    const { printed, failure } = receiveMessageOnPort(port)!.message;
    if (failure) throw new Error(`Python failed: ${failure}`);
    return printed;
  };
}

const python = findPython('numpy', 'scipy');
/** The `skip` option of a test whose expected values come from NumPy or SciPy. */
export const withoutPython = !python && needsPackage('Python with NumPy and SciPy');
export const runPython = runnerOf(python!);
