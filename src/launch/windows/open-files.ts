import { closeSync, openSync, statSync } from 'node:fs';
import { systemCode } from '../../formats/file-errors.js';

/** libuv's flag for opening a file that no other may have open. Node has no name for it. */
const ALONE = 0x10000000;

/** Whether a running process has the file open. An empty one counts, untried, as its maker may be about to open it. */
export function isHeldOpen(path: string): boolean {
  try {
    if (statSync(path).size === 0) return true;
    closeSync(openSync(path, ALONE));
    return false;
  } catch (error) {
    return systemCode(error) === 'EBUSY';
  }
}
