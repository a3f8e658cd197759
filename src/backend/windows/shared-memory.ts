// Memory and handles that this process shares with another of the same user.
import { randomUUID } from 'node:crypto';
import type { Mailbox, ReceivedHandle, SharedPages } from '../sharing.js';
import { callWindows } from './calls.js';

const [NO_FILE, OWN_PROCESS] = [-1, -1];
const [PAGE_READWRITE, FILE_MAP_WRITE] = [4, 2];
const [PROCESS_DUP_HANDLE, DUPLICATE_SAME_ACCESS] = [0x40, 2];

const closeHandle = (handle: number): void => void callWindows('CloseHandle', handle);

/** Windows gives it this user's rights alone, and removes it with its last handle. */
export function mapSharedPages(bytes: number): SharedPages {
  const path = `Local\\pinlane-frames-${randomUUID()}`;
  const [high, low] = [Math.floor(bytes / 2 ** 32), bytes % 2 ** 32];
  const section = callWindows('CreateFileMappingA', NO_FILE, null, PAGE_READWRITE, high, low, path);
  const address = section && callWindows('MapViewOfFile', section, FILE_MAP_WRITE, 0, 0, bytes);
  if (!address) {
    if (section) closeHandle(section);
    throw new Error(`${section ? 'MapViewOfFile' : 'CreateFileMapping'} failed`);
  }
  const close = (): void => {
    callWindows('UnmapViewOfFile', address);
    closeHandle(section);
  };
  return { path, address, close };
}

/** Nothing needs to be sent on Windows: the note names a process and a handle, which is copied from there. */
export class HandleMailbox implements Mailbox {
  take(note: string): ReceivedHandle | undefined {
    const [pid = 0, theirs = 0] = note.split(' ').map(Number);
    const owner = callWindows('OpenProcess', PROCESS_DUP_HANDLE, 0, pid);
    if (!owner) return undefined;
    const ours = new BigUint64Array(1);
    const copied = callWindows('DuplicateHandle', owner, theirs, OWN_PROCESS, ours, 0, 0, DUPLICATE_SAME_ACCESS);
    closeHandle(owner);
    const handle = Number(ours[0]);
    return copied ? { handle, [Symbol.dispose]: () => closeHandle(handle) } : undefined;
  }

  [Symbol.dispose](): void {
    // It holds nothing.
  }
}
