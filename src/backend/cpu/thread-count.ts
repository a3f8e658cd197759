// How many threads compute on the CPU.
import { availableParallelism } from 'node:os';
import { invalidArgument } from '../../core/errors.js';
import { MiB } from '../../core/size.js';
import { cgroupCores } from '../cgroup.js';
import { hostMemory, isAddressSpaceLimited } from '../os.js';

const MOST_THREADS = 1024;
/** A thread's own heap takes about a tenth of this, so the threads leave a small container most of its memory. */
const HOST_BYTES_PER_THREAD = 128 * MiB;

function requestedCount(): number | undefined {
  const text = process.env['PINLANE_CPU_THREADS'];
  if (!text) return undefined;
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_THREADS) return Number(text);
  throw invalidArgument(
    `PINLANE_CPU_THREADS is a whole number from 1 to ${MOST_THREADS}, not '${text}'. Unset it to use every core.`,
  );
}

/** The calling thread counts as one. */
export function chooseThreadCount(): number {
  const requested = requestedCount();
  // V8 ends the process when a new thread finds no addresses, and each WebAssembly memory reserves gigabytes of them.
  if (isAddressSpaceLimited()) return 1;
  const affordable = Math.ceil(hostMemory().total / HOST_BYTES_PER_THREAD);
  return requested ?? Math.min(availableParallelism(), cgroupCores(), affordable);
}
