// Memory that another process of this user can map. Nothing of it is left behind by a crash.
import { PinlaneError, toError } from '../core/errors.js';
import { formatSize } from '../core/size.js';
import { SocketMailbox } from './linux/mailbox.js';
import * as linux from './linux/shared-memory.js';
import { bufferAt, detachBuffer } from './os.js';
import type { Mailbox, SharedPages } from './sharing.js';
import * as windows from './windows/shared-memory.js';

export interface SharedMemory extends Omit<SharedPages, 'address'> {
  readonly bytes: Uint8Array;
}

const onWindows = process.platform === 'win32';

export function createSharedMemory(bytes: number): SharedMemory {
  try {
    const pages = (onWindows ? windows : linux).mapSharedPages(bytes);
    const buffer = bufferAt(pages.address, bytes);
    const close = (): void => {
      detachBuffer(buffer);
      pages.close();
    };
    return { path: pages.path, bytes: new Uint8Array(buffer), close };
  } catch (cause) {
    const what = `The system refuses ${formatSize(bytes)} of shared memory (${toError(cause).message})`;
    const remedy = onWindows
      ? 'Close other programs, or enlarge the paging file'
      : 'Check the limits that ulimit -a lists';
    throw new PinlaneError('OUT_OF_MEMORY', `${what}. ${remedy}.`, { cause });
  }
}

/** On Linux it is a socket at `path`. */
export function openMailbox(path: string): Mailbox {
  return onWindows ? new windows.HandleMailbox() : new SocketMailbox(path);
}
