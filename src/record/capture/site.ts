// Where a recorder can be reached: sockets in a folder that only this user can enter. On Windows they are pipes that
// are named after that folder, and to which only this user and administrators can write.
import { lstatSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { withIo } from '../../formats/file-errors.js';
import { findLibrary } from '../../launch/library.js';
import { temporaryParent } from '../../launch/linux/preload.js';
import { WHAT_CAN_BE_ENTERED } from '../../launch/start.js';

const PREFIX = 'pinlane-capture-';
const CONTROL = 'control';
const OTHERS_MAY = 0o077;
const onWindows = process.platform === 'win32';

export const WHAT_IS_SEEN = onWindows
  ? `pinlane sees OpenGL through WGL in ${WHAT_CAN_BE_ENTERED}. It does not see Direct3D, ANGLE or Vulkan.`
  : `pinlane sees GLX and EGL in ${WHAT_CAN_BE_ENTERED}. It does not see Vulkan.`;
export const WHO_CAN_CONTROL = `A recorder is found only by the user who started it, with the same ${onWindows ? 'TEMP' : 'TMPDIR'}.`;

const parentFolder = onWindows ? tmpdir : temporaryParent;
const addressIn = (folder: string, name: string): string =>
  onWindows ? `\\\\.\\pipe\\${basename(folder)}-${name}` : join(folder, name);

export class Site implements Disposable {
  /** The shim finds its other addresses by adding to this one. */
  readonly address: string;
  readonly controlAddress: string;

  private constructor(
    readonly folder: string,
    readonly shim: string,
  ) {
    this.address = addressIn(folder, 'socket');
    this.controlAddress = addressIn(folder, CONTROL);
  }

  static async create(): Promise<Site> {
    const [shim, parent] = [findLibrary('capture'), parentFolder()];
    return withIo('write', parent, () => Promise.resolve(new Site(mkdtempSync(join(parent, PREFIX)), shim)));
  }

  [Symbol.dispose](): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** On Windows each user has a temporary folder of their own. */
function isOurs(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  return !!stats?.isDirectory() && (onWindows || (stats.uid === process.getuid?.() && !(stats.mode & OTHERS_MAY)));
}

/** Of this user's recorders. One that was killed leaves its address behind. */
export function controlAddresses(): Promise<string[]> {
  const parent = parentFolder();
  return withIo('read', parent, () => {
    const folders = readdirSync(parent).flatMap((name) => (name.startsWith(PREFIX) ? join(parent, name) : []));
    return Promise.resolve(folders.filter(isOurs).map((folder) => addressIn(folder, CONTROL)));
  });
}
