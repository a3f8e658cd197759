import { basename } from 'node:path';
import { callWindows } from './calls.js';

const QUERY_LIMITED_INFORMATION = 0x1000;
const LONGEST_PATH = 32768;

/** The name of a process's program file; null where it has ended or is protected. */
export function imageName(pid: number): string | null {
  const handle = callWindows('OpenProcess', QUERY_LIMITED_INFORMATION, 0, pid);
  if (handle === 0) return null;
  const [path, length] = [Buffer.alloc(2 * LONGEST_PATH), Uint32Array.of(LONGEST_PATH)];
  const answered = callWindows('QueryFullProcessImageNameW', handle, 0, path, length) !== 0;
  callWindows('CloseHandle', handle);
  return answered ? basename(path.toString('utf16le', 0, 2 * length[0]!)) : null;
}
